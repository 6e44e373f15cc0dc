package preview

import (
	"cmp"
	"strings"

	"kwdb-mcp-server/core/result"
)

// Saved says that the rows which the statement removes or replaces are saved before it runs.
func (e *Effect) Saved() { e.Undoable = new(true) }

func (e *Effect) isSaved() bool { return e.Undoable != nil && *e.Undoable }

// NotSaved says why they cannot be.
func (e *Effect) NotSaved(reason string) {
	e.Undoable, e.whyUnsaved = new(false), strings.TrimSuffix(reason, ".")
}

// Overwrites gives the readings that a time-series INSERT replaces, or why they are not known.
func (e *Effect) Overwrites() (rows int64, whyUncompared string) {
	for _, m := range e.findings {
		rows += m.Overwritten()
	}
	return rows, e.whyUncompared
}

func (r *Report) addUndoable(e Effect) {
	if e.Undoable == nil {
		return
	}
	r.savesSome = r.savesSome || *e.Undoable
	r.Undoable = new(*e.Undoable && (r.Undoable == nil || *r.Undoable))
	r.whyUnsaved = cmp.Or(r.whyUnsaved, e.whyUnsaved)
}

// Unsaved is the sentence that says what undo-write cannot put back, or "".
func (r Report) Unsaved() string {
	switch {
	case r.Undoable == nil || *r.Undoable:
		return ""
	case r.savesSome:
		return result.Cut("Only part of what it removes or replaces can be saved for undo-write, since for one statement "+r.whyUnsaved+".", maxWarningBytes)
	}
	return result.Cut("What it removes or replaces cannot be saved for undo-write: "+r.whyUnsaved+".", maxWarningBytes)
}

// warnOfUndo comes before the other warnings, so that no cut hides it.
func (r *Report) warnOfUndo() {
	if sentence := r.Unsaved(); sentence != "" {
		r.Warn("%s", sentence)
	} else if r.savesSome {
		r.Warn("The rows that it removes or replaces are saved first, and undo-write can put them back.")
	}
}
