package advice

import (
	"slices"

	"kwdb-mcp-server/core/sqltext"
)

// PlanInput is a query, its plan and its tables.
type PlanInput struct {
	// Engine is "KWDB" (the default) or "PostgreSQL", in any case.
	Engine string `json:"engine,omitempty"`
	SQL    string `json:"sql"`
	// Plan is the rows of a plain EXPLAIN: tree, field and description on KWDB, one line on PostgreSQL.
	Plan [][]string `json:"plan"`
	// Tables may be left out, and with them the rules about columns, tags and indexes.
	Tables []PlanTable `json:"tables,omitempty"`
	// Sent and Advice are the SQL and the advice of a tsquery.Decision that changed the query. Plan is then of that SQL.
	Sent   string `json:"sent,omitempty"`
	Advice string `json:"advice,omitempty"`
	// UnevenZone is for a query that goes to KWDB unvetted. It says that the time zone has daylight saving or a part of an hour.
	UnevenZone bool `json:"uneven_zone,omitempty"`
	// MaxBytes bounds the report as JSON. It is at least 1,000, and at most (and by default) 16,000.
	MaxBytes int `json:"max_bytes,omitempty"`
}

// ReviewPlan condenses a plan and finds what would make its query faster.
func ReviewPlan(in PlanInput) (PlanReport, error) {
	dialect, err := sqltext.ParseDialect(in.Engine)
	if err != nil {
		return PlanReport{}, err
	}
	readSteps := kwdbSteps
	if dialect == sqltext.PostgreSQL {
		readSteps = postgresSteps
	}
	r := review{dialect: dialect, tables: in.Tables, steps: readSteps(in.Plan), unevenZone: in.UnevenZone}
	statement, err := sqltext.ParseStatement(in.SQL, dialect)
	if err != nil {
		return PlanReport{}, err
	}
	outline := statement.Outline()
	r.sql = outline.Range
	r.findSelects(outline)
	if in.Advice != "" {
		r.add(Finding{Rule: "behind-the-fence", Fix: in.Advice, Evidence: "The plan has an ordinality step, which every fetched reading must cross."})
	}
	r.findScans()
	// The rules that rewrite come first: they explain a scan that the later ones would only report.
	for _, rule := range []func(){r.checkTimeFunctions, r.checkLatestByDistinct, r.checkCrossJoins, r.checkTimeBounds,
		r.checkPrimaryTags, r.checkTagIndexes, r.checkColumnIndexes, r.checkDeepOffsets} {
		rule()
	}
	return r.report(in), nil
}

// review is the state of one ReviewPlan.
type review struct {
	dialect    sqltext.Dialect
	unevenZone bool
	sql        sqltext.Range
	tables     []PlanTable
	steps      []*step
	selects    []*selectBlock
	scans      []scan

	findings []Finding
	edits    sqltext.Edits
}

func (r *review) add(f Finding) {
	// One more than is shown, so that the report knows of the rest.
	if len(r.findings) <= maxFindings && !slices.Contains(r.findings, f) {
		r.findings = append(r.findings, f)
	}
}

func (r *review) hasFinding(rule, table string) bool {
	return slices.ContainsFunc(r.findings, func(f Finding) bool { return f.Rule == rule && f.Table == table })
}
