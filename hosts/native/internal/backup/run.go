package backup

import (
	"context"
	"fmt"
	"strings"

	"kwdb-mcp-server/hosts/native/internal/database"
)

// outcome is what became of a plan.
type outcome struct {
	tables []TableResult
	// failures are of all that is not a table's own: views, sequences and foreign keys.
	failures []string
	// stopped is why the plan did not run to its end, and stoppedAt is the part that it was making.
	stopped   error
	stoppedAt string
}

// judgement compares a table's restored rows with what they should be.
type judgement func(ctx context.Context, table part, restored digest) (TableResult, error)

// run goes on past what KWDB refuses, so that one damaged table does not keep the others away.
func (p *plan) run(ctx context.Context, judge judgement) outcome {
	o := outcome{tables: unchecked(p.chosen), stoppedAt: "the database"}
	if o.stopped = p.writeAll(ctx, p.opening()...); o.stopped != nil {
		return o
	}
	tables := o.tables
	for _, chosen := range p.chosen {
		o.stoppedAt = label(chosen.Name)
		if chosen.Rows == nil {
			o.note("The "+chosen.Kind+" "+label(chosen.Name), p.make(ctx, chosen))
		} else if checked, err := p.restoreTable(ctx, chosen, judge); err != nil {
			o.stopped = err
		} else {
			tables[0], tables = checked, tables[1:]
		}
		if o.stopped != nil {
			return o
		}
	}
	o.stoppedAt = "the foreign keys"
	p.link(ctx, &o)
	return o
}

// note files an error as a refusal, or as the end of the run.
func (o *outcome) note(what string, err error) {
	if isRefusal(err) {
		o.failures = append(o.failures, what+" failed: "+reasonOf(err))
	} else {
		o.stopped = err
	}
}

func isRefusal(err error) bool {
	_, refused := database.Refusal(err)
	return refused
}

// make creates a part and, if it is a view or a sequence, finishes it.
func (p *plan) make(ctx context.Context, chosen part) error {
	if err := p.writeAll(ctx, p.scripts(chosen, chosen.Create)...); err != nil {
		return err
	}
	if p.isMade[chosen.Name] = true; chosen.Rows != nil {
		return nil
	}
	return p.writeAll(ctx, p.scripts(chosen, chosen.Finish...)...)
}

// restoreTable fails only if it could not judge the table. What KWDB refuses is a judgement.
func (p *plan) restoreTable(ctx context.Context, table part, judge judgement) (checked TableResult, err error) {
	refused := func(step string, err error) (TableResult, error) {
		if !isRefusal(err) {
			return checked, err
		}
		checked.Table, checked.Status, checked.Note = label(table.Name), broken, step+" failed: "+reasonOf(err)
		return checked, nil
	}
	if err := p.make(ctx, table); err != nil {
		return refused("CREATE TABLE", err)
	}
	loaded, err := p.load(ctx, table)
	if err != nil {
		return refused("IMPORT", err)
	}
	restored, err := p.digestOf(ctx, pathIn(p.into, table.Name), p.TimeSeries)
	if err == nil {
		checked, err = judge(ctx, table, restored)
	}
	if isRefusal(err) {
		checked = TableResult{Status: notChecked, Note: reasonOf(err)}
	} else if err != nil {
		return checked, err
	}
	if checked.Table = label(table.Name); loaded.rejected > 0 && checked.Status != matches {
		checked.Status = broken
		checked.Note = strings.TrimSpace(fmt.Sprintf("%s IMPORT rejected %d rows; reject.txt beside the files says why.", checked.Note, loaded.rejected))
	} else if loaded.hasNoFile && checked.Status != matches {
		checked.Note = strings.TrimSpace(checked.Note + " The backup has no file of its rows.")
	}
	if err := p.writeAll(ctx, p.scripts(table, table.Finish...)...); err != nil {
		return refused("Adding its defaults, checks, indexes and comments", err)
	}
	return checked, nil
}

func (p *plan) link(ctx context.Context, o *outcome) {
	for _, chosen := range p.chosen {
		for _, link := range chosen.Links {
			statement := p.moved(link.Statements[0], p.into)
			switch {
			case o.stopped != nil || !p.isMade[chosen.Name]:
			case p.isMade[link.To] || p.exists[link.To]:
				o.note(statement, p.writeAll(ctx, p.scripts(chosen, link.Statements...)...))
			default:
				p.leftOut = append(p.leftOut, "This needs "+label(link.To)+", which is not there: "+statement)
			}
		}
	}
}
