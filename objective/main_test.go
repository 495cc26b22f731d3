package objective

import (
	"testing"

	"github.com/critbatch/critbatch/internal/testenv"
)

func TestMain(m *testing.M) { testenv.Seeded(m) }
