package runner

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"
)

// patience is how long every core may be tied up before a spare one is lent.
const patience = time.Second

// cores shares a number of cores among studies. A free core goes to the study
// that holds the fewest, and among those to the one that has used the least
// time, so short trials are not outweighed by long ones. Trials cannot be
// pre-empted: when long ones hold every core, one spare is lent to the studies
// that hold none.
type cores struct {
	total  int
	onBusy func(delta int)

	mu      sync.Mutex
	held    []*lease
	waiting []*request
	clock   time.Duration // the use of the study last served, where newcomers start
}

// A share is one study's account.
type share struct {
	held int
	used time.Duration
}

// A lease is the use of one core.
type lease struct {
	share *share
	since time.Time
}

// A request asks for cores. A standing one goes on asking while its owner is
// busy with the last grant, or short trials would lose their cores to long ones.
type request struct {
	cores    *cores
	share    *share
	standing bool
	grants   chan *lease // has room for every core
}

// request must be followed by withdraw.
func (c *cores) request(s *share, standing bool) *request {
	r := &request{cores: c, share: s, standing: standing, grants: make(chan *lease, c.total+1)}
	c.update(func() {
		s.used = max(s.used, c.clock) // Idleness earns no credit.
		c.waiting = append(c.waiting, r)
	})
	return r
}

// next waits for a core, and returns the function that gives it back.
func (r *request) next(ctx context.Context) (release func(), err error) {
	for {
		select {
		case l := <-r.grants:
			return func() { r.cores.update(func() { r.cores.drop(l) }) }, nil
		case <-time.After(patience / 4):
			r.cores.update(func() {}) // The spare may have fallen due.
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

// withdraw ends a request, and gives back the cores that were not collected.
func (r *request) withdraw() {
	r.cores.update(func() {
		r.cores.waiting = remove(r.cores.waiting, r)
		for len(r.grants) > 0 {
			r.cores.drop(<-r.grants)
		}
	})
}

// withOne runs f on one core.
func (c *cores) withOne(ctx context.Context, s *share, f func() error) error {
	r := c.request(s, false)
	defer r.withdraw()
	release, err := r.next(ctx)
	if err != nil {
		return err
	}
	defer release()
	return f()
}

// withIdle runs f, which is parallel itself, on one core and all that are idle.
func (c *cores) withIdle(ctx context.Context, s *share, f func(cores int) error) error {
	return c.withOne(ctx, s, func() error {
		idle := c.request(s, true)
		defer idle.withdraw()
		c.update(func() { c.waiting = remove(c.waiting, idle) })
		return f(1 + len(idle.grants))
	})
}

// update makes a change, and then hands out whatever cores it can.
func (c *cores) update(change func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	change()
	for len(c.waiting) > 0 {
		next := slices.MinFunc(c.waiting, func(a, b *request) int {
			return cmp.Or(cmp.Compare(a.share.held, b.share.held), cmp.Compare(a.share.used, b.share.used))
		})
		if len(c.held) >= c.total && (next.share.held > 0 || !c.tiedUp()) {
			return
		}
		c.grant(next)
	}
}

// tiedUp reports whether the spare is free and even the newest lease is old.
func (c *cores) tiedUp() bool {
	return len(c.held) == c.total && time.Since(c.held[len(c.held)-1].since) >= patience
}

func (c *cores) grant(r *request) {
	if c.waiting = remove(c.waiting, r); r.standing {
		c.waiting = append(c.waiting, r)
	}
	c.clock = max(c.clock, r.share.used)
	l := &lease{r.share, time.Now()}
	l.share.held++
	c.held = append(c.held, l)
	c.onBusy(1)
	r.grants <- l
}

func (c *cores) drop(l *lease) {
	l.share.held--
	l.share.used += time.Since(l.since)
	c.held = remove(c.held, l)
	c.onBusy(-1)
}

func remove[T comparable](list []T, item T) []T {
	return slices.DeleteFunc(list, func(other T) bool { return other == item })
}
