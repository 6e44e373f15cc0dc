package sqltext

import (
	"slices"
	"strings"

	"kwdb-mcp-server/core/internal/lists"
)

// Edits changes parts of one text, and leaves every other byte as it is. Edits may lie inside each other.
type Edits struct {
	// byStart has the edits that begin at a token, the widest first.
	byStart map[int][]*edit
}

type edit struct {
	old  Range
	text func() string
	// isOpen is set while text runs, so that it can ask for the range that it replaces.
	isOpen bool
}

// Replace puts a text in the place of a range, which must not be empty. The text is made last, so it may use Text
// for parts of the range, or for all of it. Of two edits of one range, the later holds the earlier.
func (e *Edits) Replace(old Range, text func() string) {
	if e.byStart == nil {
		e.byStart = map[int][]*edit{}
	}
	same := e.byStart[old.From]
	wider := lists.Count(same, func(other *edit) bool { return other.old.To > old.To })
	e.byStart[old.From] = slices.Insert(same, wider, &edit{old: old, text: text})
}

// Set is Replace for a text that is known.
func (e *Edits) Set(old Range, text string) { e.Replace(old, func() string { return text }) }

// Append puts a text after a range.
func (e *Edits) Append(to Range, text string) {
	e.Replace(to, func() string { return e.Text(to) + text })
}

// SoFar gives a function for the text of a range, which leaves out what replaces the whole range after this call.
func (e *Edits) SoFar(r Range) func() string {
	earlier := slices.Clone(e.byStart[r.From])
	return func() string {
		for _, later := range e.byStart[r.From] {
			if later.old == r && !later.isOpen && !slices.Contains(earlier, later) {
				later.isOpen = true
				defer func() { later.isOpen = false }()
			}
		}
		return e.Text(r)
	}
}

// Empty reports that nothing has been changed.
func (e *Edits) Empty() bool { return len(e.byStart) == 0 }

// Changes reports whether an edit replaces just this range.
func (e *Edits) Changes(r Range) bool {
	widest, found := e.widestWithin(r.From, r.To)
	return found && widest.old.To == r.To
}

func (e *Edits) widestWithin(from, to int) (*edit, bool) {
	return lists.Find(e.byStart[from], func(candidate *edit) bool { return candidate.old.To <= to && !candidate.isOpen })
}

// Text is the source of a range with the edits that lie within it.
func (e *Edits) Text(r Range) string {
	if r.Empty() {
		return ""
	}
	var text strings.Builder
	t := r.Tokens
	done, _ := t.Span(r.From)
	for i := r.From; i < r.To; i++ {
		found, ok := e.widestWithin(i, r.To)
		if !ok {
			continue
		}
		start, _ := t.Span(i)
		text.WriteString(t.sql[done:start])
		if start > 0 && isWordPart(t.sql[start-1]) && i > r.From { // as in WHERE(a), whose bracket may go
			text.WriteByte(' ')
		}
		found.isOpen = true
		text.WriteString(found.text())
		found.isOpen = false
		i = found.old.To - 1
		if _, done = t.Span(i); i+1 < r.To && isWordPart(t.sql[done]) { // as in count(*)FROM
			text.WriteByte(' ')
		}
	}
	_, end := t.Span(r.To - 1)
	return text.String() + t.sql[done:end]
}
