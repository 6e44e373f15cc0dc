package slowsql

import (
	"bytes"
	"fmt"

	"kwdb-mcp-server/core/result"
)

const (
	maxQueryBytes = 4096

	scope       = "Covers one node, since its statistics were last reset (hourly by default)."
	overRows    = " More match than --max-rows."
	overBytes   = " More match than fit in --max-result-bytes."
	queryWasCut = " A long query was cut."

	envelope = `{"status":"success","type":"slow_sql_inspection","data":[%s],"error":null,"truncated":%t,"notice":"%s"}`
)

// Envelope is the tool's result: the first statements that fit the budget. Its data is an array, so
// what must be said about it goes beside it.
func Envelope(statements []Statement, budget result.Budget) ([]byte, error) {
	room := budget.Bytes - len(envelope+scope+overBytes+queryWasCut)
	var entries [][]byte
	var leftOut, cut string
	for i, statement := range statements {
		if i == budget.Rows {
			leftOut = overRows
			break
		}
		whole := statement.Query
		statement.Query = result.Cut(whole, min(maxQueryBytes, budget.Bytes/4))
		entry, err := result.Marshal(statement)
		if err != nil {
			return nil, err
		}
		if room -= len(entry) + 1; room < 0 {
			leftOut = overBytes
			break
		}
		if statement.Query != whole {
			cut = queryWasCut
		}
		entries = append(entries, entry)
	}
	return fmt.Appendf(nil, envelope, bytes.Join(entries, []byte(",")), leftOut+cut != "", scope+leftOut+cut), nil
}
