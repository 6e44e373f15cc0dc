package outagetest

import (
	"io"
	"net"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgproto3"

	"kwdb-mcp-server/core/metrics"
	"kwdb-mcp-server/hosts/internal/testkit/mcptest"
)

// Refusing is the connection string of a node without TLS that turns every client away with this error.
func Refusing(t testing.TB, code, message string) (uri string) {
	return sqlHost{Refusal: &refusal{code, message}}.replay(t)
}

// replay leaves sslmode at its default, so a refusal of TLS comes before the recorded reply, as on a real insecure node.
func (h sqlHost) replay(t testing.TB) (uri string) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	mcptest.Must(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			go h.serve(conn)
		}
	}()
	return "postgresql://root@" + listener.Addr().String() + "/defaultdb"
}

func (h sqlHost) serve(conn net.Conn) {
	defer conn.Close()
	s := session{Backend: pgproto3.NewBackend(conn, conn), host: h, txStatus: 'I', prepared: map[string]statement{}}
	if h.Silence == metrics.Unreachable {
		return
	}
	first, _ := s.ReceiveStartupMessage()
	if _, wantsTLS := first.(*pgproto3.SSLRequest); wantsTLS {
		_, _ = conn.Write([]byte("N"))
		first, _ = s.ReceiveStartupMessage()
	}
	if _, ok := first.(*pgproto3.StartupMessage); !ok {
		return
	}
	if h.Refusal != nil {
		s.Send(h.Refusal.response("FATAL"))
		_ = s.Flush()
		return
	}
	if h.Silence == "" {
		s.run()
	}
	if h.Silence == metrics.Hangs || s.parsed.Hangs {
		_, _ = io.Copy(io.Discard, conn)
	}
}

func (r *refusal) response(severity string) *pgproto3.ErrorResponse {
	return &pgproto3.ErrorResponse{Severity: severity, Code: r.Code, Message: r.Message}
}

type session struct {
	*pgproto3.Backend
	host     sqlHost
	txStatus byte
	prepared map[string]statement
	parsed   statement // the latest to be parsed or bound
	failed   bool      // the messages up to the next Sync are passed over
}

// run returns when the client leaves or a statement hangs.
func (s *session) run() {
	s.Send(&pgproto3.AuthenticationOk{})
	for name, value := range s.host.Statuses {
		s.Send(&pgproto3.ParameterStatus{Name: name, Value: value})
	}
	s.ready()
	for !s.parsed.Hangs {
		message, err := s.Receive()
		switch message.(type) {
		case *pgproto3.Terminate:
			return
		case *pgproto3.Sync:
			s.ready()
		case *pgproto3.Query: // only commands such as ROLLBACK come this way
			s.Send(&pgproto3.CommandComplete{})
			s.ready()
		default:
			if err != nil {
				return
			} else if !s.failed {
				s.answer(message)
			}
		}
	}
}

func (s *session) ready() {
	s.failed = false
	s.Send(&pgproto3.ReadyForQuery{TxStatus: s.txStatus})
	_ = s.Flush() // a client that has left shows at the next read
}

func (s *session) answer(message pgproto3.FrontendMessage) {
	switch m := message.(type) {
	case *pgproto3.Parse:
		if s.parsed = s.find(m.Query); s.parsed.Refusal != nil {
			s.Send(s.parsed.Refusal.response("ERROR"))
			s.failed = true
		} else {
			s.prepared[m.Name] = s.parsed
			s.Send(&pgproto3.ParseComplete{})
		}
	case *pgproto3.Bind:
		s.parsed = s.prepared[m.PreparedStatement]
		s.Send(&pgproto3.BindComplete{})
	case *pgproto3.Describe:
		if m.ObjectType == 'S' {
			s.Send(&pgproto3.ParameterDescription{ParameterOIDs: s.parsed.Params})
		}
		s.Send(s.parsed.description())
	case *pgproto3.Execute:
		for _, row := range s.parsed.Rows {
			values := make([][]byte, len(row))
			for i, value := range row {
				if value != nil {
					values[i] = []byte(*value)
				}
			}
			s.Send(&pgproto3.DataRow{Values: values})
		}
		s.Send(&pgproto3.CommandComplete{})
	}
}

// find lets a command such as BEGIN pass, and refuses a query that was not recorded.
func (s *session) find(sql string) statement {
	for _, recorded := range s.host.Statements {
		if strings.Contains(sql, recorded.SQL) {
			return recorded
		}
	}
	if strings.Contains(sql, "SELECT") {
		return statement{Refusal: &refusal{"XX000", "not in the recording: " + sql}}
	}
	return statement{}
}

func (s statement) description() pgproto3.BackendMessage {
	if s.Columns == nil {
		return &pgproto3.NoData{}
	}
	fields := make([]pgproto3.FieldDescription, len(s.Columns))
	for i, oid := range s.Columns {
		fields[i] = pgproto3.FieldDescription{Name: []byte("column"), DataTypeOID: oid, TypeModifier: -1}
	}
	return &pgproto3.RowDescription{Fields: fields}
}
