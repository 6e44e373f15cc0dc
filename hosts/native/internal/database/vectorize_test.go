package database_test

import (
	"fmt"
	"net"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/jackc/pgx/v5/pgproto3"

	"kwdb-mcp-server/core/release"
	"kwdb-mcp-server/core/result"
	"kwdb-mcp-server/core/sqltext"
	"kwdb-mcp-server/hosts/internal/testkit/kwdbtest"
	"kwdb-mcp-server/hosts/internal/testkit/mcptest"
	"kwdb-mcp-server/hosts/native/internal/database"
	"kwdb-mcp-server/hosts/native/internal/egress"
)

// smallFloats is large enough, and has the statistics, for KWDB's vectorized engine.
var smallFloats = []string{
	"CREATE TABLE small (id INT8 PRIMARY KEY, f FLOAT4, n INT8, s STRING)",
	"CREATE TABLE copied (id INT8 PRIMARY KEY, f FLOAT4)",
	"INSERT INTO copied VALUES (1, 5)",
	"INSERT INTO small SELECT n, 1.1e-7, 0, '电表' FROM generate_series(1, 2000) AS series (n)",
	"CREATE STATISTICS counted FROM small",
}

// checkSmallFloats reads and writes the tables of smallFloats. direct reaches them past the server.
func checkSmallFloats(t *testing.T, tenant *database.Tenant, direct string) {
	t.Helper()
	engine, err := tenant.Engine(t.Context())
	mcptest.Must(t, err)
	if !engine.Release().Has(release.ExactFloat4) { // it rounds a FLOAT4 when it stores it
		mcptest.Equal(t, value(t, tenant, "SHOW vectorize"), "off")
		return
	}
	const last = " FROM small WHERE id + n = 2000"
	mcptest.Eventually(t, "KWDB plans with the statistics", func() bool {
		return mcptest.Exec(t, direct, "SET vectorize = auto", "SELECT description FROM [EXPLAIN SELECT f"+last+"] WHERE field = 'vectorized'") == "true"
	})
	mcptest.Equal(t, value(t, tenant, "SELECT f"+last), "1.1e-7")
	mcptest.Equal(t, value(t, tenant, "SELECT substring(s, 1, 1)"+last), "电")
	for _, before := range []string{"", "SET vectorize = on; ", "RESET vectorize; ", "DISCARD ALL; ", "SELECT set_config('vectorize', 'on', false); "} {
		for _, copying := range []string{
			"UPDATE copied SET f = (SELECT max(f) FROM small)",
			"INSERT INTO copied SELECT 1, (SELECT max(f) FROM small) ON CONFLICT (id) DO UPDATE SET f = excluded.f",
			"UPSERT INTO copied SELECT 1, f" + last,
		} {
			verdict := sqltext.Classify(before+copying+" RETURNING f", sqltext.KWDB)
			script, _ := verdict.Script()
			var returned result.Rows
			_, err := tenant.Write(t.Context(), script, nil, &returned)
			mcptest.Must(t, err)
			mcptest.Equal(t, before+copying+" "+returned.Value(), before+copying+" 1.1e-7")
		}
	}
}

func TestKWDBATableWithStatisticsKeepsItsSmallFloats(t *testing.T) {
	uri := kwdbtest.WithDatabase(mcptest.KWDB(t, "mcp_vectorize"), "mcp_vectorize_rel")
	mcptest.Exec(t, uri, smallFloats...)
	checkSmallFloats(t, open(t, uri+"&vectorize=on", 1), uri)
}

// A recording does not hold start-up parameters, so this test looks at them.
func TestOnlyKWDBIsToldNotToVectorize(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	mcptest.Must(t, err)
	var serving sync.WaitGroup
	defer serving.Wait()
	defer listener.Close()
	var isKWDB atomic.Bool
	asked := make(chan string, 10)
	serving.Go(func() {
		for socket, err := listener.Accept(); err == nil; socket, err = listener.Accept() {
			backend := pgproto3.NewBackend(socket, socket)
			message, _ := backend.ReceiveStartupMessage()
			vectorize := message.(*pgproto3.StartupMessage).Parameters["vectorize"]
			asked <- vectorize
			if !isKWDB.Load() && vectorize != "" {
				backend.Send(&pgproto3.ErrorResponse{Severity: "FATAL", Code: "42704", Message: `unrecognized configuration parameter "vectorize"`})
			} else {
				backend.Send(&pgproto3.AuthenticationOk{})
				if isKWDB.Load() {
					backend.Send(&pgproto3.ParameterStatus{Name: "kwdb_version", Value: "V3.2.1"})
				}
				backend.Send(&pgproto3.ReadyForQuery{TxStatus: 'I'})
			}
			_ = backend.Flush()
			_, _ = backend.Receive()
			_ = socket.Close()
		}
	})
	policy, err := egress.NewPolicy([]string{listener.Addr().String()}, egress.Network{})
	mcptest.Must(t, err)
	tenants, err := database.Open(database.Options{MaxConnections: 1, Policy: policy})
	mcptest.Must(t, err)
	defer tenants.Close()
	user := "first"
	logins := func(toKWDB bool) string {
		isKWDB.Store(toKWDB)
		tenant, err := tenants.For("postgresql://" + user + "@" + listener.Addr().String() + "/d?sslmode=disable")
		mcptest.Must(t, err)
		mcptest.Must(t, tenant.InBulk(t.Context(), func(*database.Bulk) error { return nil }))
		var values []string
		for len(asked) > 0 {
			values = append(values, <-asked)
		}
		return fmt.Sprintf("%q", values)
	}
	mcptest.Equal(t, logins(false), `[""]`)
	mcptest.Equal(t, logins(true), `["" "off"]`)
	mcptest.Equal(t, logins(true), `["off"]`)
	user = "second"
	mcptest.Equal(t, logins(true), `["off"]`)
	mcptest.Equal(t, logins(false), `["off" ""]`)
	mcptest.Equal(t, logins(false), `[""]`)
}
