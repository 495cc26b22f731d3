package program

import (
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/critbatch/critbatch/internal/invalid"
)

var scriptEndings = []string{".py", ".jl", ".r", ".m", ".sh", ".js", ".lua"}

// Identify checks that a command can be started in dir. It returns a name for the program,
// and a hash of its code: the scripts among its words, and the program itself if it is
// given by a relative path. What those import or read is not seen. Where there is no such
// code, as in `python -m train`, the command's words stand for it.
func Identify(command []string, dir string) (name, hash string, err error) {
	resolve := func(path string) string {
		if filepath.IsAbs(path) {
			return path
		}
		abs, _ := filepath.Abs(filepath.Join(dir, path)) // Opening it will fail too.
		return abs
	}
	program, hasPath := command[0], filepath.Base(command[0]) != command[0]
	if hasPath {
		program = resolve(program)
	}
	if _, err := exec.LookPath(program); err != nil {
		return "", "", invalid.Errorf("cannot run the command (%w): give the program and each of its arguments as a word of its own, since no shell is involved", err)
	}
	sum := sha256.New()
	for i, word := range command {
		isCode := i == 0 && hasPath && !filepath.IsAbs(word) || slices.Contains(scriptEndings, strings.ToLower(filepath.Ext(word)))
		if info, err := os.Stat(resolve(word)); !isCode || err != nil || !info.Mode().IsRegular() {
			continue // It may be on another machine.
		}
		if err := copyFile(sum, resolve(word)); err != nil {
			return "", "", invalid.Errorf("cannot read the command's code: %w", err)
		}
		if name == "" {
			name = filepath.Base(word)
		}
	}
	if name == "" {
		name = filepath.Base(program)
		fmt.Fprintf(sum, "%q", command)
	}
	return name, fmt.Sprintf("%.8x", sum.Sum(nil)), nil
}

func copyFile(w io.Writer, path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	_, err = io.Copy(w, file)
	return err
}
