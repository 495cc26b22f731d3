package daemon

import (
	"cmp"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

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
	studies []configured
	demo    bool // nobody asked for these studies, so they give way to the store's
}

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
		if study.spec.IsProgram() {
			request, err := c.request(study)
			if err != nil {
				return err
			}
			return runner.Check(ctx, s, request)
		}
		set, data, err := c.load(ctx, s, study)
		if err != nil {
			return err
		} else if set == nil {
			return runner.Check(ctx, s, runner.Request{Spec: study.spec, Data: data})
		}
		problem, err := objective.NewCentroid(ctx, set.Manifold(), set.Points, objective.SolveOptions{})
		if err != nil {
			return err
		}
		return runner.Check(ctx, s, runner.Request{Spec: study.spec, Data: store.Describe(set), Problem: problem})
	})
	for _, outcome := range outcomes {
		if outcome.rejection != nil {
			rejections = append(rejections, outcome.rejection)
		}
	}
	return rejections, err
}

// apply submits the config's studies. It reads data that several of them name only once.
// It adds their commands to programs.
func (c Config) apply(ctx context.Context, local *Local, programs map[string]runner.Program) ([]outcome, error) {
	read := map[string]store.Data{}
	return c.each(ctx, func(study configured) (err error) {
		if study.spec.IsProgram() {
			return c.submitProgram(ctx, local, study, programs)
		}
		source := fmt.Sprintf("%q %#v", study.paths, study.spec.Options)
		data, ok := read[source]
		if !ok {
			var set *dataset.Set
			if set, data, err = c.load(ctx, local.store, study); set != nil {
				data, err = local.store.PutDataset(ctx, set)
			} else if err == nil {
				data, err = local.store.Data(ctx, data.Hash)
			}
			if err != nil {
				return err
			} else if set != nil {
				read[source] = data
			}
		}
		defer local.onChange()
		_, err = runner.Submit(ctx, local.store, runner.Request{Spec: study.spec, Data: data, Standing: true})
		return err
	})
}

// An outcome says whether a study was rejected. One without a name is called by its place.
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

// load reads a study's data. If a file is gone, it gives only the hash of the stored copy.
// The store may be nil.
func (c Config) load(ctx context.Context, s *store.Store, study configured) (*dataset.Set, store.Data, error) {
	files, err := c.expand(study.paths)
	if err != nil {
		return nil, store.Data{}, err
	}
	if gone := slices.IndexFunc(files, isMissing); gone >= 0 && study.spec.Name != "" && s != nil {
		if stored, err := s.Spec(ctx, study.spec.Name); err == nil {
			zerolog.Ctx(ctx).Warn().Str("study", study.spec.Name).Str("data", files[gone]).Msg("the data file is gone; using the stored copy")
			return nil, store.Data{Shape: store.Shape{Hash: stored.Data}}, nil
		}
	}
	set, err := dataset.LoadAll(ctx, files, study.spec.Options, nil)
	return set, store.Data{}, err
}

// literally escapes the characters that mean something in a pattern.
var literally = strings.NewReplacer("[", "[[]", "*", "[*]", "?", "[?]")

// expand returns absolute paths, which work from any folder. A path that names no file
// is a pattern, and stays as it is if nothing matches.
func (c Config) expand(paths []string) (files []string, err error) {
	dir, err := filepath.Abs(filepath.Dir(c.path))
	for _, path := range paths {
		pattern := path
		if !filepath.IsAbs(path) {
			path, pattern = filepath.Join(dir, path), filepath.Join(literally.Replace(dir), path)
		}
		if matches, _ := filepath.Glob(pattern); len(matches) > 0 && isMissing(path) {
			files = append(files, matches...)
		} else {
			files = append(files, path)
		}
	}
	return files, err
}

func isMissing(path string) bool {
	_, err := os.Stat(path)
	return errors.Is(err, fs.ErrNotExist)
}
