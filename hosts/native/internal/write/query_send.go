package write

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"kwdb-mcp-server/core/preview"
	"kwdb-mcp-server/core/result"
	"kwdb-mcp-server/core/sqltext"
	"kwdb-mcp-server/hosts/native/internal/database"
)

// Send runs the script. report is what was found just before, which the command tags do not tell.
func (p pendingScript) Send(ctx context.Context, report preview.Report, saved Saved) ([]byte, error) {
	sink := &returnedRows{TableSink: p.query.Returned, kwdb: p.Dialect == sqltext.KWDB}
	var written database.Written
	script, params, err := p.toSend(ctx)
	if err == nil {
		written, err = p.tenant.Write(ctx, script, params, sink)
	}
	if failed, ok := errors.AsType[*database.WriteError](err); ok {
		changedNothing := failed.Failed == 0 && isRejection(failed)
		return nil, StoppedError{err, append(saved.AfterFailure(changedNothing), preview.NewReport(p.effects[:failed.Failed]).Losses()...)}
	} else if err != nil {
		saved.AfterFailure(true) // nothing was sent
		return nil, err
	}
	if sink.Table != nil {
		p.tenant.NameTypes(ctx, sink.Table)
	}
	answer := report.Result()
	answer.Host, answer.Query, answer.NoEcho, answer.Rows = written.Host, p.query.MaskedSQL(), p.query.NoEcho, sink.Table
	if written.Rewritten != "" {
		answer.Query = sqltext.MaskSecrets(written.Rewritten)
	} else if len(p.reworded) > 0 {
		answer.Query = sqltext.MaskSecrets(textOf(script))
	}
	saved = saved.Settled(ctx)
	answer.Notices = slices.Concat([]string{p.typingSlip()}, sink.notices(), written.Notices)
	answer.UndoID, answer.SavedRows = saved.ID, saved.Rows
	answer.Warnings = slices.Concat(answer.Warnings, saved.Caveats, saved.miscount(written))
	counted, complete := written.AffectedRows()
	if complete {
		answer.AffectedRows = &counted
	}
	p.countRows(counted)
	if p.expectRows != nil && *p.expectRows != counted && report.WouldLose == nil {
		answer.Notices = append(answer.Notices, fmt.Sprintf("This is not the %d that the preview counted just before: the data changed, or a trigger or function took part.", *p.expectRows))
	}
	if len(written.Statements) > 1 {
		answer.Statements = written.Statements
	}
	return result.WriteResult(answer), nil
}

func textOf(script sqltext.Script) string {
	texts := make([]string, len(script.Statements))
	for i, statement := range script.Statements {
		texts[i] = statement.Text
	}
	return strings.Join(texts, ";\n")
}

// miscount warns of the first statement that affected another number of rows than were saved for it.
func (s Saved) miscount(written database.Written) []string {
	for i, statement := range written.Statements {
		if found, counted := s.found[i]; counted && statement.AffectedRows != nil && found != *statement.AffectedRows {
			return []string{fmt.Sprintf("Statement %d affected %d rows, but %d were saved just before: the data changed, "+
				"or a trigger or function took part. undo-write puts back only those that were saved.", i+1, *statement.AffectedRows, found)}
		}
	}
	return nil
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
