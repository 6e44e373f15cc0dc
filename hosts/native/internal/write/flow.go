// Package write is the one way by which a tool changes the database: facts, decision, question, save, run.
package write

import (
	"context"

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
	Ask func(ctx context.Context, question string) error
	// BeginWriting is called just before anything is sent, and CountRows with the rows read or written so far.
	BeginWriting func()
	CountRows    func(rows int64)
}

// Change is what a tool is asked to do: a Query, a Restore or an import.
type Change interface {
	// Examine only reads.
	Examine(context.Context, *Flow) (Facts, error)
}

// Facts are what a change would do to the data as it is now.
type Facts struct {
	Report preview.Report
	Saving SavingPlan
	Pending
}

// Pending is a change that has been examined. Its answers are envelopes.
type Pending interface {
	// Preview answers a dry run. refused is why the change would not run, or nil.
	Preview(report preview.Report, refused error) ([]byte, error)
	// Question is what the person is shown.
	Question(context.Context, preview.Report) (string, error)
	Send(context.Context, preview.Report, Saved) ([]byte, error)
	Close()
}

// Run takes a change through the steps, and gives the tool's answer.
func (f Flow) Run(ctx context.Context, change Change) ([]byte, error) {
	limited, cancel := f.WithTimeout(ctx)
	defer cancel()
	facts, err := change.Examine(limited, &f)
	if err != nil {
		return nil, err
	}
	defer facts.Close()
	report := facts.Report
	report.Database, report.Host = f.Tenant.Place()
	report.Label = f.Label

	outcome, reason := preview.Decide(report, f.Terms)
	var refused error
	if outcome == preview.Refuse {
		refused = admission.Refusal(reason)
	}
	switch {
	case f.DryRun:
		if facts.Saving.failure != nil {
			report.Warn("The write would be refused, as saving its rows fails.")
		}
		return facts.Preview(report, refused)
	case refused != nil:
		return nil, refused
	case outcome == preview.Ask:
		question, err := facts.Question(limited, report)
		if err != nil {
			return nil, err
		}
		if err := f.Ask(ctx, question); err != nil {
			return nil, err
		}
		f.Terms.OnDanger = preview.AllowDanger
		return f.Run(ctx, change) // the data may have changed while the person thought
	}

	saved, err := f.save(limited, facts.Saving, report)
	if err != nil {
		return nil, err
	}
	f.CountRows(0)
	f.BeginWriting()
	return facts.Send(limited, report, saved)
}

// StoppedError is a failure after something may have been changed.
type StoppedError struct {
	error
	// Aftermath says what was lost before it, and how to get that back.
	Aftermath []string
}

func (e StoppedError) Unwrap() error { return e.error }
