package importer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"kwdb-mcp-server/core/result"
	"kwdb-mcp-server/core/sqltext"
	"kwdb-mcp-server/core/tabular"
	"kwdb-mcp-server/hosts/native/database"
)

const (
	sampleRows       = 5
	maxSampleBytes   = 200
	maxListedProblem = 5
	// The database is asked about this many values, or bytes of them, at a time.
	castValues, castBytes = 500, 1 << 20
)

// Checked is what a pass over the whole file found.
type Checked struct {
	Rows int64
	// Sample is the first rows as they would be sent; nil is NULL.
	Sample [][]*string

	passedOver   int64
	problems     []tabular.Problem
	problemCount int
}

func (c *Checked) addProblem(p tabular.Problem) {
	if c.problemCount++; len(c.problems) < maxListedProblem {
		c.problems = append(c.problems, p)
	}
}

// Check converts every value and sends none. Its error lists the first that are bad.
func (im *Import) Check(ctx context.Context) error {
	im.converter = tabular.NewConverter(im.Table, im.Mapping, im.Conventions)
	im.columns = im.converter.Columns()
	err := im.checkOnce(ctx)
	if err == nil && im.converter.Settle() {
		im.converter.Restart()
		err = im.checkOnce(ctx)
	}
	if err != nil || im.problemCount == 0 {
		return err
	}
	slices.SortStableFunc(im.problems, func(a, b tabular.Problem) int { return cmp.Compare(a.Line, b.Line) })
	lines := []string{"nothing was loaded."}
	for _, p := range im.problems {
		lines = append(lines, p.String())
	}
	if im.problemCount > len(im.problems) {
		lines = append(lines, fmt.Sprintf("and at least %d more", im.problemCount-len(im.problems)))
	}
	return errors.New(strings.Join(lines, "\n"))
}

func (im *Import) checkOnce(ctx context.Context) (err error) {
	im.Checked = Checked{Sample: [][]*string{}}
	if im.conflicts, err = im.newConflicts(ctx); err != nil {
		return err
	}
	casts := im.newCasts()
	im.passedOver, err = im.eachRecord(ctx, func(r tabular.Record) error {
		if im.Rows++; im.Rows%rowsPerReport == 0 {
			im.OnProgress(im.Rows)
		}
		row, problems := im.converter.Convert(r)
		for _, p := range problems {
			im.addProblem(p)
		}
		if len(problems) > 0 {
			return nil
		}
		if len(im.Sample) < sampleRows {
			im.Sample = append(im.Sample, shown(row))
		}
		im.conflicts.add(row)
		return casts.add(ctx, r.Line, row)
	})
	if err != nil {
		return err
	}
	return casts.flush(ctx)
}

func shown(row [][]byte) []*string {
	values := make([]*string, len(row))
	for i, value := range row {
		if value != nil {
			values[i] = new(result.Cut(string(value), maxSampleBytes))
		}
	}
	return values
}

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
	line, position    int
	value, expression string
}

func (im *Import) newCasts() *casts {
	c := &casts{im: im, positions: im.converter.Unchecked(), asked: map[string]bool{}}
	for _, position := range c.positions {
		column, _ := im.Table.Column(im.columns[position])
		c.types = append(c.types, column.Type)
	}
	return c
}

func (c *casts) add(ctx context.Context, line int, row [][]byte) error {
	for i, position := range c.positions {
		if row[position] == nil {
			continue
		}
		value := string(row[position])
		if expression := "(" + sqltext.QuoteString(value) + "::" + c.types[i] + ") IS NULL"; !c.asked[expression] {
			c.asked[expression], c.bytes = true, c.bytes+len(expression)
			c.pending = append(c.pending, cast{line, position, value, expression})
		}
	}
	if len(c.pending) < castValues && c.bytes < castBytes {
		return nil
	}
	return c.flush(ctx)
}

func (c *casts) flush(ctx context.Context) error {
	err := c.try(ctx, c.pending)
	c.pending, c.bytes = c.pending[:0], 0
	clear(c.asked)
	return err
}

// try halves what the database refuses, down to the values at fault.
func (c *casts) try(ctx context.Context, some []cast) error {
	if len(some) == 0 || c.im.problemCount > maxListedProblem {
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
		return cmp.Or(c.try(ctx, some[:len(some)/2]), c.try(ctx, some[len(some)/2:]))
	}
	at := slices.IndexFunc(c.im.Mapping, func(m tabular.Mapped) bool { return m.Column == c.im.columns[some[0].position] })
	c.im.addProblem(tabular.Problem{Line: some[0].line, Heading: c.im.Mapping[at].Heading, Value: some[0].value, Cause: "is refused by the database: " + result.Cut(refusal.Message, 150)})
	return nil
}
