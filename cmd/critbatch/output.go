package main

import (
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"unicode"

	"github.com/spf13/cobra"

	"github.com/critbatch/critbatch/internal/text"
)

// format holds the flags that choose among text, JSON and CSV.
type format struct{ asJSON, asCSV *bool }

func formatFlags(cmd *cobra.Command, csvUsage string) format {
	f := format{jsonFlag(cmd), cmd.Flags().Bool("csv", false, csvUsage)}
	cmd.MarkFlagsMutuallyExclusive("json", "csv")
	return f
}

type printable interface {
	WriteText(io.Writer) error
	WriteCSV(io.Writer) error
}

func (f format) print(cmd *cobra.Command, result printable) error {
	switch {
	case *f.asJSON:
		return printJSON(cmd, result)
	case *f.asCSV:
		return result.WriteCSV(cmd.OutOrStdout())
	}
	return result.WriteText(cmd.OutOrStdout())
}

func printJSON(cmd *cobra.Command, v any) error {
	encoder := json.NewEncoder(cmd.OutOrStdout())
	encoder.SetIndent("", "  ")
	return encoder.Encode(v)
}

// note tells the user something beside the result.
func note(cmd *cobra.Command, message string) {
	fmt.Fprintln(cmd.ErrOrStderr(), oneLine(text.AsFlags(message)))
}

// oneLine keeps text from files and servers from moving the terminal's cursor.
func oneLine(s string) string {
	return strings.Join(strings.FieldsFunc(s, unicode.IsControl), " ")
}
