package preview

import (
	"fmt"
	"strings"
	"time"
)

// Yes is what a person is asked to agree to. It travels with the question, and comes back with the answer.
type Yes struct {
	// Affected and Replaced are the counts that the person is shown. Affected is -1 where there is none.
	Affected, Replaced int64
	// Unsaved says that they are told of a loss which is not saved.
	Unsaved bool
	// Repeated says that an earlier yes came too late, as the rows had changed.
	Repeated bool
	// Until, unless it is zero, is the time after which a time-series DELETE spares readings.
	Until time.Time
}

// yesFormat has the seconds of Until from the year 1, so that no time is a short one.
const yesFormat, secondsBefore1970 = "%d %d %t %t %d %d", 62135596800

// String is short, as a model may have to copy it, and holds no dot or space.
func (y Yes) String() string {
	text := fmt.Sprintf(yesFormat, y.Affected, y.Replaced, y.Unsaved, y.Repeated, y.Until.Unix()+secondsBefore1970, y.Until.Nanosecond())
	return strings.NewReplacer(" ", "_", "true", "t", "false", "f").Replace(text)
}

// ParseYes reads what String wrote.
func ParseYes(text string) (*Yes, error) {
	var y Yes
	var seconds, nanoseconds int64
	_, err := fmt.Sscanf(strings.ReplaceAll(text, "_", " "), yesFormat, &y.Affected, &y.Replaced, &y.Unsaved, &y.Repeated, &seconds, &nanoseconds)
	y.Until = time.Unix(seconds-secondsBefore1970, nanoseconds).UTC()
	return &y, err
}

func yesTo(r Report) Yes {
	y := Yes{Affected: -1, Replaced: r.Replaced, Unsaved: r.IsUnsaved()}
	if r.AffectedRows != nil {
		y.Affected = *r.AffectedRows
	}
	if r.OverwrittenRows != nil {
		y.Replaced += *r.OverwrittenRows
	}
	return y
}

// Covers reports whether the write, counted anew, is still the one that the person agreed to. y may be nil.
func (y *Yes) Covers(r Report) bool {
	return y != nil && y.coversCounts(r) && (y.Unsaved || !r.IsUnsaved())
}

// coversCounts lets a second yes stand for a whole table, or one that is being written to could never be dropped.
func (y *Yes) coversCounts(r Report) bool {
	now := yesTo(r)
	return y.Affected == now.Affected && y.Replaced == now.Replaced || y.Repeated && len(r.WouldLose) > 0
}

// Next is what to ask for when y, which may be nil, does not cover the write. latest is the time of the last reading
// that its time-series DELETEs remove, or zero. The preface tells the person why they are asked again.
func (y *Yes) Next(r Report, latest time.Time) (next Yes, preface string) {
	next = yesTo(r)
	switch {
	case y == nil:
		return next, ""
	case y.coversCounts(r):
		next.Repeated, next.Until = y.Repeated, y.Until
		return next, "It turned out that not all can be saved, so nothing was run yet.\n"
	}
	next.Repeated, next.Until = true, latest
	preface = "The count has changed since the last question, so nothing was run yet."
	if len(r.WouldLose) > 0 {
		preface += " A yes now also covers rows that arrive meanwhile."
	} else if !latest.IsZero() {
		preface += " Readings after " + latest.UTC().Format(time.RFC3339Nano) + " will be spared."
	}
	return next, preface + "\n"
}
