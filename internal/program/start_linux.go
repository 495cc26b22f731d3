package program

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// On Linux a run's parent is a supervisor: this executable, started again under that name.
// It ends every descendant once its standard input closes, as that does even if this
// process is killed. The kernel's own death signal would reach no grandchild.
const supervisor = "run-supervisor"

// The statuses of a supervisor whose program did not exit by itself, as in a shell.
const notStarted, bySignal = 127, 128

// Any executable that can start a supervisor must also be one, so this is not left to main.
func init() {
	if len(os.Args) > 1 && os.Args[0] == supervisor {
		syscall.Exit(supervise(os.Args[1:]))
	}
}

// start starts a run, which ends with ctx. wait returns when its last process is gone.
func start(ctx context.Context, r Run, output *os.File) (wait func() error, err error) {
	cmd := exec.CommandContext(ctx, "/proc/self/exe", r.Command...)
	cmd.Args[0], cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = supervisor, r.Dir, environment(), output, output
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true} // Ctrl-C is for this process to act on.
	stdin, err := cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	cmd.Cancel = stdin.Close
	return func() error {
		err := cmd.Wait()
		if status := cmd.ProcessState.ExitCode(); status == bySignal+int(unix.SIGKILL) {
			return errors.New("killed, perhaps for lack of memory")
		} else if status > bySignal && unix.SignalName(unix.Signal(status-bySignal)) != "" {
			return errors.New(unix.Signal(status - bySignal).String())
		}
		return err
	}, cmd.Start()
}

// supervise runs a command, and returns its status when it and all its descendants are gone.
func supervise(command []string) (status int) {
	stop := make(chan os.Signal, 1)
	signal.Notify(stop, unix.SIGTERM, unix.SIGINT, unix.SIGHUP)
	cmd := exec.Command(command[0], command[1:]...)
	cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pdeathsig: unix.SIGKILL}
	// A subreaper inherits the orphans among its descendants, also those that have left the process group.
	if err := errors.Join(unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0), cmd.Start()); err != nil {
		fmt.Fprintln(os.Stderr, err)
		return notStarted
	}
	go func() {
		_, _ = io.Copy(io.Discard, os.Stdin) // Nothing is written to it.
		stop <- unix.SIGTERM
	}()
	exited, gone := make(chan int, 1), make(chan struct{})
	go reap(cmd.Process.Pid, exited, gone)
	select {
	case <-stop:
		status = bySignal + int(unix.SIGTERM)
	case status = <-exited:
	}
	_ = unix.Kill(-cmd.Process.Pid, unix.SIGTERM) // The group may be empty.
	signalled := map[int]bool{}
	for since := time.Now(); ; {
		select {
		case <-gone:
			return status
		case <-time.After(20 * time.Millisecond):
		}
		// A child may have just ended. If it does so now, its own children are next.
		for _, pid := range children() {
			if group, _ := unix.Getpgid(pid); time.Since(since) > Grace {
				_ = unix.Kill(pid, unix.SIGKILL)
			} else if group != cmd.Process.Pid && !signalled[pid] {
				signalled[pid] = true
				_ = unix.Kill(pid, unix.SIGTERM)
			}
		}
	}
}

// reap waits for all children. It sends the status of the one with the given pid.
func reap(pid int, exited chan<- int, gone chan<- struct{}) {
	defer close(gone)
	for {
		var status unix.WaitStatus
		switch child, err := unix.Wait4(-1, &status, 0, nil); {
		case errors.Is(err, unix.ECHILD):
			return
		case child == pid && status.Signaled():
			exited <- bySignal + int(status.Signal())
		case child == pid:
			exited <- status.ExitStatus()
		}
	}
}

func children() (pids []int) {
	paths, _ := filepath.Glob("/proc/[0-9]*/status")
	for _, path := range paths {
		if status, _ := os.ReadFile(path); strings.Contains(string(status), fmt.Sprintf("\nPPid:\t%d\n", os.Getpid())) {
			if pid, err := strconv.Atoi(filepath.Base(filepath.Dir(path))); err == nil {
				pids = append(pids, pid)
			}
		}
	}
	return pids
}
