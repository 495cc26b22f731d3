package daemon

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/rs/zerolog"

	"github.com/critbatch/critbatch/internal/invalid"
	"github.com/critbatch/critbatch/internal/store"
	"github.com/critbatch/critbatch/objective/dataset"
	"github.com/critbatch/critbatch/tuner"
)

//go:embed demo.yaml
var demo []byte

// A Config is a list of studies that a daemon creates when it starts.
type Config struct {
	path    string
	studies []configured
	demo    bool // nobody asked for these studies, so they give way to the store's
}

type configured struct {
	spec tuner.Spec
	line int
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
		return Config{}, invalid.Errorf("cannot read the config %s (%w): check --config", path, errors.Unwrap(err))
	}
	return parseConfig(path, text)
}

func (c Config) apply(ctx context.Context, local Local, log zerolog.Logger) error {
	for _, study := range c.studies {
		set, err := c.data(ctx, study.spec, local, log)
		if err == nil {
			err = local.Runner.Ensure(ctx, study.spec, set)
		}
		if c.demo && (errors.Is(err, store.ErrConflict) || errors.Is(err, store.ErrFull)) {
			log.Warn().Err(err).Str("study", study.spec.Name).Msg("leaving out a demo study")
		} else if err != nil {
			return fmt.Errorf("%s:%d: %w", c.path, study.line, err)
		}
	}
	return nil
}

// data reads a study's data from its file or, if that is gone, from the store.
func (c Config) data(ctx context.Context, spec tuner.Spec, local Local, log zerolog.Logger) (*dataset.Set, error) {
	path := spec.Data
	if path != "" && !filepath.IsAbs(path) {
		dir, err := filepath.Abs(filepath.Dir(c.path))
		if err != nil {
			return nil, err
		}
		path = filepath.Join(dir, path)
	}
	if _, err := os.Stat(path); path != "" && spec.Name != "" && errors.Is(err, fs.ErrNotExist) {
		if stored, err := local.Store.Spec(ctx, spec.Name); err == nil {
			log.Warn().Str("study", spec.Name).Str("data", path).Msg("the data file is gone; using the stored copy")
			return local.Store.Dataset(ctx, stored.Data)
		}
	}
	return dataset.Load(ctx, path, spec.Options, nil)
}
