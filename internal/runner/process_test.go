package runner

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"log"
	"os"
	"os/exec"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/critbatch/critbatch/internal/store"
	"github.com/critbatch/critbatch/tuner"
)

const (
	workerDatabase = "TEST_WORKER_DB"
	workerCores    = "TEST_WORKER_CORES"
)

// TestMain lets the test binary be a worker process.
func TestMain(m *testing.M) {
	dsn := os.Getenv(workerDatabase)
	if dsn == "" {
		m.Run()
		return
	}
	go func() {
		_, _ = io.Copy(io.Discard, os.Stdin) // until the test's process ends
		os.Exit(1)
	}()
	s, err := store.Open(context.Background(), dsn)
	if err != nil {
		log.Fatal(err)
	}
	var cores int
	_, _ = fmt.Sscan(os.Getenv(workerCores), &cores)
	worker, err := s.Join(context.Background(), func(error) {})
	if err != nil {
		log.Fatal(err)
	}
	announce := func(_ string, trial tuner.Trial) { fmt.Println(trial.Number) }
	New(worker, Options{Workers: cores, OnTrial: announce}).Serve(context.Background())
}

// A ledger counts how often each trial was announced.
type ledger struct {
	mu     sync.Mutex
	counts map[int]int
}

// A process is a worker that serves every study of a store.
type process struct {
	*exec.Cmd
	finished atomic.Int64
	ended    chan struct{}
}

func (l *ledger) spawn(tb testing.TB, dsn string, cores int, env ...string) *process {
	tb.Helper()
	p := &process{Cmd: exec.Command(os.Args[0]), ended: make(chan struct{})}
	p.Env = append(append(os.Environ(), env...), workerDatabase+"="+dsn, fmt.Sprint(workerCores, "=", cores), "GORACE=halt_on_error=1")
	p.Stderr = os.Stderr
	_, err := p.StdinPipe()
	check(tb, err)
	output, err := p.StdoutPipe()
	check(tb, err)
	check(tb, p.Start())
	go func() {
		defer close(p.ended)
		for lines := bufio.NewScanner(output); lines.Scan(); p.finished.Add(1) {
			var number int
			_, _ = fmt.Sscan(lines.Text(), &number)
			l.mu.Lock()
			l.counts[number]++
			l.mu.Unlock()
		}
		if _ = p.Wait(); p.ProcessState.ExitCode() > 1 || p.ProcessState.Success() {
			tb.Errorf("a worker ended by itself: %v", p.ProcessState)
		}
	}()
	tb.Cleanup(p.kill)
	return p
}

// kill is kill -9.
func (p *process) kill() {
	_ = p.Process.Kill()
	<-p.ended
}
