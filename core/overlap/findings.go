package overlap

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"kwdb-mcp-server/core/internal/lists"
	"kwdb-mcp-server/core/release"
)

// Rule is KWDB's cluster setting ts.dedup.rule: what becomes of a row whose device and time the table has.
type Rule string

// The rules. Older versions have two more, which core/release names. Any other value is taken for Override, which loses the most.
const (
	Override Rule = "override"          // the new row replaces the whole reading
	Merge    Rule = "merge"             // its values replace the reading's, but its NULLs do not
	Discard  Rule = "discard"           // the new row is dropped
	Keep     Rule = "keep.experimental" // both stay
	Unknown  Rule = ""                  // this user may not read the setting
)

// Finding is what one statement's rows do to the table's readings.
type Finding struct {
	Rule Rule
	// Unseen says that the table is empty, but the rows could not be read beforehand.
	Unseen bool
	// Collisions counts the readings, stored or written by an earlier statement, that have the device
	// and time of one of its rows. Repeats counts its rows that have those of an earlier one of them.
	Collisions, Repeats int64
	// EmptiedColumns have values in those readings, and none in its rows.
	EmptiedColumns []string
	// Expired counts its rows that are older than the table's Retention.
	Expired   int64
	Retention string
	// ExpiredStay says that this version stores such rows, until its next clean-up.
	ExpiredStay bool
	// IgnoredTags are the ordinary tags for which rows give a device other values than it has, and
	// TagUpdate is the statement that would really change the first.
	IgnoredTags         []string
	RowsWithIgnoredTags int64
	TagUpdate           string
}

// Findings has one for each Insert, in order. Their Rule is for the caller to fill in.
func (b *Batch) Findings(version release.Version) []Finding {
	b.sortRows()
	oldestKept := int64(math.MinInt64)
	if oldest, limited := b.table.OldestKept(b.now); limited && oldest.Unix() > 0 {
		oldestKept = b.clock.units(oldest)
	}
	findings := make([]Finding, len(b.inserts))
	for i := range findings {
		findings[i].Retention, findings[i].ExpiredStay = b.table.Retention, !version.Has(release.RetentionOnWrite)
	}
	for _, key := range slices.Sorted(maps.Keys(b.devices)) {
		b.findCollisions(b.devices[key].rows, oldestKept, findings)
		b.findIgnoredTags(b.devices[key], findings)
	}
	for i, in := range b.inserts {
		for position, lost := range in.lost {
			if lost {
				findings[i].EmptiedColumns = append(findings[i].EmptiedColumns, b.valueColumns[position].Name)
			}
		}
	}
	return findings
}

func (b *Batch) findCollisions(rows []row, oldestKept int64, findings []Finding) {
	for i, r := range rows {
		f, followsAnother := &findings[r.insert], i > 0 && rows[i-1].time == r.time
		expired := r.time < oldestKept
		if expired {
			f.Expired++
		}
		switch {
		case expired && !f.ExpiredStay:
		case followsAnother && rows[i-1].insert == r.insert:
			f.Repeats++
		case followsAnother:
			f.Collisions++
			earlier, later := b.nullPatterns[rows[i-1].nulls], b.nullPatterns[r.nulls]
			for position := range b.valueColumns {
				if !earlier.isNull(position) && later.isNull(position) {
					b.inserts[r.insert].lost[position] = true
				}
			}
		case r.collides:
			f.Collisions++
		}
	}
}

// HasConflicts reports rows that have the device and time of a reading, or of each other.
func (f Finding) HasConflicts() bool { return f.Collisions > 0 || f.Repeats > 0 }

// Overwritten counts the readings whose values are replaced.
func (f Finding) Overwritten() int64 {
	if slices.Contains([]Rule{Discard, Keep, release.FormerKeepRule, release.FormerRejectRule}, f.Rule) {
		return 0
	}
	return f.Collisions
}

// Discarded counts the rows that KWDB reports as inserted and does not store.
func (f Finding) Discarded() (rows int64) {
	if !f.ExpiredStay {
		rows = f.Expired
	}
	if f.Rule == Discard {
		rows += f.Collisions + f.Repeats
	}
	return rows
}

// LostColumns names the columns in which readings lose a value and get none.
func (f Finding) LostColumns() []string {
	if f.Overwritten() == 0 || f.Rule == Merge {
		return nil
	}
	return f.EmptiedColumns
}

// Add adds another statement's finding for the same table.
func (f *Finding) Add(other Finding) {
	f.Unseen = f.Unseen || other.Unseen
	f.Collisions += other.Collisions
	f.Repeats += other.Repeats
	f.Expired += other.Expired
	f.RowsWithIgnoredTags += other.RowsWithIgnoredTags
	f.EmptiedColumns = lists.AppendNew(slices.Clone(f.EmptiedColumns), other.EmptiedColumns...)
	f.IgnoredTags = lists.AppendNew(slices.Clone(f.IgnoredTags), other.IgnoredTags...)
	f.TagUpdate = cmp.Or(f.TagUpdate, other.TagUpdate)
}
