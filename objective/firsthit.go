package objective

import "slices"

// A target collects the runs' outcomes for one epsilon.
type target struct {
	epsilon  float64
	outcomes []Outcome
}

// runToFirstHits ends each run at its first step below the last of targets, which are in
// falling order, or once the runs have cost allowance in all. It returns what they cost.
func (e Experiment) runToFirstHits(g *cohort, runs Runs, targets []target, allowance float64) (spent float64, err error) {
	limit := e.stepLimit(g.config, runs)
	// For each live run: how many targets it has an outcome for, and the next one.
	passed, goals := make([]int, len(g.live)), slices.Repeat([]float64{targets[0].epsilon}, len(g.live))
	verdicts := make([]verdict, len(g.live))
	record := func(r, upTo int, status Status) {
		for outcome := g.end(r, status, runs); passed[r] < upTo; passed[r]++ {
			targets[passed[r]].outcomes[g.live[r].index] = outcome
		}
	}

	for k := min(runs.MinSteps, limit); len(g.live) > 0; k++ {
		before := g.cost
		if err := g.advance(k); err != nil {
			return spent, err
		}
		spent += float64(g.cost-before) * float64(len(g.live))
		g.oracle.judge(verdicts[:len(goals)], g.results(), goals, len(goals))
		for r := range slices.Backward(g.live) {
			for verdicts[r] == below && passed[r] < len(targets) { // One step can pass several.
				if record(r, passed[r]+1, Reached); passed[r] < len(targets) {
					goals[r] = targets[passed[r]].epsilon
					g.oracle.judge(verdicts[r:r+1], nth(g.results(), g.size, r), goals[r:r+1], 1)
				}
			}
			switch {
			case passed[r] == len(targets):
			case verdicts[r] == diverged:
				record(r, len(targets), Diverged)
			case k >= limit || spent >= allowance:
				record(r, len(targets), OutOfSteps)
			default:
				continue
			}
			g.retire(r)
			passed, goals = dropNth(passed, 1, r), dropNth(goals, 1, r)
		}
	}
	return spent, g.ctx.Err() // An interrupted pass over the data gives no verdict.
}
