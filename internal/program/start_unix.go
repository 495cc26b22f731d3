//go:build unix && !linux

package program

import (
	"context"
	"os"
	"os/exec"
	"syscall"
)

// start starts a run in a process group of its own, which ends with ctx.
func start(ctx context.Context, r Run, output *os.File) (wait func() error, err error) {
	cmd := exec.CommandContext(ctx, r.Command[0], r.Command[1:]...)
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = r.Dir, environment(), output, output
	cmd.SysProcAttr, cmd.WaitDelay = &syscall.SysProcAttr{Setsid: true}, Grace
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGTERM) }
	return func() error {
		err := cmd.Wait()
		_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) // The group may be empty.
		return err
	}, cmd.Start()
}
