package main

import (
	"errors"
	"os"
	"os/exec"
	"strconv"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/critbatch/critbatch/internal/testenv"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"critbatch": main})
}

// TestScripts runs the command as a user would. Beyond testscript's own commands:
//
//	shared NAME FILE      copies a real data file to FILE, or skips the script
//	exits STATUS ARGS...  runs critbatch and checks its exit status
func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir: "testdata/script",
		Setup: func(env *testscript.Env) error {
			env.Values["t"] = env.T()
			env.Setenv("GORACE", "atexit_sleep_ms=0")
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"shared": copyShared, "exits": exits},
	})
}

func copyShared(ts *testscript.TestScript, _ bool, args []string) {
	t, _ := ts.Value("t").(testing.TB)
	content, err := os.ReadFile(testenv.Shared(t, args[0]))
	ts.Check(err)
	ts.Check(os.WriteFile(ts.MkAbs(args[1]), content, 0o600))
}

func exits(ts *testscript.TestScript, _ bool, args []string) {
	status, err := 0, ts.Exec("critbatch", args[1:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		status = exit.ExitCode()
	} else {
		ts.Check(err)
	}
	if strconv.Itoa(status) != args[0] {
		ts.Fatalf("exit status %d, want %s", status, args[0])
	}
}
