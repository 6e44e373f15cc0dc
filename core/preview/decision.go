package preview

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// Asking is how a person's yes is had, by the server's setting and what the client can do.
type Asking uint8

// The ways. The zero value is the safest.
const (
	CannotAsk       Asking = iota // a person must confirm, and none can be asked
	AskPerson                     // about every danger, and every loss that is not saved
	AskThroughModel               // only about a loss that is not saved
	NeverAsk
)

// Terms are the conditions on which a write may run.
type Terms struct {
	Asking Asking
	// Yes is what a person has agreed to already, or nil.
	Yes *Yes
	// ExpectRows, unless it is nil, must be the report's count.
	ExpectRows *int64
	// RefuseConflicts says that no row may have the key of another.
	RefuseConflicts bool
}

// Outcome is what is to be done with a write.
type Outcome uint8

// The outcomes. The zero value is the safest.
const (
	Refuse   Outcome = iota
	NeedsYes         // Yes.Covers says whether one that was given is enough
	Run
)

// Decide is the one place that lets a write run. The reason is for Refuse.
func Decide(r Report, terms Terms) (_ Outcome, reason string) {
	if reason := cmp.Or(r.Forbidden, r.unmetExpectation(terms.ExpectRows)); reason != "" {
		return Refuse, reason
	}
	if conflict := r.conflict(); terms.RefuseConflicts && conflict != "" {
		return Refuse, `on_conflict is "refuse", so nothing was run. ` + conflict
	}
	switch {
	case r.Danger == "", terms.Asking == NeverAsk, terms.Asking == AskThroughModel && !r.IsUnsaved():
		return Run, ""
	case terms.Asking != CannotAsk:
		return NeedsYes, ""
	}
	reasons := []string{r.Danger}
	if r.OverwrittenRows != nil && *r.OverwrittenRows > 0 {
		reasons = r.lossWarnings(false)
	}
	return Refuse, strings.Join(reasons, " ") +
		" This server has a person confirm such a statement (--confirm required), and this client cannot ask. Nothing was run."
}

func (r Report) unmetExpectation(expected *int64) string {
	const howToSkip = "For no check, leave expect_rows out or send -1."
	switch {
	case expected == nil:
		return ""
	case r.AffectedRows == nil:
		return "expect_rows cannot be checked, so nothing was run. " + howToSkip + " " + strings.Join(r.Warnings, " ")
	case *r.AffectedRows == *expected:
		return ""
	}
	reason := fmt.Sprintf("expect_rows is %d, but the statement would affect %d %s. Nothing was run.", *expected, *r.AffectedRows, cmp.Or(r.Counts, "rows"))
	if *expected == 0 { // often a filler; any other count was meant, and is not to be skipped
		reason += " " + howToSkip
	}
	return reason
}

// conflict says how rows have, or may have, the key of others. It is "" if none does.
func (r Report) conflict() string {
	switch {
	case r.whyUncompared != "", slices.ContainsFunc(r.findings, tableFinding.HasConflicts):
		return strings.Join(r.lossWarnings(false), " ")
	case r.replacesByKey:
		return "The statement overwrites rows whose key exists, and those are not counted; a plain INSERT fails on them."
	}
	return ""
}
