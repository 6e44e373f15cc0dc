package mcpserver

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/mark3labs/mcp-go/mcp"

	"kwdb-mcp-server/core/preview"
	"kwdb-mcp-server/core/result"
	"kwdb-mcp-server/core/sqltext"
	"kwdb-mcp-server/hosts/native/internal/database"
)

// run sends the script. report is what was found just before, which the command tags do not tell.
func (w *pendingWrite) run(ctx context.Context, report preview.Report) (*mcp.CallToolResult, error) {
	ctx, cancel := w.server.withWriteTimeout(ctx)
	defer cancel()
	sink := &returnedRows{TableSink: w.server.newTableSink(""), kwdb: w.script.Dialect == sqltext.KWDB}
	saved, err := w.save(ctx, report)
	if err != nil {
		return nil, err
	}
	w.call.beginWriting()
	written, err := w.tenant.Write(ctx, w.script, w.args.Params, sink)
	if failed, ok := errors.AsType[*database.WriteError](err); ok {
		return nil, partialWrite{err, append(saved.afterFailure(failed), preview.NewReport(w.facts.Assess(ctx)[:failed.Failed]).Losses()...)}
	}
	if err != nil {
		saved.afterFailure(nil) // nothing was sent
		return nil, err
	}
	if sink.Table != nil {
		w.tenant.NameTypes(ctx, sink.Table)
	}
	answer := report.Result()
	answer.Host, answer.Query, answer.Rows = written.Host, w.call.maskedSQL(), sink.Table
	if written.Rewritten != "" {
		answer.Query = sqltext.MaskSecrets(written.Rewritten)
	}
	answer.NoEcho = w.server.options.Compact
	answer.Notices = slices.Concat([]string{w.typingSlip()}, sink.notices(), written.Notices)
	counted, complete := written.AffectedRows()
	if complete {
		answer.AffectedRows = &counted
	}
	saved.addTo(&answer, written)
	w.call.rows.Store(counted)
	if expected := w.args.ExpectRows; expected != nil && *expected != counted && report.WouldLose == nil {
		answer.Notices = append(answer.Notices, fmt.Sprintf("This is not the %d that the preview counted just before: the data changed, or a trigger or function took part.", *expected))
	}
	if len(written.Statements) > 1 {
		answer.Statements = written.Statements
	}
	return envelopeResult(result.WriteResult(answer)), nil
}

// partialWrite is a script's failure, with what its earlier time-series INSERTs lost.
type partialWrite struct {
	error
	losses []string
}

func (p partialWrite) Unwrap() error { return p.error }

func (w *pendingWrite) typingSlip() string {
	tokens, _, _ := w.script.Statements[0].Tokens()
	return tokens.Slip()
}

// returnedRows keeps the last result of a write, and what the caller should know about it.
type returnedRows struct {
	*result.TableSink
	kwdb         bool
	replaced     int
	roundedFloat bool
}

func (r *returnedRows) Begin(columns []result.Column) {
	if r.Table != nil && r.RowCount() > 0 {
		r.replaced++
	}
	r.roundedFloat = r.kwdb && slices.ContainsFunc(columns, func(c result.Column) bool { return result.NeedsBinary(c.OID) && !c.Binary })
	r.TableSink.Begin(columns)
}

func (r *returnedRows) notices() (notices []string) {
	if r.replaced > 0 {
		notices = append(notices, fmt.Sprintf("Only the last of %d results is shown.", r.replaced+1))
	}
	if r.roundedFloat {
		notices = append(notices, "KWDB rounds FLOAT4 to six decimals for this statement; read-query gives exact values.")
	}
	return notices
}
