package preview

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"kwdb-mcp-server/core/result"
)

// Effect is what one statement would do.
type Effect struct {
	Statement string `json:"statement,omitempty"`
	// AffectedRows is null where it cannot be counted; a warning then says why.
	AffectedRows *int64 `json:"affected_rows"`
	// Counts is "devices" for a time-series UPDATE.
	Counts          string   `json:"counts,omitempty"`
	OverwrittenRows *int64   `json:"overwritten_rows,omitempty"`
	WouldLose       []Loss   `json:"would_lose,omitempty"`
	Warnings        []string `json:"warnings,omitzero"`

	Sample *result.Table `json:"-"`
}

// Loss is a table or column that would go, and the rows or values in it.
type Loss struct {
	Name string `json:"name"`
	Rows *int64 `json:"rows"`
}

// Warn adds a warning, once.
func (e *Effect) Warn(format string, values ...any) {
	if text := result.Cut(fmt.Sprintf(format, values...), 400); !slices.Contains(e.Warnings, text) {
		e.Warnings = append(e.Warnings, text)
	}
}

// CannotCount withdraws the count, and says why.
func (e *Effect) CannotCount(reason string) {
	e.AffectedRows = nil
	e.Warn("The affected rows cannot be counted: %s.", strings.TrimSuffix(reason, "."))
}

// Report is the preview of a statement or a script.
type Report struct {
	Effect
	StatementCount int      `json:"statement_count,omitempty"`
	Statements     []Effect `json:"statements,omitempty"`
}

const maxListed = 20

// NewReport adds up the effects of a script's statements.
func NewReport(effects []Effect) Report {
	r := Report{Effect: Effect{AffectedRows: new(int64), Warnings: []string{}}}
	for _, e := range effects {
		if e.AffectedRows == nil || r.AffectedRows == nil {
			r.AffectedRows = nil
		} else {
			*r.AffectedRows += *e.AffectedRows
		}
		if e.OverwrittenRows != nil {
			if r.OverwrittenRows == nil {
				r.OverwrittenRows = new(int64)
			}
			*r.OverwrittenRows += *e.OverwrittenRows
		}
		for _, warning := range e.Warnings {
			r.Warn("%s", warning)
		}
		r.WouldLose = append(r.WouldLose, e.WouldLose...)
		if len(effects) == 1 {
			r.Sample, r.Counts = e.Sample, e.Counts
		} else {
			r.StatementCount++
			r.Statements = append(r.Statements, Effect{Statement: result.Cut(e.Statement, 100), AffectedRows: e.AffectedRows, Counts: e.Counts})
		}
	}
	return r
}

// shortened keeps the first n items of each list, and says how many others there were.
func (r Report) shortened(n int) Report {
	omitted := max(len(r.WouldLose)-n, 0) + max(len(r.Warnings)-n, 0) + max(len(r.Statements)-n, 0)
	short := r
	short.WouldLose, short.Statements = r.WouldLose[:min(n, len(r.WouldLose))], r.Statements[:min(n, len(r.Statements))]
	if short.Warnings = slices.Clone(r.Warnings[:min(n, len(r.Warnings))]); omitted > 0 {
		short.Warn("%d further tables, warnings or statements are not listed.", omitted)
	}
	return short
}

// Envelope is write-query's result for dry_run. The sample must take at most a third of maxBytes.
func (r Report) Envelope(query string, maxBytes int) ([]byte, error) {
	type metadata struct {
		Query string `json:"query"`
	}
	for listed := maxListed; ; listed /= 2 {
		data, err := result.Marshal(struct {
			ResultType string `json:"result_type"`
			DryRun     bool   `json:"dry_run"`
			Report
			Metadata metadata `json:"metadata"`
		}{"preview", true, r.shortened(listed), metadata{result.Cut(query, min(1024, maxBytes/24))}})
		if err != nil {
			return nil, err
		}
		if r.Sample != nil {
			data = append(r.Sample.AppendMembers(append(bytes.TrimSuffix(data, []byte("}")), ',')), '}')
		}
		if envelope := result.WrapData("write_result", data); len(envelope) <= maxBytes || listed == 1 {
			return envelope, nil
		}
	}
}

// Summary is the preview in words, for the person who is asked to confirm.
func (r Report) Summary() string {
	short := r.shortened(maxListed / 2)
	var lines []string
	if r.AffectedRows != nil && len(r.WouldLose) == 0 {
		unit := "Rows"
		if r.Counts != "" {
			unit = "Devices"
		}
		lines = append(lines, fmt.Sprintf("%s affected: %d.", unit, *r.AffectedRows))
	}
	for _, loss := range short.WouldLose {
		if loss.Rows == nil {
			lines = append(lines, "Lost: "+loss.Name+" (not counted).")
		} else {
			lines = append(lines, fmt.Sprintf("Lost: %s, with %d rows.", loss.Name, *loss.Rows))
		}
	}
	return strings.Join(append(lines, short.Warnings...), "\n")
}
