package daemon

import (
	"cmp"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"os"

	"github.com/rs/zerolog"

	"github.com/critbatch/critbatch/internal/invalid"
	"github.com/critbatch/critbatch/internal/runner"
	"github.com/critbatch/critbatch/internal/store"
	"github.com/critbatch/critbatch/objective"
	"github.com/critbatch/critbatch/objective/dataset"
	"github.com/critbatch/critbatch/tuner"
)

//go:embed demo.yaml
var demo []byte

// A Config is a list of studies that a daemon creates.
type Config struct {
	path    string
	dir     string // the file's folder, as an absolute path
	studies []configured
	demo    bool // a rejected demo study is skipped, not reported as an error
}

// A configured is one study of a config.
type configured struct {
	spec    tuner.Spec
	paths   paths
	line    int
	workers int // of a command
}

// LoadConfig reads a YAML config file. The empty path gives the demo studies.
func LoadConfig(path string) (Config, error) {
	if path == "" {
		config, err := parseConfig("demo.yaml", demo)
		config.demo = true
		return config, err
	}
	text, err := os.ReadFile(path)
	if err != nil {
		return Config{}, invalid.Errorf("cannot read the config %s (%w): check `config`", path, errors.Unwrap(err))
	}
	return parseConfig(path, text)
}

// Check returns why a daemon on the database at dsn would reject studies of the config.
// It reads all their data, and changes nothing.
func (c Config) Check(ctx context.Context, dsn string) (rejections []error, err error) {
	s, err := store.Inspect(ctx, dsn)
	if err == nil {
		defer s.Close()
	} else if !errors.Is(err, store.ErrNotFound) {
		return nil, err
	}
	outcomes, err := c.each(ctx, func(study configured) error {
		request, err := c.solvedRequest(ctx, s, study)
		if err != nil {
			return err
		}
		return runner.Check(ctx, s, request)
	})
	for _, outcome := range outcomes {
		if outcome.rejection != nil {
			rejections = append(rejections, outcome.rejection)
		}
	}
	return rejections, err
}

// solvedRequest returns a study's request with its problem, and stores nothing. The store may be nil.
func (c Config) solvedRequest(ctx context.Context, s *store.Store, study configured) (runner.Request, error) {
	if study.spec.IsProgram() {
		return c.programRequest(study)
	}
	request, files := runner.Request{Spec: study.spec}, c.expand(study.paths)
	if hash, ok := storedCopy(ctx, s, study.spec.Name, files); ok {
		request.Data.Hash = hash
		return request, nil
	}
	set, err := dataset.LoadAll(ctx, files, study.spec.Options, nil)
	if err != nil {
		return request, err
	}
	request.Data = store.Describe(set)
	request.Problem, err = objective.NewCentroid(ctx, set.Manifold(), set.Points, objective.SolveOptions{})
	return request, err
}

// apply submits the config's studies, and adds their commands to programs.
func (c Config) apply(ctx context.Context, local *Local, programs map[string]runner.Program) ([]outcome, error) {
	loaded := map[string]store.Data{}
	return c.each(ctx, func(study configured) error {
		if study.spec.IsProgram() {
			return c.submitProgram(ctx, local, study, programs)
		}
		data, err := c.storeData(ctx, local.store, study, loaded)
		if err != nil {
			return err
		}
		defer local.onChange()
		_, err = runner.Submit(ctx, local.store, runner.Request{Spec: study.spec, Data: data, FromConfig: true})
		return err
	})
}

// An outcome says whether a study was rejected. One without a name is called by its file and line.
type outcome struct {
	study     string
	rejection error
}

// each tries every study. Bad input or a damaged record rejects that study alone,
// and any other error ends the pass.
func (c Config) each(ctx context.Context, try func(configured) error) (outcomes []outcome, _ error) {
	for _, study := range c.studies {
		place := fmt.Sprintf("%s:%d", c.path, study.line)
		switch err := try(study); {
		case err == nil:
			outcomes = append(outcomes, outcome{cmp.Or(study.spec.Name, place), nil})
		case !isBadInput(err) && !errors.Is(err, store.ErrDamaged):
			return nil, err
		case c.demo:
			zerolog.Ctx(ctx).Warn().Err(err).Str("study", study.spec.Name).Msg("leaving out a demo study")
		default:
			outcomes = append(outcomes, outcome{cmp.Or(study.spec.Name, place), fmt.Errorf("%s: %w", place, err)})
		}
	}
	return outcomes, nil
}
