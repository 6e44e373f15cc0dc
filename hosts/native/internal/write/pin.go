package write

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"kwdb-mcp-server/core/preview"
	"kwdb-mcp-server/core/sqltext"
	"kwdb-mcp-server/core/timetext"
	"kwdb-mcp-server/hosts/native/internal/admission"
	"kwdb-mcp-server/hosts/native/internal/database"
)

// Time passes between counting a write's rows, saving them and sending it. Pinning makes all three mean the same rows.

// reword makes a step send other words for its statement.
func (s *script) reword(i int, sql string) error {
	statement, err := s.Statements[i].Rewritten(sql)
	if err != nil {
		return err
	}
	s.reworded[i], s.steps[i].Change = statement, preview.Parse(statement)
	return nil
}

func (s *script) asWritten(i int) *preview.Change { return preview.Parse(&s.Statements[i]) }

// pinClock writes the time into the relational statements whose rows depend on it, if the script loses any.
func (s *script) pinClock(ctx context.Context) error {
	if !slices.ContainsFunc(s.steps, func(step preview.Step) bool { return step.LosesRows() }) {
		return nil
	}
	var now time.Time
	for i := range s.steps {
		step := &s.steps[i]
		if !step.ReadsClock() || step.Targets == nil || s.lookUp(ctx, step.Target(step.Targets[0])).mayBeTimeSeries() {
			continue
		}
		if now.IsZero() {
			rows, err := s.tenant.Query(ctx, "SELECT now()")
			if err != nil {
				return err
			} else if now, err = parseTime(rows.Value()); err != nil {
				return err
			}
		}
		if err := s.reword(i, step.At(now)); err != nil {
			return err
		}
	}
	return nil
}

func parseTime(text string) (time.Time, error) {
	at, ok := timetext.ParseISO(text, time.UTC)
	if !ok {
		return at, fmt.Errorf("nothing was run, as the database gave %.40q for a time", text)
	}
	return at, nil
}

// boundedDelete is a time-series DELETE that is limited to the readings which were counted.
type boundedDelete struct {
	step               int
	asWritten, bounded preview.Readings
	rows               int64
}

// boundDeletes spares the readings that come after those counted now or, unless it is zero, after until. It
// gives the time of the last one that goes.
func (s *script) boundDeletes(ctx context.Context, until time.Time) (latest time.Time, _ error) {
	for i := range s.steps {
		readings, isBoundable := s.readingsOf(ctx, i)
		if !isBoundable {
			continue
		}
		d := boundedDelete{step: i, asWritten: readings, bounded: readings}
		if !until.IsZero() {
			d.bounded, _ = readings.UpTo(until)
		}
		var last time.Time
		var err error
		if d.rows, last, err = s.extentOf(ctx, d.bounded); database.IsForbidden(err) { // the loss is then uncounted and unsaved, and said to be
			continue
		} else if err != nil {
			return latest, err
		}
		if d.rows > 0 {
			d.bounded, _ = d.bounded.UpTo(last)
		}
		if d.rows > 0 || !until.IsZero() {
			if err := s.reword(i, d.bounded.Delete()); err != nil {
				return latest, err
			}
		}
		if s.deletes = append(s.deletes, d); last.After(latest) {
			latest = last
		}
	}
	return latest, nil
}

func (s *script) readingsOf(ctx context.Context, i int) (preview.Readings, bool) {
	step := &s.steps[i]
	if step.Verb != "delete" || step.Targets == nil {
		return preview.Readings{}, false
	}
	table := s.lookUp(ctx, step.Target(step.Targets[0])).timeSeries
	if table == nil || step.Target(step.Targets[0]).Made != nil {
		return preview.Readings{}, false
	}
	zone, _ := s.tenant.Zone(ctx) // known, as the statement's shape has been checked
	return step.Readings(table, s.query.Params, zone)
}

func (s *script) extentOf(ctx context.Context, readings preview.Readings) (rows int64, last time.Time, _ error) {
	extent, err := s.tenant.Query(ctx, readings.Extent())
	if err != nil || len(extent.Values) != 1 {
		return 0, last, cmp.Or(err, errors.New("nothing was run, as the readings could not be counted"))
	}
	if rows, err = strconv.ParseInt(extent.Value(), 10, 64); rows > 0 {
		last, err = parseTime(extent.Values[0][1])
	}
	return rows, last, err
}

// toSend is the script with its pinned statements. It fails if a time-series DELETE would not remove just what was counted.
func (s *script) toSend(ctx context.Context) (_ sqltext.Script, params [][]byte, _ error) {
	params = s.query.Params
	for _, d := range s.deletes {
		if d.asWritten.AreWholeDevices() { // only the statement as written takes the tags too
			if rows, _, err := s.extentOf(ctx, d.asWritten); err == nil && rows == d.rows {
				delete(s.reworded, d.step)
				continue
			}
		}
		rows, _, err := s.extentOf(ctx, d.bounded)
		if err != nil {
			return s.Script, nil, err
		} else if rows != d.rows {
			return s.Script, nil, admission.Refusal(fmt.Sprintf("the DELETE was to remove %d readings, and would now remove %d, as some came or went meanwhile. "+
				"Nothing was run. Call again, with an end of time before the readings that are still arriving.", d.rows, rows))
		}
		if s.reworded[d.step] != nil {
			params = nil
		}
	}
	pinned := sqltext.Script{Dialect: s.Dialect, Statements: slices.Clone(s.Statements)}
	for i, statement := range s.reworded {
		pinned.Statements[i] = *statement
	}
	return pinned, params, nil
}
