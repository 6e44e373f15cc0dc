package slowsql

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"kwdb-mcp-server/core/internal/lists"
)

// ParseReply reads one node's reply to /_status/statements, and merges the rows of each statement.
func ParseReply(body []byte) ([]Statement, error) {
	const msPerSecond = 1000
	type latency struct{ Mean float64 }
	var reply struct {
		Statements []struct {
			Key struct {
				KeyData struct{ Query, App, User, Database string }
			}
			Stats struct {
				Count                                 int64 `json:",string"`
				FailedCount                           int64 `json:",string"`
				ServiceLat, RunLat, PlanLat, ParseLat latency
			}
		}
		LastReset string
	}
	if json.Unmarshal(body, &reply) != nil || reply.LastReset == "" {
		return nil, errors.New("its answer is not KWDB's statement statistics")
	}
	byID := map[string][]Statement{}
	for _, row := range reply.Statements {
		key, stats := row.Key.KeyData, row.Stats
		if stats.Count == 0 {
			continue
		}
		s := Statement{
			Query: key.Query, Database: key.Database, User: key.User,
			Internal: strings.HasPrefix(key.App, "$ internal") || strings.HasPrefix(key.App, "$$ "),
			Count:    stats.Count, FailedCount: stats.FailedCount,
			ServiceMS: msPerSecond * stats.ServiceLat.Mean, RunMS: msPerSecond * stats.RunLat.Mean,
			PlanMS: msPerSecond * stats.PlanLat.Mean, ParseMS: msPerSecond * stats.ParseLat.Mean,
			TotalMS: msPerSecond * stats.ServiceLat.Mean * float64(stats.Count),
		}.identified()
		byID[s.ID] = append(byID[s.ID], s)
	}
	return lists.Map(slices.Collect(maps.Values(byID)), merge), nil
}

// Coverage says which nodes an answer is from.
type Coverage struct {
	Read []int
	// Missed has the reason for each node that was not read.
	Missed map[int]string
	// Unlisted is why it is not known what other nodes there are.
	Unlisted string
}

// Add notes that a node was read.
func (c *Coverage) Add(node int) {
	delete(c.Missed, node)
	c.Read = append(c.Read, node)
	slices.Sort(c.Read)
}

func (c Coverage) notice() string {
	const since = "since statistics were last reset (hourly by default)."
	switch {
	case c.Unlisted != "":
		return fmt.Sprintf("Covers only the connected node, %s, %s Any others need the admin API: %s.", joinIDs(c.Read, ", "), since, strings.TrimSuffix(c.Unlisted, "."))
	case len(c.Missed) == 0:
		return "Covers every node, " + since
	}
	notice := fmt.Sprintf("Covers %d of %d nodes, %s", len(c.Read), len(c.Read)+len(c.Missed), since)
	for _, node := range slices.Sorted(maps.Keys(c.Missed)) {
		notice += fmt.Sprintf(" Node %d is missing: %s.", node, strings.TrimSuffix(c.Missed[node], "."))
	}
	return notice
}

func joinIDs(nodes []int, separator string) string {
	return strings.Join(lists.Map(nodes, strconv.Itoa), separator)
}
