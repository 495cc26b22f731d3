// Package invalid marks the errors that the caller can fix by changing what it
// asked for. The command line exits with status 2 on them and the API answers 4xx.
package invalid

import (
	"errors"
	"fmt"
)

type inputError struct{ error }

func (e inputError) Unwrap() error { return e.error }

// Errorf is [fmt.Errorf] for bad usage or bad input.
func Errorf(format string, args ...any) error {
	return inputError{fmt.Errorf(format, args...)}
}

// Is reports whether err wraps an error made by [Errorf].
func Is(err error) bool {
	return errors.As(err, new(inputError))
}
