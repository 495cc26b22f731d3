// Package program runs a user's training program and reads its loss. No shell is
// involved, and no process outlives its run.
package program

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"
)

const (
	// DefaultTimeout is how long a run may go without printing a loss at a new step.
	DefaultTimeout = 10 * time.Minute
	// Grace is how long a program has to end by itself, as `srun` and `docker run` need.
	Grace = time.Second
)

// A Run is one process, with its children.
type Run struct {
	Command []string
	Dir     string // empty for the working directory
	Timeout time.Duration
}

// Follow starts the command, and calls report with each step and loss that it prints, until
// that says to stop. It returns an error, with the end of the output, if the program
// fails, hangs, or ends without having printed a loss.
func (r Run) Follow(ctx context.Context, report func(step int, loss float64) (stop bool)) error {
	output, input, err := os.Pipe()
	if err != nil {
		return err
	}
	defer output.Close()
	running, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	wait, err := start(running, r, input)
	if err := errors.Join(err, input.Close()); err != nil {
		return err
	}
	exited := make(chan error, 1)
	go func() {
		exited <- wait()
		// A process that has escaped may hold the pipe open.
		time.AfterFunc(Grace, func() { _ = output.Close() })
	}()

	timeout := cmp.Or(r.Timeout, DefaultTimeout)
	hung := time.AfterFunc(timeout, func() { stop(fmt.Errorf("the program printed no loss at a new step within `timeout=%s`", timeout)) })
	defer hung.Stop()
	var last tail
	furthest, stopped := -1, false
	lines := bufio.NewScanner(output)
	lines.Split(scanLines)
	for !stopped && lines.Scan() {
		last.add(lines.Bytes())
		if step, loss, ok := parse(lines.Bytes()); ok && running.Err() == nil {
			stopped = report(step, loss)
			if step > furthest {
				furthest = step
				hung.Reset(timeout)
			}
		}
	}
	if stopped {
		stop(nil)
		_, _ = io.Copy(io.Discard, output) // It may print as it ends.
	}
	switch exit := <-exited; {
	case stopped || ctx.Err() != nil:
		return ctx.Err()
	case running.Err() != nil:
		err = context.Cause(running)
	case exit != nil:
		err = fmt.Errorf("the program failed (%w)", exit)
	case furthest < 0:
		err = errors.New("the program ended without printing a line such as step=100 loss=0.5")
	default:
		return nil
	}
	return fmt.Errorf("%w. %s", err, last)
}

// environment is this process's, without critbatch's secrets. Python is asked to pass on
// each line at once, which it does not do in a pipe.
func environment() []string {
	return append(slices.DeleteFunc(os.Environ(), func(v string) bool {
		return strings.HasPrefix(v, "CRITBATCH_TOKEN=") || strings.HasPrefix(v, "CRITBATCH_DB=")
	}), "PYTHONUNBUFFERED=1")
}
