package parallel

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

const (
	// timeSlice is how often contended cores are allotted again.
	timeSlice = 20 * time.Millisecond
	// headStart is the core time for which a share that asks for it goes before the others.
	headStart = 2 * time.Second
	// yieldTimeout is how long a share may be blocked, or inside one call, after it was
	// told to yield. Then its cores count as free.
	yieldTimeout = 250 * time.Millisecond
)

// A Scheduler divides a number of cores among shares. Those that have used the
// least core time run, and the others wait inside [Yield].
type Scheduler struct {
	cores int

	mu        sync.Mutex
	active    []*Share      // those that run or wait, least used first
	clock     time.Duration // the least use among the active shares; it never goes back
	chargedAt time.Time
	timer     *time.Timer // set while some share waits
}

// NewScheduler returns a scheduler of so many cores.
func NewScheduler(cores int) *Scheduler { return &Scheduler{cores: cores} }

// Busy returns the number of cores in use.
func (c *Scheduler) Busy() (busy int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, s := range c.active {
		busy += s.running
	}
	return min(busy, c.cores)
}

// A Share is the account of one body of work, such as a study. Its goroutines are
// not told apart: it counts those that hold a core, and queues the others.
type Share struct {
	scheduler *Scheduler
	credit    time.Duration // how far behind the clock idleness may leave it
	mustYield atomic.Bool

	// Guarded by the scheduler's lock.
	running int
	waiting []chan struct{}
	used    time.Duration
	toldAt  time.Time // when mustYield was set
}

type shareKey struct{}

// NewShare returns a new share, and a context that carries it to [Yield], [Sleep]
// and [For]. Call those with it only inside [Share.Do]. Work that may well be short
// should ask for the head start.
func (c *Scheduler) NewShare(ctx context.Context, withHeadStart bool) (*Share, context.Context) {
	s := &Share{scheduler: c, used: -headStart}
	if withHeadStart {
		s.credit = headStart
	}
	return s, context.WithValue(ctx, shareKey{}, s)
}

// shareOf returns nil for unscheduled work. A nil share has a core for everyone.
func shareOf(ctx context.Context) *Share {
	s, _ := ctx.Value(shareKey{}).(*Share)
	return s
}

// Do waits for a core and runs f on it, unless ctx ends first.
func (s *Share) Do(ctx context.Context, f func() error) error {
	s.acquire(ctx, 0)
	defer s.release()
	if err := ctx.Err(); err != nil {
		return err
	}
	return f()
}

// acquire gives up the cores held, and waits for one. Once ctx has ended it takes
// one regardless, so that the work can unwind.
func (s *Share) acquire(ctx context.Context, held int) {
	if s == nil {
		return
	}
	granted := make(chan struct{})
	s.update(func() { s.running, s.waiting = s.running-held, append(s.waiting, granted) })
	select {
	case <-granted:
	case <-ctx.Done():
		s.update(func() {
			if i := slices.Index(s.waiting, granted); i >= 0 {
				s.running, s.waiting = s.running+1, slices.Delete(s.waiting, i, i+1)
			}
		})
	}
}

func (s *Share) release() {
	if s != nil {
		s.update(func() { s.running-- })
	}
}

func byUse(a, b *Share) int { return cmp.Compare(a.used, b.used) }

func (s *Share) idle() bool { return s.running == 0 && len(s.waiting) == 0 }

// heldCores is the number of cores that the share keeps from others.
func (s *Share) heldCores(now time.Time) int {
	if s.mustYield.Load() && now.Sub(s.toldAt) >= yieldTimeout {
		return 0
	}
	return s.running
}

// update changes the share's demand, which also shows that it is responsive.
func (s *Share) update(change func()) {
	c := s.scheduler
	c.update(func() {
		if s.idle() {
			s.used = max(s.used, c.clock-s.credit)
			c.active = append(c.active, s)
		}
		s.mustYield.Store(false)
		change()
	})
}

// update charges the shares for the time gone by, makes a change, and allots the cores.
func (c *Scheduler) update(change func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	now := time.Now()
	for _, s := range c.active {
		s.used += time.Duration(s.heldCores(now)) * now.Sub(c.chargedAt)
	}
	c.chargedAt = now
	if len(c.active) > 0 {
		c.clock = max(c.clock, slices.MinFunc(c.active, byUse).used)
	}
	change()
	if contended := c.allot(now); contended && c.timer == nil {
		c.timer = time.AfterFunc(timeSlice, func() { c.update(func() { c.timer = nil }) })
	}
}

// allot tells shares to yield the cores that are not their due, and grants those that
// are free. It reports whether any share still waits.
func (c *Scheduler) allot(now time.Time) (contended bool) {
	slices.SortStableFunc(c.active, byUse)
	free, unallotted := c.cores, c.cores
	for _, s := range c.active {
		free -= s.heldCores(now)
	}
	for _, s := range c.active {
		held := s.heldCores(now)
		due := min(held+len(s.waiting), unallotted)
		unallotted -= due
		// Short work would lose a long slice of others' at every pause, so it does not wait for one to end.
		ahead := s.used < c.clock
		for ; held < due && (free > 0 || ahead); held, free = held+1, free-1 {
			close(s.waiting[0])
			s.running, s.waiting = s.running+1, s.waiting[1:]
		}
		if held > due && !s.mustYield.Swap(true) {
			s.toldAt = now
		}
		contended = contended || len(s.waiting) > 0
	}
	c.active = slices.DeleteFunc(c.active, (*Share).idle)
	return contended
}
