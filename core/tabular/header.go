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
	// HeaderLine is nil unless it was given. It is 0 for files with no header, and otherwise their records begin with that line.
	HeaderLine *int64

	table   *schema.Table
	renames []rename
	folded  map[string][]string
	// byHeading, byFolded and byPosition find the first rename of each.
	byHeading, byFolded map[string]int
	byPosition          map[int]int
	used                []bool
}

// rename sends a heading to a column or, if that is "", nowhere.
type rename struct {
	heading, column string
	// position is that of a heading given as "#3", or -1.
	position int
}

// NewMatcher takes renames such as "时间=ts", "#3=volts" for the third column, and "note=" to leave one out.
// table is nil if there is none yet.
func NewMatcher(table *schema.Table, renames []string) (*Matcher, error) {
	m := &Matcher{table: table, folded: map[string][]string{}, byHeading: map[string]int{}, byFolded: map[string]int{}, byPosition: map[int]int{}}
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
		r := rename{strings.TrimSpace(pair[:at]), strings.TrimSpace(pair[at+1:]), positionNamed(strings.TrimSpace(pair[:at]))}
		if r.column != "" {
			var err error
			if r.column, err = m.columnFor("columns", r.column); err != nil {
				return nil, err
			}
		}
		m.renames = append(m.renames, r)
	}
	for i, r := range slices.Backward(m.renames) {
		if r.position >= 0 {
			m.byPosition[r.position] = i
		} else {
			m.byFolded[fold(r.heading)] = i
		}
		m.byHeading[r.heading] = i
	}
	delete(m.byFolded, "")
	m.used = make([]bool, len(m.renames))
	return m, nil
}

func positionNamed(heading string) int {
	if digits, ok := strings.CutPrefix(heading, "#"); ok {
		if number, err := strconv.Atoi(digits); err == nil && number > 0 {
			return number - 1
		}
	}
	return -1
}

func positionName(position int) string { return "#" + strconv.Itoa(position+1) }

// columnFor finds the column that an argument names.
func (m *Matcher) columnFor(argument, named string) (string, error) {
	if m.table == nil {
		return named, nil
	}
	if column := m.column(named); column != "" {
		return column, nil
	}
	return "", fmt.Errorf("%s: the table has no column %.60q; it has %s", argument, named, quotedList(m.table.ColumnNames()))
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
	if at, ok := m.byHeading[heading]; ok && m.renames[at].position >= 0 { // the file's own heading is "#3"
		return at
	}
	if at, ok := m.byPosition[position]; ok {
		return at
	}
	if at, ok := m.byHeading[heading]; ok {
		return at
	}
	if at, ok := m.byFolded[fold(heading)]; ok {
		return at
	}
	return -1
}

// CheckAllUsed fails for a rename that none of the headers so far has matched. It lists the headings of this one.
func (m *Matcher) CheckAllUsed(header Record) error {
	at := slices.Index(m.used, false)
	switch {
	case at < 0:
		return nil
	case header.IsBlank():
		return fmt.Errorf(`columns: the file has no heading %.60q. Its first row reads as data, so its columns are "#1" to "#%d"; if that row is the header, set header to %d`,
			m.renames[at].heading, len(header.Cells), header.Line+1)
	}
	return fmt.Errorf("columns: the file has no heading %.60q; line %d has %s", m.renames[at].heading, header.Line, quotedList(lists.Map(header.Cells, headingOf)))
}

func headingOf(c Cell) string { return string(trimSpace(c.Text)) }

func (m *Matcher) knownNames(r Record) int {
	known := map[string]bool{}
	for _, c := range r.Cells {
		if heading := headingOf(c); heading != "" && (m.column(heading) != "" || m.renameOf(heading, -1) >= 0) {
			known[heading] = true
		}
	}
	return len(known)
}

// wordsOf splits a heading such as "DateTime (UTC)" into its words, in lower case.
func wordsOf(heading string) []string {
	var spaced strings.Builder
	var previous rune
	for _, r := range spelling.ASCIIForms(heading) {
		if unicode.IsUpper(r) && unicode.IsLower(previous) {
			spaced.WriteByte(' ')
		}
		spaced.WriteRune(unicode.ToLower(r))
		previous = r
	}
	return strings.FieldsFunc(spaced.String(), isNoPartOfAWord)
}

func isNoPartOfAWord(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsNumber(r) }

// hasWord reports whether one of a heading's words is in a list that has spaces between its own.
func hasWord(heading, list string) bool {
	return slices.ContainsFunc(wordsOf(heading), func(word string) bool { return isInList(word, list) })
}

func isInList(word, list string) bool {
	return word != "" && strings.Contains(" "+list+" ", " "+word+" ")
}

func quotedList(names []string) string {
	if len(names) == 0 {
		return "none"
	}
	return result.Cut(`"`+strings.Join(names, `", "`)+`"`, maxListBytes)
}
