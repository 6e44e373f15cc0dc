package backup

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"kwdb-mcp-server/core/preview"
	"kwdb-mcp-server/core/result"
	"kwdb-mcp-server/core/spelling"
	"kwdb-mcp-server/hosts/native/internal/write"
)

// Restore is the write.Change of restore-backup. Its fields are a user's text. It only adds, so it has no effects
// to confirm or to save.
type Restore struct {
	Location, Into string
	Tables         []string
}

// RestoreReport is the answer of restore-backup.
type RestoreReport struct {
	DryRun bool `json:"dry_run,omitempty"`
	// Database is the one that is restored into.
	Database string    `json:"database,omitempty"`
	Host     string    `json:"host"`
	Label    string    `json:"label,omitempty"`
	Location string    `json:"location"`
	Format   string    `json:"format"`
	MadeAt   time.Time `json:"made_at,omitzero"`
	// Verified says that all that was asked for came back, and each table has the backup's count and checksum.
	Verified *bool         `json:"verified,omitempty"`
	Notice   string        `json:"notice"`
	Failures []string      `json:"failures,omitempty"`
	LeftOut  []string      `json:"left_out,omitempty"`
	Tables   []TableResult `json:"tables,omitempty"`
	// WouldRestore stands for Tables in a dry run, and AffectedRows is the sum of its rows.
	WouldRestore []TableResult `json:"would_restore,omitempty"`
	AffectedRows *int64        `json:"affected_rows,omitempty"`
}

const restoreTimeAdvice = "Raise --write-timeout, or restore fewer tables in a call"

// pendingRestore has no plan for a plain export, whose definitions cannot be read without writing.
type pendingRestore struct {
	Restore
	cluster   *cluster
	at        place
	plan      *plan
	countRows func(int64)
}

// Examine implements write.Change.
func (r Restore) Examine(ctx context.Context, f *write.Flow) (write.Facts, error) {
	pending, err := r.examine(ctx, f)
	if err != nil {
		return write.Facts{}, withTimeAdvice(ctx, err, restoreTimeAdvice)
	}
	return write.Facts{Pending: pending}, nil
}

func (r Restore) examine(ctx context.Context, f *write.Flow) (*pendingRestore, error) {
	at, err := parsePlace("location", r.Location, maxLocationBytes)
	if err != nil {
		return nil, err
	}
	c, err := openCluster(ctx, f.Tenant)
	if err != nil {
		return nil, err
	}
	into, err := c.findDatabase(r.Into)
	if err != nil {
		if spelling.IsNullWord(r.Into) {
			return nil, fmt.Errorf("into: there is no database %s; to make one so named, put the name in double quotes", r.Into)
		}
		into = unquoted(r.Into)
	}
	if into == "system" || strings.HasPrefix(into, scratchPrefix) {
		return nil, errors.New("into must not be the system database, or be named like a scratch database")
	}
	pending := &pendingRestore{Restore: Restore{r.Location, into, r.Tables}, cluster: c, at: at.on(c), countRows: f.CountRows}
	m, err := c.readManifest(ctx, pending.at)
	if err == nil && m.Format != plainExport {
		pending.plan, err = c.newPlan(ctx, m, pending.at, cmp.Or(into, m.Database), r.Tables)
	}
	return pending, err
}

func (r *pendingRestore) newReport(report preview.Report) RestoreReport {
	answer := RestoreReport{Database: r.Into, Host: report.Host, Label: report.Label, Location: r.at.url(), Format: plainExport}
	if p := r.plan; p != nil {
		answer.Database, answer.Format, answer.MadeAt, answer.LeftOut = p.into, p.Format, p.MadeAt, p.leftOut
	}
	return answer
}

// Question is never put.
func (*pendingRestore) Question(preview.Report) string { return "" }

func (*pendingRestore) Close() {}

func (r *pendingRestore) Preview(report preview.Report, _ error) ([]byte, error) {
	answer := r.newReport(report)
	answer.DryRun, answer.Notice = true, "The backup is there. It has no manifest, so only the restore itself can read which tables it holds. That never replaces a table."
	if p := r.plan; p != nil {
		answer.WouldRestore, answer.Notice = unchecked(p.chosen), "Nothing is in the way. The files of rows were not read."
		answer.AffectedRows = new(int64)
		for i, table := range answer.WouldRestore {
			answer.WouldRestore[i].Status = ""
			*answer.AffectedRows += *table.Rows
		}
		if !p.has(p.into) {
			answer.Notice += " The database would be created."
		}
	}
	return result.Envelope("restore_result", answer)
}

func (r *pendingRestore) Send(ctx context.Context, report preview.Report, _ write.Saved) (_ []byte, err error) {
	if r.plan == nil {
		if r.plan, err = r.cluster.planPlainExport(ctx, r.at, r.Into, r.Tables); err != nil {
			return nil, write.Advised(withTimeAdvice(ctx, err, restoreTimeAdvice), strings.Join(append(r.cluster.dropScratch(ctx), plainExportAdvice), " "))
		}
	}
	p, total := r.plan, int64(0)
	o := p.run(ctx, func(_ context.Context, table part, restored digest) (TableResult, error) {
		total += restored.total().rows
		r.countRows(total)
		return judgeByManifest(table.Rows, restored.total(), p.TimeSeries), nil
	})
	scratchNotices := p.dropScratch(ctx)
	if o.stopped != nil {
		return nil, write.Advised(withTimeAdvice(ctx, o.stopped, restoreTimeAdvice), strings.Join(append(scratchNotices, p.wayOn(o)), " "))
	}
	answer := r.newReport(report)
	verified, notices := o.summary(restoreSummaries)
	if p.Format == plainExport {
		notices = append(notices, plainExportNotice)
	}
	answer.Verified, answer.Tables, answer.Failures = &verified, o.tables, o.failures
	answer.Notice = strings.Join(slices.Concat(notices, scratchNotices, p.othersScratch(), []string{"Grants are not part of a backup."}), " ")
	return result.Envelope("restore_result", answer)
}

// wayOn says what a restore that stopped has left behind.
func (p *plan) wayOn(o outcome) string {
	if len(p.isMade) == 0 {
		return fmt.Sprintf("The restore stopped at %s, before any table was filled.", o.stoppedAt)
	}
	return fmt.Sprintf("The restore stopped at %s, which may be half made. What it made in %s stays, and may lack its foreign keys. "+
		"Drop that and call again, or restore into another database.", o.stoppedAt, p.into)
}
