package overlap

import (
	"fmt"

	"kwdb-mcp-server/core/release"
	"kwdb-mcp-server/core/result"
	"kwdb-mcp-server/core/schema"
)

// Warnings puts the finding into words, for a write that is yet to run or that has. saved says that the
// readings which it replaces are saved first.
func (f Finding) Warnings(hasRun, saved bool) (warnings []string) {
	warn := func(format string, values ...any) { warnings = append(warnings, fmt.Sprintf(format, values...)) }
	if f.Collisions > 0 {
		warnings = f.collisionWarnings(hasRun, saved)
	}
	if f.Repeats > 0 {
		warn("%s the device and timestamp of another of its rows: %s.", counted(f.Repeats, "row repeats", "rows repeat"), f.fateOfRepeats())
	}
	if f.Expired > 0 {
		fate := "is not stored"
		if f.ExpiredStay {
			fate = "is deleted at KWDB's next clean-up"
		}
		warn("%s older than the table's retention, %.40s. Such a row counts as inserted but %s.", counted(f.Expired, "row is", "rows are"), f.Retention, fate)
	}
	if f.RowsWithIgnoredTags > 0 {
		warn("%s a known device another value for the tag %s. KWDB ignores that, and the device keeps its value. To change a tag: %s",
			counted(f.RowsWithIgnoredTags, "row gives", "rows give"), shortList(f.IgnoredTags), f.TagUpdate)
	}
	if f.Unseen {
		warn("Its rows could not be read beforehand, so any that repeat a device and timestamp, or are past the retention, are not counted.")
	}
	return warnings
}

func (f Finding) collisionWarnings(hasRun, saved bool) []string {
	readings := counted(f.Collisions, "existing reading", "existing readings")
	switch f.Rule {
	case Discard:
		return []string{"The rows for " + readings + " are discarded, and the old values stay: the cluster's ts.dedup.rule is discard."}
	case release.FormerRejectRule:
		return []string{"The rows for " + readings + " are rejected, and others may be rejected with them. The old values stay: the cluster's ts.dedup.rule is reject."}
	case Keep, release.FormerKeepRule:
		return []string{"Its rows are stored beside " + readings + " with the same device and timestamp: the cluster's ts.dedup.rule is " + string(f.Rule) + "."}
	}
	overwrites, lose := "would overwrite", "would lose"
	if hasRun {
		overwrites, lose = "overwrote", "lost"
	}
	ending := ", which is not reversible."
	if saved {
		ending = "."
	}
	warnings := []string{"It " + overwrites + " " + readings + " with the same device and timestamp" + ending}
	if lost := f.LostColumns(); lost != nil {
		warnings = append(warnings, "They "+lose+" their values of "+shortList(lost)+", as a row replaces the whole reading. To keep a column, give its value too.")
	}
	if f.Rule == Unknown {
		warnings = append(warnings, "That holds under KWDB's default ts.dedup.rule, override; this user may not read the setting.")
	}
	return warnings
}

func (f Finding) fateOfRepeats() string {
	switch f.Rule {
	case Discard:
		return "only the first is stored"
	case release.FormerRejectRule:
		return "they are rejected, and others may be rejected with them"
	case Keep, release.FormerKeepRule:
		return "all are stored"
	case Merge:
		return "they are merged into one reading"
	}
	return "only the last is stored"
}

func counted(n int64, one, many string) string {
	if n == 1 {
		return "1 " + one
	}
	return fmt.Sprintf("%d %s", n, many)
}

const maxListBytes = 200

func shortList(names []string) string { return result.Cut(schema.QuotedList(names), maxListBytes) }
