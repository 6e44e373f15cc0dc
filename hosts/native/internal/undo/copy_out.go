package undo

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"kwdb-mcp-server/core/preview"
	"kwdb-mcp-server/core/schema"
	"kwdb-mcp-server/core/sqltext"
	"kwdb-mcp-server/hosts/native/internal/database"
	"kwdb-mcp-server/hosts/native/internal/load"
)

// Copy is a new table for saved rows. Its columns are text, which takes any value whatever has become of its type.
type Copy struct {
	Table string `json:"table"`
	From  string `json:"from"`
	Rows  int64  `json:"rows"`

	definition *schema.Table
	parts      []part
}

// Copies plans a table for each kind of row in the file. The first has the name into, and the others that name with a number.
func (f *File) Copies(into schema.Entry) (copies []*Copy, _ error) {
	for _, p := range f.parts {
		if p.rows == 0 || p.Role == preview.AddedKeys {
			continue
		}
		at := slices.IndexFunc(copies, func(c *Copy) bool { return c.parts[0].Table == p.Table && slices.Equal(c.parts[0].Columns, p.Columns) })
		if at < 0 {
			table := &schema.Table{Entry: into}
			if at = len(copies); at > 0 {
				table.Name += fmt.Sprint("_", at+1)
			}
			for _, name := range p.Columns {
				table.Columns = append(table.Columns, schema.Column{Name: name, Type: "TEXT"})
			}
			copies = append(copies, &Copy{Table: table.Path(), From: sqltext.QuotePath(p.Table[:]...), definition: table})
		}
		copies[at].parts, copies[at].Rows = append(copies[at].parts, p), copies[at].Rows+p.rows
	}
	if copies == nil {
		return nil, errors.New("no rows are saved under this undo_id, only definitions or the keys of added rows")
	}
	return copies, nil
}

// CopyOut makes the tables and fills them. It fails on one that exists.
func (f *File) CopyOut(ctx context.Context, tenant *database.Tenant, copies []*Copy) error {
	return tenant.InBulk(ctx, func(bulk *database.Bulk) error {
		for _, c := range copies {
			var columns []string
			for _, name := range c.parts[0].Columns {
				columns = append(columns, sqltext.QuoteName(name)+" TEXT")
			}
			if _, err := bulk.Exec("CREATE TABLE " + c.Table + " (" + strings.Join(columns, ", ") + ")"); err != nil {
				return err
			}
			for _, p := range c.parts {
				if err := load.Within(bulk, load.Target{Table: c.definition, Columns: p.Columns}, f.rowsOf(p)); err != nil {
					return err
				}
			}
		}
		return nil
	})
}
