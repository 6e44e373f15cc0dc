package outagetest

import (
	"context"
	"io"
	"net"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgproto3"

	"kwdb-mcp-server/core/metrics"
	"kwdb-mcp-server/hosts/internal/testkit/kwdbtest"
)

// Refusing is the connection string of a node without TLS that turns every client away with this error.
func Refusing(t testing.TB, code, message string) (uri string) {
	return sqlHost{Refusal: &refusal{code, message}}.replay(t)
}

// replay leaves sslmode at its default, so a refusal of TLS comes before the recorded reply, as on a real insecure node.
func (h sqlHost) replay(t testing.TB) (uri string) {
	return "postgresql://root@" + kwdbtest.Accept(t, h.serve) + "/defaultdb"
}

func (h sqlHost) serve(_ context.Context, conn net.Conn) {
	if h.Silence == metrics.Unreachable {
		return
	}
	client := kwdbtest.Greet(conn)
	if client == nil {
		return
	}
	s := session{Client: client, host: h, prepared: map[string]statement{}}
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
	*kwdbtest.Client
	host     sqlHost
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
		switch message := s.Next(); message.(type) {
		case nil:
			return
		case *pgproto3.Sync:
			s.ready()
		case *pgproto3.Query: // only commands such as ROLLBACK come this way
			s.Send(&pgproto3.CommandComplete{})
			s.ready()
		default:
			if !s.failed {
				s.answer(message)
			}
		}
	}
}

func (s *session) ready() {
	s.failed = false
	s.Send(&pgproto3.ReadyForQuery{TxStatus: 'I'})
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
