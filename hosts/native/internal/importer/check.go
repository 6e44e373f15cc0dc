package importer

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"kwdb-mcp-server/core/result"
	"kwdb-mcp-server/core/tabular"
)

const (
	maxRefusalBytes   = 150
	maxListedProblems = 5
	maxNullValues     = 12
	// The database is asked about this many values, or bytes of them, at a time.
	castValues, castBytes = 500, 1 << 20
)

// checked is what a pass over all the files found.
type checked struct {
	Rows   int64
	sample sample

	problems     []problem
	problemCount int
	// nullValues would let the refused words pass.
	nullValues []string
}

type problem struct {
	tabular.Problem
	part *part
}

// addProblem lists the first few, and the first alone of those that ask for one argument, so that one more call can be enough.
func (c *checked) addProblem(in *part, p tabular.Problem) {
	asksAnew := !slices.ContainsFunc(c.problems, func(listed problem) bool { return listed.Argument == p.Argument })
	if c.problemCount++; asksAnew || p.Argument == "" && len(c.problems) < maxListedProblems {
		c.problems = append(c.problems, problem{p, in})
	}
	if p.NullValue != "" && len(c.nullValues) <= maxNullValues && !slices.Contains(c.nullValues, p.NullValue) {
		c.nullValues = append(c.nullValues, p.NullValue)
	}
}

// check converts every value and sends none. It gives the rows' keys, which are of no use if there are problems.
func (im *Import) check(ctx context.Context) (conflicts, error) {
	found, err := im.checkOnce(ctx)
	if err == nil && tabular.Settle(im.converters()...) {
		found, err = im.checkOnce(ctx)
	}
	return found, cmp.Or(err, tabular.CheckPositions(im.converters()...))
}

func (im *Import) converters() (converters []*tabular.Converter) {
	for _, p := range im.parts {
		converters = append(converters, p.converter)
	}
	return converters
}

// describeProblems begins with the arguments that would settle them, since a long error is cut.
func (im *Import) describeProblems() (lines []string) {
	if count := len(im.nullValues); count > 0 && count <= maxNullValues { // more are no markers, but text in the wrong column
		list, _ := result.Marshal(slices.Concat(im.Conventions.NullValues, im.nullValues)) // strings cannot fail
		lines = append(lines, fmt.Sprintf("If the words below stand for a missing value, set null_values: %s", list))
	}
	if order := tabular.LikelyDateOrder(im.converters()...); order != "" {
		lines = append(lines, fmt.Sprintf("The dates fit date_order %q, and no other.", order))
	}
	slices.SortStableFunc(im.problems, func(a, b problem) int {
		return cmp.Or(cmp.Compare(b.Argument, a.Argument), cmp.Compare(a.part.name, b.part.name), cmp.Compare(a.Line, b.Line))
	})
	for _, p := range im.problems {
		lines = append(lines, im.label(p.part.source)+p.String())
	}
	if im.problemCount > len(im.problems) {
		lines = append(lines, fmt.Sprintf("and at least %d more", im.problemCount-len(im.problems)))
	}
	return lines
}

func (im *Import) checkOnce(ctx context.Context) (conflicts, error) {
	im.checked = checked{}
	found, err := im.newConflicts(ctx)
	if err != nil {
		return nil, err
	}
	casts := im.newCasts()
	for _, p := range im.parts {
		p.rows = 0
		err := im.read(ctx, p, tabular.Sink{
			Problem: func(problem tabular.Problem) error { im.addProblem(p, problem); return nil },
			Row: func(line int, row [][]byte) error {
				p.rows++
				if im.Rows++; im.Rows%rowsPerReport == 0 {
					im.countRows(im.Rows)
				}
				im.sample.add(row)
				found.add(row)
				return casts.add(ctx, p, line, row)
			},
		})
		if err != nil {
			return nil, err
		}
	}
	return found, casts.flush(ctx)
}
