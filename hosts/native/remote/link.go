// Package remote relays JSON-RPC to a server's Streamable HTTP endpoint, byte for byte. mcp-go's client
// would round numbers, take every 404 for a lost session and give a person 30 seconds to answer.
package remote

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/mark3labs/mcp-go/mcp"

	"kwdb-mcp-server/hosts/native/caller"
)

const (
	redialInterval = 100 * time.Millisecond
	closeTimeout   = time.Second
	// Without a ping, HTTP/2 would send every later request down a connection that the network has dropped.
	silenceBeforePing = 5 * time.Second
)

// Envelope is the part of a message that a relay looks at.
type Envelope struct {
	ID     json.RawMessage `json:"id,omitempty"`
	Method mcp.MCPMethod   `json:"method,omitempty"`
	Params json.RawMessage `json:"params,omitempty"`
}

// Link is one client's way to a server. If the server forgets the client, as after a restart, it
// repeats the handshake.
type Link struct {
	// Patience is how long a server that takes no connections is tried again.
	Patience time.Duration

	url    *url.URL
	header http.Header
	client *http.Client

	// locked guards the fields below. It is a channel so that a call can be cancelled while it waits for
	// another's handshake with a server that hangs.
	locked    chan struct{}
	handshake []byte
	session   session
}

type session struct{ id, revision string }

// NewLink sends nothing yet. An address without a path means its /mcp; headers are "Name: value".
func NewLink(address string, headers []string) (*Link, error) {
	if address = strings.TrimSpace(address); !strings.Contains(address, "://") {
		address = "http://" + address
	}
	u, err := url.Parse(address)
	if err != nil || u.Host == "" || !slices.Contains([]string{"http", "https"}, u.Scheme) {
		return nil, errors.New("--remote must be a server's URL, such as https://mcp.example.com/mcp")
	}
	if u.Path == "" || u.Path == "/" {
		u.Path = "/mcp"
	}
	header, err := parseHeaders(headers)
	if err != nil {
		return nil, err
	}
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.HTTP2 = &http.HTTP2Config{SendPingTimeout: silenceBeforePing}
	return &Link{url: u, header: header, locked: make(chan struct{}, 1), client: &http.Client{
		Transport: transport,
		// The headers hold credentials, which are for this address alone.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}, nil
}

func parseHeaders(lines []string) (http.Header, error) {
	header := http.Header{}
	for _, line := range lines {
		name, value, hasColon := strings.Cut(strings.TrimSpace(line), ":")
		name = strings.TrimSpace(name)
		validName := name != "" && !strings.ContainsAny(name, " =")
		if !hasColon || !validName || strings.ContainsAny(value, "\r\n") {
			return nil, errors.New("--header must look like 'Name: value'")
		}
		header.Add(name, strings.TrimSpace(value))
	}
	return header, nil
}

// Introduce sets the initialize request to send before the first message.
func (l *Link) Introduce(initialize []byte) {
	l.locked <- struct{}{}
	defer l.unlock()
	l.handshake, l.session = initialize, session{}
}

func (l *Link) lock(ctx context.Context) error {
	select {
	case l.locked <- struct{}{}:
		return nil
	case <-ctx.Done():
		return fmt.Errorf("the server has not answered the handshake, and nothing was sent: %w", ctx.Err())
	}
}

func (l *Link) unlock() { <-l.locked }

// Send posts one message, and gives deliver all that comes back: notifications and requests, then the answer.
func (l *Link) Send(ctx context.Context, message []byte, deliver func([]byte)) error {
	return l.SendInSession(ctx, "", message, deliver)
}

// SendInSession is Send for a message that must not reach a server which has restarted since it gave the SessionID.
// With an empty id, any session will do.
func (l *Link) SendInSession(ctx context.Context, id string, message []byte, deliver func([]byte)) error {
	var e Envelope
	if err := json.Unmarshal(message, &e); err != nil {
		return err
	}
	if e.Method == mcp.MethodInitialize {
		if err := l.lock(ctx); err != nil {
			return err
		}
		defer l.unlock()
		l.handshake = message
		return l.initialize(ctx, deliver)
	}
	var s, lost session
	callKey := rand.Text()
	defer func() { l.cancelIfAsked(ctx, s, e, callKey) }()
	for {
		var err error
		if s, err = l.liveSession(ctx, lost); err != nil {
			return err
		}
		if id != "" && id != s.id {
			return ErrSessionEnded
		}
		reply, err := l.post(ctx, s, e, message, callKey)
		if err != nil {
			return err
		}
		// This 404 comes before anything runs, so even a write may be sent again.
		sessionForgotten := reply.StatusCode == http.StatusNotFound && s.id != "" && !isJSON(reply)
		if isRetry := lost.id != ""; !sessionForgotten || isRetry {
			defer reply.Body.Close()
			return read(reply, deliver)
		}
		_ = reply.Body.Close()
		lost = s
	}
}

// liveSession returns a session other than the lost one.
func (l *Link) liveSession(ctx context.Context, lost session) (session, error) {
	if err := l.lock(ctx); err != nil {
		return session{}, err
	}
	defer l.unlock()
	usable := l.session != lost && l.session.revision != ""
	if usable || l.handshake == nil {
		return l.session, nil
	}
	if err := l.initialize(ctx, func([]byte) {}); err != nil {
		return session{}, err
	}
	reply, err := l.post(ctx, l.session, Envelope{}, []byte(`{"jsonrpc":"2.0","method":"notifications/initialized"}`), "")
	if err != nil {
		return session{}, err
	}
	return l.session, reply.Body.Close()
}

func (l *Link) initialize(ctx context.Context, deliver func([]byte)) error {
	l.session = session{}
	reply, err := l.post(ctx, session{}, Envelope{}, l.handshake, "")
	if err != nil {
		return err
	}
	defer reply.Body.Close()
	return read(reply, func(message []byte) {
		if revision := NegotiatedRevision(message); revision != "" {
			l.session = session{reply.Header.Get(mcp.HeaderSessionID), revision}
		}
		deliver(message)
	})
}

// NegotiatedRevision reads the answer to initialize. It is empty if the handshake failed.
func NegotiatedRevision(answer []byte) string {
	var handshake struct {
		Result struct{ ProtocolVersion string }
	}
	_ = json.Unmarshal(answer, &handshake)
	return handshake.Result.ProtocolVersion
}

func (l *Link) headers(s session, e Envelope, callKey string) http.Header {
	var params struct {
		Meta struct {
			Revision    string `json:"io.modelcontextprotocol/protocolVersion"`
			DatabaseURI string `json:"X-Database-URI"`
			AdminURL    string `json:"X-Admin-Base-URL"`
		} `json:"_meta"`
	}
	_ = json.Unmarshal(e.Params, &params) // the server reports params of the wrong shape
	revision := cmp.Or(params.Meta.Revision, s.revision)
	header := l.header.Clone()
	for _, fields := range []map[string]string{mcp.StandardHeaders(revision, e.Method, e.Params), {
		"Content-Type": "application/json", "Accept": "application/json, text/event-stream",
		mcp.HeaderSessionID: s.id, mcp.HeaderProtocolVersion: revision, caller.CallKeyHeader: callKey,
		caller.DatabaseHeader: params.Meta.DatabaseURI, caller.AdminHeader: params.Meta.AdminURL,
	}} {
		for name, value := range fields {
			if value != "" {
				header.Set(name, value)
			}
		}
	}
	return header
}

func (l *Link) post(ctx context.Context, s session, e Envelope, message []byte, callKey string) (*http.Response, error) {
	for giveUp := time.Now().Add(l.Patience); ; time.Sleep(redialInterval) {
		request, err := http.NewRequestWithContext(ctx, http.MethodPost, l.url.String(), bytes.NewReader(message))
		if err != nil {
			return nil, err
		}
		request.Header = l.headers(s, e, callKey)
		reply, err := l.client.Do(request)
		if err == nil {
			return reply, nil
		}
		if untrusted, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
			return nil, fmt.Errorf("%w, and nothing was sent: %w", ErrUnreachable, untrusted)
		}
		failed, _ := errors.AsType[*net.OpError](err)
		if neverConnected := failed != nil && failed.Op == "dial"; !neverConnected {
			return nil, &NoAnswerError{errors.Unwrap(err)}
		}
		if time.Now().After(giveUp) || ctx.Err() != nil {
			return nil, fmt.Errorf("%w, and nothing was sent: %w", ErrUnreachable, failed)
		}
	}
}

// Close ends the session, so that the server need not remember it.
func (l *Link) Close() {
	defer l.client.CloseIdleConnections()
	ctx, cancel := context.WithTimeout(context.Background(), closeTimeout)
	defer cancel()
	if l.lock(ctx) != nil {
		return
	}
	defer l.unlock()
	if request, err := http.NewRequestWithContext(ctx, http.MethodDelete, l.url.String(), nil); err == nil && l.session.id != "" {
		request.Header = l.headers(l.session, Envelope{}, "")
		if reply, err := l.client.Do(request); err == nil {
			_ = reply.Body.Close()
		}
	}
}

// URL is the server's address, without a password.
func (l *Link) URL() string { return l.url.Redacted() }

// SessionID changes when the server has forgotten the client. It is empty before the handshake.
func (l *Link) SessionID(ctx context.Context) string {
	if l.lock(ctx) != nil {
		return ""
	}
	defer l.unlock()
	return l.session.id
}
