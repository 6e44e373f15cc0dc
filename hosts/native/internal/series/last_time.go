package series

import (
	"context"

	"kwdb-mcp-server/core/result"
)

// LastTime is the time of the last row up to the window's end, as text that Choice.Until takes. With no row it is "".
func (s *Source) LastTime(ctx context.Context) (string, error) {
	var rows result.Rows
	err := s.Query(ctx, "SELECT "+s.lastTimeSQL()+s.from(s.TimeSQL()+" <= "+s.To.Literal(), s.Condition), nil, &rows)
	return rows.Value(), err
}
