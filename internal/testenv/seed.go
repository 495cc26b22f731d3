package testenv

import (
	"flag"
	"os"
	"testing"
)

// Seeded is a TestMain for packages with property tests. It fixes their seed, so that
// a failure repeats; -rapid.seed=0 draws a new one.
func Seeded(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}
