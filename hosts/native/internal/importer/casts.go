package importer

import (
	"cmp"
	"context"
	"strings"

	"kwdb-mcp-server/core/result"
	"kwdb-mcp-server/core/sqltext"
	"kwdb-mcp-server/core/tabular"
	"kwdb-mcp-server/hosts/native/internal/database"
)

// casts has the database read the values of the types that only it knows, such as an enum's.
type casts struct {
	im        *Import
	positions []int
	types     []string
	pending   []cast
	bytes     int
	// asked holds the latest expressions, so that a value that recurs is asked about once.
	asked map[string]bool
}

type cast struct {
	part              *part
	line, position    int
	value, expression string
}

func (im *Import) newCasts() *casts {
	c := &casts{im: im, asked: map[string]bool{}}
	for position, name := range im.columns {
		if column, _ := im.Table.Column(name); tabular.IsUnchecked(im.Table, column) {
			c.positions, c.types = append(c.positions, position), append(c.types, column.Type)
		}
	}
	return c
}

func (c *casts) add(ctx context.Context, p *part, line int, row [][]byte) error {
	for i, position := range c.positions {
		if row[position] == nil {
			continue
		}
		value := string(row[position])
		if expression := "(" + sqltext.QuoteString(value) + "::" + c.types[i] + ") IS NULL"; !c.asked[expression] {
			c.asked[expression], c.bytes = true, c.bytes+len(expression)
			c.pending = append(c.pending, cast{p, line, position, value, expression})
		}
	}
	if len(c.pending) < castValues && c.bytes < castBytes {
		return nil
	}
	return c.flush(ctx)
}

func (c *casts) flush(ctx context.Context) error {
	err := c.findRefused(ctx, c.pending)
	c.pending, c.bytes = c.pending[:0], 0
	clear(c.asked)
	return err
}

// findRefused halves what the database refuses, down to the values at fault.
func (c *casts) findRefused(ctx context.Context, some []cast) error {
	if len(some) == 0 || c.im.problemCount > maxListedProblems {
		return nil
	}
	var expressions []string
	for _, one := range some {
		expressions = append(expressions, one.expression)
	}
	_, err := c.im.tenant.Query(ctx, "SELECT ARRAY["+strings.Join(expressions, ", ")+"]")
	refusal, refused := database.Refusal(err)
	switch {
	case !refused:
		return err
	case len(some) > 1:
		return cmp.Or(c.findRefused(ctx, some[:len(some)/2]), c.findRefused(ctx, some[len(some)/2:]))
	}
	bad := some[0]
	c.im.addProblem(bad.part, tabular.Problem{Line: bad.line, Heading: bad.part.converter.Heading(c.im.columns[bad.position]), Value: bad.value,
		Cause: "is refused by the database: " + result.Cut(refusal.Message, maxRefusalBytes)})
	return nil
}
