package backup

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"path"
	"regexp"
	"strings"

	"kwdb-mcp-server/core/sqltext"
	"kwdb-mcp-server/hosts/native/internal/catalog"
)

const (
	plainExportNotice = "This format holds no checksums, foreign keys, views or sequences. The restore statements that backup-database gave with it make the last three."
	plainExportAdvice = "This backup has no manifest. Where KWDB cannot read its definitions, name single tables if it is relational, " +
		"or send write-query the restore statements that backup-database gave with it. " +
		"Failing both, create the table as meta.sql on the node defines it, and IMPORT INTO it from its folder."
)

// exported is what the meta.sql files of a plain export say.
type exported struct {
	DatabaseName string          `json:"databaseName"`
	IsTimeSeries bool            `json:"timeSeriesImport"`
	Tables       []exportedTable `json:"tables"`
}

type exportedTable struct {
	Schema  string   `json:"schemaName"`
	Create  string   `json:"create"`
	Indexes []string `json:"columnIndex"`
}

// planPlainExport gives a plain export the manifest that it lacks: its tables are made, empty, in a scratch
// database, and read from there as a backup reads them.
func (c *cluster) planPlainExport(ctx context.Context, at place, into string, typed []string) (*plan, error) {
	source, err := c.readMeta(ctx, at)
	if err != nil {
		return nil, err
	}
	var unread error
	if source.Tables == nil {
		if unread = c.askImport(ctx, at, &source); unread != nil && (!isRefusal(unread) || typed == nil) {
			return nil, unread
		}
	}
	scratch := c.useScratch(forDefinitions)
	scripts, leftOut, err := source.scripts(scratch)
	if err != nil {
		return nil, err
	}
	if unread != nil { // one table that KWDB cannot read need not keep the others away
		scripts = append(scripts, definitionsByName(at, source.DatabaseName, scratch, typed)...)
	}
	if err := c.writeAll(ctx, scripts...); err != nil {
		return nil, err
	}
	contents, err := catalog.NewLookup(c.tenant, sqltext.KWDB).Contents(ctx, scratch)
	if err != nil {
		return nil, err
	}
	m := newManifest(scratch, source.IsTimeSeries, contents)
	m.rename(source.DatabaseName)
	m.Format, m.Nodes = plainExport, c.possibleWriters(at)
	for _, table := range tablesOf(m.Parts) {
		table.Rows.Folder = exportFolder(table.Name)
	}
	p, err := c.newPlan(ctx, m, at, cmp.Or(into, m.Database), typed)
	if err == nil {
		p.leftOut = append(p.leftOut, leftOut...)
	}
	return p, err
}

func exportFolder(name [2]string) string {
	return url.PathEscape(name[0]) + "/" + url.PathEscape(name[1])
}

// rename is for a manifest without links.
func (m *manifest) rename(databaseName string) {
	for _, p := range m.Parts {
		p.Create = m.moved(p.Create, databaseName)
		for i, statement := range p.Finish {
			p.Finish[i] = m.moved(statement, databaseName)
		}
	}
	m.Database, m.Create = databaseName, []string{createDatabase(databaseName, m.TimeSeries)}
}

var (
	createsDatabase = regexp.MustCompile(`^CREATE (TS )?DATABASE (.+);$`)
	datedFolder     = regexp.MustCompile(`^(.+)-\d{8}-\d{6}-[0-9a-f]{8}$`)
)

// readMeta loads the top meta.sql as lines of text. It names the database, and defines the tables of a time-series one.
// IMPORT refuses a line with a double quote, and then the folder's name is all that tells the database's.
func (c *cluster) readMeta(ctx context.Context, at place) (source exported, err error) {
	scratch := c.useScratch(forRows)
	table := scratch + ".public.meta"
	if err := c.writeAll(ctx, "CREATE DATABASE "+scratch, "CREATE TABLE "+table+" (line STRING)"); err != nil {
		return source, err
	}
	if err = c.writeAll(ctx, "IMPORT INTO "+table+" CSV DATA ("+sqltext.QuoteString(at.url("meta.sql"))+`) WITH delimiter = e'\x01'`); isRefusal(err) {
		dated := datedFolder.FindStringSubmatch(path.Base(at.folder))
		if dated == nil {
			return source, errors.New("the backup's folder must have the name that backup-database gave it, which tells its database")
		}
		return exported{DatabaseName: dated[1]}, nil
	} else if err != nil {
		return source, err
	}
	text, err := c.tenant.Query(ctx, `SELECT string_agg(line, e'\n' ORDER BY rowid) FROM `+table)
	if err != nil {
		return source, err
	}
	first, rest, _ := strings.Cut(text.Value(), "\n")
	create := createsDatabase.FindStringSubmatch(first)
	if create == nil {
		return source, errors.New(at.url("meta.sql") + " is not that of a whole database")
	}
	source = exported{DatabaseName: create[2], IsTimeSeries: create[1] != ""}
	for statement := range strings.SplitSeq(rest+"\n", ";\n") {
		if strings.HasPrefix(statement, "CREATE TABLE ") {
			source.Tables = append(source.Tables, exportedTable{Create: statement})
		} else if last := len(source.Tables) - 1; last >= 0 && strings.HasPrefix(statement, "CREATE INDEX ") {
			source.Tables[last].Indexes = append(source.Tables[last].Indexes, statement)
		}
	}
	return source, nil
}

// askImport has KWDB read the definitions, since only IMPORT DATABASE can list a folder. While a database has the
// export's name, that import fails before it makes anything, and the record of its job holds what it read.
func (c *cluster) askImport(ctx context.Context, at place, source *exported) (err error) {
	// The CREATE, and not the list of databases, tells that the name is taken at this moment.
	if err := c.writeAll(ctx, createDatabase(source.DatabaseName, false)); err == nil {
		defer func() {
			_, left := c.write(context.WithoutCancel(ctx), "DROP DATABASE "+sqltext.QuoteName(source.DatabaseName)+" RESTRICT")
			err = cmp.Or(left, err)
		}()
	} else if !catalog.AlreadyExists(err) {
		return err
	}
	if err := c.writeAll(ctx, "IMPORT DATABASE CSV DATA ("+sqltext.QuoteString(at.url())+")"); err == nil {
		return fmt.Errorf("the backup is not of %s, as its folder's name says, so KWDB has restored all of it under its own name, unchecked", source.DatabaseName)
	} else if !catalog.AlreadyExists(err) {
		return err
	}
	job, err := c.tenant.Query(ctx, `SELECT details FROM (SELECT created, kwdbdb_internal.pb_to_json('kwbase.sql.jobs.jobspb.Payload', payload)->'import' AS details
FROM system.public.jobs WHERE created >= $1::TIMESTAMP) WHERE details->'uris'->>0 = $2 ORDER BY created DESC LIMIT 1`, c.now.UTC().Format("2006-01-02 15:04:00"), at.url())
	if err != nil {
		return err
	}
	if json.Unmarshal([]byte(job.Value()), source) != nil || len(source.Tables) == 0 {
		return errors.New("KWDB kept no record of the backup's definitions")
	}
	source.DatabaseName = strings.Trim(source.DatabaseName, `"`)
	return nil
}

// scripts make the tables in a scratch database, without the defaults whose sequences the files lack.
func (e exported) scripts(scratch string) (scripts, leftOut []string, err error) {
	scripts = []string{createDatabase(scratch, e.IsTimeSeries)}
	var indexes []string
	for _, table := range e.Tables {
		schemaName := cmp.Or(table.Schema, "public")
		if schemaName != "public" {
			scripts = append(scripts, createSchema(scratch, schemaName))
		}
		create, calls := withoutSequences(table.Create)
		if !makesUnqualifiedTable(create) {
			return nil, nil, strayStatement(create)
		}
		for _, call := range calls {
			leftOut = append(leftOut, "A default needs a sequence that the backup lacks, so it has NULL in the place of "+call+".")
		}
		scripts = append(scripts, inSchema(scratch, schemaName, create))
		for _, index := range table.Indexes {
			// EXPORT names an index's table in full, in the database that was backed up.
			index = (&manifest{Database: e.DatabaseName}).moved(index, scratch)
			if subject := subjectOf(index); len(subject) != 3 || subject[0] != scratch {
				return nil, nil, strayStatement(index)
			}
			indexes = append(indexes, index)
		}
	}
	return append(scripts, indexes...), leftOut, nil
}

func withoutSequences(create string) (_ string, calls []string) {
	t, problem := sqltext.Tokenize(create, sqltext.KWDB)
	if problem != nil {
		return create, nil
	}
	var edits sqltext.Edits
	for i := range t.Len() {
		if isSequenceCall(t, i) {
			call := t.Range(i, t.Next(i+1))
			calls = append(calls, call.String())
			edits.Set(call, "NULL")
		}
	}
	return edits.Text(t.Range(0, t.Len())), calls
}

// definitionsByName makes relational tables from their own meta.sql files.
func definitionsByName(at place, databaseName, scratch string, typed []string) (scripts []string) {
	for _, text := range typed {
		parts := pathOf(text)
		if len(parts) == 0 || !strings.Contains(text, `"`) { // a folder's name has its capitals
			parts = strings.Split(strings.TrimSpace(text), ".")
		}
		name := [2]string{"public", parts[len(parts)-1]}
		if len(parts) == 3 || len(parts) == 2 && parts[0] != databaseName {
			name[0] = parts[len(parts)-2]
		}
		if name[0] != "public" {
			scripts = append(scripts, createSchema(scratch, name[0]))
		}
		scripts = append(scripts, inSchema(scratch, name[0], "IMPORT TABLE CREATE USING "+sqltext.QuoteString(at.url(exportFolder(name), "meta.sql"))))
	}
	return scripts
}
