package preview

import (
	"cmp"
	"slices"

	"kwdb-mcp-server/core/result"
)

// Report is the preview of a statement or a script.
type Report struct {
	Effect
	StatementCount int      `json:"statement_count,omitempty"`
	Statements     []Effect `json:"statements,omitempty"`
	// Database, Host and Label say where it would run.
	Database string `json:"database,omitempty"`
	Host     string `json:"host,omitempty"`
	Label    string `json:"label,omitempty"`
}

// maxWarnings bounds the work on a long script, whose first warnings say enough.
const maxWarnings = 200

// maxStatementBytes is enough to tell the statements of a script apart.
const maxStatementBytes = 100

// NewReport adds up the effects of a script's statements.
func NewReport(effects []Effect) Report {
	r := Report{Effect: Effect{AffectedRows: new(int64), Warnings: []string{}}}
	for _, e := range effects {
		r.addFacts(e)
	}
	r.addUpFindings()
	r.warnOfUndo()
	for _, warning := range r.lossWarnings(false) {
		r.Warn("%s", warning)
	}
	for _, e := range effects {
		for _, warning := range append([]string{e.hazard.text(e.isSaved()), e.Caution.text(e.isSaved())}, e.Warnings...) {
			if warning != "" && len(r.Warnings) < maxWarnings {
				r.Warn("%s", warning)
			}
		}
		if len(effects) == 1 {
			r.Sample, r.Counts = e.Sample, e.Counts
		} else {
			r.StatementCount++
			r.Statements = append(r.Statements, Effect{Statement: result.Cut(e.Statement, maxStatementBytes), AffectedRows: e.AffectedRows, Counts: e.Counts})
		}
	}
	return r
}

func (r *Report) addFacts(e Effect) {
	if e.AffectedRows == nil || r.AffectedRows == nil {
		r.AffectedRows = nil
	} else {
		*r.AffectedRows += *e.AffectedRows
	}
	r.WouldLose, r.Replaced = append(r.WouldLose, e.WouldLose...), r.Replaced+e.Replaced
	r.Danger, r.Forbidden, r.whyUncompared = cmp.Or(r.Danger, e.WhyConfirm()), cmp.Or(r.Forbidden, e.Forbidden), cmp.Or(r.whyUncompared, e.whyUncompared)
	r.addUndoable(e)
	r.replacesByKey = r.replacesByKey || e.replacesByKey
	for _, m := range e.findings {
		m.saved = e.isSaved()
		if at := slices.IndexFunc(r.findings, func(known tableFinding) bool { return known.table == m.table }); at >= 0 {
			r.findings[at].Add(m.Finding)
			r.findings[at].saved = r.findings[at].saved || m.saved
		} else {
			r.findings = append(r.findings, m)
		}
	}
}

func sum(total *int64, n int64) *int64 {
	if total == nil {
		return &n
	}
	return new(*total + n)
}

func (r *Report) addUpFindings() {
	for _, m := range r.findings {
		r.OverwrittenRows = sum(r.OverwrittenRows, m.Overwritten())
		if m.Discarded() > 0 {
			r.DiscardedRows = sum(r.DiscardedRows, m.Discarded())
		}
		for _, column := range m.LostColumns() {
			r.LostColumns = append(r.LostColumns, r.qualified(m.table, ".", column))
		}
	}
	if r.whyUncompared != "" {
		r.OverwrittenRows = nil
	}
}

// qualified names the table only where there are several.
func (r *Report) qualified(table, separator, text string) string {
	if len(r.findings) == 1 {
		return text
	}
	return table + separator + text
}

// lossWarnings say what time-series INSERTs lose, of the table's values or their own.
func (r *Report) lossWarnings(hasRun bool) (warnings []string) {
	for _, m := range r.findings {
		for _, warning := range m.Warnings(hasRun, m.saved) {
			warnings = append(warnings, r.qualified(m.table, ": ", warning))
		}
	}
	if r.whyUncompared != "" {
		warnings = append(warnings, uncomparedWarning(r.whyUncompared))
	}
	return warnings
}

func (r *Report) insertsReadings() bool { return r.findings != nil || r.whyUncompared != "" }

// Losses says what the time-series INSERTs among the effects lost, once they have run.
func (r Report) Losses() []string { return r.lossWarnings(true) }

// Result starts the result of the write, with what its command tags do not tell.
func (r Report) Result() result.Write {
	return result.Write{
		Database: r.Database, Host: r.Host, Label: r.Label, Warnings: r.Losses(),
		ReportsOverwrites: r.insertsReadings(), OverwrittenRows: r.OverwrittenRows, DiscardedRows: r.DiscardedRows, LostColumns: r.LostColumns,
	}
}
