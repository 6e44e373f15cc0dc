package backup

import (
	"context"
	"fmt"
	"strings"
	"time"

	"kwdb-mcp-server/core/result"
	"kwdb-mcp-server/core/sqltext"
	"kwdb-mcp-server/hosts/native/internal/database"
)

const (
	scratchPrefix = "kwdb_mcp_verify_"
	// cleanupTimeout is how long the scratch database may take to come or go, whatever became of the call.
	cleanupTimeout = time.Minute
	dropAttempts   = 10
)

// verify restores each table into a scratch database, and drops that.
func (j *job) verify(ctx context.Context) (results []TableResult, notices []string) {
	results, scratch := j.uncheckedResults(), scratchPrefix+j.place.random
	defer func() {
		if err := j.drop(ctx, scratch); err != nil {
			notices = append(notices, fmt.Sprintf("The scratch database may be left (%s): run DROP DATABASE %s CASCADE.", reasonOf(err), scratch))
		}
	}()
	if err := j.writeUncancelled(ctx, j.source.createDatabase(scratch)); err != nil {
		return results, []string{"The check could not start: " + reasonOf(err) + "."}
	}
	for i, t := range j.source.tables {
		checked, err := j.check(ctx, scratch, i)
		if _, refused := database.Refusal(err); refused {
			results[i].Note = reasonOf(err)
		} else if err != nil {
			return results, []string{"The check stopped at " + label(t.Object) + ": " + reasonOf(err) + "."}
		} else {
			results[i] = checked
		}
	}
	return results, nil
}

// writeUncancelled ignores a cancel: an abandoned statement might still take effect after the next one.
func (j *job) writeUncancelled(ctx context.Context, sql string) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), cleanupTimeout)
	defer cancel()
	_, err := j.write(ctx, sql)
	return err
}

// load lets an IMPORT end before it heeds a cancel. Closing the connection would not tell when it has
// stopped, and its table must not be dropped under it.
func (j *job) load(ctx context.Context, sql string) (result.Rows, error) {
	if ctx.Err() != nil {
		return result.Rows{}, context.Cause(ctx)
	}
	return j.write(context.WithoutCancel(ctx), sql)
}

// drop tries again for a node that is busy or restarting.
func (j *job) drop(ctx context.Context, scratch string) error {
	deadline := time.Now().Add(cleanupTimeout)
	for attempt := 1; ; attempt++ {
		err := j.writeUncancelled(ctx, "DROP DATABASE IF EXISTS "+scratch+" CASCADE")
		if err == nil || attempt == dropAttempts || time.Now().After(deadline) {
			return err
		}
		time.Sleep(time.Second)
	}
}

// check fails if it could not judge the table. An IMPORT that KWDB refuses is a judgement.
func (j *job) check(ctx context.Context, scratch string, index int) (TableResult, error) {
	if ctx.Err() != nil {
		return TableResult{}, context.Cause(ctx)
	}
	t := j.source.tables[index]
	create, target := j.scratchTable(scratch, index)
	if err := j.writeUncancelled(ctx, create); err != nil {
		return TableResult{}, err
	}
	var importNote string
	if j.source.timeSeries || len(t.files) > 0 {
		loaded, err := j.load(ctx, j.importInto(target, t))
		refusal, refused := database.Refusal(err)
		switch rejected := field(loaded, 0, "reject_rows"); {
		case refused && strings.Contains(refusal.Message, "has no csv files"): // as for an empty table
			importNote = "The backup has no file of its rows."
		case refused:
			return TableResult{Table: label(t.Object), Status: broken, Rows: new(t.before.total().rows), Note: "IMPORT failed: " + reasonOf(err)}, nil
		case err != nil:
			return TableResult{}, err
		case rejected != "" && rejected != "0":
			importNote = "IMPORT rejected " + rejected + " rows; reject.txt beside the files says why."
		}
	}
	restored, err := j.digestOf(ctx, target)
	if err != nil {
		return TableResult{}, err
	}
	after := t.before
	if restored.total() != t.before.total() {
		if after, err = j.digestOf(ctx, j.source.path(t.Object)); err != nil {
			return TableResult{}, err
		}
	}
	checked := judge(t.before, restored, after)
	checked.Table = label(t.Object)
	if checked.Status == broken && j.source.timeSeries && t.hasFineTimes() {
		importNote += " " + fineTimesNote
	}
	if checked.Status != matches {
		checked.Note = strings.Join(strings.Fields(checked.Note+" "+importNote), " ")
	}
	return checked, nil
}

// scratchTable gives a relational table its columns alone, so that no default, trigger or key touches the original.
func (j *job) scratchTable(scratch string, index int) (create, path string) {
	t := j.source.tables[index]
	if j.source.timeSeries {
		return scriptInSchema(scratch, "public", t.Definition), sqltext.QuotePath(scratch, "public", t.Name)
	}
	var columns []string
	for _, c := range t.Columns {
		columns = append(columns, sqltext.QuoteName(c.Name)+" "+c.Type)
	}
	path = fmt.Sprintf("%s.public.t%d", scratch, index)
	return "CREATE TABLE " + path + " (" + strings.Join(columns, ", ") + ")", path
}
