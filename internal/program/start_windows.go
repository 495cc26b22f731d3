package program

import (
	"context"
	"os"
	"os/exec"
	"strconv"
)

// start starts a run, whose tree of processes ends with ctx.
func start(ctx context.Context, r Run, output *os.File) (wait func() error, err error) {
	cmd := exec.CommandContext(ctx, r.Command[0], r.Command[1:]...)
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr, cmd.WaitDelay = r.Dir, environment(), output, output, Grace
	cmd.Cancel = func() error { return exec.Command("taskkill", "/T", "/F", "/PID", strconv.Itoa(cmd.Process.Pid)).Run() }
	return cmd.Wait, cmd.Start()
}
