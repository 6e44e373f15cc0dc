package write

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"kwdb-mcp-server/core/preview"
	"kwdb-mcp-server/core/schema"
	"kwdb-mcp-server/core/sqltext"
)

// maxCountedTables bounds the scans for a DROP DATABASE.
const maxCountedTables = 20

func (s *script) previewLosses(ctx context.Context, change *preview.Change, e *preview.Effect) error {
	if change.Cascades() {
		e.Warn("CASCADE also takes whatever depends on it, which is not listed.")
	}
	if change.Targets == nil {
		return errors.New("DROP " + strings.ToUpper(change.Object) + " removes a definition, not rows of a table")
	}
	var total int64
	var failure error
	seen := map[schema.Entry]bool{}
	for _, path := range change.Targets {
		entries, err := s.tables.Within(ctx, change.Object, path)
		if err != nil {
			return err
		}
		if len(entries) == 0 {
			failure = errors.New("this user sees no table at " + sqltext.QuotePath(path...))
		}
		for _, entry := range entries {
			if seen[entry] {
				continue
			}
			seen[entry] = true
			labels, counts, err := s.lossesOf(ctx, change, entry, e)
			if err != nil {
				return err
			}
			for i, sql := range counts {
				loss := preview.Loss{Name: labels[i]}
				if len(e.WouldLose) >= maxCountedTables {
					failure = fmt.Errorf("only the first %d tables are counted", maxCountedTables)
				} else if loss.Rows, err = s.readCount(ctx, sql); err != nil {
					failure = err
				} else {
					total += *loss.Rows
				}
				e.WouldLose = append(e.WouldLose, loss)
			}
		}
	}
	e.AffectedRows = &total
	return failure
}

func (s *script) lossesOf(ctx context.Context, change *preview.Change, entry schema.Entry, e *preview.Effect) (labels, counts []string, err error) {
	table := &schema.Table{Entry: entry}
	if change.Object == "retention" || change.Object == "column" {
		if table, err = s.tables.Define(ctx, entry); err != nil {
			return nil, nil, err
		}
	} else if change.Verb == "truncate" && entry.Type == schema.TimeSeries {
		e.Warn("KWDB is likely to refuse it: a time-series table takes DELETE, not TRUNCATE.")
	}
	labels, counts = change.Losses(table)
	return labels, counts, nil
}
