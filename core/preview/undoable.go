package preview

import (
	"cmp"
	"strings"

	"kwdb-mcp-server/core/result"
)

// Saved says that what the statement removes or replaces is saved before it runs. It leaves an earlier doubt standing.
func (e *Effect) Saved() {
	if e.Undoable == nil {
		e.Undoable = new(true)
	}
	e.savesSome = true
}

// Inexact says why an undo may not give back all that was, even if rows are saved.
func (e *Effect) Inexact(reason string) {
	e.Undoable, e.whyUnsaved = new(false), cmp.Or(e.whyUnsaved, strings.TrimSuffix(reason, "."))
}

// NotSaved says why none of its rows are saved.
func (e *Effect) NotSaved(reason string) {
	e.Undoable, e.whyUnsaved, e.savesSome = new(false), strings.TrimSuffix(reason, "."), false
}

// SavesSome reports that rows are saved for it, be that all of them or not.
func (e *Effect) SavesSome() bool { return e.savesSome }

// IsUnsaved reports a loss that no undo is sure to make good.
func (e *Effect) IsUnsaved() bool { return e.Undoable != nil && !*e.Undoable }

func (e *Effect) isSaved() bool { return e.Undoable != nil && *e.Undoable }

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
	r.savesSome = r.savesSome || e.savesSome
	r.Undoable = new(*e.Undoable && !r.IsUnsaved())
	r.whyUnsaved = cmp.Or(r.whyUnsaved, e.whyUnsaved)
}

// Unsaved is the sentence that says what undo-write cannot put back, or "".
func (r Report) Unsaved() string {
	switch {
	case !r.IsUnsaved():
		return ""
	case r.savesSome:
		return result.Cut("Only part of what it changes can be saved for undo-write: "+r.whyUnsaved+".", maxWarningBytes)
	}
	return result.Cut("What it removes or replaces cannot be saved for undo-write: "+r.whyUnsaved+".", maxWarningBytes)
}

// warnOfUndo comes before the other warnings, so that no cut hides it.
func (r *Report) warnOfUndo() {
	if sentence := r.Unsaved(); sentence != "" {
		r.Warn("%s", sentence)
		r.Danger = cmp.Or(r.Danger, sentence)
	} else if r.savesSome {
		r.Warn("The rows that it removes or replaces are saved first, and undo-write can put them back.")
	}
}
