package runner

import (
	"context"
	"slices"

	"github.com/critbatch/critbatch/internal/store"
	"github.com/critbatch/critbatch/tuner"
)

// unblocked leaves out the tasks that follow an active study, whose answer will limit them.
func (r *Runner) unblocked(ctx context.Context, active []store.Task) []store.Task {
	orders := make(map[int]tuner.RunOrder, len(active))
	for _, task := range active {
		order, known := r.orders[task.ID]
		if !known {
			order, _ = r.worker.RunOrder(ctx, task.Study) // The study's job meets the same error, and reports it.
		}
		orders[task.ID] = order
	}
	r.orders = orders
	return slices.DeleteFunc(slices.Clone(active), func(task store.Task) bool {
		return slices.ContainsFunc(active, func(other store.Task) bool { return orders[task.ID].Follows(orders[other.ID]) })
	})
}
