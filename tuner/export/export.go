// Package export writes a study's trials as CSV, as JSON, or as a journal file
// that Optuna loads. It holds one trial in memory at a time.
package export

import (
	"bufio"
	"encoding/json"
	"io"
	"iter"
	"maps"
	"slices"
	"strings"

	"github.com/c-bata/goptuna"

	"github.com/critbatch/critbatch/internal/invalid"
	"github.com/critbatch/critbatch/tuner"
)

// Trials yields a study's trials in order of number.
type Trials = iter.Seq2[goptuna.FrozenTrial, error]

// A bufio.Writer keeps its first error for Flush, so a format need not check each write.
var formats = map[string]func(w *bufio.Writer, study string, trials Trials) error{
	"csv":    writeCSV,
	"json":   writeJSON,
	"optuna": writeJournal,
}

// Formats returns the names of the formats.
func Formats() []string { return slices.Sorted(maps.Keys(formats)) }

// Write writes the trials of a study in the named format.
func Write(w io.Writer, format, study string, trials Trials) error {
	write, ok := formats[format]
	if !ok {
		return invalid.Errorf("unknown format %q: choose from %s", format, strings.Join(Formats(), ", "))
	}
	buffered := bufio.NewWriter(w)
	if err := write(buffered, study, trials); err != nil {
		return err
	}
	return buffered.Flush()
}

// writeJSON writes an array of tuner.Trial, one to a line.
func writeJSON(w *bufio.Writer, _ string, trials Trials) error {
	_ = w.WriteByte('[')
	separator := "\n"
	for t, err := range trials {
		if err != nil {
			return err
		}
		line, err := json.Marshal(tuner.TrialOf(t))
		if err != nil {
			return err
		}
		if _, err := w.WriteString(separator + string(line)); err != nil {
			return err
		}
		separator = ",\n"
	}
	_, err := w.WriteString("\n]\n")
	return err
}
