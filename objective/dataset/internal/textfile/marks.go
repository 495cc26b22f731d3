package textfile

import (
	"fmt"
	"math"
	"strings"

	"github.com/critbatch/critbatch/objective/dataset/internal/array"
)

// marks follows how a table's numbers are written.
type marks struct {
	digits int // the most significant digits of any
	// The first cell with each decimal mark, to catch separators of thousands.
	point, comma   string
	commaIsDecimal bool
}

// float64Digits is as many digits as can matter.
const float64Digits = 17

func (m *marks) note(r row, column int) {
	c := &r.cells[column]
	if c.kind == commaNumber {
		if m.comma == "" {
			m.comma = place(r, column)
		}
		m.commaIsDecimal = m.commaIsDecimal || !thousands.MatchString(c.name())
	} else if m.point == "" && strings.Contains(c.text, ".") {
		m.point = place(r, column)
	}
	if len(c.text) > m.digits && m.digits < float64Digits {
		m.digits = max(m.digits, significantDigits(c.text))
	}
}

func (m *marks) check() error {
	switch {
	case m.comma != "" && m.point != "":
		return fmt.Errorf("%s and %s have different decimal marks; use one, and no separators of thousands", m.comma, m.point)
	case m.comma != "" && !m.commaIsDecimal:
		return fmt.Errorf("%s may have a decimal comma or a separator of thousands; write numbers with a decimal point only", m.comma)
	}
	return nil
}

// precision is that of the printed digits. Programs print five or more; shorter
// numbers were typed, and mean what they say.
func (m *marks) precision() array.Precision {
	p := array.Float64.Precision()
	if m.digits >= 5 && m.digits < float64Digits {
		p.Printing = 2 * math.Pow10(1-m.digits) // two units of the last digit
	}
	return p
}
