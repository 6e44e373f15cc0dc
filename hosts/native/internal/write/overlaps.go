package write

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"kwdb-mcp-server/core/overlap"
	"kwdb-mcp-server/core/preview"
	"kwdb-mcp-server/core/schema"
	"kwdb-mcp-server/core/sqltext"
)

// insertGroup is the steps of a script that insert into one time-series table. They are compared together:
// a later one may overwrite an earlier one's rows, and two queries serve however many there are.
type insertGroup struct {
	table *schema.Table
	// isNew says that the script creates the table.
	isNew bool
	steps []int
}

func (s *Script) findOverlaps(ctx context.Context) {
	var groups []*insertGroup
	byTable := map[*schema.Table]*insertGroup{}
	for i := range s.steps {
		step := &s.steps[i]
		if !step.IsInsert() || step.Targets == nil {
			continue
		}
		target := step.Target(step.Targets[0])
		found := s.lookUp(ctx, target)
		if found.isUnknown() {
			s.markUncompared(i, found.err)
		}
		table := found.timeSeries
		if table == nil {
			continue
		}
		if byTable[table] == nil {
			byTable[table] = &insertGroup{table: table, isNew: table == target.Made}
			groups = append(groups, byTable[table])
		}
		byTable[table].steps = append(byTable[table].steps, i)
	}
	for _, group := range groups {
		s.compareInserts(ctx, group)
	}
}

func (s *Script) markUncompared(step int, err error) {
	s.assessed[step].OverlapUnknown(sqltext.MaskSecretsOf(s.script.Statements[step].Text, err.Error()))
}

// compareInserts compares the group's steps up to the first whose rows are unknown. Any later one may overwrite those.
func (s *Script) compareInserts(ctx context.Context, group *insertGroup) {
	findings, err := s.findings(ctx, group)
	for n, i := range group.steps {
		switch {
		case n < len(findings):
			if s.steps[i].TagsChanged {
				findings[n].RowsWithIgnoredTags = 0
			}
			s.assessed[i].AddOverlap(group.table.Path(), findings[n])
		case n == 0 && group.isNew: // an empty table has nothing to overwrite
			s.assessed[i].AddOverlap(group.table.Path(), overlap.Finding{Unseen: true})
		default:
			s.markUncompared(i, err)
		}
	}
}

// findings has one for each step before the one that the error is about.
func (s *Script) findings(ctx context.Context, group *insertGroup) ([]overlap.Finding, error) {
	zone, err := s.tenant.Zone(ctx)
	if err != nil {
		return nil, err
	}
	batch := overlap.NewBatch(group.table, zone, time.Now())
	known := 0
	var unknownRows error
	for ; known < len(group.steps); known++ {
		if unknownRows = s.addRows(ctx, &s.steps[group.steps[known]], batch, group.table); unknownRows != nil {
			break
		}
	}
	if known == 0 {
		return nil, unknownRows
	}
	if !group.isNew {
		if err := s.addStored(ctx, batch); err != nil {
			return nil, err
		}
	}
	if s.saving != nil {
		s.saving.addBatch(batch, group.steps[:known])
	}
	engine, _ := s.tenant.Engine(ctx) // known, as the script has been classified
	findings := batch.Findings(engine.Release())
	if slices.ContainsFunc(findings, func(f overlap.Finding) bool { return f.Collisions > 0 || f.Repeats > 0 }) {
		rule, _ := s.tenant.Query(ctx, "SHOW CLUSTER SETTING ts.dedup.rule") // only an admin may; the rule is then Unknown
		for i := range findings {
			findings[i].Rule = overlap.Rule(rule.Value())
		}
	}
	return findings, unknownRows
}

func (s *Script) addRows(ctx context.Context, step *preview.Step, batch *overlap.Batch, table *schema.Table) error {
	switch {
	case step.WhyNotComparable != "":
		return errors.New(step.WhyNotComparable)
	case s.readsThroughAView(ctx, step):
		return errors.New(preview.DependsOnEarlier)
	}
	return step.AddRows(batch, table, s.params, func(sql string, add func([][]byte) error) error { return s.eachRow(ctx, sql, add) })
}

// addStored reads the table's readings and tags side by side, since every INSERT waits for both.
func (s *Script) addStored(ctx context.Context, batch *overlap.Batch) error {
	read := func(sql string, add func([][]byte)) error {
		if sql == "" {
			return nil
		}
		return s.eachRow(ctx, sql, func(row [][]byte) error { add(row); return nil })
	}
	storedQueries, tagsQuery := batch.StoredQueries(), batch.TagsQuery()
	tagsRead := make(chan error, 1)
	go func() { tagsRead <- read(tagsQuery, batch.AddTags) }()
	var err error
	for i := 0; i < len(storedQueries) && err == nil; i++ {
		err = read(storedQueries[i], batch.AddStored)
	}
	return cmp.Or(err, <-tagsRead)
}
