package program

import (
	"math"
	"testing"
)

func TestParse(t *testing.T) {
	for line, want := range map[string][2]float64{
		"step=3 loss=0.5":                              {3, 0.5},
		"INFO: loss=-1.5e-3, epoch=2, step=40/100":     {40, -1.5e-3},
		"Step = 7 val_loss=9 Loss = .25.":              {7, 0.25},
		"step=8,loss=tensor(0.125, grad_fn=<Mean>)":    {8, 0.125},
		"\x1b[32mstep=1e3\x1b[0m \x1b[1mloss=2\x1b[0m": {1000, 2},
		"step=2 loss=Infinity":                         {2, math.Inf(1)},
		"step=2 loss=1e999":                            {2, math.Inf(1)},
	} {
		if step, loss, ok := parse([]byte(line)); !ok || [2]float64{float64(step), loss} != want {
			t.Errorf("%q gave %d, %g, %t", line, step, loss, ok)
		}
	}
	if _, loss, ok := parse([]byte("step=2 loss=-NaN")); !ok || !math.IsNaN(loss) {
		t.Errorf("C's NaN gave %g, %t", loss, ok)
	}
	for _, line := range []string{
		"step=3", "loss=1", "step=3 val_loss=0.1", "max_step=3 loss=1", "step=-1 loss=1", "step=0.5 loss=1",
		"step=3 loss=0,5", "step=1,000 loss=2", "step=3 loss=None", "step=1e30 loss=1",
	} {
		if step, loss, ok := parse([]byte(line)); ok {
			t.Errorf("%q gave %d, %g", line, step, loss)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add([]byte("step=3 loss=tensor(0.5)"))
	f.Fuzz(func(t *testing.T, line []byte) {
		if step, _, ok := parse(line); ok && (step < 0 || step > maxSteps) {
			t.Errorf("step %d", step)
		}
	})
}
