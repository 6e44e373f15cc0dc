package preview

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"kwdb-mcp-server/core/overlap"
	"kwdb-mcp-server/core/result"
	"kwdb-mcp-server/core/sqltext"
)

const maxWarningBytes = 400

// Effect is what one statement would do.
type Effect struct {
	Statement string `json:"statement,omitempty"`
	// AffectedRows is null where it cannot be counted; a warning then says why.
	AffectedRows *int64 `json:"affected_rows"`
	// Counts is "devices" for a time-series UPDATE.
	Counts string `json:"counts,omitempty"`
	// OverwrittenRows, DiscardedRows and LostColumns are for a time-series INSERT.
	OverwrittenRows *int64   `json:"overwritten_rows,omitempty"`
	DiscardedRows   *int64   `json:"discarded_rows,omitempty"`
	LostColumns     []string `json:"lost_columns,omitempty"`
	WouldLose       []Loss   `json:"would_lose,omitempty"`
	// Undoable says whether the rows that it removes or replaces are saved first. It is nil if it loses
	// none, and on a server that neither saves nor asks.
	Undoable *bool    `json:"undoable,omitempty"`
	Warnings []string `json:"warnings,omitzero"`

	Sample *result.Table `json:"-"`
	// Danger is a reason why a person should confirm it, beside those that WhyConfirm finds in its other facts.
	// Forbidden is why it must not run at all.
	Danger    string  `json:"-"`
	Forbidden string  `json:"-"`
	Caution   Wording `json:"-"`
	// Replaced counts the relational rows that an import or an undo replaces.
	Replaced int64 `json:"-"`

	// hazard is the danger that its text shows.
	hazard Wording
	// findings say what its new rows do to the stored readings, for each time-series table.
	findings []tableFinding
	// whyUncompared is why those are not known, or "".
	whyUncompared string
	replacesByKey bool
	// whyUnsaved is why not all of its rows can be saved, and savesSome says that some are.
	whyUnsaved string
	savesSome  bool
}

type tableFinding struct {
	table string
	overlap.Finding
	saved bool
}

// Loss is a table or column that would go, and the rows or values in it.
type Loss struct {
	Name string `json:"name"`
	Rows *int64 `json:"rows"`
}

// Warn adds a warning, once.
func (e *Effect) Warn(format string, values ...any) {
	if text := result.Cut(fmt.Sprintf(format, values...), maxWarningBytes); !slices.Contains(e.Warnings, text) {
		e.Warnings = append(e.Warnings, text)
	}
}

// CannotCount withdraws the count, and says why.
func (e *Effect) CannotCount(reason string) {
	e.AffectedRows = nil
	e.Warn("The affected rows cannot be counted: %s.", strings.TrimSuffix(reason, "."))
}

// Effect starts the step's effect, with its danger.
func (s *Step) Effect(mayBeTimeSeries func(table []string) bool) Effect {
	e := Effect{hazard: s.danger(mayBeTimeSeries)}
	for _, change := range append(s.Nested(), s.Change) {
		e.replacesByKey = e.replacesByKey || change.replacesByKey() || change.Verb == "merge"
		if s.cannotReadRowsOf(change) && mayBeTimeSeries(change.Targets[0]) {
			e.whyUncompared = cmp.Or(s.Obstacle(), "no SELECT shows its rows")
		}
	}
	return e
}

// cannotReadRowsOf reports a change that adds rows to a table, but is not the step's own plain INSERT.
func (s *Step) cannotReadRowsOf(change *Change) bool {
	addsRows := change.IsInsert() || change.outline.Action == sqltext.Imports
	isPlainInsert := change == s.Change && change.outline.Action == sqltext.Inserts
	return addsRows && !isPlainInsert && change.Targets != nil
}

// AddOverlap records what an INSERT's rows do to the readings in a time-series table.
func (e *Effect) AddOverlap(table string, finding overlap.Finding) {
	e.findings = append(e.findings, tableFinding{table: table, Finding: finding})
}

// OverlapUnknown records why those rows cannot be compared with the table. They may then overwrite anything.
func (e *Effect) OverlapUnknown(reason string) { e.whyUncompared = reason }

// WhyConfirm says why a person should confirm the statement, or is "".
func (e *Effect) WhyConfirm() string {
	if danger := cmp.Or(e.Danger, e.hazard.text(e.isSaved())); danger != "" {
		return danger
	}
	for _, m := range e.findings {
		if m.Overwritten() > 0 {
			return m.Warnings(false, e.isSaved())[0]
		}
	}
	if e.whyUncompared != "" {
		return uncomparedWarning(e.whyUncompared)
	}
	return ""
}

func uncomparedWarning(reason string) string {
	return result.Cut(mayOverwrite+"; how many do cannot be counted: "+strings.TrimSuffix(reason, ".")+".", maxWarningBytes)
}
