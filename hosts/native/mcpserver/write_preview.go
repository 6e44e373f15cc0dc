package mcpserver

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/mark3labs/mcp-go/mcp"

	"kwdb-mcp-server/core/preview"
	"kwdb-mcp-server/core/sqltext"
)

// maxSampleBytes bounds the rows that a preview shows.
const maxSampleBytes = 8 << 10

func (w *pendingWrite) preview(ctx context.Context) (*preview.Report, error) {
	if w.report == nil {
		ctx, cancel := w.server.withQueryTimeout(ctx)
		defer cancel()
		report, err := w.dry.Preview(ctx, min(w.server.options.MaxResultBytes/3, maxSampleBytes))
		if err != nil {
			return nil, err
		}
		w.report = &report
	}
	return w.report, nil
}

func (w *pendingWrite) dryRun(ctx context.Context) (*mcp.CallToolResult, error) {
	report, err := w.preview(ctx)
	if err != nil {
		return nil, err
	}
	if mismatch := w.meetsExpectation(ctx); mismatch != nil {
		report.Warn("The write would be %v", mismatch)
	}
	envelope, err := report.Envelope(sqltext.MaskSecrets(w.args.SQL), w.server.options.MaxResultBytes)
	return envelopeResult(envelope), err
}

func (w *pendingWrite) meetsExpectation(ctx context.Context) error {
	if w.args.ExpectRows == nil {
		return nil
	}
	switch report, err := w.preview(ctx); {
	case err != nil:
		return err
	case report.AffectedRows == nil:
		return refusal("expect_rows cannot be checked, so nothing was run. " + strings.Join(report.Warnings, " "))
	case *report.AffectedRows != *w.args.ExpectRows:
		return refusal(fmt.Sprintf("expect_rows is %d, but the statement would affect %d %s. Nothing was run.",
			*w.args.ExpectRows, *report.AffectedRows, cmp.Or(report.Counts, "rows")))
	}
	return nil
}
