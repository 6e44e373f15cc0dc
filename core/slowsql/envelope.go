package slowsql

import (
	"fmt"
	"maps"
	"slices"

	"kwdb-mcp-server/core/result"
)

const (
	maxQueryBytes = 4096

	overRowsNotice  = " More match than --max-rows."
	overBytesNotice = " More match than fit in --max-result-bytes."
	queryCutNotice  = " A long query was cut."

	envelopeFormat = `{"status":"success","type":"slow_sql_inspection","data":%s,"error":null,"truncated":%t,%s"notice":%s}`
)

// Envelope is the tool's result: the first entries that fit the budget. Its data is an array, so
// what must be said about it goes beside it.
func (c Coverage) Envelope(entries []Entry, budget result.Budget) ([]byte, error) {
	members := `"nodes":[` + joinIDs(c.Read, ",") + `],`
	if len(c.Missed) > 0 {
		members += `"missed_nodes":[` + joinIDs(slices.Sorted(maps.Keys(c.Missed)), ",") + `],`
	}
	scope := result.Cut(c.notice(), budget.Bytes/3)
	longestNotice := result.AppendString(nil, scope+overBytesNotice+queryCutNotice)
	room := result.Room(budget.Bytes - len(envelopeFormat+members) - len(longestNotice))
	kept := []Entry{}
	var leftOut, cut string
	for i, entry := range entries {
		if i == budget.Rows {
			leftOut = overRowsNotice
			break
		}
		whole := entry.Query
		entry.Query = result.Cut(whole, min(maxQueryBytes, budget.Bytes/4))
		if !result.Take(&room, 0, entry) {
			leftOut = overBytesNotice
			break
		}
		if entry.Query != whole {
			cut = queryCutNotice
		}
		kept = append(kept, entry)
	}
	data, err := result.Marshal(kept)
	notice := result.AppendString(nil, scope+leftOut+cut)
	return fmt.Appendf(nil, envelopeFormat, data, leftOut+cut != "", members, notice), err
}
