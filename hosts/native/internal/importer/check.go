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

// Checked is what a pass over the whole file found.
type Checked struct {
	Rows int64
	// Sample is the first rows as they would be sent; nil is NULL.
	Sample [][]*string

	skippedRows  int64
	problems     []tabular.Problem
	problemCount int
}

func (c *Checked) addProblem(p tabular.Problem) {
	if c.problemCount++; len(c.problems) < maxListedProblems {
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
	im.skippedRows, err = im.eachRecord(ctx, func(r tabular.Record) error {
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
			im.Sample = append(im.Sample, sampleRow(row))
		}
		im.conflicts.add(row)
		return casts.add(ctx, r.Line, row)
	})
	if err != nil {
		return err
	}
	return casts.flush(ctx)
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
