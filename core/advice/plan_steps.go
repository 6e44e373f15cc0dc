package advice

import (
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"kwdb-mcp-server/core/internal/lazy"
	"kwdb-mcp-server/core/internal/lists"
)

// step is one node of a plan, on either engine.
type step struct {
	name     string
	details  []detail
	depth    int
	indent   int
	parent   *step
	children []*step
	// rows and cost are PostgreSQL's estimates.
	rows, cost float64
}

type detail struct{ field, value string }

func (s *step) field(name string) string {
	found, _ := lists.Find(s.details, func(d detail) bool { return d.field == name })
	return found.value
}

// irrelevantFields is fields that say nothing about what a query costs.
var irrelevantFields = []string{"addSynchronizer", "pruneFinalAgg", "parallel", "key columns"}

func (s *step) String() string {
	var parts []string
	for _, d := range s.details {
		switch {
		case slices.Contains(irrelevantFields, d.field), s.name == "render" && d.field == d.value:
		case d.value == "":
			parts = append(parts, d.field)
		default:
			parts = append(parts, d.field+": "+d.value)
		}
	}
	if len(parts) == 0 {
		return s.name
	}
	return s.name + " (" + strings.Join(parts, "; ") + ")"
}

// anyAtOrBelow reports whether the step or one below it passes the test.
func (s *step) anyAtOrBelow(test func(*step) bool) bool {
	return test(s) || slices.ContainsFunc(s.children, func(child *step) bool { return child.anyAtOrBelow(test) })
}

// pipeline is the step and those above it that take rows from it alone.
func (s *step) pipeline() []*step {
	steps := []*step{s}
	for above := s.parent; above != nil && len(above.children) == 1; above = above.parent {
		steps = append(steps, above)
	}
	return steps
}

// appendStep hangs s under the last step that is indented less.
func appendStep(steps []*step, s *step) []*step {
	s.parent = lists.At(steps, len(steps)-1)
	for s.parent != nil && s.parent.indent >= s.indent {
		s.parent = s.parent.parent
	}
	if s.parent != nil {
		s.depth, s.parent.children = s.parent.depth+1, append(s.parent.children, s)
	}
	return append(steps, s)
}

func kwdbSteps(rows [][]string) (steps []*step) {
	for _, row := range rows {
		if len(row) < 3 {
			continue
		}
		tree, field, description := row[0], row[1], row[2]
		if name := strings.TrimLeft(tree, " │├└─"); name != "" {
			steps = appendStep(steps, &step{name: name, indent: utf8.RuneCountInString(strings.TrimSuffix(tree, name))})
		} else if len(steps) > 0 {
			last := steps[len(steps)-1]
			last.details = append(last.details, detail{strings.TrimSpace(field), description})
		}
	}
	return steps
}

var postgresStep = lazy.Regexp(`^( *(?:->  )?)(.+?)  \(cost=[\d.]+\.\.([\d.]+) rows=(\d+) width=\d+\)$`)

func postgresSteps(rows [][]string) (steps []*step) {
	for _, row := range rows {
		line := strings.Join(row, " ")
		if line == "JIT:" {
			break
		}
		if m := postgresStep().FindStringSubmatch(line); m != nil {
			indent, name, cost, estimate := m[1], m[2], m[3], m[4]
			s := &step{name: name, indent: len(indent), details: []detail{{"rows", estimate}, {"cost", cost}}}
			s.cost, _ = strconv.ParseFloat(cost, 64)
			s.rows, _ = strconv.ParseFloat(estimate, 64)
			steps = appendStep(steps, s)
			continue
		}
		text := strings.TrimLeft(line, " ")
		if field, value, ok := strings.Cut(text, ": "); ok && len(steps) > 0 {
			last := steps[len(steps)-1]
			last.details = append(last.details, detail{field, value})
		} else if text != "" { // a heading, such as "SubPlan 1"
			steps = appendStep(steps, &step{name: text, indent: len(line) - len(text) + len("->  ")})
		}
	}
	return steps
}
