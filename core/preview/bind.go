package preview

import (
	"fmt"
	"strconv"
	"strings"

	"kwdb-mcp-server/core/sqltext"
)

// Bind checks that a derived SELECT is a read, and gives it just the parameters that it kept.
func Bind(sql string, dialect sqltext.Dialect, params [][]byte) (sqltext.Read, [][]byte, error) {
	t, problem := sqltext.Tokenize(sql, dialect)
	if problem != nil {
		return sqltext.Read{}, nil, problem
	}
	var text strings.Builder
	var kept [][]byte
	renumbered, done := map[int]int{}, 0
	for i := range t.Len() {
		if t.Kind(i) != sqltext.Placeholder {
			continue
		}
		n, err := strconv.Atoi(t.Text(i, i+1)[1:])
		if err != nil || n < 1 || n > len(params) {
			return sqltext.Read{}, nil, fmt.Errorf("params has no value for %.20s", t.Text(i, i+1))
		}
		if renumbered[n] == 0 {
			kept = append(kept, params[n-1])
			renumbered[n] = len(kept)
		}
		start, end := t.Span(i)
		text.WriteString(sql[done:start] + "$" + strconv.Itoa(renumbered[n]))
		done = end
	}
	read, err := sqltext.Checked(text.String()+sql[done:], dialect)
	return read, kept, err
}
