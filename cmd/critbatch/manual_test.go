//go:build unix

package main

import (
	"bytes"
	"errors"
	"image"
	"image/jpeg"
	"image/png"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/critbatch/critbatch/daemon"
	"github.com/critbatch/critbatch/internal/testenv"
	"github.com/critbatch/critbatch/tuner"
)

var (
	shellBlock = regexp.MustCompile("(?s)```sh\n(.*?)```(?:\\s*```output\n(.*?)```)?")
	// These lines need Docker, another machine, or the repository's own tests and benchmarks.
	notRunHere = regexp.MustCompile(`(?m)^.*(docker compose|POSTGRES_PASSWORD|db\.example\.org|bench/|go test|go install).*$`)
	serveLine  = regexp.MustCompile(`(?m)^critbatch serve\b.*$`)
	link       = regexp.MustCompile(`\]\(([^):#]+)[#)]`)
)

// onEveryPage calls test with the README and with each page of docs.
func onEveryPage(t *testing.T, test func(t *testing.T, path, text string)) {
	pages, _ := filepath.Glob(filepath.Join(testenv.Root(t), "docs", "*.md"))
	for _, path := range append(pages, filepath.Join(testenv.Root(t), "README.md")) {
		t.Run(filepath.Base(path), func(t *testing.T) {
			t.Parallel()
			text, err := os.ReadFile(path)
			if err != nil {
				t.Fatal(err)
			}
			test(t, path, string(text))
		})
	}
}

// TestManual runs each page's commands from top to bottom, in a folder of example files. An
// output block after them must hold what they print, with ... for what it leaves out.
func TestManual(t *testing.T) {
	t.Parallel()
	onEveryPage(t, func(t *testing.T, _, text string) {
		sh := shell{T: t, dir: t.TempDir()}
		for _, block := range shellBlock.FindAllStringSubmatch(text, -1) {
			script := strings.ReplaceAll(block[1], "go run ./cmd/critbatch", "critbatch")
			output := sh.follow(notRunHere.ReplaceAllString(script, ""))
			for shown := range strings.SplitSeq(block[2], "...") {
				_, rest, found := strings.Cut(output, strings.TrimSpace(shown))
				if !found {
					t.Errorf("%sdoes not print %q, but:\n%s", block[1], shown, output)
				}
				output = rest
			}
		}
	})
}

// follow runs a block of commands, beside a daemon if it starts one or talks to one.
func (s shell) follow(script string) (output string) {
	s.provideFor(script)
	if serveLine.MatchString(script) || strings.Contains(script, daemon.DefaultAddress) {
		serve, url := s.serve("", "")
		defer s.stop(serve)
		s.await(func(a tuner.Answer) bool { return a.Study != "" })
		script = strings.ReplaceAll(serveLine.ReplaceAllString(script, ""), "http://"+daemon.DefaultAddress, url)
	}
	const strict = `curl() { command curl --fail-with-body "$@"; }` + "\n"
	bash := s.program(testenv.Program(s, "bash"), "-euxo", "pipefail", "-c", strict+script)
	printed, err := bash.CombinedOutput()
	if err != nil {
		s.Fatalf("%v:\n%s", err, printed)
	}
	return string(printed)
}

// provideFor makes the files that a script names, and checks that its programs are there.
func (s shell) provideFor(script string) {
	for _, program := range []string{"curl", "jq", "sqlite3"} {
		if strings.Contains(script, program+" ") {
			testenv.Program(s, program)
		}
	}
	picture := image.NewGray(image.Rect(0, 0, 40, 30))
	random := rand.NewChaCha8([32]byte{})
	var a, b bytes.Buffer
	_, _ = random.Read(picture.Pix)
	err := png.Encode(&a, picture)
	_, _ = random.Read(picture.Pix)
	err = errors.Join(err, jpeg.Encode(&b, picture, nil), os.MkdirAll(filepath.Join(s.dir, "textures"), 0o700))
	for name, content := range map[string][]byte{
		"a.png": a.Bytes(), "textures/a.png": a.Bytes(), "b.jpg": b.Bytes(), "textures/b.jpg": b.Bytes(),
		"embedding.csv": []byte("0.1,0.2\n-0.3,0.4\n0.5,0\n"),
	} {
		err = errors.Join(err, os.WriteFile(filepath.Join(s.dir, name), content, 0o600))
	}
	if err != nil {
		s.Fatal(err)
	}
	for name, real := range map[string]string{"covariances.npy": "kylberg.npy", "kylberg.npy": "kylberg.npy", "eeg.mat": "motor-imagery.mat"} {
		if !strings.Contains(script, name) {
			continue
		}
		if err := exec.CommandContext(s.Context(), "cp", "-f", testenv.Shared(s, "data/"+real), filepath.Join(s.dir, name)).Run(); err != nil {
			s.Fatal(err)
		}
	}
}

func TestManualLinksToFilesThatExist(t *testing.T) {
	onEveryPage(t, func(t *testing.T, path, text string) {
		for _, match := range link.FindAllStringSubmatch(text, -1) {
			if _, err := os.Stat(filepath.Join(filepath.Dir(path), match[1])); err != nil {
				t.Error(err)
			}
		}
	})
}

func TestEveryCommandHasAnExampleThatParses(t *testing.T) {
	example := regexp.MustCompile(`critbatch ([^|>#\n]+)`)
	for _, command := range newRootCommand().Commands() {
		lines := example.FindAllStringSubmatch(command.Example, -1)
		if len(lines) == 0 {
			t.Errorf("%s has no example", command.Name())
		}
		for _, line := range lines {
			cmd, args, err := newRootCommand().Find(strings.Fields(line[1]))
			if err := errors.Join(err, cmd.ParseFlags(args), cmd.ValidateArgs(cmd.Flags().Args())); err != nil {
				t.Errorf("%s: %v", line[0], err)
			}
		}
	}
}
