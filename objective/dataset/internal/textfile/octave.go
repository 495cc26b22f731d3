package textfile

import (
	"errors"
	"strings"
)

// An octaveHeader follows the comments with which Octave's save, in its default
// format, describes each variable. Only a single matrix is a plain table.
type octaveHeader struct {
	isOctave  bool
	variables int
}

func (h *octaveHeader) check(comment string) error {
	h.isOctave = h.isOctave || strings.HasPrefix(comment, "# Created by Octave")
	if !h.isOctave {
		return nil
	}
	kind, isType := strings.CutPrefix(comment, "# type: ")
	kind = strings.TrimPrefix(kind, "global ")
	if isType {
		h.variables++
	}
	if h.variables > 1 || isType && kind != "matrix" && kind != "float matrix" || strings.HasPrefix(comment, "# ndims: ") {
		return errors.New("is in Octave's text format, and holds more than a plain table; save it again with save('-v7', ...)")
	}
	return nil
}
