//go:build unix

package main

import (
	"bufio"
	"encoding/json"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/critbatch/critbatch/internal/testenv"
	"github.com/critbatch/critbatch/tuner"
)

// shell runs the critbatch that TestMain puts on PATH, in a folder of its own.
type shell struct {
	*testing.T
	dir string
	env []string
}

func (s shell) command(line string) *exec.Cmd { return s.program("critbatch", strings.Fields(line)...) }

func (s shell) program(name string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(s.Context(), name, args...)
	cmd.Dir, cmd.Env = s.dir, append(append(os.Environ(), "GORACE=atexit_sleep_ms=0"), s.env...)
	return cmd
}

func (s shell) expect(line string, status int, text string) {
	s.Helper()
	cmd := s.command(line)
	if output, _ := cmd.CombinedOutput(); cmd.ProcessState.ExitCode() != status || !strings.Contains(string(output), text) {
		s.Fatalf("critbatch %s: %v\n%s\nwant status %d and %q", line, cmd.ProcessState, output, status, text)
	}
}

// await polls `best` until its answer passes a test.
func (s shell) await(ok func(tuner.Answer) bool) (answer tuner.Answer) {
	s.Helper()
	for start := time.Now(); !ok(answer); time.Sleep(50 * time.Millisecond) {
		output, err := s.command("best --json").Output()
		if _ = json.Unmarshal(output, &answer); time.Since(start) > 2*time.Minute {
			s.Fatalf("gave up at %+v, %v", answer, err)
		}
	}
	return answer
}

// serve starts a daemon on a free port.
func (s shell) serve(flags, stdin string) (cmd *exec.Cmd, url string) {
	cmd = s.command("serve --workers 1 --listen 127.0.0.1:0 " + flags)
	cmd.Stdin = strings.NewReader(stdin)
	log, _ := cmd.StderrPipe()
	if err := cmd.Start(); err != nil {
		s.Fatal(err)
	}
	var listening struct{ URL string }
	if line, err := bufio.NewReader(log).ReadBytes('\n'); json.Unmarshal(line, &listening) != nil {
		s.Fatalf("the log begins %q, %v", line, err)
	}
	go func() { _, _ = io.Copy(io.Discard, log) }() // A full pipe would block the daemon.
	return cmd, listening.URL
}

func (s shell) stop(serve *exec.Cmd) {
	_ = serve.Process.Signal(syscall.SIGTERM)
	if err := serve.Wait(); err != nil {
		s.Errorf("after SIGTERM: %v", err)
	}
}

func TestHangUpReloadsTheConfig(t *testing.T) {
	t.Parallel()
	sh := shell{T: t, dir: t.TempDir()}
	configure := func(text string) {
		testenv.Check(t, os.WriteFile(filepath.Join(sh.dir, "c.yaml"), []byte(text), 0o600))
	}
	configure("studies: []")
	serve, _ := sh.serve("--config c.yaml", "")
	configure("studies: [{study: added, gap: 0.5, trials: 2}, {study: lost, data: absent.csv}]")
	testenv.Check(t, serve.Process.Signal(syscall.SIGHUP))
	sh.await(func(a tuner.Answer) bool { return a.Study == "added" })
	testenv.WaitFor(t, "the rejected study to be listed", func() bool {
		list, _ := sh.command("studies").Output()
		return strings.Contains(string(list), "lost: c.yaml:1: cannot read")
	})
	sh.stop(serve)
}

func TestInterruptedTuneIsResumedByTheDaemon(t *testing.T) {
	t.Parallel()
	sh := shell{T: t, dir: t.TempDir()}
	const study = " --study mine --gap 0.5 --max-steps 50"

	var complaint strings.Builder
	tune := sh.command("tune --workers 1 --trials 1000000" + study)
	tune.Stderr = &complaint
	if err := tune.Start(); err != nil {
		t.Fatal(err)
	}
	before := sh.await(func(a tuner.Answer) bool { return a.Trials > 0 })
	_ = tune.Process.Signal(os.Interrupt)
	if _ = tune.Wait(); tune.ProcessState.ExitCode() != exitFailed || !strings.Contains(complaint.String(), "the same command resumes") {
		t.Fatalf("tune: %v\n%s", tune.ProcessState, &complaint)
	}
	sh.expect("studies", 0, "queued")

	sh.env = []string{"CRITBATCH_TOKEN=sesame"}
	serve, url := sh.serve("--config /dev/stdin", "studies: []")
	address := strings.TrimPrefix(url, "http://")
	sh.expect("serve --listen "+address, exitBadInput, "choose another address")

	remote := shell{t, t.TempDir(), append(sh.env, "CRITBATCH_SERVER="+url)}
	remote.expect("submit --trials 1"+study, 0, "Study mine")
	if after := remote.await(func(a tuner.Answer) bool { return a.State == "done" }); after.Trials < before.Trials {
		t.Errorf("%d trials had finished, and now %d", before.Trials, after.Trials)
	}
	for _, line := range []string{"report", "export", "export mine --format optuna", "__complete best m"} {
		local, err := sh.command(line).Output()
		if err != nil || len(local) < len("mine") {
			t.Fatalf("critbatch %s: %q, %v", line, local, err)
		}
		remote.expect(line, 0, string(local))
	}
	remote.expect("health", 0, "ready")
	sh.expect("health --listen "+strings.TrimPrefix(address, "127.0.0.1"), 0, "ready")

	sh.stop(serve)
	remote.expect("health", exitFailed, "cannot reach a daemon")
}

func TestALongStudySaysSoInAPipe(t *testing.T) {
	t.Parallel()
	tune := shell{T: t, dir: t.TempDir()}.command("tune --workers 1 --gap 1e-8 --time 1h")
	stderr, err := tune.StderrPipe()
	testenv.Check(t, err)
	testenv.Check(t, tune.Start())
	defer time.AfterFunc(2*time.Minute, func() { _ = tune.Process.Kill() }).Stop()
	var said strings.Builder
	for lines := bufio.NewScanner(stderr); lines.Scan(); {
		if said.WriteString(lines.Text()); strings.Contains(lines.Text(), "--optimizer svrg") {
			_ = tune.Process.Signal(os.Interrupt)
		}
	}
	if _ = tune.Wait(); !strings.Contains(said.String(), "will take about") || tune.ProcessState.ExitCode() != exitFailed {
		t.Errorf("it ended with %v, and said %q", tune.ProcessState, &said)
	}
}
