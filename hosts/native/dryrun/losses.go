package dryrun

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"kwdb-mcp-server/core/preview"
	"kwdb-mcp-server/core/sqltext"
)

// maxCountedTables bounds the scans for a DROP DATABASE.
const maxCountedTables = 20

func (s *Script) previewLosses(ctx context.Context, change *preview.Change, e *preview.Effect) error {
	if change.Cascades() {
		e.Warn("CASCADE also takes whatever depends on it, which is not listed.")
	}
	if change.Targets == nil {
		return errors.New("DROP " + strings.ToUpper(change.Object) + " removes a definition, not rows of a table")
	}
	var total int64
	var failure error
	for _, path := range change.Targets {
		entries, err := s.tables.within(ctx, change.Object, path)
		if err != nil {
			return err
		}
		if len(entries) == 0 {
			failure = errors.New("this user sees no table at " + sqltext.QuotePath(path...))
		}
		for _, entry := range entries {
			labels, counts := change.Losses(entry)
			for i, sql := range counts {
				loss := preview.Loss{Name: labels[i]}
				if len(e.WouldLose) >= maxCountedTables {
					failure = fmt.Errorf("only the first %d tables are counted", maxCountedTables)
				} else if loss.Rows, err = s.count(ctx, sql); err != nil {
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
