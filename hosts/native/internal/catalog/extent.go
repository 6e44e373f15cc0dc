package catalog

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"kwdb-mcp-server/core/result"
	"kwdb-mcp-server/core/schema"
	"kwdb-mcp-server/core/sqltext"
)

const (
	sampledDevices = 5
	maxSampledTags = 10
	maxTagValue    = 128
	maxReason      = 200
)

// Measure adds what a time-series table holds. Each of its three looks at the data gets the given
// time; one that takes longer, or is not allowed, is left out with a word.
func (c *Catalog) Measure(ctx context.Context, table *schema.Table, each time.Duration) {
	if table.Type != schema.TimeSeries {
		return
	}
	extent := &schema.Extent{}
	var missing []string
	look := func(what, sql string) [][]string {
		ctx, cancel := context.WithTimeoutCause(ctx, each, errors.New("too slow"))
		defer cancel()
		rows, err := c.Tenant.Query(ctx, sql)
		if err != nil {
			reason := err
			if ctx.Err() != nil {
				reason = context.Cause(ctx)
			}
			missing = append(missing, fmt.Sprintf("%s (%s)", what, result.Cut(reason.Error(), maxReason)))
		}
		return rows.Values
	}
	for _, r := range look("the time range", fmt.Sprintf("SELECT min(%[1]s), max(%[1]s) FROM %s", sqltext.QuoteName(table.TimeColumn()), table.Path())) {
		extent.First, extent.Last = r[0], r[1]
	}
	devices := table.Devices()
	for _, r := range look("the device count", "SELECT count(*) FROM "+devices) {
		if count, err := strconv.ParseInt(r[0], 10, 64); err == nil {
			extent.Devices = &count
		}
	}
	tags := sampledTags(table)
	extent.TagValues = map[string][]string{}
	for _, r := range look("tag values", fmt.Sprintf("SELECT %s FROM %s LIMIT %d", schema.QuotedList(tags), devices, sampledDevices)) {
		for i, tag := range tags {
			extent.TagValues[tag] = append(extent.TagValues[tag], result.Cut(r[i], maxTagValue))
		}
	}
	if missing != nil {
		extent.Notice = "Left out: " + strings.Join(missing, ", ") + "."
	}
	table.Extent = extent
}

// sampledTags is the primary tags, and the first few others.
func sampledTags(table *schema.Table) []string {
	tags := append([]string{}, table.PrimaryKey...)
	for _, c := range table.Columns {
		if c.Tag && len(tags) < maxSampledTags && !table.InKey(c) {
			tags = append(tags, c.Name)
		}
	}
	return tags
}
