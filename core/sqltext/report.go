package sqltext

// Report is a verdict as the classify command prints it.
type Report struct {
	Kind   string `json:"kind"`
	Reason string `json:"reason"`
	// Query is a read after the automatic LIMIT, or else the input.
	Query string `json:"query"`
	// Start and End are the bytes of the input that Reason is about.
	Start int `json:"start,omitempty"`
	End   int `json:"end,omitempty"`
}

// NewReport classifies sql and applies the default limit.
func NewReport(sql string, dialect Dialect, defaultLimit int) Report {
	verdict := Classify(sql, dialect)
	report := Report{verdict.Kind.String(), verdict.Reason, sql, verdict.Start, verdict.End}
	if read, ok := verdict.Read(); ok {
		report.Query = read.Limit(defaultLimit).Shown
	}
	return report
}
