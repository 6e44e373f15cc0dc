package outagetest

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"kwdb-mcp-server/core/metrics"
	"kwdb-mcp-server/core/release"
	"kwdb-mcp-server/core/sqltext"
	"kwdb-mcp-server/hosts/internal/testkit/mcptest"
)

// hangsAfter is how long a reply may take before it is recorded as a hang.
const hangsAfter = 6 * time.Second

// keptVars are the lines of /_status/vars that a health check reads: 1 KB of 190.
var keptVars = regexp.MustCompile(`(?m)^(node_id|build_timestamp|liveness_livenodes|ranges_\w+|capacity\w*|sys_rss)[{ ].*\n`)

// Record asks an insecure cluster what a health check would, through one connection string, and saves the replies.
func Record(t testing.TB, path, uri string, admins []string) {
	r := recording{AtMS: time.Now().UnixMilli(), Hosts: make([]adminHost, len(admins))}
	plan, err := metrics.NewHealthPlan(Last, r.AtMS)
	mcptest.Must(t, err)
	var asking sync.WaitGroup
	asking.Go(func() { r.SQL = recordSQL(uri, plan) })
	answering := ""
	for i, admin := range admins {
		vars, silence := bodyOf(adminClient.Get(admin + "/_status/vars"))
		r.Hosts[i] = adminHost{silence, strings.Join(keptVars.FindAllString(string(vars), -1), "")}
		if silence == "" && answering == "" {
			answering = admin
			r.AtMS = time.Now().UnixMilli()
			r.Liveness, _ = bodyOf(adminClient.Get(admin + "/_admin/v1/liveness"))
			r.recordSeries(t, admin, plan)
		}
	}
	asking.Wait()
	content, err := json.Marshal(r)
	mcptest.Must(t, err)
	mcptest.Must(t, os.MkdirAll(filepath.Dir(path), 0o755))
	mcptest.Must(t, os.WriteFile(path, append(content, '\n'), 0o644))
}

func (r *recording) recordSeries(t testing.TB, admin string, plan metrics.HealthPlan) {
	ask := func(window metrics.Window, queries []metrics.Query) []metrics.Series {
		request := metrics.NewRequest(window, queries)
		body, err := json.Marshal(request)
		mcptest.Must(t, err)
		reply, silence := bodyOf(adminClient.Post(admin+"/ts/query", "application/json", bytes.NewReader(body)))
		if silence != "" {
			return nil
		}
		series, err := metrics.ParseReply(reply, queries)
		mcptest.Must(t, err)
		r.Series = append(r.Series, seriesReply{digest(request), reply})
		return series
	}
	if sources := ask(plan.Window, plan.SourceQueries()); sources != nil {
		window, day := plan.Queries(sources)
		ask(plan.Window, window)
		ask(plan.Day, day)
	}
}

func digest(request metrics.Request) string {
	return fmt.Sprintf("%.8x", sha256.Sum256(fmt.Append(nil, request.SampleNanos, request.Queries)))
}

var adminClient = http.Client{Timeout: hangsAfter, Transport: &http.Transport{DisableKeepAlives: true}}

func bodyOf(response *http.Response, err error) ([]byte, metrics.Silence) {
	if err != nil {
		return nil, silenceOf(err)
	}
	defer response.Body.Close()
	reply, err := io.ReadAll(response.Body)
	if err != nil {
		return nil, silenceOf(err)
	}
	return reply, ""
}

func silenceOf(err error) metrics.Silence {
	if errors.Is(err, context.DeadlineExceeded) {
		return metrics.Hangs
	}
	return metrics.Unreachable
}

func refusalOf(err error) *refusal {
	if refused, ok := errors.AsType[*pgconn.PgError](err); ok {
		return &refusal{refused.Code, refused.Message}
	}
	return nil
}

func recordSQL(uri string, plan metrics.HealthPlan) (host sqlHost) {
	recorded := release.Parse("3.2.1") // the probes are the same for every supported version
	probes := append(plan.Probes(sqltext.KWDB, recorded), metrics.Probe{SQL: "SELECT kwdb_internal.is_admin()"})
	ctx, cancel := context.WithTimeout(context.Background(), hangsAfter)
	defer cancel()
	host.Statements, host.Statuses = make([]statement, len(probes)), map[string]string{}
	var running sync.WaitGroup
	defer running.Wait()
	for i, probe := range probes { // each on its own connection, as one that hangs takes it along
		conn, err := pgconn.Connect(ctx, uri)
		if refused := refusalOf(err); refused != nil {
			return sqlHost{Refusal: refused}
		} else if err != nil {
			return sqlHost{Silence: silenceOf(err)}
		}
		for _, name := range []string{"kwdb_version", "server_version", "TimeZone", "client_encoding", "standard_conforming_strings"} {
			host.Statuses[name] = conn.ParameterStatus(name)
		}
		slot := &host.Statements[i]
		running.Go(func() {
			defer conn.Conn().Close()
			*slot = recordStatement(ctx, conn, probe)
		})
	}
	return host
}

func recordStatement(ctx context.Context, conn *pgconn.PgConn, probe metrics.Probe) statement {
	failed := func(err error) statement {
		return statement{SQL: probe.SQL, Refusal: refusalOf(err), Hangs: refusalOf(err) == nil}
	}
	description, err := conn.Prepare(ctx, "", probe.SQL, nil)
	if err != nil {
		return failed(err)
	}
	var params [][]byte
	for _, param := range probe.Params {
		params = append(params, []byte(param))
	}
	result := conn.ExecPrepared(ctx, "", params, nil, nil).Read()
	if result.Err != nil {
		return failed(result.Err)
	}
	s := statement{SQL: probe.SQL, Params: description.ParamOIDs}
	for _, field := range description.Fields {
		s.Columns = append(s.Columns, field.DataTypeOID)
	}
	for _, row := range result.Rows {
		values := make([]*string, len(row))
		for i, value := range row {
			if value != nil {
				values[i] = new(string(value))
			}
		}
		s.Rows = append(s.Rows, values)
	}
	return s
}
