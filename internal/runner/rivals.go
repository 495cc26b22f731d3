package runner

import (
	"context"
	"slices"

	"github.com/critbatch/critbatch/internal/store"
	"github.com/critbatch/critbatch/tuner"
)

// unblocked leaves out the tasks that follow an active rival, whose answer will limit them.
func (r *Runner) unblocked(ctx context.Context, active []store.Task) []store.Task {
	heats := make(map[int]tuner.Heat, len(active))
	for _, task := range active {
		heat, known := r.heats[task.ID]
		if !known {
			heat, _ = r.worker.Heat(ctx, task.Study) // The study's job meets the same error, and reports it.
		}
		heats[task.ID] = heat
	}
	r.heats = heats
	return slices.DeleteFunc(slices.Clone(active), func(task store.Task) bool {
		return slices.ContainsFunc(active, func(other store.Task) bool { return heats[task.ID].Follows(heats[other.ID]) })
	})
}
