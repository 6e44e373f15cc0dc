package transport

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/mark3labs/mcp-go/server"
)

const (
	kwdbAdminPort = 8080

	headerTimeout         = 10 * time.Second
	idleConnectionTimeout = 2 * time.Minute
)

// HTTPOptions configures ServeHTTP. The zero value serves Streamable HTTP at /mcp, to this machine alone.
type HTTPOptions struct {
	SSE             bool          // serve /sse and /message instead of /mcp
	BaseURL         string        // where clients reach this server, if through a proxy or by another name
	Heartbeat       time.Duration // between keep-alives on a listening stream; 0 is off
	AllowOrigins    []string      // such as https://app.example.com, besides loopback; "*" is any
	TLSCert, TLSKey string        // PEM files
	Logger          *slog.Logger
	Access          AccessOptions
	Strangers       StrangerOptions
	// Metrics serves /metrics, to anyone.
	Metrics http.Handler
	// Exports serves /exports/, each file to the caller who made it.
	Exports Exports
	// Others serves every other path, and must guard itself.
	Others http.Handler
}

type httpLimits struct {
	sessions, streams int
	postBytes         int64
	sessionIdle       time.Duration
	read, write       time.Duration // for a request to arrive, and for the client to take one write
	drain             time.Duration // for the rest of a refused request's body
	writeAnswerHold   time.Duration // see maxWriteAnswerHold
	shutdown          time.Duration // for running calls to finish
}

var defaultLimits = httpLimits{
	sessions: 4096, streams: 1024, postBytes: 192 << 20,
	sessionIdle: 24 * time.Hour, read: time.Minute, write: 30 * time.Second,
	drain: 5 * time.Second, writeAnswerHold: maxWriteAnswerHold, shutdown: 10 * time.Second,
}

// Listen opens the server's port.
func Listen(host string, port int) (net.Listener, error) {
	l, err := net.Listen("tcp", net.JoinHostPort(strings.Trim(host, "[]"), strconv.Itoa(port)))
	return l, explainListenError(err, port)
}

func explainListenError(err error, port int) error {
	if !errors.Is(err, syscall.EADDRINUSE) {
		return err
	}
	hint := ""
	if port == kwdbAdminPort {
		hint = " (it is also KWDB's admin port)"
	}
	return fmt.Errorf("port %d is already in use%s; choose another with --port: %w", port, hint, err)
}

// ServeHTTP serves on l, and closes it. When ctx ends it stops accepting, ends listening streams, gives running
// calls 10 seconds, cancels the rest and returns nil.
func ServeHTTP(ctx context.Context, s *server.MCPServer, l net.Listener, o HTTPOptions) error {
	return serveHTTP(ctx, s, l, o, defaultLimits)
}

func serveHTTP(ctx context.Context, s *server.MCPServer, l net.Listener, o HTTPOptions, limits httpLimits) error {
	defer func() { _ = l.Close() }()
	o.Logger = cmp.Or(o.Logger, slog.Default())
	tlsConfig, err := loadTLS(o.TLSCert, o.TLSKey)
	if err != nil {
		return err
	}
	calls, cancelCalls := context.WithCancel(context.WithoutCancel(ctx))
	defer cancelCalls()
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	handler, err := newHandler(ctx, calls, s, o, limits)
	if err != nil {
		return err
	}
	// ReadTimeout ends with the request's body, so streams outlive it. WriteTimeout would not: see deadlineWriter.
	srv := &http.Server{
		Handler:           drainUnreadBodies(handler, limits.drain),
		TLSConfig:         tlsConfig,
		BaseContext:       func(net.Listener) context.Context { return calls },
		ReadHeaderTimeout: headerTimeout,
		ReadTimeout:       limits.read,
		IdleTimeout:       idleConnectionTimeout,
		ErrorLog:          slog.NewLogLogger(o.Logger.Handler(), slog.LevelWarn),
	}
	failed := make(chan error, 1)
	go func() {
		if tlsConfig != nil {
			failed <- srv.ServeTLS(l, "", "")
		} else {
			failed <- srv.Serve(l)
		}
	}()
	select {
	case err = <-failed:
		stop()
	case <-ctx.Done():
	}
	defer time.AfterFunc(limits.shutdown, cancelCalls).Stop()
	deadline, cancel := context.WithTimeout(context.Background(), limits.shutdown+cancelGrace)
	defer cancel()
	if srv.Shutdown(deadline) != nil {
		_ = srv.Close()
	}
	return err
}

func loadTLS(certFile, keyFile string) (*tls.Config, error) {
	if certFile == "" && keyFile == "" {
		return nil, nil
	}
	if certFile == "" || keyFile == "" {
		return nil, errors.New("--tls-cert and --tls-key must be given together")
	}
	cert, err := tls.LoadX509KeyPair(certFile, keyFile)
	if err != nil {
		return nil, fmt.Errorf("load --tls-cert and --tls-key: %w", err)
	}
	return &tls.Config{Certificates: []tls.Certificate{cert}, MinVersion: tls.VersionTLS12}, nil
}
