package database

import (
	"errors"
	"fmt"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"

	"kwdb-mcp-server/core/sqltext"
)

// WriteError is a statement of a script that did not succeed.
type WriteError struct {
	Cause error
	// Failed is the statement's index. The first Committed statements took effect; those between
	// were in a transaction.
	Failed, Committed, Total int
	Dialect                  sqltext.Dialect
	// Unsent says that the script stopped just before this statement.
	Unsent bool
}

func (e *WriteError) Error() string { return e.Cause.Error() }
func (e *WriteError) Unwrap() error { return e.Cause }

// Aftermath says which statements took effect. It is empty for a lone statement that the database refused.
func (e *WriteError) Aftermath() string {
	var lines []string
	if e.Total > 1 {
		lines = append(lines, fmt.Sprintf("The script stopped at statement %d of %d.", e.Failed+1, e.Total))
		switch e.Committed {
		case 0:
			lines = append(lines, "No earlier statement was committed.")
		case 1:
			lines = append(lines, "Statement 1 took effect.")
		default:
			lines = append(lines, fmt.Sprintf("Statements 1 to %d took effect.", e.Committed))
		}
	}
	answered := is[*pgconn.PgError](e.Cause)
	unknown := !e.Unsent && (!answered || errors.Is(e.Cause, errConnectionLost))
	if e.Committed < e.Failed {
		fate := " was rolled back."
		if unknown {
			fate = " was rolled back, unless the last statement was its COMMIT."
		}
		lines = append(lines, "The transaction that began at statement "+fmt.Sprint(e.Committed+1)+fate)
		if e.Dialect == sqltext.KWDB {
			lines = append(lines, "Any time-series writes stayed: KWDB never rolls those back.")
		}
	}
	if unknown {
		lines = append(lines, "The statement was sent once and not answered: outcome unknown. Check with read-query before you repeat it.")
	}
	return strings.Join(lines, " ")
}
