// Package slowsql ranks the statements in KWDB's statistics.
package slowsql

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"kwdb-mcp-server/core/sqltext"
)

const defaultLimit = 10

// Request chooses statements. The zero value is the ten with the highest service latency.
type Request struct {
	Limit           int
	MinLatencyMS    float64
	SortBy          string
	ExcludeInternal bool
	// Database is the exact name of the connection's database, and Search a part of the statement.
	// SQL leaves Search to Rank, which sees the masked text.
	Database, Search string
}

// Statement is every run of one statement in one database. Latencies are means.
type Statement struct {
	// ID tells apart the entries of one statement, which share a Fingerprint.
	ID          string  `json:"id"`
	Fingerprint string  `json:"fingerprint"`
	Query       string  `json:"query"`
	ServiceMS   float64 `json:"service_latency_ms"`
	RunMS       float64 `json:"run_latency_ms"`
	PlanMS      float64 `json:"plan_latency_ms"`
	ParseMS     float64 `json:"parse_latency_ms"`
	TotalMS     float64 `json:"total_time_ms"`
	Count       int64   `json:"count"`
	FailedCount int64   `json:"failed_count"`
	Database    string  `json:"database"`
	User        string  `json:"user"`
	Internal    bool    `json:"internal"`
}

// KWDB keeps a row for each application, user, plan kind and outcome of a statement. They are merged in
// the database, so that the filter and the order see whole statements and only the winners travel.
// "$$ " marks what KWDB runs on an application's behalf.
const statisticsSQL = `SELECT * FROM (
SELECT key, database, array_to_string(array_agg(DISTINCT user_name), ' ') AS users, internal,
 sum(count) AS runs, sum(failed_count) AS failures,
 sum(weight * service_lat_avg) / sum(weight) AS service_lat, sum(weight * run_lat_avg) / sum(weight) AS run_lat,
 sum(weight * plan_lat_avg) / sum(weight) AS plan_lat, sum(weight * parse_lat_avg) / sum(weight) AS parse_lat,
 sum(weight * service_lat_avg) AS total_time
FROM (SELECT *, count::FLOAT8 AS weight, application_name LIKE '$ internal%%' OR application_name LIKE '$$ %%' AS internal
 FROM kwdb_internal.node_statement_statistics WHERE count > 0)
GROUP BY key, database, internal)
WHERE service_lat * 1000 >= $1::FLOAT8 AND NOT (internal AND $2::BOOL)%s ORDER BY %s DESC, key, database LIMIT %d`

// Check refuses a request that makes no sense.
func (r Request) Check() error {
	switch {
	case r.Limit < 0:
		return errors.New("limit must be 1 or more")
	case r.MinLatencyMS < 0 || math.IsInf(r.MinLatencyMS, 0):
		return errors.New("min_latency_ms must be a number of milliseconds, 0 or more")
	case sortKeys[r.order()] == nil:
		return errors.New("sort_by must be service_lat, run_lat, plan_lat, count or total_time")
	}
	return nil
}

func (r Request) order() string { return cmp.Or(r.SortBy, "service_lat") }

// SQL reads the connected node's statements for r. Where maxRows is the tighter limit it fetches one more, which shows that rows were left out.
func (r Request) SQL(maxRows int) (sql string, params []string, err error) {
	if err := r.Check(); err != nil {
		return "", nil, err
	}
	order := r.order()
	if order == "count" {
		order = "runs"
	}
	params = []string{strconv.FormatFloat(r.MinLatencyMS, 'g', -1, 64), strconv.FormatBool(r.ExcludeInternal)}
	inDatabase := ""
	if r.Database != "" {
		inDatabase, params = " AND database = $3::STRING", append(params, r.Database)
	}
	return fmt.Sprintf(statisticsSQL, inDatabase, order, min(cmp.Or(r.Limit, defaultLimit)-1, maxRows)+1), params, nil
}

// Parse reads the rows of Request.SQL, as text.
func Parse(rows [][]string) ([]Statement, error) {
	statements := make([]Statement, len(rows))
	for i, row := range rows {
		const firstNumber = 4 // after key, database, users and internal
		var numbers [7]float64
		for n := range numbers {
			var err error
			if numbers[n], err = strconv.ParseFloat(row[firstNumber+n], 64); err != nil {
				return nil, fmt.Errorf("KWDB's statement statistics hold %.40q where a number belongs", row[firstNumber+n])
			}
		}
		statements[i] = Statement{
			Query: row[0], Database: row[1], User: joinUsers(strings.Fields(row[2])), Internal: row[3] == "true",
			Count: int64(numbers[0]), FailedCount: int64(numbers[1]),
			ServiceMS: milliseconds(numbers[2]), RunMS: milliseconds(numbers[3]), PlanMS: milliseconds(numbers[4]),
			ParseMS: milliseconds(numbers[5]), TotalMS: milliseconds(numbers[6]),
		}.identified()
	}
	return statements, nil
}

// identified masks the query and adds its hashes. They are of the masked text, so that they cannot be used to guess a password.
func (s Statement) identified() Statement {
	s.Query = sqltext.MaskSecrets(s.Query)
	s.ID, s.Fingerprint = hash(s.Query, s.Database, strconv.FormatBool(s.Internal)), hash(s.Query)
	return s
}

const userSeparator = ", "

func joinUsers(users []string) string {
	slices.Sort(users)
	return strings.Join(slices.Compact(users), userSeparator)
}

func hash(parts ...string) string {
	sum := sha256.Sum256([]byte(strings.Join(parts, "\x00")))
	return hex.EncodeToString(sum[:8])
}

// milliseconds keeps the nanoseconds, which is all that KWDB measures.
func milliseconds(seconds float64) float64 { return math.Round(seconds*1e9) / 1e6 }
