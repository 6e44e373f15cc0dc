package transport

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"

	"kwdb-mcp-server/hosts/native/access"
)

const kwdbAdminPort = 8080

// HTTPOptions configures ServeHTTP. The zero value serves Streamable HTTP at /mcp.
type HTTPOptions struct {
	SSE             bool          // serve /sse and /message instead of /mcp
	BaseURL         string        // where clients reach this server, if a proxy is in front of it
	Heartbeat       time.Duration // between keep-alives on a listening stream; 0 is off
	AllowOrigins    []string      // such as https://app.example.com, besides loopback; "*" is any
	TLSCert, TLSKey string        // PEM files
	Logger          *slog.Logger
	Access          access.Options
	// Metrics serves /metrics, to anyone.
	Metrics http.Handler
	// Others serves every other path, and must guard itself.
	Others http.Handler
}

type httpLimits struct {
	sessions, streams                  int
	postBytes                          int64
	sessionIdle, read, write, shutdown time.Duration
}

var defaultLimits = httpLimits{
	sessions: 4096, streams: 1024, postBytes: 192 << 20,
	sessionIdle: 24 * time.Hour, read: time.Minute, write: 30 * time.Second, shutdown: 10 * time.Second,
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
	handler, err := newHandler(ctx, s, o, limits)
	if err != nil {
		return err
	}
	// ReadTimeout ends with the request's body, so streams outlive it. WriteTimeout would not: see deadlineWriter.
	srv := &http.Server{
		Handler:           handler,
		TLSConfig:         tlsConfig,
		BaseContext:       func(net.Listener) context.Context { return calls },
		ReadHeaderTimeout: 10 * time.Second,
		ReadTimeout:       limits.read,
		IdleTimeout:       2 * time.Minute,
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

// deadlineWriter drops a client that stops reading. The deadline runs only during a write, so a quiet stream lives.
type deadlineWriter struct {
	http.ResponseWriter
	control *http.ResponseController
	timeout time.Duration
}

func (w *deadlineWriter) arm()    { _ = w.control.SetWriteDeadline(time.Now().Add(w.timeout)) }
func (w *deadlineWriter) disarm() { _ = w.control.SetWriteDeadline(time.Time{}) }

func (w *deadlineWriter) Write(b []byte) (int, error) {
	w.arm()
	defer w.disarm()
	return w.ResponseWriter.Write(b)
}

func (w *deadlineWriter) FlushError() error {
	w.arm()
	defer w.disarm()
	return w.control.Flush()
}

// Flush can drop the error, because a failed write also ends the request's context.
func (w *deadlineWriter) Flush() { _ = w.FlushError() }

// readBody returns a POST's message, or answers with the reason why it is refused.
func readBody(w http.ResponseWriter, r *http.Request) ([]byte, bool) {
	body, err := io.ReadAll(io.LimitReader(r.Body, MaxMessageBytes+1))
	status, refusal := http.StatusBadRequest, (*mcp.JSONRPCError)(nil)
	switch {
	case err != nil:
		refusal = refuse(findID(body, nil), mcp.PARSE_ERROR, "cannot read the message: "+err.Error())
	case len(body) > MaxMessageBytes:
		status, refusal = http.StatusRequestEntityTooLarge, tooLarge(body, nil)
	default:
		body = bytes.TrimPrefix(body, byteOrderMark)
		refusal = checkUTF8(body)
	}
	if refusal != nil {
		writeRefusal(w, status, refusal)
	}
	return body, refusal == nil
}

func writeRefusal(w http.ResponseWriter, status int, refusal *mcp.JSONRPCError) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(refusal)
}
