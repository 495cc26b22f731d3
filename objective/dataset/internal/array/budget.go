package array

import (
	"errors"
	"fmt"
)

const (
	// MaxNumbers is the most numbers that any input may hold.
	MaxNumbers = 1 << 29
	// MaxBytes bounds what one buffer holds in memory.
	MaxBytes int64 = 8 * MaxNumbers
)

// ErrTooLarge is wrapped by every refusal for size.
var ErrTooLarge = errors.New("is too large")

// A Budget is what one file may decode to. Parsers charge it from their headers,
// before they read or decompress the data.
type Budget struct {
	limit             int64 // of numbers
	numbers, inflated int64 // so far
}

// NewBudget returns a budget of so many numbers, or of MaxNumbers if that is less.
func NewBudget(numbers int) *Budget { return &Budget{limit: int64(min(numbers, MaxNumbers))} }

// Check returns an error unless count more numbers fit.
func (b *Budget) Check(count int) error {
	if int64(count) > b.limit-b.numbers {
		return fmt.Errorf("%w: it holds more than the limit of %d numbers; use a random subset", ErrTooLarge, b.limit)
	}
	return nil
}

// Take charges count numbers.
func (b *Budget) Take(count int) error {
	err := b.Check(count)
	b.numbers += int64(count)
	return err
}

// TakeShape charges the numbers of an array, and returns their count.
func (b *Budget) TakeShape(shape []int) (int, error) {
	count, err := Count(shape)
	if err != nil {
		return 0, err
	}
	return count, b.Take(count)
}

// Inflate charges size bytes that are decompressed from a file of fileSize.
// Measurements compress by a small factor, so the limit is far above real use.
func (b *Budget) Inflate(size, fileSize int64) error {
	const headers = 1 << 20
	limit := min(8*b.limit+headers, 256<<20+100*fileSize)
	if size < 0 || size > limit-b.inflated {
		return fmt.Errorf("%w: it decompresses to more than the limit of %d MiB; save it without compression, or save less in it",
			ErrTooLarge, limit>>20)
	}
	b.inflated += size
	return nil
}
