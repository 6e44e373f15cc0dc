package importer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"kwdb-mcp-server/core/result"
	"kwdb-mcp-server/core/tabular"
)

const (
	sampleRows        = 5
	maxSampleBytes    = 200
	maxRefusalBytes   = 150
	maxListedProblems = 5
	// The database is asked about this many values, or bytes of them, at a time.
	castValues, castBytes = 500, 1 << 20
)

// checked is what a pass over the whole file found.
type checked struct {
	Rows int64
	// Sample is the first rows as they would be sent; nil is NULL.
	Sample [][]*string

	skippedRows  int64
	problems     []tabular.Problem
	problemCount int
}

func (c *checked) addProblem(p tabular.Problem) {
	if c.problemCount++; len(c.problems) < maxListedProblems {
		c.problems = append(c.problems, p)
	}
}

// check converts every value and sends none. It gives the rows' keys, or an error that lists the first bad values.
func (im *Import) check(ctx context.Context) (conflicts, error) {
	im.converter = tabular.NewConverter(im.Table, im.Mapping, im.Conventions)
	im.columns = im.converter.Columns()
	found, err := im.checkOnce(ctx)
	if err == nil && im.converter.Settle() {
		im.converter.Restart()
		found, err = im.checkOnce(ctx)
	}
	if err != nil || im.problemCount == 0 {
		return found, err
	}
	slices.SortStableFunc(im.problems, func(a, b tabular.Problem) int { return cmp.Compare(a.Line, b.Line) })
	lines := []string{"nothing was loaded."}
	for _, p := range im.problems {
		lines = append(lines, p.String())
	}
	if im.problemCount > len(im.problems) {
		lines = append(lines, fmt.Sprintf("and at least %d more", im.problemCount-len(im.problems)))
	}
	return nil, errors.New(strings.Join(lines, "\n"))
}

func (im *Import) checkOnce(ctx context.Context) (conflicts, error) {
	im.checked = checked{Sample: [][]*string{}}
	found, err := im.newConflicts(ctx)
	if err != nil {
		return nil, err
	}
	casts := im.newCasts()
	im.skippedRows, err = im.eachRecord(ctx, func(r tabular.Record) error {
		if im.Rows++; im.Rows%rowsPerReport == 0 {
			im.countRows(im.Rows)
		}
		row, problems := im.converter.Convert(r)
		for _, p := range problems {
			im.addProblem(p)
		}
		if len(problems) > 0 {
			return nil
		}
		if len(im.Sample) < sampleRows {
			im.Sample = append(im.Sample, sampleRow(row))
		}
		found.add(row)
		return casts.add(ctx, r.Line, row)
	})
	if err != nil {
		return nil, err
	}
	return found, casts.flush(ctx)
}

func sampleRow(row [][]byte) []*string {
	values := make([]*string, len(row))
	for i, value := range row {
		if value != nil {
			values[i] = new(result.Cut(string(value), maxSampleBytes))
		}
	}
	return values
}
