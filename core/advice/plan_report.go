package advice

import (
	"fmt"
	"strings"

	"kwdb-mcp-server/core/result"
	"kwdb-mcp-server/core/sqltext"
)

// PlanReport is a plan, a step a line, and what is wrong with it.
type PlanReport struct {
	Plan     []string  `json:"plan"`
	Findings []Finding `json:"findings"`
	// Sent is the query as the server sends it, if that is not as it was written. The plan is of this.
	Sent string `json:"sent,omitempty"`
	// Rewrite is the query with every fix that keeps its rows.
	Rewrite   string `json:"rewrite,omitempty"`
	Truncated bool   `json:"truncated"`
	Notice    string `json:"notice,omitempty"`
}

// Finding is one reason why a query may be slow.
type Finding struct {
	Rule     string `json:"rule"`
	Table    string `json:"table,omitempty"`
	Evidence string `json:"evidence"`
	Fix      string `json:"fix"`
	// Statement is DDL for the caller to weigh and run.
	Statement string `json:"statement,omitempty"`
}

const (
	minReportBytes = 1000
	maxReportBytes = 16000
	maxLineBytes   = 400
	maxFindings    = 20
	maxIndents     = 20
	// findingKeys stands for the room that a finding's JSON takes besides its texts.
	findingKeys = "{rule,table,evidence,fix,statement: the keys}"
)

func (r *review) rewritten() string {
	if r.edits.Empty() {
		return ""
	}
	return r.edits.Text(r.sql)
}

// report spends the budget on findings, then on the SQL, then on the plan, which keeps a quarter.
func (r *review) report(in PlanInput) PlanReport {
	const frameBytes = 250 // the keys and the notice
	room := result.Room(maxReportBytes - frameBytes)
	if in.MaxBytes > 0 {
		room = min(result.Room(max(in.MaxBytes, minReportBytes)-frameBytes), room)
	}
	reserved := room / 4
	hasSecret := sqltext.MaskSecrets(in.SQL) != in.SQL
	show := func(text string, limit int) string {
		if hasSecret {
			text = sqltext.MaskSecretsOf(in.SQL, text)
		}
		return result.Cut(text, limit)
	}

	report := PlanReport{Plan: []string{}, Findings: []Finding{}}
	var leftOut []string
	for i, f := range r.findings {
		f.Evidence, f.Fix = show(f.Evidence, maxLineBytes), show(f.Fix, 2*maxLineBytes)
		if i == maxFindings || !result.Take(&room, reserved, f.Rule, f.Table, f.Evidence, f.Fix, f.Statement, findingKeys) {
			leftOut = append(leftOut, "further findings")
			break
		}
		report.Findings = append(report.Findings, f)
	}
	if sent := show(in.Sent, int(room/2)); result.Take(&room, reserved, sent) {
		report.Sent = sent
	}
	if rewrite := r.rewritten(); !hasSecret && result.Take(&room, reserved, rewrite) {
		report.Rewrite = rewrite
	} else if rewrite != "" {
		leftOut = append(leftOut, "the rewrite")
	}
	for i, s := range r.steps {
		whole := strings.Repeat("  ", min(s.depth, maxIndents)) + s.String()
		line := show(whole, maxLineBytes)
		if !result.Take(&room, 0, line) {
			leftOut = append(leftOut, fmt.Sprintf("the last %d steps of the plan", len(r.steps)-i))
			break
		}
		report.Plan, report.Truncated = append(report.Plan, line), report.Truncated || len(whole) > maxLineBytes
	}
	if report.Truncated {
		leftOut = append(leftOut, "the ends of long lines")
	}
	if len(leftOut) > 0 {
		report.Truncated, report.Notice = true, "Left out: "+strings.Join(leftOut, ", ")+". EXPLAIN in read-query gives the raw plan."
	}
	return report
}
