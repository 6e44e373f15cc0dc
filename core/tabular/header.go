package tabular

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"kwdb-mcp-server/core/internal/lists"
	"kwdb-mcp-server/core/result"
	"kwdb-mcp-server/core/schema"
	"kwdb-mcp-server/core/spelling"
)

const maxListBytes = 600

// Matcher finds the table's column for a file's heading.
type Matcher struct {
	table   *schema.Table
	renames []rename
	folded  map[string][]string
}

// rename sends a heading to a column or, if that is "", nowhere.
type rename struct{ heading, column string }

// NewMatcher takes renames such as "时间=ts", "#3=volts" for the third column, and "note=" to leave one out.
// table is nil if there is none yet.
func NewMatcher(table *schema.Table, renames []string) (*Matcher, error) {
	m := &Matcher{table: table, folded: map[string][]string{}}
	if table != nil {
		for _, c := range table.Columns {
			m.folded[fold(c.Name)] = append(m.folded[fold(c.Name)], c.Name)
		}
	}
	for _, pair := range renames {
		pair = strings.ReplaceAll(pair, "＝", "=")
		at := strings.LastIndexByte(pair, '=')
		if at < 0 {
			return nil, fmt.Errorf(`columns takes "heading=column", or "heading=" to leave one out; %.60q is neither`, pair)
		}
		r := rename{strings.TrimSpace(pair[:at]), strings.TrimSpace(pair[at+1:])}
		if table != nil && r.column != "" {
			named := r.column
			if r.column = m.column(named); r.column == "" {
				return nil, fmt.Errorf("columns: the table has no column %.60q; it has %s", named, quotedList(table.ColumnNames()))
			}
		}
		m.renames = append(m.renames, r)
	}
	return m, nil
}

// fold keeps what tells names apart: their letters and digits.
func fold(name string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsNumber(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, spelling.ASCIIForms(name))
}

func (m *Matcher) column(name string) string {
	alike := m.folded[fold(name)]
	switch {
	case slices.Contains(alike, name):
		return name
	case len(alike) == 1 && fold(name) != "":
		return alike[0]
	}
	return ""
}

// renameOf is the index of the rename for a heading, or -1.
func (m *Matcher) renameOf(heading string, position int) int {
	exact := func(r rename) bool { return r.heading == heading || r.heading == "#"+strconv.Itoa(position+1) }
	if at := slices.IndexFunc(m.renames, exact); at >= 0 {
		return at
	}
	return slices.IndexFunc(m.renames, func(r rename) bool { return fold(heading) != "" && fold(r.heading) == fold(heading) })
}

func headingOf(c Cell) string { return string(trimSpace(c.Text)) }

// FindHeader picks the header among a file's first records, past any title. Of two readings of a
// file, the one with the higher score is the likelier.
func (m *Matcher) FindHeader(records []Record) (header Record, score int) {
	const perKnownName = 1 << 16
	widest := 0
	for _, r := range records {
		if known := m.knownNames(r); known*perKnownName > score {
			header, score = r, known*perKnownName
		}
		widest = max(widest, r.filledCells())
	}
	if score > 0 {
		return header, score + header.filledCells()
	}
	for _, r := range records { // a header may leave one column unnamed
		if n := r.filledCells(); n == widest || n > 1 && n == widest-1 {
			return r, n * lists.Count(records, func(other Record) bool { return len(other.Cells) == len(r.Cells) })
		}
	}
	return header, 0
}

func (m *Matcher) knownNames(r Record) int {
	known := map[string]bool{}
	for _, c := range r.Cells {
		if heading := headingOf(c); heading != "" && (m.column(heading) != "" || m.renameOf(heading, -1) >= 0) {
			known[heading] = true
		}
	}
	return len(known)
}

func (r Record) filledCells() int {
	return lists.Count(r.Cells, func(c Cell) bool { return !c.isBlank() })
}

// Mapped is a column of the file, and the table's column that it fills.
type Mapped struct {
	Heading string `json:"heading"`
	// Column is "" for one that is left out.
	Column string `json:"column"`
	// mustBeBlank marks a column that has no heading, and that nobody asked to leave out.
	mustBeBlank bool
}

// Map gives each heading its column. None is left out unasked.
func (m *Matcher) Map(header Record) ([]Mapped, error) {
	mapping := make([]Mapped, len(header.Cells))
	used, filledBy := make([]bool, len(m.renames)), map[string]string{}
	var headings, unknown []string
	for position, cell := range header.Cells {
		to := Mapped{Heading: headingOf(cell)}
		switch at := m.renameOf(to.Heading, position); {
		case at >= 0:
			to.Column, used[at] = m.renames[at].column, true
		case to.Heading == "":
			to.mustBeBlank = true
		case m.table == nil:
			to.Column = proposedName(to.Heading, position)
		default:
			if to.Column = m.column(to.Heading); to.Column == "" {
				unknown = append(unknown, to.Heading)
			}
		}
		if other, taken := filledBy[to.Column]; taken && to.Column != "" {
			return nil, fmt.Errorf(`the headings %.60q and %.60q both fill %.60q; send one elsewhere or leave it out, as in columns: ["#%d="]`, other, to.Heading, to.Column, position+1)
		}
		filledBy[to.Column], mapping[position], headings = to.Heading, to, append(headings, to.Heading)
	}
	if at := slices.Index(used, false); at >= 0 {
		return nil, fmt.Errorf("columns: the file has no heading %.60q; line %d has %s", m.renames[at].heading, header.Line, quotedList(headings))
	}
	if m.table == nil {
		return mapping, nil
	}
	return mapping, m.checkCoverage(header.Line, unknown, filledBy)
}

func (m *Matcher) checkCoverage(line int, unknown []string, filledBy map[string]string) error {
	var free, needed []string
	for _, c := range m.table.Columns {
		if _, filled := filledBy[c.Name]; !filled && !c.Hidden {
			if free = append(free, c.Name); !c.Nullable && c.Default == nil && c.Generation == "" {
				needed = append(needed, c.Name)
			}
		}
	}
	switch {
	case unknown != nil:
		example := append(spelling.Nearest(unknown[0], free, 1), "column")[0]
		return fmt.Errorf(`the table has no column for %s, in the header on line %d. Map each, as in columns: ["%.60s=%s"], or leave it out with "%.60s=". Columns not yet filled: %s`,
			quotedList(unknown), line, unknown[0], example, unknown[0], quotedList(free))
	case needed != nil:
		return fmt.Errorf("the table needs a value for %s, and the header on line %d has no such heading", quotedList(needed), line)
	case !slices.ContainsFunc(m.table.Columns, func(c schema.Column) bool { _, filled := filledBy[c.Name]; return filled }):
		return fmt.Errorf("no heading on line %d fills a column", line)
	}
	return nil
}

func quotedList(names []string) string {
	if len(names) == 0 {
		return "none"
	}
	return result.Cut(`"`+strings.Join(names, `", "`)+`"`, maxListBytes)
}
