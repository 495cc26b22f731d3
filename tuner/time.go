package tuner

import (
	"context"
	"errors"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/c-bata/goptuna"

	"github.com/critbatch/critbatch/internal/invalid"
	"github.com/critbatch/critbatch/objective"
)

// ErrFinished is what Objective returns once a study has ended short of its budget: its
// time is up, or it has nothing left to try. That trial has no result, and Answer is final.
var ErrFinished = errors.New("the study needs no more trials")

// Duration is a length of time, with a text such as "90s" or "1h30m". Zero is none.
type Duration time.Duration

// String returns the text that Set reads.
func (d Duration) String() string {
	if d == 0 {
		return ""
	}
	return strings.NewReplacer("h0m0s", "h", "m0s", "m").Replace(time.Duration(d).String())
}

// Set reads a duration. With String and Type it makes a Duration a flag.
func (d *Duration) Set(s string) error {
	length, err := time.ParseDuration(s)
	if s != "" && (err != nil || length <= 0) {
		return invalid.Errorf("%.80q is not a length of time: write it with a unit, such as 90s, 20m or 1h30m", s)
	}
	*d = Duration(length)
	return nil
}

// Type names the flag's value in help text.
func (Duration) Type() string { return "duration" }

// MarshalText implements encoding.TextMarshaler.
func (d Duration) MarshalText() ([]byte, error) { return []byte(d.String()), nil }

// UnmarshalText implements encoding.TextUnmarshaler.
func (d *Duration) UnmarshalText(data []byte) error { return d.Set(string(data)) }

// trialsShare of a study's time goes to its trials, and the rest to measuring the answer.
const trialsShare = 0.8

// A clock measures a study's time: that in which its earlier trials ran, and all since this search began.
type clock struct {
	// finished means that the study has ended short of its budget.
	finished atomic.Bool

	mu   sync.Mutex
	zero time.Time // when the study would have begun, had it never paused
}

// at returns the moment at which a share of the limit has passed.
func (c *clock) at(study *goptuna.Study, limit Duration, share float64) (time.Time, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.zero.IsZero() {
		var spent time.Duration
		var counted time.Time // Trials overlap.
		err := eachTrial(study, 0, func(t goptuna.FrozenTrial) {
			if t.State.IsFinished() && t.DatetimeComplete.After(counted) {
				spent += min(t.DatetimeComplete.Sub(t.DatetimeStart), t.DatetimeComplete.Sub(counted))
				counted = t.DatetimeComplete
			}
		})
		if err != nil {
			return time.Time{}, err
		}
		c.zero = time.Now().Add(-spent)
	}
	return c.zero.Add(time.Duration(share * float64(limit))), nil
}

// within runs f until a share of the study's time has passed. It returns ErrFinished if that cuts f short.
func (s *Search) within(ctx context.Context, study *goptuna.Study, share float64, f func(context.Context) error) error {
	if s.spec.Time == 0 {
		return f(ctx)
	}
	deadline, err := s.clock.at(study, s.spec.Time, share)
	if err != nil {
		return err
	}
	bounded, cancel := context.WithDeadline(ctx, deadline)
	defer cancel()
	if err = bounded.Err(); err == nil {
		err = f(bounded)
	}
	if errors.Is(err, context.DeadlineExceeded) && bounded.Err() != nil && ctx.Err() == nil {
		return ErrFinished
	}
	return err
}

// validateInTime falls back on the figures that chose the answer, if the time runs out.
func (s *Search) validateInTime(ctx context.Context, study *goptuna.Study, a *Answer, v validation) (points []objective.Point, err error) {
	before := *a
	err = s.within(ctx, study, 1, func(ctx context.Context) (err error) {
		points, err = v.run(ctx, a)
		return err
	})
	if errors.Is(err, ErrFinished) {
		*a, points, err = before, v.summary.candidates(), nil
		a.Unconfirmed = len(points) > 0
	}
	return points, err
}

// Finished reports whether Objective has returned [ErrFinished].
func (s *Search) Finished() bool { return s.clock.finished.Load() }

// eachTrial visits the trials from a number on, in order.
func eachTrial(study *goptuna.Study, from int, visit func(goptuna.FrozenTrial)) error {
	for {
		trials, err := trialsFrom(study, from)
		if err != nil || len(trials) == 0 {
			return err
		}
		for _, t := range trials {
			visit(t)
			from = t.Number + 1
		}
	}
}

func (s *Search) endedAtTime(a Answer) bool {
	return a.final() && a.Trials < a.Budget && s.spec.Time > 0 && !s.frugal.gaveUp()
}

// timeNotes says what the time limit has cost an answer.
func (s *Search) timeNotes(a Answer) (notes []string) {
	if s.endedAtTime(a) {
		notes = append(notes, "The study ended at `time="+s.spec.Time.String()+"`. A longer one takes it further.")
	}
	if a.Unconfirmed {
		notes = append(notes, "There was no room for fresh runs, so these figures come from the runs that chose the answer, and owe something to luck.")
	}
	return notes
}
