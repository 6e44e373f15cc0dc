package database

import (
	"github.com/jackc/pgx/v5/pgconn"

	"kwdb-mcp-server/core/sqltext"
)

// rowCounter reads the command tags of one script, in order.
type rowCounter struct {
	dialect sqltext.Dialect
	// preparedUncounted says that an EXECUTE may run a statement whose tag leaves changes out.
	preparedUncounted bool
}

// count gives the rows that a statement changed, or nil if its tag does not tell.
func (c *rowCounter) count(statement *sqltext.Statement, tag pgconn.CommandTag) *int64 {
	switch outline := statement.Outline(); {
	case outline.Verb == "prepare":
		c.preparedUncounted = c.preparedUncounted || !outline.TagCountsChanges()
	case !outline.TagCountsChanges(), outline.Verb == "execute" && c.preparedUncounted:
		return nil
	case outline.Action == sqltext.Removes && outline.Targets != nil: // the tag of TRUNCATE, DROP or ALTER TABLE has no number
		return nil
	case c.dialect == sqltext.KWDB && outline.Definition.Has("as") && tag.RowsAffected() == 0: // its tag has no number
		return nil
	case c.tagCountsWrittenRows(outline, tag):
		return new(tag.RowsAffected())
	}
	return new(int64(0))
}

// tagCountsWrittenRows is false for tags such as "EXPORT 4", which counts the rows of a report.
func (c *rowCounter) tagCountsWrittenRows(outline *sqltext.Outline, tag pgconn.CommandTag) bool {
	switch outline.Verb {
	case "insert", "upsert", "update", "delete", "merge", "copy", "create", "cancel":
		return true
	case "execute":
		return !tag.Select()
	case "select": // on KWDB, INTO sets a variable
		return c.dialect == sqltext.PostgreSQL && holdsInto(outline.Range)
	}
	return false
}

// holdsInto looks inside brackets too, since the first SELECT of a UNION may stand in them.
func holdsInto(query sqltext.Range) bool {
	for i := query.From; i < query.To; i++ {
		if query.Tokens.Keyword(i) == "into" {
			return true
		}
	}
	return false
}
