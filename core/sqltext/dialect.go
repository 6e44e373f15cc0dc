package sqltext

import (
	"fmt"
	"strings"
)

// Dialect is the engine that will run the text. The two disagree on where strings and comments end,
// so a verdict holds for one of them only.
type Dialect uint8

// The dialects.
const (
	KWDB Dialect = iota
	PostgreSQL
)

func (d Dialect) String() string {
	if d == PostgreSQL {
		return "PostgreSQL"
	}
	return "KWDB"
}

// ParseDialect reads an engine's name, in any case. An empty name is KWDB.
func ParseDialect(engine string) (Dialect, error) {
	switch strings.ToLower(engine) {
	case "", "kwdb":
		return KWDB, nil
	case "postgres", "postgresql":
		return PostgreSQL, nil
	}
	return 0, fmt.Errorf("the engine is KWDB or PostgreSQL, not %.40q", engine)
}
