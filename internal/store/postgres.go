package store

import (
	"context"
	"database/sql"
	"fmt"
	"math/rand/v2"
	"net"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"
	"gorm.io/driver/postgres"
	"gorm.io/gorm"

	"github.com/critbatch/critbatch/internal/invalid"
)

var sessionSettings = map[string]string{
	"application_name": "critbatch",

	// Drop, within half a minute, the locks of a machine that has vanished and of
	// a process frozen inside a transaction.
	"tcp_keepalives_idle":                 "10",
	"tcp_keepalives_interval":             "5",
	"tcp_keepalives_count":                "3",
	"tcp_user_timeout":                    "25000",
	"idle_in_transaction_session_timeout": "25000",

	// The tables of trials outgrow their statistics within seconds, and a plan
	// made while they were small would go on scanning them. Where a scan is the
	// only plan, its penalty must not set off the compiler.
	"enable_seqscan": "off",
	"jit":            "off",
}

// catalogueLock is the advisory lock behind exclude: "critbatc" in ASCII.
// Workers lock negative numbers.
const catalogueLock int64 = 0x6372697462617463

type postgresServer struct{ config *pgx.ConnConfig }

func newPostgres(dsn string) (backend, error) {
	config, err := pgx.ParseConfig(dsn)
	// Neither the URL nor the driver's error is quoted. A stray / ? or # in a
	// password would move part of it into the host, database or options.
	_, afterScheme, _ := strings.Cut(dsn, "://")
	if err != nil || strings.ContainsAny(afterScheme[:strings.LastIndex(afterScheme, "@")+1], "/?#") {
		return nil, invalid.Errorf("the PostgreSQL URL is not valid: write postgres://USER:PASSWORD@HOST:PORT/DATABASE?OPTIONS, and percent-encode any @ / ? # %% or space within a part")
	}
	if config.ConnectTimeout == 0 {
		config.ConnectTimeout = 5 * time.Second
	}
	for name, value := range sessionSettings {
		if _, given := config.RuntimeParams[name]; !given {
			config.RuntimeParams[name] = value
		}
	}
	return postgresServer{config}, nil
}

func (p postgresServer) String() string {
	return fmt.Sprintf("postgres://%s/%s", net.JoinHostPort(p.config.Host, strconv.Itoa(int(p.config.Port))), p.config.Database)
}

// connect makes two pools, so that readers never queue behind trials.
func (p postgresServer) connect(bool) (reads, writes *sql.DB, err error) {
	reads, writes = stdlib.OpenDB(*p.config), stdlib.OpenDB(*p.config)
	for _, pool := range []*sql.DB{reads, writes} {
		pool.SetMaxOpenConns(4)
		pool.SetMaxIdleConns(4)
		pool.SetConnMaxIdleTime(time.Minute)
	}
	return reads, writes, nil
}

func (postgresServer) dialector(db *sql.DB) gorm.Dialector {
	return postgres.New(postgres.Config{Conn: db})
}

func (postgresServer) tableQuery() string {
	return `SELECT count(*) FROM pg_tables WHERE schemaname = current_schema() AND tablename = $1`
}

func (postgresServer) explain(err error) error {
	return fmt.Errorf("%w; check that the server is up and the URL is right", err)
}

func (postgresServer) prepare(context.Context, *sql.DB) error { return nil }

func (postgresServer) exclude(ctx context.Context, tx *sql.Tx) error {
	_, err := tx.ExecContext(ctx, `SELECT pg_advisory_xact_lock($1)`, catalogueLock)
	return err
}

func (p postgresServer) announce(ctx context.Context, reads *sql.DB) (presence, error) {
	lock := &advisoryLock{config: p.config, reads: reads, key: -1 - rand.Int64()}
	return lock, lock.renew(ctx)
}

// An advisoryLock is a presence that PostgreSQL ends with the connection.
type advisoryLock struct {
	config *pgx.ConnConfig
	reads  *sql.DB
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

// isDead gives workers a few seconds to come back after a restart of the server.
func (p *advisoryLock) isDead(ctx context.Context, owner int64) (dead bool, err error) {
	err = p.reads.QueryRowContext(ctx,
		`SELECT now() > pg_postmaster_start_time() + interval '5 seconds' AND pg_try_advisory_xact_lock($1)`, owner).Scan(&dead)
	return dead, err
}

func (p *advisoryLock) end() error {
	if p.conn == nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	return p.conn.Close(ctx)
}
