package database

import (
	"context"
	"strconv"
	"strings"

	"kwdb-mcp-server/core/parameter"
	"kwdb-mcp-server/core/result"
	"kwdb-mcp-server/core/sqltext"
)

// underlyingTypeSQL gives a domain's base type or an array's element type, and no row for other types.
const underlyingTypeSQL = `SELECT CASE typtype WHEN 'd' THEN typbasetype ELSE typelem END, CASE typtype WHEN 'd' THEN '' ELSE '[]' END
FROM pg_catalog.pg_type WHERE oid = $1 AND (typtype = 'd' OR typcategory = 'A')`

// bind fits params to a statement's described types. On PostgreSQL it may replace the unnamed statement.
func (c *conn) bind(params [][]byte, oids []uint32) (parameter.Bound, error) {
	types := make([]string, min(len(params), len(oids)))
	lookedUp := map[uint32]string{}
	for i := range types {
		oid := oids[i]
		if c.engine.Dialect == sqltext.KWDB || !parameter.DependsOnType(params[i]) {
			types[i] = result.TypeName(oid)
			continue
		}
		if lookedUp[oid] == "" {
			var err error
			if lookedUp[oid], err = c.underlyingTypeName(oid); err != nil {
				return parameter.Bound{}, err
			}
		}
		types[i] = lookedUp[oid]
	}
	return parameter.Bind(params, types, c.engine.Dialect)
}

// underlyingTypeName sees through PostgreSQL's user-defined types: an array of an enum is an array, and a
// domain over JSONB is JSONB.
func (c *conn) underlyingTypeName(oid uint32) (string, error) {
	name := result.TypeName(oid)
	if !strings.HasPrefix(name, "oid:") {
		return name, nil
	}
	asked := [][]byte{strconv.AppendUint(nil, uint64(oid), 10)}
	found := c.pg.ExecParams(context.Background(), underlyingTypeSQL, asked, nil, nil, nil).Read()
	if found.Err != nil || len(found.Rows) == 0 {
		return name, found.Err
	}
	inner, err := strconv.ParseUint(string(found.Rows[0][0]), 10, 32)
	if err != nil {
		return "", err
	}
	name, err = c.underlyingTypeName(uint32(inner))
	return name + string(found.Rows[0][1]), err
}

func isRefusedParameter(err error) bool { return is[*parameter.Error](err) }
