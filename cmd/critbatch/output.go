package main

import (
	"encoding/json"
	"fmt"
	"strings"
	"unicode"

	"github.com/spf13/cobra"

	"github.com/critbatch/critbatch/internal/text"
)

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
