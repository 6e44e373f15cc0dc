package metrics

import (
	"strings"

	"kwdb-mcp-server/core/release"
)

// Each row of a rule's SQL has these columns.
const idColumn, valueColumn, detailColumn = 0, 1, 2

// The values that nodesSQL gives a node that runs.
const liveInSQL, drainingInSQL = "0", "2"

const (
	// Liveness outlasts a stopped node's gossip. One that was decommissioned is meant to be down.
	nodesSQL = `SELECT node_id, CASE WHEN is_live IS NOT TRUE THEN 1 WHEN draining THEN 2 ELSE 0 END, address
FROM kwdb_internal.gossip_liveness LEFT JOIN kwdb_internal.gossip_nodes USING (node_id) WHERE is_live OR NOT decommissioning ORDER BY node_id`

	connectionsSQL = `SELECT node_id, used::FLOAT8 / value::FLOAT8, used::STRING || ' of ' || value
FROM (SELECT node_id, count(*) AS used FROM kwdb_internal.cluster_sessions WHERE application_name NOT LIKE '$ internal%' GROUP BY node_id),
 kwdb_internal.cluster_settings WHERE variable = 'server.sql_connections.max_limit' ORDER BY node_id`

	// A timestamp casts to seconds in 2.x and to milliseconds since. This is one second in either.
	secondSQL = `'1970-01-01 00:00:01'::TIMESTAMP::FLOAT8`

	// A node that does not answer has a row with its id and no start.
	statementsSQL = `SELECT CASE WHEN start IS NULL THEN node_id::STRING ELSE query_id END, (now()::FLOAT8 - start::FLOAT8) / ` + secondSQL + `,
 concat(user_name, ' on node ', node_id::STRING, ': ', query)
FROM kwdb_internal.cluster_queries WHERE start IS NULL OR application_name NOT LIKE '$ internal%'`

	// A stream that was stopped on purpose counts as failed.
	jobsSQL = `SELECT job_id, 1, concat(job_type, ' at ', finished::STRING, ': ', error) FROM kwdb_internal.jobs
WHERE status = 'failed' AND finished::FLOAT8 > now()::FLOAT8 - $1::FLOAT8 * ` + secondSQL + `
 AND error NOT LIKE 'stream % is stopped successfully' ORDER BY finished DESC`

	postgresConnectionsSQL = `SELECT 1, sum(numbackends) / current_setting('max_connections')::float8,
 sum(numbackends) || ' of ' || current_setting('max_connections') FROM pg_catalog.pg_stat_database`

	postgresStatementsSQL = `SELECT pid, extract(epoch FROM now() - query_start), concat(usename, ': ', query)
FROM pg_catalog.pg_stat_activity WHERE state = 'active' AND backend_type = 'client backend'`
)

// forPipes leaves out a publication's subscriber, which is a query that never ends, and a pipe that was stopped on purpose.
var forPipes = map[string]string{
	statementsSQL: statementsSQL + ` AND application_name NOT LIKE 'sub$$$%'`,
	jobsSQL:       strings.Replace(jobsSQL, "'stream % is stopped successfully'", "'%stopped successfully%'", 1),
}

func forVersion(sql string, version release.Version) string {
	if newer, differs := forPipes[sql]; differs && version.Has(release.Pipes) {
		return newer
	}
	return sql
}
