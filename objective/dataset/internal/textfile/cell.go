package textfile

import (
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// A cell is the text between two delimiters, and what [parseCell] makes of it.
type cell struct {
	text  string
	value float64
	kind  cellKind
}

func (c cell) name() string { return strings.TrimSpace(c.text) }

func (c cell) spansLines() bool { return strings.Contains(c.text, "\n") }

// A cellKind is what a cell's text turned out to be.
type cellKind uint8

const (
	blank       cellKind = iota
	word                 // anything that is not a number
	number               // with a decimal point, or none; or a mark of a missing value
	commaNumber          // with a decimal comma
	complexNumber
)

func (k cellKind) numeric() bool { return k >= number }

func (k cellKind) text() bool { return k == word }

var (
	// missingMarks are how R, pandas, databases and spreadsheets write NaN.
	missingMarks = []string{"na", "n/a", "<na>", "-nan", "null", "none", "#n/a", "#div/0!", "#value!", "#num!", "#ref!"}
	// respell undoes typesetting, and Fortran's exponents.
	respell = strings.NewReplacer("\u2212", "-", "D", "e", "d", "e")

	// grouped matches a whole part in groups of thousands, then a fraction.
	grouped    = regexp.MustCompile(`^([-+]?\d{1,3}(?:[,.'\x{a0}\x{202f}]\d{3})+)([.,]\d+)$`)
	separators = strings.NewReplacer(",", "", ".", "", "'", "", "\u00a0", "", "\u202f", "")
	// thousands matches what a decimal comma shares with a separator of thousands.
	thousands = regexp.MustCompile(`^[-+]?[1-9]\d{0,2},\d{3}$`)
)

// maxNumberLength is the most characters of a number. It has room for any float64 as %f prints it.
const maxNumberLength = 400

// parseCell returns the value of a cell, which is NaN unless it is a real number.
func parseCell(text string) (float64, cellKind) {
	text = strings.TrimSpace(text)
	if text == "" {
		return math.NaN(), blank
	}
	if len(text) > maxNumberLength {
		return math.NaN(), word // most likely a whole line, split by the wrong delimiter
	}
	if v, kind := parsePlain(text); kind != word {
		return v, kind
	}
	if slices.Contains(missingMarks, strings.ToLower(text)) {
		return math.NaN(), number
	}
	text = respell.Replace(text)
	if parts := grouped.FindStringSubmatch(text); parts != nil && !strings.Contains(parts[1], parts[2][:1]) {
		text = separators.Replace(parts[1]) + parts[2]
	}
	if v, kind := parsePlain(text); kind != word {
		return v, kind
	}
	if _, err := strconv.ParseComplex(strings.Replace(text, "j", "i", 1), 128); err == nil && strings.ContainsAny(text, "ij") {
		return math.NaN(), complexNumber
	}
	return math.NaN(), word
}

// parsePlain parses a number that needs no respelling but for a decimal comma.
func parsePlain(text string) (float64, cellKind) {
	kind := number
	if comma := strings.IndexByte(text, ','); comma >= 0 && comma < len(text)-1 {
		text, kind = text[:comma]+"."+text[comma+1:], commaNumber
	}
	// Go takes 1_2 for twelve, and a header means an entry by it.
	if v, err := strconv.ParseFloat(text, 64); (err == nil || math.IsInf(v, 0)) && strings.IndexByte(text, '_') < 0 {
		return v, kind
	}
	return math.NaN(), word
}

// significantDigits counts the digits of a number's mantissa, from the first
// that is not zero. A number without a fraction or exponent is exact and has none.
func significantDigits(text string) int {
	digits, whole := 0, true
	for _, c := range []byte(text) {
		switch {
		case c >= '1' && c <= '9' || c == '0' && digits > 0:
			digits++
		case c == '.' || c == ',':
			whole = false
		case c == 'e' || c == 'E' || c == 'd' || c == 'D':
			return digits
		}
	}
	if whole {
		return 0
	}
	return digits
}
