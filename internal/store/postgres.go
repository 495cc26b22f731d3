package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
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

func (postgresServer) tablesQuery() string {
	return `SELECT relname FROM pg_class WHERE relnamespace = (SELECT oid FROM pg_namespace WHERE nspname = current_schema())`
}

func (postgresServer) explain(err error) error {
	return fmt.Errorf("%w; check that the server is up and the URL is right", err)
}

func (postgresServer) prepare(context.Context, *sql.DB) error { return nil }

// isPermanent goes by the class of the SQLSTATE: bad data, a broken constraint, a
// missing table or right, or corruption.
func (postgresServer) isPermanent(err error) bool {
	failure, ok := errors.AsType[*pgconn.PgError](err)
	return ok && slices.Contains([]string{"22", "23", "42", "XX"}, fmt.Sprintf("%.2s", failure.Code))
}

func (postgresServer) checkPresent() error { return nil }

func (postgresServer) begin(ctx context.Context, writes *sql.DB) (*sql.Tx, error) {
	return writes.BeginTx(ctx, nil)
}

func (postgresServer) exclude(ctx context.Context, tx *sql.Tx) error {
	_, err := tx.ExecContext(ctx, `SELECT pg_advisory_xact_lock($1)`, catalogueLock)
	return err
}
