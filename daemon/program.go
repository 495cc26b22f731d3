package daemon

import (
	"context"
	"errors"

	"github.com/critbatch/critbatch/internal/invalid"
	"github.com/critbatch/critbatch/internal/runner"
	"github.com/critbatch/critbatch/tuner"
)

// validateSubmitted checks a spec that comes from anywhere but the config file.
func validateSubmitted(spec tuner.Spec) error {
	if spec.IsProgram() {
		return invalid.Errorf("a command cannot be submitted: a daemon runs only those in its own config file")
	}
	return spec.Validate()
}

func (c configured) validateProgram() error {
	switch {
	case c.spec.IsProgram() && c.paths != nil:
		return errors.New("a command reads its own data: leave out the key data")
	case c.workers < 0 || c.workers > 0 && !c.spec.IsProgram():
		return errors.New("workers is how many runs of a command go at once: give 1 or more, beside a command")
	}
	return nil
}

// programRequest returns the request of a study with a command, which runs in the config's folder.
func (c Config) programRequest(study configured) (runner.Request, error) {
	return runner.Program{Spec: study.spec, Dir: c.dir, Workers: study.workers}.Request()
}

func (c Config) submitProgram(ctx context.Context, local *Local, study configured, programs map[string]runner.Program) error {
	request, err := c.programRequest(study)
	if err != nil {
		return err
	}
	request.FromConfig = true
	stored, err := runner.Submit(ctx, local.store, request)
	if err == nil {
		programs[stored.Name] = request.Program
	}
	return err
}
