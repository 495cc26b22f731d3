// Package text formats names and numbers for people.
package text

import (
	"fmt"
	"math"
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

// Count returns a number with its noun, such as "1 step" or "2.5 steps".
func Count(n float64, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return Figure(n) + " " + noun
}

// Percent prints a share. It rounds down, so that 100% means all.
func Percent(share float64) string { return fmt.Sprintf("%g%%", math.Floor(1000*share+1e-9)/10) }

// BatchSizes lists a few batch sizes, or gives the span of many, which must be in order.
func BatchSizes(sizes []int) string {
	words, last := strings.Fields(strings.Trim(fmt.Sprint(sizes), "[]")), len(sizes)-1
	switch {
	case last == 0:
		return "batch size " + words[0]
	case last > 5:
		return fmt.Sprintf("%d batch sizes from %s to %s", len(sizes), words[0], words[last])
	}
	return "batch sizes " + strings.Join(words[:last], ", ") + " and " + words[last]
}

// Loss prints a loss with six digits, or with as many as show how far it is from another.
func Loss(v, other float64) string {
	digits := 6.0
	if v != other {
		digits = min(max(digits, math.Ceil(math.Log10(math.Abs(v/(v-other))))+2), 17)
	}
	return strconv.FormatFloat(v, 'g', int(digits), 64)
}

// About returns a rough length of time, such as "about 40 seconds" or "about 3 hours".
func About(seconds float64) string {
	length, unit := seconds, "second"
	for _, larger := range []struct {
		seconds float64
		name    string
	}{{60, "minute"}, {3600, "hour"}, {86400, "day"}} {
		if seconds >= 1.5*larger.seconds {
			length, unit = seconds/larger.seconds, larger.name
		}
	}
	return "about " + Count(max(Significant(math.Round(length), 2), 1), unit)
}

// Cell keeps a spreadsheet from taking a CSV cell for a formula.
func Cell(s string) string {
	if strings.IndexAny(s, "=+-@\t\r") == 0 {
		return "'" + s
	}
	return s
}
