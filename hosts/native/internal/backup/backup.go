// Package backup copies a KWDB database with EXPORT, and proves the copy by restoring it beside the original.
package backup

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"kwdb-mcp-server/core/result"
	"kwdb-mcp-server/core/sqltext"
	"kwdb-mcp-server/hosts/native/internal/database"
)

// Request says what to back up. Database and To are a user's text.
type Request struct {
	Database, To string
	Verify       bool
	// BeforeWriting is called once nothing is left to refuse.
	BeforeWriting func()
}

// Report describes a backup that has been written.
type Report struct {
	Database string `json:"database"`
	Location string `json:"location"`
	// Verified says that every table came back with exactly the original's rows.
	Verified bool   `json:"verified"`
	Notice   string `json:"notice"`
	// Restore has one write-query call in each element.
	Restore     []string      `json:"restore"`
	NotIncluded []string      `json:"not_included"`
	Tables      []TableResult `json:"tables"`
}

// job is one backup.
type job struct {
	tenant *database.Tenant
	source *source
	place  place
}

// Run returns an error only if no whole backup was written. The report says what became of the check.
func Run(ctx context.Context, tenant *database.Tenant, r Request) (Report, error) {
	j, err := prepare(ctx, tenant, r)
	if err != nil {
		return Report{}, err
	}
	if r.Verify {
		for _, t := range j.source.tables {
			if t.before, err = j.digestOf(ctx, j.source.path(t.Object)); err != nil {
				return Report{}, err
			}
		}
	}
	r.BeforeWriting()
	if err := j.export(ctx); err != nil {
		return Report{}, fmt.Errorf("EXPORT did not finish, so anything in %s is no backup: %s", j.place.url, reasonOf(err))
	}
	report := Report{Database: j.source.name, Location: j.place.url, Restore: j.restoreStatements(), NotIncluded: j.source.notIncluded()}
	var notices []string
	if r.Verify {
		report.Tables, notices = j.verify(ctx)
		report.Verified, notices = summarize(report.Tables, notices)
	} else {
		report.Tables, notices = j.uncheckedResults(), []string{"Not verified, as asked: nothing shows that these files restore."}
	}
	report.Notice = strings.Join(append(notices, "The files are on the disk of node "+j.place.node+", under extern in its store: copy them to another machine. "+
		"To restore, send each element of restore to write-query, in order, where no database has this name."), " ")
	return report, nil
}

func prepare(ctx context.Context, tenant *database.Tenant, r Request) (*job, error) {
	engine, err := tenant.Engine(ctx)
	if err != nil {
		return nil, err
	}
	if engine.Dialect != sqltext.KWDB {
		return nil, errors.New("this tool needs KWDB, and the database is PostgreSQL; back it up with pg_dump")
	}
	destination, err := parseDestination(r.To)
	if err != nil {
		return nil, err
	}
	if _, err := tenant.Query(ctx, "SELECT 1 FROM system.users LIMIT 1"); database.IsForbidden(err) {
		return nil, errors.New("KWDB lets only members of the admin role run EXPORT and IMPORT, and this user is not one")
	} else if err != nil {
		return nil, err
	}
	j := &job{tenant: tenant}
	if j.source, err = readSource(ctx, tenant, r.Database); err != nil {
		return nil, err
	}
	j.place, err = destination.freshPlace(ctx, tenant, j.source.name)
	return j, err
}

// export notes each relational table's files, since IMPORT INTO takes them only by name.
func (j *job) export(ctx context.Context) error {
	sql := "EXPORT INTO CSV " + sqltext.QuoteString(j.place.url) + " FROM DATABASE " + sqltext.QuoteName(j.source.name)
	if j.source.timeSeries {
		outcome, err := j.write(ctx, sql)
		if err == nil && outcome.Value() != "succeed" {
			return fmt.Errorf("its result was %q", outcome.Value())
		}
		return err
	}
	written, err := j.write(ctx, sql+" WITH chunk_rows = '0'") // one file for each node
	if err != nil {
		return err
	}
	for row := range written.Values {
		if t := j.source.tableLabelled(field(written, row, "filename")); t != nil && field(written, row, "rows") != "0" {
			t.files = append(t.files, "n"+field(written, row, "node_id")+".0.csv")
		}
	}
	return nil
}

// write runs SQL that this package wrote, and gives its last result.
func (j *job) write(ctx context.Context, sql string) (rows result.Rows, err error) {
	verdict := sqltext.Classify(sql, sqltext.KWDB)
	script, ok := verdict.Script()
	if !ok {
		return rows, errors.New(verdict.Reason)
	}
	_, err = j.tenant.Write(ctx, script, nil, &rows)
	return rows, err
}

func field(rows result.Rows, row int, column string) string {
	for i, c := range rows.Columns {
		if c.Name == column && row < len(rows.Values) {
			return rows.Values[row][i]
		}
	}
	return ""
}
