// Package write is the one way by which a tool changes the database: facts, decision, question, save, run.
package write

import (
	"context"
	"errors"
	"time"

	"kwdb-mcp-server/core/preview"
	"kwdb-mcp-server/hosts/native/internal/admission"
	"kwdb-mcp-server/hosts/native/internal/database"
	"kwdb-mcp-server/hosts/native/internal/undo"
)

// Flow is one call of a tool that writes.
type Flow struct {
	Tenant *database.Tenant
	// Undo is where the rows that a write removes or replaces are saved. It is nil if none are.
	Undo   *undo.Directory
	Label  string
	DryRun bool
	Terms  preview.Terms
	// WithTimeout bounds the steps before a question, and anew those after it.
	WithTimeout func(context.Context) (context.Context, context.CancelFunc)
	// Ask returns nil once the person has said yes.
	Ask func(context.Context, Question) error
	// BeginWriting is called just before anything is sent, with the undo_id or "". CountRows gets the rows read or written so far.
	BeginWriting func(undoID string)
	CountRows    func(rows int64)
}

// Question is what a person is shown, and what their yes would be good for.
type Question struct {
	Text string
	Yes  preview.Yes
}

// Change is what a tool is asked to do: a Query, a Restore or an import.
type Change interface {
	// Examine only reads.
	Examine(context.Context, *Flow) (Facts, error)
}

// Facts are what a change would do to the data as it is now.
type Facts struct {
	// Statement says what the change is, with its secrets masked, for the list of saved writes.
	Statement string
	Effects   []preview.Effect
	// Count, unless it is nil, adds the counts that take time. It is called only where they are shown or checked.
	Count func(context.Context, []preview.Effect) ([]preview.Effect, error)
	// LatestReading is the time of the last reading that a time-series DELETE would remove, or zero.
	LatestReading time.Time
	Saving        SavingPlan
	Pending
}

// Pending is a change that has been examined. Its answers are envelopes.
type Pending interface {
	// Preview answers a dry run. refused is why the change would not run, or nil.
	Preview(report preview.Report, refused error) ([]byte, error)
	// Question is what the person is shown.
	Question(preview.Report) string
	Send(context.Context, preview.Report, Saved) ([]byte, error)
	Close()
}

// Run takes a change through the steps, and gives the tool's answer.
func (f Flow) Run(ctx context.Context, change Change) ([]byte, error) {
	for {
		answer, err := f.try(ctx, change)
		open, needsYes := errors.AsType[unanswered](err)
		if !needsYes {
			return answer, err
		}
		if err := f.Ask(ctx, open.Question); err != nil {
			return nil, err
		}
		f.Terms.Yes = &open.Yes // and all is examined anew, as the data may have changed while the person thought
	}
}

// unanswered ends a try that needs a yes.
type unanswered struct{ Question }

func (unanswered) Error() string { return "the write needs a yes" }

func (f *Flow) try(ctx context.Context, change Change) ([]byte, error) {
	ctx, cancel := f.WithTimeout(ctx)
	defer cancel()
	facts, err := change.Examine(ctx, f)
	if err != nil {
		return nil, err
	}
	defer facts.Close()
	if f.DryRun {
		return f.preview(ctx, facts)
	}
	report, err := f.decide(ctx, facts)
	if err != nil {
		return nil, err
	}
	saved, err := f.save(ctx, facts, report)
	if err != nil {
		return nil, err
	}
	if saved.shortfall != nil { // which may call for a yes after all
		saved.shortfall.noteIn(facts.Effects)
		if report, err = f.decide(ctx, facts); err != nil {
			saved.Remove()
			return nil, err
		}
	}
	if unsaved := report.Unsaved(); unsaved != "" {
		saved.Caveats = []string{unsaved}
	}
	f.CountRows(0)
	f.BeginWriting(saved.ID)
	return facts.Send(ctx, report, saved)
}

func (f *Flow) report(ctx context.Context, facts Facts, withCounts bool) (_ preview.Report, err error) {
	effects := facts.Effects
	if withCounts && facts.Count != nil {
		effects, err = facts.Count(ctx, effects)
	}
	report := preview.NewReport(effects)
	report.Database, report.Host = f.Tenant.Place()
	report.Label = f.Label
	return report, err
}

// decide fails unless the change may run now.
func (f *Flow) decide(ctx context.Context, facts Facts) (preview.Report, error) {
	isCounted := f.Terms.ExpectRows != nil
	report, err := f.report(ctx, facts, isCounted)
	if err != nil {
		return report, err
	}
	switch outcome, reason := preview.Decide(report, f.Terms); {
	case facts.Saving.failure != nil:
		return report, savingError(facts.Saving.failure)
	case outcome == preview.Run:
		return report, nil
	case outcome == preview.Refuse:
		return report, admission.Refusal(reason)
	}
	if !isCounted {
		report, err = f.report(ctx, facts, true)
	}
	if err != nil || f.Terms.Yes.Covers(report) {
		return report, err
	}
	yes, preface := f.Terms.Yes.Next(report, facts.LatestReading)
	return report, unanswered{Question{preface + facts.Question(report), yes}}
}

func (f *Flow) preview(ctx context.Context, facts Facts) ([]byte, error) {
	if short := f.rehearse(ctx, facts.Saving); short != nil {
		short.noteIn(facts.Effects)
	}
	report, err := f.report(ctx, facts, true)
	if err != nil {
		return nil, err
	}
	if facts.Saving.failure != nil {
		report.Warn("The write would be refused, as saving its rows fails.")
	}
	terms := f.Terms
	terms.Asking = preview.NeverAsk
	if outcome, reason := preview.Decide(report, terms); outcome == preview.Refuse {
		return facts.Preview(report, admission.Refusal(reason))
	}
	return facts.Preview(report, nil)
}

// weighsLosses is false where nothing depends on whether a loss can be saved.
func (f *Flow) weighsLosses() bool { return f.Undo != nil || f.Terms.Asking != preview.NeverAsk }

// StoppedError is a failure after something may have been changed.
type StoppedError struct {
	error
	// Aftermath says what was lost before it, and how to get that back.
	Aftermath []string
}

// Stopped adds to a failure what it has left behind.
func Stopped(err error, aftermath []string) error { return StoppedError{err, aftermath} }

func (e StoppedError) Unwrap() error { return e.error }

// AdvisedError is a failure with the way on, which is shown whole.
type AdvisedError struct {
	error
	Advice string
}

// Advised adds the way on to a failure.
func Advised(err error, advice string) error { return AdvisedError{err, advice} }

func (e AdvisedError) Unwrap() error { return e.error }
