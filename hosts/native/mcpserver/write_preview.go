package mcpserver

import (
	"context"
	"fmt"
	"slices"

	"github.com/mark3labs/mcp-go/mcp"

	"kwdb-mcp-server/core/preview"
	"kwdb-mcp-server/core/result"
	"kwdb-mcp-server/core/sqltext"
)

const (
	// maxSampleBytes bounds the rows that a preview shows, and maxShownBytes the SQL in a question.
	maxSampleBytes      = 8 << 10
	maxShownBytes       = 2000
	maxShownParamsBytes = maxShownBytes / 4
)

// assess gathers the facts that every write needs.
func (w *pendingWrite) assess(ctx context.Context) (preview.Report, error) {
	limited, cancel := w.server.withQueryTimeout(ctx)
	defer cancel()
	return w.withPlace(preview.NewReport(w.facts.Assess(limited))), context.Cause(ctx)
}

// preview also counts the rows that the write would affect.
func (w *pendingWrite) preview(ctx context.Context) (preview.Report, error) {
	ctx, cancel := w.server.withQueryTimeout(ctx)
	defer cancel()
	report, err := w.facts.Preview(ctx, min(w.server.options.MaxResultBytes/3, maxSampleBytes))
	return w.withPlace(report), err
}

func (w *pendingWrite) withPlace(report preview.Report) preview.Report {
	report.Database, report.Host = w.tenant.Place()
	report.Label = w.server.options.Label
	return report
}

func (w *pendingWrite) dryRun(ctx context.Context) (*mcp.CallToolResult, error) {
	report, err := w.preview(ctx)
	if err != nil {
		return nil, err
	}
	if outcome, reason := preview.Decide(report, w.terms(preview.AllowDanger)); outcome == preview.Refuse {
		// First and whole, since it may hold the statements to send instead.
		report.Warnings = slices.Insert(report.Warnings, 0, "The write would be "+refusal(reason).Error())
	}
	if w.server.savesRows() && w.facts.SavingPlan(ctx).Failure != nil {
		report.Warn("The write would be refused, as saving its rows fails.")
	}
	if slip := w.typingSlip(); slip != "" {
		report.Warn("%s", slip)
	}
	echo := ""
	if !w.server.options.Compact {
		echo = w.call.maskedSQL()
	}
	envelope, err := report.Envelope(echo, w.server.options.MaxResultBytes)
	return envelopeResult(envelope), err
}

// question is the preview in words, and the statements that it is about.
func (w *pendingWrite) question(ctx context.Context) (string, error) {
	report, err := w.preview(ctx)
	if err != nil {
		return "", err
	}
	_, dangerous := w.facts.Danger(ctx)
	shown := statementList(w.script.Statements)
	if others := len(w.script.Statements) - len(dangerous); len(shown) > maxShownBytes && others > 0 {
		shown = fmt.Sprintf("Among %d other statements:\n%s", others, statementList(dangerous))
	}
	shown = result.Cut(shown, maxShownBytes)
	if _, arguments := w.call.maskedArguments(); len(w.args.Params) > 0 {
		shown += "with the parameters " + result.Cut(string(arguments["params"]), maxShownParamsBytes)
	}
	return report.Summary() + "\n\n" + shown, nil
}

// statementList leaves comments out, so that none can pose as the server's words. Each statement is cut, so
// that a long one does not push the next out of sight.
func statementList(statements []sqltext.Statement) (text string) {
	const leastShare = 200
	share := max(maxShownBytes/len(statements)-len(";\n"), leastShare)
	for i := 0; i < len(statements) && len(text) <= maxShownBytes; i++ {
		text += result.Cut(sqltext.MaskSecrets(statements[i].Bare()), share) + ";\n"
	}
	return text
}
