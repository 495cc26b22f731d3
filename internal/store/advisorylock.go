package store

import (
	"context"
	"math/rand/v2"
	"time"

	"github.com/jackc/pgx/v5"
)

func (p postgresServer) acquireLock(ctx context.Context) (workerLock, error) {
	lock := &advisoryLock{config: p.config, key: -1 - rand.Int64()}
	return lock, lock.renew(ctx)
}

// isDead gives workers a few seconds to come back after a restart of the server.
func (postgresServer) isDead(ctx context.Context, q querier, owner int64) (dead bool, err error) {
	err = q.QueryRowContext(ctx,
		`SELECT now() > pg_postmaster_start_time() + interval '5 seconds' AND pg_try_advisory_xact_lock($1)`, owner).Scan(&dead)
	return dead, err
}

// hasWorkers looks for shared locks on negative keys, whose high half pg_locks shows unsigned.
func (postgresServer) hasWorkers(ctx context.Context, q querier) (found bool, err error) {
	err = q.QueryRowContext(ctx, `
		SELECT EXISTS (SELECT 1 FROM pg_locks JOIN pg_database d ON d.oid = database
		WHERE datname = current_database() AND locktype = 'advisory' AND mode = 'ShareLock' AND classid::bigint >= 2147483648)`).Scan(&found)
	return found, err
}

// An advisoryLock is a workerLock that PostgreSQL ends with the connection.
type advisoryLock struct {
	config *pgx.ConnConfig
	key    int64
	conn   *pgx.Conn // holds the lock, and does nothing else
}

func (p *advisoryLock) owner() int64 { return p.key }

func (p *advisoryLock) renew(ctx context.Context) (err error) {
	if p.conn != nil && p.conn.Ping(ctx) == nil {
		return nil
	}
	_ = p.end()
	if p.conn, err = pgx.ConnectConfig(ctx, p.config); err != nil {
		return err
	}
	// Shared, so as not to wait for our own broken connection to time out.
	if _, err = p.conn.Exec(ctx, `SELECT pg_advisory_lock_shared($1)`, p.key); err != nil {
		_ = p.end()
	}
	return err
}

func (p *advisoryLock) end() error {
	if p.conn == nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	return p.conn.Close(ctx)
}
