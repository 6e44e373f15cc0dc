package diagnose

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"

	"kwdb-mcp-server/core/release"
	"kwdb-mcp-server/core/sqltext"
	"kwdb-mcp-server/core/storage"
	"kwdb-mcp-server/hosts/native/internal/catalog"
	"kwdb-mcp-server/hosts/native/internal/database"
)

const (
	// tablesPerStatement is small, since KWDB's time for each table grows with the statement.
	tablesPerStatement = 10
	connections        = 4
	tablesPerRound     = connections * tablesPerStatement
)

// measureTimeSeries costs KWDB some milliseconds a table. With many, each database's total says which can be passed over.
func measureTimeSeries(ctx context.Context, cat *catalog.Catalog, all []*storage.Table) []string {
	tables := slices.DeleteFunc(slices.Clone(all), func(t *storage.Table) bool { return !t.TimeSeries })
	if len(tables) > 0 && !cat.Release().Has(release.Distribution) {
		return []string{"The sizes of time-series tables: this version of KWDB does not give them, so those listed may not be the largest."}
	}
	ctx, cancel := withStepTimeout(ctx)
	defer cancel()
	survey := storage.NewSurvey(all)
	if len(tables) > tablesPerRound {
		readTotals(ctx, cat.Tenant, survey)
	}
	var failure error
	for round := survey.Next(tablesPerRound); len(round) > 0 && ctx.Err() == nil; round = survey.Next(tablesPerRound) {
		failure = cmp.Or(failure, measureRound(ctx, cat.Tenant, round))
	}
	if left := survey.Unmeasured(); left > 0 {
		return noteMissing(fmt.Sprintf("The sizes of %d of %d time-series tables, so those listed may not be the largest", left, len(tables)),
			cmp.Or(failure, context.Cause(ctx), errors.New("no node gave them")))
	}
	return nil
}

// readTotals does without a total that needs a privilege on the database, which a reader of its tables may lack.
func readTotals(ctx context.Context, tenant *database.Tenant, survey *storage.Survey) {
	for _, name := range survey.Databases() {
		rows, _ := query(ctx, tenant, "SELECT sum(block_size) FROM [SHOW DISTRIBUTION FROM DATABASE "+sqltext.QuoteName(name)+"] WHERE node_id <> 'total'")
		for _, r := range rows {
			if bytes, err := strconv.ParseInt(r[0], 10, 64); err == nil {
				survey.SetTotal(name, bytes)
			}
		}
	}
}

func measureRound(ctx context.Context, tenant *database.Tenant, tables []*storage.Table) error {
	batches := slices.Collect(slices.Chunk(tables, tablesPerStatement))
	failures := make([]error, len(batches))
	var measuring sync.WaitGroup
	for i, batch := range batches {
		measuring.Go(func() { failures[i] = measureBatch(ctx, tenant, batch) })
	}
	measuring.Wait()
	return cmp.Or(failures...)
}

// measureBatch does not let one table, dropped meanwhile, cost the others.
func measureBatch(ctx context.Context, tenant *database.Tenant, tables []*storage.Table) error {
	err := readDistribution(ctx, tenant, tables)
	if _, isRefused := database.Refusal(err); isRefused {
		for alone := range slices.Chunk(tables, 1) {
			err = cmp.Or(readDistribution(ctx, tenant, alone), err)
		}
	}
	return err
}

func readDistribution(ctx context.Context, tenant *database.Tenant, tables []*storage.Table) error {
	selects := make([]string, len(tables))
	for i, t := range tables {
		selects[i] = fmt.Sprintf("SELECT %d, node_id, block_size, compression_ratio FROM [SHOW DISTRIBUTION FROM TABLE %s] WHERE level = 'total'", i, t.Path())
	}
	rows, err := query(ctx, tenant, strings.Join(selects, "\nUNION ALL ")+" LIMIT ALL")
	for _, r := range rows {
		at, atErr := strconv.Atoi(r[0])
		node, nodeErr := strconv.Atoi(r[1])
		bytes, bytesErr := strconv.ParseInt(r[2], 10, 64)
		ratio, ratioErr := strconv.ParseFloat(r[3], 64)
		if err := cmp.Or(atErr, nodeErr, bytesErr, ratioErr); err != nil {
			return err
		}
		tables[at].AddNode(node, bytes, ratio)
	}
	return err
}
