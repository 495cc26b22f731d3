package array

import (
	"fmt"
	"io"
)

const blockSize = 1 << 20

// A Buffer holds up to MaxBytes in memory. It grows by blocks, so it is never
// larger than what has been written and never holds its contents twice.
type Buffer struct {
	blocks  [][]byte
	size    int64
	scratch []byte
}

// Size returns the number of bytes written.
func (b *Buffer) Size() int64 { return b.size }

// Write appends p, or returns ErrTooLarge.
func (b *Buffer) Write(p []byte) (int, error) {
	if b.size+int64(len(p)) > MaxBytes {
		return 0, fmt.Errorf("%w: it takes more than the limit of %d GiB; use a random subset", ErrTooLarge, MaxBytes>>30)
	}
	for rest := p; len(rest) > 0; {
		if b.size == 0 {
			b.blocks = [][]byte{nil} // most buffers are small, so the first block grows by append
		} else if b.size%blockSize == 0 {
			b.blocks = append(b.blocks, make([]byte, 0, blockSize))
		}
		last := &b.blocks[len(b.blocks)-1]
		n := min(len(rest), blockSize-len(*last))
		*last = append(*last, rest[:n]...)
		rest = rest[n:]
		b.size += int64(n)
	}
	return len(p), nil
}

// WriteFloats appends values in the form of Float64.
func (b *Buffer) WriteFloats(values []float64) error {
	b.scratch = AppendFloats(b.scratch[:0], values)
	_, err := b.Write(b.scratch)
	return err
}

// ReadAt implements io.ReaderAt.
func (b *Buffer) ReadAt(p []byte, offset int64) (int, error) {
	n := 0
	for n < len(p) {
		at := offset + int64(n)
		if at >= b.size {
			return n, io.EOF
		}
		n += copy(p[n:], b.blocks[at/blockSize][at%blockSize:])
	}
	return n, nil
}

// Release frees the whole blocks between two offsets, which must not be read again.
// It returns the offset from which to go on.
func (b *Buffer) Release(from, to int64) int64 {
	for i := (from + blockSize - 1) / blockSize; (i+1)*blockSize <= to; i++ {
		b.blocks[i], from = nil, (i+1)*blockSize
	}
	return from
}
