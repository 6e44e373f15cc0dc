package write

import (
	"context"
	"errors"

	"kwdb-mcp-server/core/preview"
	"kwdb-mcp-server/core/schema"
	"kwdb-mcp-server/core/sqltext"
	"kwdb-mcp-server/hosts/native/internal/database"
)

type definition struct {
	table *schema.Table
	err   error
}

var errUnknownName = errors.New("an earlier statement of the script may change which table its name means")

// lookup is the answer to whether a name means a time-series table. The zero value says that it does not.
type lookup struct {
	timeSeries *schema.Table
	err        error
}

// isUnknown reports a failure that leaves the question open. A table that does not exist is no such case.
func (l lookup) isUnknown() bool { return l.err != nil && !database.IsMissing(l.err) }

func (l lookup) mayBeTimeSeries() bool { return l.timeSeries != nil || l.isUnknown() }

func (s *script) lookUp(ctx context.Context, target preview.Target) lookup {
	if s.Dialect != sqltext.KWDB {
		return lookup{}
	}
	if target.Unknown {
		return lookup{err: errUnknownName}
	}
	found := definition{table: target.Made}
	if target.Made == nil {
		found = s.definition(ctx, target)
	} else if target.IfMissing {
		if existing := s.definition(ctx, target); !database.IsMissing(existing.err) {
			found = existing
		}
	}
	if found.err != nil || found.table.Type != schema.TimeSeries {
		return lookup{err: found.err}
	}
	return lookup{timeSeries: found.table}
}

func (s *script) definition(ctx context.Context, target preview.Target) definition {
	found, known := s.targets[target.Key]
	if !known {
		if found.err = s.countQuery(); found.err == nil {
			found.table, found.err = s.tables.Target(ctx, target.Path)
		}
		s.targets[target.Key] = found
	}
	return found
}
