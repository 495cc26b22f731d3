package daemon

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rs/zerolog"

	"github.com/critbatch/critbatch/internal/store"
	"github.com/critbatch/critbatch/objective/dataset"
)

// storeData puts a study's data in the store. Data that several studies name is read once, and noted in loaded.
func (c Config) storeData(ctx context.Context, s *store.Store, study configured, loaded map[string]store.Data) (store.Data, error) {
	source := fmt.Sprintf("%q %#v", study.paths, study.spec.Options)
	if data, ok := loaded[source]; ok {
		return data, nil
	}
	files := c.expand(study.paths)
	if hash, ok := storedCopy(ctx, s, study.spec.Name, files); ok {
		return s.Data(ctx, hash)
	}
	set, err := dataset.LoadAll(ctx, files, study.spec.Options, nil)
	if err != nil {
		return store.Data{}, err
	}
	data, err := s.PutDataset(ctx, set)
	if err == nil {
		loaded[source] = data
	}
	return data, err
}

// storedCopy returns the hash of a stored study's data, if one of its files is gone. The store may be nil.
func storedCopy(ctx context.Context, s *store.Store, study string, files []string) (hash string, ok bool) {
	gone := slices.IndexFunc(files, isMissing)
	if gone < 0 || study == "" || s == nil {
		return "", false
	}
	stored, err := s.Spec(ctx, study)
	if err != nil {
		return "", false
	}
	zerolog.Ctx(ctx).Warn().Str("study", study).Str("data", files[gone]).Msg("the data file is gone; using the stored copy")
	return stored.Data, true
}

// globEscaper escapes the characters that mean something in a pattern.
var globEscaper = strings.NewReplacer("[", "[[]", "*", "[*]", "?", "[?]")

// expand returns absolute paths, which work from any folder. A path that names no file
// is a pattern, and stays as it is if nothing matches.
func (c Config) expand(paths []string) (files []string) {
	for _, path := range paths {
		pattern := path
		if !filepath.IsAbs(path) {
			path, pattern = filepath.Join(c.dir, path), filepath.Join(globEscaper.Replace(c.dir), path)
		}
		if matches, _ := filepath.Glob(pattern); len(matches) > 0 && isMissing(path) {
			files = append(files, matches...)
		} else {
			files = append(files, path)
		}
	}
	return files
}

func isMissing(path string) bool {
	_, err := os.Stat(path)
	return errors.Is(err, fs.ErrNotExist)
}
