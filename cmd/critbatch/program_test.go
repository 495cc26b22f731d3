//go:build unix

package main

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/critbatch/critbatch/internal/testenv"
	"github.com/critbatch/critbatch/tuner"
)

func TestThePythonExampleIsTuned(t *testing.T) {
	t.Parallel()
	sh, python := shell{T: t, dir: t.TempDir()}, testenv.Program(t, "python3")
	script, err := os.ReadFile(filepath.Join(testenv.Root(t), "examples", "python", "train.py"))
	testenv.Check(t, err)
	testenv.Check(t, os.WriteFile(filepath.Join(sh.dir, "train.py"), script, 0o600))
	output, err := sh.program("critbatch", strings.Fields("tune --json --epsilon 0.01 --batch 4:32 --alpha 0.01:3 --max-runs 30 -- "+
		python+" train.py --lr {alpha} --batch {batch_size} --seed {seed}")...).Output()
	testenv.Check(t, err)
	var a tuner.Answer
	testenv.Check(t, json.Unmarshal(output, &a))
	if a.State != "done" || a.Trials != 30 || a.Unconfirmed || a.Best.Reached != 1 || a.Fastest.Seconds <= 0 || a.Program.Script == "" {
		t.Fatalf("%s", output)
	}
	// The answer's command is the user's own, and reaches the target.
	output, err = sh.program("sh", "-c", a.Best.Command).Output()
	if err != nil || !strings.Contains(string(output), "loss=0.00") {
		t.Errorf("%s: %v", a.Best.Command, err)
	}
}
