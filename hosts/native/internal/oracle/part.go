package oracle

import (
	"encoding/json"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// part is a piece of SQL that can print itself for either engine.
type part struct {
	print func(*printer) string
	// simpler, if there is one, is printed instead once the part is shrunk.
	simpler  *part
	isShrunk bool
}

// printer prints a tree for one engine, and notes what it meets on the way.
type printer struct {
	isPostgres bool
	// isApproximate says that the answer depends on the order in which floats are added.
	isApproximate bool
	shrinkable    []*part
	placeholders  []*part
	params        []json.RawMessage
}

func (p *printer) text(x *part) string {
	if x == nil {
		return ""
	}
	if x.isShrunk {
		return p.text(x.simpler)
	}
	if x.simpler != nil && !slices.Contains(p.shrinkable, x) {
		p.shrinkable = append(p.shrinkable, x)
	}
	return x.print(p)
}

func raw(text string) *part { return &part{print: func(*printer) string { return text }} }

func number(n int) *part { return raw(strconv.Itoa(n)) }

var slotPattern = regexp.MustCompile(`\{\d\}`)

// dialects fills the slots {0}, {1}… of each engine's own template.
func dialects(kwdb, postgres string, slots ...*part) *part {
	return &part{print: func(p *printer) string {
		template := kwdb
		if p.isPostgres {
			template = postgres
		}
		return slotPattern.ReplaceAllStringFunc(template, func(slot string) string { return p.text(slots[slot[1]-'0']) })
	}}
}

// sql fills a template that both engines read alike.
func sql(template string, slots ...*part) *part { return dialects(template, template, slots...) }

// shrinksTo is x, until the shrinker finds that simpler fails as well.
func shrinksTo(simpler, x *part) *part {
	return &part{print: func(p *printer) string { return p.text(x) }, simpler: simpler}
}

// optional is a part that the shrinker may leave out.
func optional(x *part) *part { return shrinksTo(raw(""), x) }

// alongWith is a part that is left out when its leader is.
func alongWith(leader, x *part) *part {
	return &part{print: func(p *printer) string {
		if leader.isShrunk {
			return ""
		}
		return p.text(x)
	}}
}

func (p *printer) texts(parts []*part) []string {
	return filtered(mapped(parts, p.text), func(text string) bool { return text != "" })
}

// joined separates those of the parts that are left.
func joined(separator string, parts ...*part) *part {
	return &part{print: func(p *printer) string { return strings.Join(p.texts(parts), separator) }}
}

func commas(parts ...*part) *part { return joined(", ", parts...) }

// connected joins conditions with AND or OR, in parentheses if several are left. Each may be left out.
func connected(operator string, conditions ...*part) *part {
	conditions = mapped(conditions, optional)
	return &part{print: func(p *printer) string {
		texts := p.texts(conditions)
		if len(texts) < 2 {
			return strings.Join(texts, "")
		}
		return "(" + strings.Join(texts, " "+operator+" ") + ")"
	}}
}

// clause is keywords and their content, or nothing if there is no content.
func clause(keywords string, content *part) *part {
	return &part{print: func(p *printer) string {
		text := p.text(content)
		if text == "" {
			return ""
		}
		return " " + keywords + " " + text
	}}
}

// approximately marks a part whose last digits depend on the order of the rows.
func approximately(x *part) *part {
	return &part{print: func(p *printer) string {
		p.isApproximate = true
		return p.text(x)
	}}
}

// placeholder sends a literal to KWDB as a parameter.
func placeholder(literal string) *part {
	value := json.RawMessage(literal)
	if text, isText := unquote(literal); isText {
		value, _ = json.Marshal(text) // a string always encodes
	}
	x := &part{simpler: raw(literal)}
	x.print = func(p *printer) string {
		if p.isPostgres {
			return literal
		}
		if !slices.Contains(p.placeholders, x) {
			p.placeholders, p.params = append(p.placeholders, x), append(p.params, value)
		}
		return "$" + strconv.Itoa(slices.Index(p.placeholders, x)+1)
	}
	return x
}

func unquote(literal string) (text string, isText bool) {
	if !strings.HasPrefix(literal, "'") {
		return literal, false
	}
	return strings.ReplaceAll(literal[1:len(literal)-1], "''", "'"), true
}

// shrink simplifies a tree, outer parts first, for as long as it still fails.
func shrink(root *part, stillFails func() bool) {
	tried := map[*part]bool{}
	for hasShrunk := false; ; {
		var p printer
		p.text(root)
		next := slices.IndexFunc(p.shrinkable, func(x *part) bool { return !tried[x] })
		if next < 0 && !hasShrunk {
			return
		}
		if next < 0 { // what went may have been the only use of a part that had to stay
			clear(tried)
			hasShrunk = false
			continue
		}
		x := p.shrinkable[next]
		tried[x], x.isShrunk = true, true
		x.isShrunk = stillFails()
		hasShrunk = hasShrunk || x.isShrunk
	}
}
