// Package text formats names and numbers for people.
package text

import (
	"regexp"
	"strconv"
	"strings"
)

// Printable keeps the control characters of a name from reaching a terminal.
func Printable(s string) string {
	return strings.Map(func(r rune) rune {
		if strconv.IsGraphic(r) {
			return r
		}
		return '?'
	}, s)
}

// Figure prints a mean with three significant digits, or all its whole ones.
func Figure(v float64) string {
	if v >= 100 {
		return strconv.FormatFloat(v, 'f', 0, 64)
	}
	return strconv.FormatFloat(v, 'g', 3, 64)
}

// Exact prints a number so that it reads back the same, and a count without an exponent.
func Exact(v float64) string {
	if v >= 1 && v < 1e15 {
		return strconv.FormatFloat(v, 'f', -1, 64)
	}
	return strconv.FormatFloat(v, 'g', -1, 64)
}

// Significant rounds v to so many decimal digits, which makes it easy to type again.
func Significant(v float64, digits int) float64 {
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(v, 'g', digits, 64), 64)
	return rounded
}

// Flag returns the command-line flag for a setting's key.
func Flag(key string) string { return "--" + strings.ReplaceAll(key, "_", "-") }

var setting = regexp.MustCompile("`([a-z][a-z0-9_]*)(?:=([^` ]+))?`")

// AsFlags rewrites a message for the command line. Errors and notes name a setting
// by the key that it has in JSON and YAML, as `max_steps` or `stop=first-hit`.
func AsFlags(message string) string {
	return setting.ReplaceAllStringFunc(message, func(quoted string) string {
		parts := setting.FindStringSubmatch(quoted)
		return strings.TrimSpace(Flag(parts[1]) + " " + parts[2])
	})
}
