package store

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/gofrs/flock"
)

func (f *sqliteFile) lockPath(owner int64) string { return fmt.Sprintf("%s-worker%d", f.path, owner) }

// acquireLock locks the first free file of DB-worker0, DB-worker1 and so on.
func (f *sqliteFile) acquireLock(context.Context) (workerLock, error) {
	for p := new(lockFile); ; p.number++ {
		p.lock = flock.New(f.lockPath(p.number), flock.SetPermissions(0o644))
		if locked, err := p.lock.TryLock(); locked || err != nil {
			return p, err
		}
	}
}

func (f *sqliteFile) isDead(_ context.Context, _ querier, owner int64) (bool, error) {
	probe := flock.New(f.lockPath(owner), flock.SetFlag(os.O_RDONLY))
	defer probe.Close()
	free, err := probe.TryRLock()
	if errors.Is(err, fs.ErrNotExist) {
		return true, nil
	}
	return free, err
}

func (f *sqliteFile) hasWorkers(ctx context.Context, q querier) (bool, error) {
	files, err := os.ReadDir(filepath.Dir(f.path))
	for _, file := range files {
		number, isLock := strings.CutPrefix(file.Name(), filepath.Base(f.path)+"-worker")
		if owner, err := strconv.ParseInt(number, 10, 64); isLock && err == nil {
			if dead, err := f.isDead(ctx, q, owner); !dead {
				return true, err
			}
		}
	}
	return false, err
}

// A lockFile is a workerLock that the operating system ends with the process.
type lockFile struct {
	number int64
	lock   *flock.Flock
}

func (p *lockFile) owner() int64 { return p.number }

func (p *lockFile) renew(context.Context) error { return nil }

func (p *lockFile) end() error {
	err := p.lock.Close()
	_ = os.Remove(p.lock.Path()) // Only tidiness: the next worker would reuse it.
	return err
}
