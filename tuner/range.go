package tuner

import (
	"encoding/json"
	"math"
	"strconv"
	"strings"

	"github.com/critbatch/critbatch/internal/invalid"
	"github.com/critbatch/critbatch/internal/text"
)

// Range is the closed interval over which a parameter is searched. Equal ends
// fix the parameter, and the zero Range leaves the choice to the search.
// Its text is "V" or "LO:HI".
type Range struct{ Low, High float64 }

// Fixed returns the range that holds v alone.
func Fixed(v float64) Range { return Range{v, v} }

func rangeOf(low, high float64) Range { return Range{low, high} }

// IsZero reports whether the range was left to the search.
func (r Range) IsZero() bool { return r == Range{} }

func (r Range) isFixed() bool { return r.Low == r.High }

func (r Range) clamp(v float64) float64 { return min(max(v, r.Low), r.High) }

// String returns the text that Set reads.
func (r Range) String() string {
	switch {
	case r.IsZero():
		return ""
	case r.isFixed():
		return text.Exact(r.Low)
	}
	return text.Exact(r.Low) + ":" + text.Exact(r.High)
}

// Set reads "V" or "LO:HI". With String and Type it makes a Range a flag.
func (r *Range) Set(s string) error {
	if s == "" {
		*r = Range{}
		return nil
	}
	low, high, isInterval := strings.Cut(s, ":")
	if !isInterval {
		high = low
	}
	var ends [2]float64
	for i, end := range []string{low, high} {
		v, err := strconv.ParseFloat(strings.TrimSpace(end), 64)
		if err != nil || !isPositive(v) {
			return invalid.Errorf("%q is not a positive number or a range of them: write V or LO:HI, such as 16:512", s)
		}
		ends[i] = v
	}
	*r = Range{ends[0], ends[1]}
	return nil
}

func isPositive(v float64) bool { return v > 0 && !math.IsInf(v, 0) }

// Type names the flag's value in help text.
func (Range) Type() string { return "V|LO:HI" }

// MarshalText implements encoding.TextMarshaler.
func (r Range) MarshalText() ([]byte, error) { return []byte(r.String()), nil }

// UnmarshalText implements encoding.TextUnmarshaler.
func (r *Range) UnmarshalText(data []byte) error { return r.Set(string(data)) }

// UnmarshalJSON takes a number as well as a string.
func (r *Range) UnmarshalJSON(data []byte) error {
	var s string
	if json.Unmarshal(data, &s) != nil {
		s = string(data)
	}
	return r.Set(s)
}
