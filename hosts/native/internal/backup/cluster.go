package backup

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"kwdb-mcp-server/core/result"
	"kwdb-mcp-server/core/spelling"
	"kwdb-mcp-server/core/sqltext"
	"kwdb-mcp-server/hosts/native/internal/database"
)

// cluster is KWDB as one call finds it.
type cluster struct {
	tenant *database.Tenant
	// isTimeSeries has every database.
	isTimeSeries map[string]bool
	// node is the one that answers, and nodes are all of them.
	node  string
	nodes []string
	now   time.Time
	// random tells this call's folder and scratch databases from any other's.
	random string
	// scratch lists the scratch databases that this call has asked for.
	scratch []string
}

func openCluster(ctx context.Context, tenant *database.Tenant) (*cluster, error) {
	engine, err := tenant.Engine(ctx)
	if err != nil {
		return nil, err
	}
	if engine.Dialect != sqltext.KWDB {
		return nil, errors.New("this tool needs KWDB, and the database is PostgreSQL; use pg_dump and pg_restore")
	}
	if _, err := tenant.Query(ctx, "SELECT 1 FROM system.public.users LIMIT 1"); database.IsForbidden(err) {
		return nil, errors.New("KWDB lets only members of the admin role run EXPORT and IMPORT, and this user is not one")
	} else if err != nil {
		return nil, err
	}
	databases, err := tenant.Query(ctx, "SHOW DATABASES")
	if err != nil {
		return nil, err
	}
	c := &cluster{tenant: tenant, isTimeSeries: map[string]bool{}}
	for _, row := range databases.Values {
		c.isTimeSeries[row[0]] = row[1] == "TIME SERIES"
	}
	// The connection's own database may be the one that was lost, so no name here relies on it.
	facts, err := tenant.Query(ctx, `SELECT node_id, now(), gen_random_uuid(),
(SELECT string_agg(node_id::STRING, ' ' ORDER BY node_id) FROM system.kwdb_internal.gossip_liveness) AS nodes FROM system.kwdb_internal.node_build_info LIMIT 1`)
	if err != nil {
		return nil, err
	}
	if c.now, err = time.Parse(time.RFC3339, field(facts, 0, "now")); err != nil {
		return nil, fmt.Errorf("cannot read the database's clock: %w", err)
	}
	c.node, c.nodes = facts.Value(), strings.Fields(field(facts, 0, "nodes"))
	c.random, _, _ = strings.Cut(field(facts, 0, "gen_random_uuid"), "-")
	return c, nil
}

func (c *cluster) has(databaseName string) bool {
	_, exists := c.isTimeSeries[databaseName]
	return exists
}

func (c *cluster) databases() []string { return slices.Sorted(maps.Keys(c.isTimeSeries)) }

func unquoted(typed string) string { return strings.Trim(strings.TrimSpace(typed), "\"'`") }

// findDatabase takes a name as it is, in quotes, or in another case if only one database fits.
func (c *cluster) findDatabase(typed string) (string, error) {
	names, bare := c.databases(), unquoted(typed)
	for _, fits := range []func(string) bool{
		func(name string) bool { return name == typed },
		func(name string) bool { return name == bare },
		func(name string) bool { return strings.EqualFold(name, bare) },
	} {
		if found := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !fits(name) }); len(found) == 1 {
			return found[0], nil
		}
	}
	return "", fmt.Errorf("there is no database %.100q; %s", typed, suggestion(bare, names))
}

func suggestion(typed string, names []string) string {
	if near := spelling.Nearest(typed, names, 3); len(near) > 0 {
		return "did you mean " + strings.Join(near, " or ") + "?"
	}
	return "there are " + listed(names)
}

func listed(names []string) string {
	const most = 20
	if len(names) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
	}
	return strings.Join(names, ", ")
}

// write runs SQL that this package put together, and gives its last result.
func (c *cluster) write(ctx context.Context, sql string) (rows result.Rows, err error) {
	verdict := sqltext.Classify(sql, sqltext.KWDB)
	script, ok := verdict.Script()
	if !ok {
		return rows, errors.New(verdict.Reason)
	}
	_, err = c.tenant.Write(ctx, script, nil, &rows)
	if failed, ok := errors.AsType[*database.WriteError](err); ok { // the caller never saw this script
		err = failed.Cause
	}
	return rows, err
}

// writeToTheEnd lets a statement end before it heeds a cancel. Closing the connection would not tell when the
// statement has stopped, and its table must not be dropped under it.
func (c *cluster) writeToTheEnd(ctx context.Context, sql string) (result.Rows, error) {
	if ctx.Err() != nil {
		return result.Rows{}, context.Cause(ctx)
	}
	return c.write(context.WithoutCancel(ctx), sql)
}

// writeAll stops at the first failure.
func (c *cluster) writeAll(ctx context.Context, scripts ...string) error {
	for _, sql := range scripts {
		if _, err := c.writeToTheEnd(ctx, sql); err != nil {
			return err
		}
	}
	return nil
}

func field(rows result.Rows, row int, column string) string {
	for i, c := range rows.Columns {
		if c.Name == column && row < len(rows.Values) {
			return rows.Values[row][i]
		}
	}
	return ""
}
