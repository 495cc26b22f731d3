package daemon

import (
	"context"
	"errors"
	"log"
	"net"
	"net/http"
	"time"

	"github.com/rs/zerolog"

	"github.com/critbatch/critbatch/internal/invalid"
)

// DefaultAddress is where a daemon listens unless told otherwise.
const DefaultAddress = "127.0.0.1:8642"

// Time-outs of the HTTP server.
const (
	readTimeout     = 10 * time.Second
	uploadTimeout   = 5 * time.Minute
	stallTimeout    = 30 * time.Second // of an upload that sends nothing
	requestTimeout  = 10 * time.Minute
	idleTimeout     = 2 * time.Minute
	shutdownTimeout = time.Second
)

// Listen is [net.Listen] with errors that say what to do.
func Listen(address string) (net.Listener, error) {
	if _, _, err := net.SplitHostPort(address); err != nil {
		return nil, invalid.Errorf("cannot listen on %q: give HOST:PORT, such as %s", address, DefaultAddress)
	}
	listener, err := net.Listen("tcp", address)
	if err != nil {
		if op, ok := errors.AsType[*net.OpError](err); ok {
			err = op.Err
		}
		return nil, invalid.Errorf("cannot listen on %s (%w): stop whatever uses the port, or choose another address with `listen`", address, err)
	}
	return listener, nil
}

// newServer returns a server whose requests end with ctx, and log their client's address.
func newServer(ctx context.Context, handler http.Handler, logger zerolog.Logger) *http.Server {
	return &http.Server{
		Handler:        handler,
		ReadTimeout:    readTimeout,
		WriteTimeout:   requestTimeout,
		IdleTimeout:    idleTimeout,
		MaxHeaderBytes: 64 << 10,
		ErrorLog:       log.New(logger, "", 0),
		BaseContext:    func(net.Listener) context.Context { return ctx },
		ConnContext: func(ctx context.Context, c net.Conn) context.Context {
			return logger.With().Stringer("client", c.RemoteAddr()).Logger().WithContext(ctx)
		},
	}
}

func shutDown(server *http.Server) {
	ctx, cancel := context.WithTimeout(context.Background(), shutdownTimeout)
	defer cancel()
	if server.Shutdown(ctx) != nil {
		_ = server.Close() // The remaining connections are cut.
	}
}
