package dataset

import (
	"bufio"
	"cmp"
	"compress/gzip"
	"errors"
	"io"

	"github.com/critbatch/critbatch/objective/dataset/internal/array"
)

const gzipMagic = "\x1f\x8b"

// parseGzip parses the file inside a gzip file.
func parseGzip(file array.File, budget *array.Budget) ([]*array.Array, error) {
	r, err := gzip.NewReader(bufio.NewReaderSize(array.From(file, 0), int(min(file.Size(), 1<<16))))
	if err != nil {
		return nil, array.Damaged("gzip", err)
	}
	contents := array.NewStream(inflater{r, budget, file.Size()})
	arrays, err := parsePlain(contents, budget)
	return arrays, cmp.Or(contents.Err(), err)
}

// An inflater charges a budget as it goes, since a gzip header gives no size.
type inflater struct {
	source   *gzip.Reader
	budget   *array.Budget
	fileSize int64
}

func (r inflater) Read(p []byte) (int, error) {
	n, err := r.source.Read(p)
	if err != nil && !errors.Is(err, io.EOF) {
		return 0, array.Damaged("gzip", err)
	}
	return n, cmp.Or(r.budget.Inflate(int64(n), r.fileSize), err)
}
