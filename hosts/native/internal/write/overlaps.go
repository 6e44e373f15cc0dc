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
	"kwdb-mcp-server/hosts/native/internal/database"
)

// EachRow gives every row of a SELECT to take, up to its first error.
type EachRow func(ctx context.Context, sql string, take func(row [][]byte) error) error

// CompareReadings is the one check of what new readings overwrite. It has a finding for each Insert of the batch.
// eachRow reads the table, and is nil if that is yet to be made.
func CompareReadings(ctx context.Context, tenant *database.Tenant, batch *overlap.Batch, eachRow EachRow) ([]overlap.Finding, error) {
	engine, err := tenant.Engine(ctx)
	if err == nil && eachRow != nil {
		err = addStored(ctx, batch, eachRow)
	}
	if err != nil {
		return nil, err
	}
	findings := batch.Findings(engine.Release())
	if slices.ContainsFunc(findings, overlap.Finding.HasConflicts) {
		rule := dedupRule(ctx, tenant)
		for i := range findings {
			findings[i].Rule = rule
		}
	}
	return findings, nil
}

// addStored reads the table's readings and tags side by side, since every INSERT waits for both.
func addStored(ctx context.Context, batch *overlap.Batch, eachRow EachRow) error {
	read := func(sql string, add func([][]byte)) error {
		if sql == "" {
			return nil
		}
		return eachRow(ctx, sql, func(row [][]byte) error { add(row); return nil })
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

// newReadings is what the steps of a script insert into one time-series table. They are compared together:
// a later one may overwrite an earlier one's rows, and two queries serve however many there are.
type newReadings struct {
	table *schema.Table
	steps []int
	batch *overlap.Batch
	// isNew says that the script creates the table, and isPlanned that the readings which they replace are to be saved.
	isNew, isPlanned bool
}

// findOverlaps records in each INSERT's effect what it does to stored readings. It gives the rows of the
// steps that could be compared.
func (s *script) findOverlaps(ctx context.Context, effects []preview.Effect) map[int]*newReadings {
	unknown := func(i int, err error) {
		effects[i].OverlapUnknown(sqltext.MaskSecretsOf(s.Statements[i].Text, err.Error()))
	}
	var groups []*newReadings
	byTable := map[*schema.Table]*newReadings{}
	for i := range s.steps {
		step := &s.steps[i]
		if !step.IsInsert() || step.Targets == nil {
			continue
		}
		target := step.Target(step.Targets[0])
		found := s.lookUp(ctx, target)
		if found.isUnknown() {
			unknown(i, found.err)
		}
		table := found.timeSeries
		if table == nil {
			continue
		}
		if byTable[table] == nil {
			byTable[table] = &newReadings{table: table, isNew: table == target.Made}
			groups = append(groups, byTable[table])
		}
		byTable[table].steps = append(byTable[table].steps, i)
	}
	compared := map[int]*newReadings{}
	for _, group := range groups {
		findings, err := s.compare(ctx, group)
		for n, i := range group.steps {
			switch {
			case n < len(findings) && s.steps[i].AfterDelete && findings[n].Collisions > 0: // they can be saved, but may be gone by then
				unknown(i, errDependsOnEarlier)
				compared[i] = group
			case n < len(findings):
				if s.steps[i].TagsChanged || s.steps[i].AfterDelete {
					findings[n].RowsWithIgnoredTags = 0
				}
				effects[i].AddOverlap(group.table.Path(), findings[n])
				compared[i] = group
			case n == 0 && group.isNew: // an empty table has nothing to overwrite
				effects[i].AddOverlap(group.table.Path(), overlap.Finding{Unseen: true})
			default:
				unknown(i, err)
			}
		}
	}
	return compared
}

// compare has a finding for each step before the first whose rows are unknown, as any later one may overwrite those.
func (s *script) compare(ctx context.Context, group *newReadings) ([]overlap.Finding, error) {
	zone, err := s.tenant.Zone(ctx)
	if err != nil {
		return nil, err
	}
	group.batch = overlap.NewBatch(group.table, zone, time.Now())
	var unknownRows error
	for n, i := range group.steps {
		if unknownRows = s.addRows(ctx, &s.steps[i], group); unknownRows != nil && n == 0 {
			return nil, unknownRows
		} else if unknownRows != nil {
			break
		}
	}
	eachRow := s.eachRow
	if group.isNew {
		eachRow = nil
	}
	findings, err := CompareReadings(ctx, s.tenant, group.batch, eachRow)
	return findings, cmp.Or(err, unknownRows)
}

func (s *script) addRows(ctx context.Context, step *preview.Step, group *newReadings) error {
	switch {
	case step.WhyNotComparable != "":
		return errors.New(step.WhyNotComparable)
	case s.readsThroughAView(ctx, step):
		return errDependsOnEarlier
	}
	return step.AddRows(group.batch, group.table, s.query.Params, func(sql string, add func([][]byte) error) error { return s.eachRow(ctx, sql, add) })
}
