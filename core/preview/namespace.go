package preview

import (
	"slices"

	"kwdb-mcp-server/core/schema"
)

// namespace is what names mean at one step.
type namespace struct {
	// connected is the connection's database, and used the one that USE has chosen since, or "".
	connected, used string
	// unknown says that a name may mean any table.
	unknown bool
	// made are the tables that earlier statements create. Steps share its array, each with its own length.
	made []madeTable
}

type madeTable struct {
	key [2]string
	// table is nil once it is dropped.
	table *schema.Table
	// ifMissing says IF NOT EXISTS.
	ifMissing bool
}

// Target is a table as a step finds it.
type Target struct {
	// Path finds it from a fresh connection, and Key is the same for every spelling of it.
	Path []string
	Key  [2]string
	// Unknown says that the name may mean another table by then.
	Unknown bool
	// Made is its definition if an earlier statement creates it. With IfMissing, one that exists now stays.
	Made      *schema.Table
	IfMissing bool
}

// Target resolves a name in the step's statement.
func (s *Step) Target(path []string) Target {
	target := s.names.resolve(path)
	for _, made := range slices.Backward(s.names.made) {
		if made.key != target.Key {
			continue
		}
		if made.table == nil {
			target.IfMissing = false
			break
		}
		if target.Made, target.IfMissing = made.table, made.ifMissing; !made.ifMissing {
			break
		}
	}
	return target
}

// resolve relies on time-series tables being in the schema public of their database.
func (n namespace) resolve(path []string) Target {
	name, database := path[len(path)-1], path[0]
	if len(path) == 1 || len(path) == 2 && path[0] == "public" {
		if database = n.connected; n.used != "" {
			database, path = n.used, []string{n.used, name}
		}
	}
	return Target{Path: path, Key: [2]string{database, name}, Unknown: n.unknown}
}
