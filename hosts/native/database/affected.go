package database

import (
	"github.com/jackc/pgx/v5/pgconn"

	"kwdb-mcp-server/core/result"
	"kwdb-mcp-server/core/sqltext"
)

// rowCounter reads the command tags of one script, in order.
type rowCounter struct {
	dialect sqltext.Dialect
	// preparedUncounted says that an EXECUTE may run a statement whose tag leaves changes out.
	preparedUncounted bool
}

func (c *rowCounter) resultOf(statement *sqltext.Statement, tag pgconn.CommandTag) result.StatementResult {
	outcome := result.StatementResult{Tag: tag.String()}
	switch outline := statement.Outline(); {
	case outline.Verb == "prepare":
		c.preparedUncounted = c.preparedUncounted || !outline.TagCountsChanges()
	case !outline.TagCountsChanges(), outline.Verb == "execute" && c.preparedUncounted:
		outcome.Uncounted = true
	case c.dialect == sqltext.KWDB && outline.Definition.Has("as") && tag.RowsAffected() == 0: // its tag has no number
		outcome.Uncounted = true
	case c.tagCountsWrittenRows(outline, tag):
		outcome.AffectedRows = tag.RowsAffected()
	}
	return outcome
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
