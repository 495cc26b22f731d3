package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"os"
	"strings"
	"testing"

	"github.com/critbatch/critbatch/internal/testenv"
	"github.com/critbatch/critbatch/internal/text"
	"github.com/critbatch/critbatch/objective"
)

// The reference values come from an independent NumPy program. Its keys are our flags.
func TestOptimizersMatchTheReference(t *testing.T) {
	content, err := os.ReadFile(testenv.Shared(t, "reference/optimizers.json"))
	testenv.Check(t, err)
	var files map[string][]map[string]any
	testenv.Check(t, json.Unmarshal(content, &files))
	if len(files) == 0 {
		t.Fatal("the reference is empty")
	}
	for file, rows := range files {
		for _, row := range rows {
			t.Run(fmt.Sprint(file, "/", row["optimizer"]), func(t *testing.T) {
				args := []string{"run", testenv.Shared(t, "data/"+file), "--sampling", "sequential", "--json"}
				for key, value := range row {
					if key != "sfo" && key != "final_loss" {
						args = append(args, text.Flag(strings.TrimSuffix(key, "_size")), fmt.Sprint(value))
					}
				}
				var out bytes.Buffer
				root := newRootCommand()
				root.SetArgs(args)
				root.SetOut(&out)
				root.SetErr(io.Discard)
				testenv.Check(t, root.ExecuteContext(t.Context()))
				var got objective.Point
				testenv.Check(t, json.Unmarshal(out.Bytes(), &got))
				if loss, _ := row["final_loss"].(float64); got.SFO != row["sfo"] || !(math.Abs(got.FinalLoss-loss) <= 1e-9) {
					t.Errorf("loss %v for %v gradients, want %v for %v", got.FinalLoss, got.SFO, loss, row["sfo"])
				}
			})
		}
	}
}
