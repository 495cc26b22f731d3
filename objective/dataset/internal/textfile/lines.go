package textfile

import (
	"bufio"
	"bytes"
	"errors"
	"io"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/critbatch/critbatch/objective/dataset/internal/array"
)

// maxLineLength has room for a whole 512 x 512 matrix, twice over.
const maxLineLength = 16 << 20

var (
	errBinary   = errors.New("is not a format that can be read; use .npy, .npz, .mat (-v7), .nii, or numbers as text")
	errLongLine = errors.New("has a line past the limit of 16 MiB; write d x d blocks, or save it as .npy")
)

// A lineSource ends lines as encoding/csv expects, and stops at what is no table.
type lineSource struct {
	io.Reader
	tabsAreSpaces bool
	afterReturn   bool
	lineLength    int
}

func newLineSource(file array.File, tabsAreSpaces bool) *lineSource {
	buffered := bufio.NewReaderSize(array.From(file, 0), int(min(file.Size(), 1<<18)))
	return &lineSource{Reader: transform.NewReader(buffered, unicode.BOMOverride(transform.Nop)), tabsAreSpaces: tabsAreSpaces}
}

func (s *lineSource) Read(p []byte) (int, error) {
	n, err := s.Reader.Read(p)
	text := p[:n]
	if s.tabsAreSpaces || s.afterReturn || bytes.IndexByte(text, '\r') >= 0 {
		text = s.normalise(text)
	}
	s.lineLength += len(text)
	if end := bytes.LastIndexByte(text, '\n'); end >= 0 {
		s.lineLength = len(text) - end
	}
	switch {
	case bytes.IndexByte(text, 0) >= 0:
		return 0, errBinary
	case s.lineLength > maxLineLength:
		return 0, errLongLine
	}
	return len(text), err
}

// normalise rewrites text in place.
func (s *lineSource) normalise(text []byte) []byte {
	out := text[:0]
	for _, c := range text {
		switch {
		case c == '\n' && s.afterReturn:
		case c == '\r':
			out = append(out, '\n')
		case c == '\t' && s.tabsAreSpaces:
			out = append(out, ' ')
		default:
			out = append(out, c)
		}
		s.afterReturn = c == '\r'
	}
	return out
}
