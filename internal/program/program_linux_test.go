package program

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/critbatch/critbatch/internal/testenv"
)

// family starts a child, one that ignores SIGTERM, and one in a session of its own.
// It lives until there is a file named exit, so that a test can count its processes first.
const family = `
sleep 600 & echo $! >>pids
(trap '' TERM; exec sleep 600) & echo $! >>pids
setsid sleep 600 & echo $! >>pids
echo $$ >>pids
echo step=1 loss=1
until [ -e exit ]; do sleep 0.1; done
`

const familySize = 4

func script(t *testing.T, text string) Run {
	return Run{Command: []string{"sh", "-c", text}, Dir: t.TempDir()}
}

func living(t *testing.T, dir string) (pids []int) {
	text, _ := os.ReadFile(filepath.Join(dir, "pids"))
	for word := range strings.FieldsSeq(string(text)) {
		pid, err := strconv.Atoi(word)
		if testenv.Check(t, err); syscall.Kill(pid, 0) == nil {
			pids = append(pids, pid)
		}
	}
	return pids
}

func TestNoProcessOutlivesARun(t *testing.T) {
	for _, ending := range []string{"stopped", "cancelled", "hung", "exited"} {
		t.Run(ending, func(t *testing.T) {
			t.Parallel()
			run := script(t, family)
			if ending == "hung" {
				run.Timeout = 2 * time.Second
			}
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			var during []int
			err := run.Follow(ctx, func(int, float64) bool {
				during = living(t, run.Dir)
				switch ending {
				case "cancelled":
					cancel()
				case "exited":
					testenv.Check(t, os.WriteFile(filepath.Join(run.Dir, "exit"), nil, 0o600))
				}
				return ending == "stopped"
			})
			if after := living(t, run.Dir); len(during) != familySize || len(after) > 0 {
				t.Errorf("%v lived during the run, and %v after it", during, after)
			}
			if errors.Is(err, context.Canceled) != (ending == "cancelled") || (err == nil) != (ending == "stopped" || ending == "exited") {
				t.Errorf("got %v", err)
			}
		})
	}
}

func TestNoProcessOutlivesAKilledParent(t *testing.T) {
	if dir := os.Getenv("FOLLOW_IN"); dir != "" {
		t.Fatal(Run{Command: []string{"sh", "-c", family}, Dir: dir}.Follow(t.Context(), func(int, float64) bool { return false }))
	}
	t.Parallel()
	dir, parent := t.TempDir(), exec.CommandContext(t.Context(), os.Args[0], "-test.run", t.Name())
	parent.Env = append(os.Environ(), "FOLLOW_IN="+dir)
	testenv.Check(t, parent.Start())
	testenv.WaitFor(t, "the family", func() bool { return len(living(t, dir)) == familySize })
	testenv.Check(t, parent.Process.Kill())
	_ = parent.Wait()
	testenv.WaitFor(t, "its end", func() bool { return len(living(t, dir)) == 0 })
}

func TestFailuresSayWhy(t *testing.T) {
	t.Parallel()
	for text, want := range map[string]string{
		"seq 100; echo out of memory >&2; exit 3": "(exit status 3). Its output ends: 96 | 97 | 98 | 99 | 100 | out of memory",
		"echo step=1 loss=1; kill -KILL $$":       "perhaps for lack of memory",
		"kill -SEGV $$":                           "segmentation fault",
		"echo accuracy=1":                         "without printing a line such as",
	} {
		if err := script(t, text).Follow(t.Context(), func(int, float64) bool { return false }); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v", text, err)
		}
	}
}

func TestReadsPastEndlessLinesAndHidesSecrets(t *testing.T) {
	t.Setenv("CRITBATCH_TOKEN", "7")
	var sum float64
	run := script(t, `head -c 3000000 /dev/zero; printf ' step=1 loss=1\rstep=2 loss=1%s' "$CRITBATCH_TOKEN"`)
	if err := run.Follow(t.Context(), func(_ int, loss float64) bool { sum += loss; return false }); err != nil || sum != 2 {
		t.Errorf("the losses add up to %g (%v)", sum, err)
	}
}

func TestAnEditedScriptIsAnotherProgram(t *testing.T) {
	dir := t.TempDir()
	identify := func(file, content string) string {
		testenv.Check(t, os.WriteFile(filepath.Join(dir, file), []byte(content), 0o600))
		name, hash, err := Identify([]string{"sh", "train.sh", "--out", "model.pt"}, dir)
		testenv.Check(t, err)
		return name + hash
	}
	first := identify("train.sh", "a")
	if !strings.HasPrefix(first, "train.sh") || identify("model.pt", "b") != first || identify("train.sh", "c") == first {
		t.Error("the identity must follow the script, and nothing else")
	}
}

func TestCommandsWithoutAScriptAreToldApartByTheirWords(t *testing.T) {
	_, first, err := Identify([]string{"sh", "-c", "a"}, "")
	testenv.Check(t, err)
	if _, second, err := Identify([]string{"sh", "-c", "b"}, ""); err != nil || first == second {
		t.Errorf("hashes %s and %s, error %v", first, second, err)
	}
}
