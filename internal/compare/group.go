package compare

import (
	"cmp"
	"fmt"

	"github.com/critbatch/critbatch/tuner"
)

// Group returns a short text that is the same for studies whose costs can be compared:
// those of one data set, or of one program, under one rule.
func Group(a tuner.Answer) string {
	return fmt.Sprintf("%s, %s", cmp.Or(fmt.Sprintf("%.16s", a.DataHash), a.Program.Script, a.Data), ruleWords(a.Rule))
}
