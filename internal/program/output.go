package program

import (
	"bytes"
	"math"
	"regexp"
	"strconv"
	"strings"

	"github.com/critbatch/critbatch/internal/text"
)

// maxLineLength is where a line is cut into pieces.
const maxLineLength = 32 << 10

// scanLines is a [bufio.SplitFunc]. A progress bar ends its lines with a carriage return.
func scanLines(data []byte, atEOF bool) (advance int, line []byte, _ error) {
	if i := bytes.IndexAny(data, "\r\n"); i >= 0 {
		return i + 1, data[:i], nil
	}
	if len(data) >= maxLineLength { // Cut between words, or a loss could lose its last digits.
		if i := bytes.LastIndexByte(data, ' '); i >= 0 {
			return i + 1, data[:i], nil
		}
	} else if !atEOF || len(data) == 0 {
		return 0, nil, nil
	}
	return len(data), data, nil
}

var (
	colour = regexp.MustCompile(`\x1b\[[0-9;]*[A-Za-z]`)
	// Neither val_loss nor train/loss is the loss. PyTorch prints a number as tensor(0.5).
	setting = regexp.MustCompile(`(?i)(?:^|[^\w./-])(step|loss) *= *(?:tensor\()?([-+]?(?:nan|inf|(?:\d+(?:,\d+)*\.?\d*|\.\d+)(?:e[-+]?\d+)?))`)
)

// maxSteps keeps steps times batch size within an int64.
const maxSteps = math.MaxInt32

// parse reads a line that holds step=K and loss=V. A number with a comma in it is ambiguous, and is not read.
func parse(line []byte) (step int, loss float64, ok bool) {
	if bytes.IndexByte(line, '=') < 0 {
		return 0, 0, false
	}
	values := map[string]float64{}
	for _, match := range setting.FindAllSubmatch(bytes.ToLower(colour.ReplaceAll(line, nil)), -1) {
		v, err := strconv.ParseFloat(string(match[2]), 64)
		if bytes.HasSuffix(match[2], []byte("nan")) { // C prints it with a sign.
			v, err = math.NaN(), nil
		}
		if _, seen := values[string(match[1])]; !seen && (err == nil || math.IsInf(v, 0)) {
			values[string(match[1])] = v
		}
	}
	k, hasStep := values["step"]
	loss, hasLoss := values["loss"]
	if !hasStep || !hasLoss || !(k >= 0 && k <= maxSteps) || k != math.Trunc(k) {
		return 0, 0, false
	}
	return int(k), loss, true
}

// A tail is the last lines of a program's output.
type tail [][]byte

const tailLines, tailWidth = 6, 240

func (t *tail) add(line []byte) {
	if line = bytes.TrimSpace(line); len(line) > 0 {
		*t = append((*t)[max(len(*t)+1-tailLines, 0):], bytes.Clone(line[:min(len(line), tailWidth)]))
	}
}

// String returns one line. It has no backticks, which in a message mark a setting.
func (t tail) String() string {
	if len(t) == 0 {
		return "It printed nothing."
	}
	joined := colour.ReplaceAll(bytes.Join(t, []byte(" | ")), nil)
	return "Its output ends: " + text.Printable(strings.NewReplacer("`", "'", "\t", " ").Replace(string(joined)))
}
