package array

import (
	"errors"
	"io"
	"math"
)

// A File is what a parser reads. Size may have to read all of it, so a parser
// looks at its header first.
type File interface {
	io.ReaderAt
	Size() int64
}

// From returns a reader of file from an offset to its end, without asking for its size.
func From(file File, offset int64) io.Reader {
	return io.NewSectionReader(file, offset, math.MaxInt64-offset)
}

// A Stream is a File made of a reader, such as a decompressor, which it reads
// only as far as it is asked to. Once Size has been called, it is safe for
// concurrent use.
type Stream struct {
	held   Buffer
	source io.Reader
	chunk  []byte
	err    error
}

// NewStream returns the stream of source.
func NewStream(source io.Reader) *Stream { return &Stream{source: source} }

func (s *Stream) fill(end int64) {
	for s.err == nil && s.held.size < end {
		if size := int(min(max(s.held.size, 1<<10), 1<<16)); len(s.chunk) < size/2 {
			s.chunk = make([]byte, size) // most streams are small
		}
		var n int
		n, s.err = s.source.Read(s.chunk)
		if _, err := s.held.Write(s.chunk[:n]); err != nil {
			s.err = err
		}
	}
}

// ReadAt implements io.ReaderAt.
func (s *Stream) ReadAt(p []byte, offset int64) (int, error) {
	s.fill(offset + int64(len(p)))
	n, err := s.held.ReadAt(p, offset)
	if err != nil {
		err = s.err
	}
	return n, err
}

// Size reads the source to its end, or to its first error.
func (s *Stream) Size() int64 {
	s.fill(math.MaxInt64)
	return s.held.size
}

// Err returns the error of the source so far. It explains whatever a parser then found missing.
func (s *Stream) Err() error {
	if errors.Is(s.err, io.EOF) {
		return nil
	}
	return s.err
}

// Release is [Buffer.Release].
func (s *Stream) Release(from, to int64) int64 { return s.held.Release(from, to) }
