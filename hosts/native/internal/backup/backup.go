// Package backup copies a KWDB database to a node's disk, and restores it from there. A backup is proved by the
// same restore that a user would ask for, into a scratch database.
package backup

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"kwdb-mcp-server/core/schema"
	"kwdb-mcp-server/core/sqltext"
	"kwdb-mcp-server/hosts/native/internal/catalog"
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
	Format   string `json:"format"`
	// Verified says that the backup was restored from its location, whole, and with exactly the original's rows.
	Verified bool     `json:"verified"`
	Notice   string   `json:"notice"`
	Failures []string `json:"failures,omitempty"`
	// Restore has one write-query call in each element.
	Restore     []string      `json:"restore,omitempty"`
	NotIncluded []string      `json:"not_included"`
	Tables      []TableResult `json:"tables"`
}

const backupTimeAdvice = "A backup takes longer the more tables and rows there are: raise --write-timeout, or pass verify: false to skip the proof"

// job is one backup.
type job struct {
	*cluster
	manifest *manifest
	contents *catalog.Contents
	verify   bool
	at       place
	// before has each table's rows as they were just before its export.
	before map[[2]string]digest
}

// Run returns an error only if no whole backup was written. The report says what became of the proof.
func Run(ctx context.Context, tenant *database.Tenant, r Request) (Report, error) {
	j, err := prepare(ctx, tenant, r)
	if err != nil {
		return Report{}, withTimeAdvice(ctx, err, backupTimeAdvice)
	}
	r.BeforeWriting()
	if err := j.export(ctx); err != nil {
		return Report{}, fmt.Errorf("anything in %s is no backup: %w", j.at.url(), withTimeAdvice(ctx, err, backupTimeAdvice))
	}
	m := j.manifest
	report := Report{Database: m.Database, Location: j.at.url(), Format: m.Format, NotIncluded: m.notIncluded(), Tables: unchecked(m.Parts)}
	notices := []string{"Not verified, as asked: nothing shows that these files restore."}
	if r.Verify {
		o := j.prove(ctx)
		report.Tables, report.Failures = o.tables, o.failures
		report.Verified, notices = o.summary(proofSummaries)
		if o.stopped != nil {
			notices = append(notices, "The proof stopped at "+o.stoppedAt+": "+reasonOf(withTimeAdvice(ctx, o.stopped, backupTimeAdvice))+".")
		}
	}
	// With no databases, the plan is the one for a cluster that has lost this one.
	report.Restore = (&plan{cluster: &cluster{random: j.random}, manifest: j.manifest, at: j.at, into: m.Database, chosen: j.manifest.Parts, isWhole: true}).asSQL()
	report.Notice = strings.Join(slices.Concat(notices, j.dropScratch(ctx), j.othersScratch(), []string{"The files are on the disk of node " + j.at.node +
		", under extern in its store: copy them to another machine. To restore, call restore-backup with this location."}), " ")
	return report, nil
}

func prepare(ctx context.Context, tenant *database.Tenant, r Request) (*job, error) {
	to, err := parsePlace("to", r.To, maxToBytes)
	if err != nil {
		return nil, err
	}
	c, err := openCluster(ctx, tenant)
	if err != nil {
		return nil, err
	}
	name, err := c.findDatabase(r.Database)
	if err != nil {
		return nil, err
	} else if name == "system" {
		return nil, errors.New("KWDB cannot import the system database; use EXPORT USERS and EXPORT CLUSTER SETTING")
	}
	contents, err := catalog.NewLookup(tenant, sqltext.KWDB).Contents(ctx, name)
	if err != nil {
		return nil, err
	}
	m := newManifest(name, c.isTimeSeries[name], contents)
	if m.MadeAt, m.Nodes = c.now.UTC(), c.nodes; len(tablesOf(m.Parts)) == 0 {
		return nil, fmt.Errorf("the database %q has no tables, so there is nothing to back up", name)
	}
	return &job{cluster: c, manifest: m, contents: contents, verify: r.Verify, at: to.fresh(c, name), before: map[[2]string]digest{}}, nil
}

// export writes the manifest last, so that a backup which has one is whole. It goes table by table, because EXPORT
// DATABASE turns a table's failure into a notice, and makes a folder of whatever the table is called.
func (j *job) export(ctx context.Context) error {
	m := j.manifest
	for _, table := range tablesOf(m.Parts) {
		err := j.exportTable(ctx, table)
		if err == nil && !j.verify {
			err = j.countAgain(ctx, table)
		}
		if err != nil {
			return fmt.Errorf("the export of %s failed: %s", label(table.Name), reasonOf(err))
		}
	}
	if err := j.contents.ReadSequences(m.Database); err != nil {
		return fmt.Errorf("the sequences could not be read: %s", reasonOf(err))
	}
	if err := j.store(ctx, m, j.at.url(manifestFolder)); err != nil {
		return fmt.Errorf("the manifest could not be written: %s", reasonOf(err))
	}
	return nil
}

func (j *job) exportTable(ctx context.Context, table part) error {
	rows, path := table.Rows, pathIn(j.manifest.Database, table.Name)
	before, err := j.digestOf(ctx, path, j.manifest.TimeSeries)
	if err != nil {
		return err
	}
	j.before[table.Name], rows.Count, rows.Checksum = before, before.total().rows, before.total().checksum()
	sql := "EXPORT INTO CSV " + sqltext.QuoteString(j.at.url(rows.Folder)) + " FROM SELECT " + schema.QuotedList(rows.Columns) + " FROM " + path +
		" LIMIT ALL WITH nullas = " + nullText
	if j.manifest.TimeSeries {
		written, err := j.write(ctx, sql)
		// The time-series engine answers with a word. A query that vetting has fenced gives a list of files.
		if isList := len(written.Columns) > 1; err == nil && !isList && written.Value() != "succeed" {
			return fmt.Errorf("its result was %q", written.Value())
		}
		return err
	}
	written, err := j.write(ctx, sql+", chunk_rows = '0'") // one file for each node
	for row := range written.Values {
		if field(written, row, "rows") != "0" {
			rows.Files = append(rows.Files, fileName(field(written, row, "node_id"), 0))
		}
	}
	return err
}

// countAgain lets a restore tell writes from damage, where no proof will.
func (j *job) countAgain(ctx context.Context, table part) error {
	count, err := j.countOf(ctx, pathIn(j.manifest.Database, table.Name))
	if err == nil && count != table.Rows.Count {
		table.Rows.CountAfter = &count
	}
	return err
}

// prove restores from the location alone, as restore-backup will.
func (j *job) prove(ctx context.Context) outcome {
	stored, err := j.readManifest(ctx, j.at)
	var p *plan
	if err == nil {
		p, err = j.newPlan(ctx, stored, j.at, j.useScratch(forProof), nil)
	}
	if err != nil {
		return outcome{tables: unchecked(j.manifest.Parts), stopped: err, stoppedAt: "the manifest"}
	}
	isAmended := false
	o := p.run(ctx, func(ctx context.Context, table part, restored digest) (TableResult, error) {
		if checked := judgeByManifest(table.Rows, restored.total(), false); checked.Status == matches {
			return checked, nil
		}
		after, err := j.digestOf(ctx, pathIn(stored.Database, table.Name), stored.TimeSeries)
		if err != nil {
			return TableResult{}, err
		}
		checked := judgeByOriginal(j.before[table.Name], restored, after)
		if checked.Status != broken {
			isAmended, table.Rows.Changed = true, checked.Status == changed
			table.Rows.Count, table.Rows.Checksum = *checked.RestoredRows, checked.RestoredChecksum
		}
		return checked, nil
	})
	if j.manifest = stored; isAmended && o.stopped == nil {
		o.stopped, o.stoppedAt = j.store(ctx, stored, j.at.url(amendedFolder)), "the amended manifest"
	}
	return o
}

func (m *manifest) notIncluded() []string {
	missing := []string{"users, passwords and grants", "cluster settings and zone configurations", "functions, procedures, triggers and streams"}
	if m.TimeSeries {
		return append(missing, "devices that have no rows", "rows that are past their table's retention when it is restored")
	}
	return append(missing, "foreign keys to other databases", "the rows of materialized views, which are computed anew")
}
