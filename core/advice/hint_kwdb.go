package advice

const (
	bucketExample = "SELECT time_bucket(ts, '1h') AS bucket, avg(value) FROM t GROUP BY bucket ORDER BY bucket"
	gapfillForm   = "SELECT time_bucket_gapfill(ts, '1h') AS bucket, interpolate(avg(value), 'prev') FROM t GROUP BY bucket ORDER BY bucket. The mode is 'prev', 'next', 'linear' or a constant."
	tableForm     = "CREATE TABLE t (ts TIMESTAMPTZ NOT NULL, value FLOAT8) TAGS (device INT8 NOT NULL) PRIMARY TAGS (device)"
	noHypertables = "KWDB has time series built in, with no extensions or hypertables. In a database made by CREATE TS DATABASE, write " + tableForm + "."
	quantileForm  = "Write quantile(value, 0.5), with a fraction from 0 to 1. It interpolates, as percentile_cont does."
)

// kwdbHints run from the particular to the general.
var kwdbHints = []hintRule{
	// Time-series queries.
	{says: "unknown signature: time_bucket|invalid input interval time|second arg should be a positive interval|unknown function: date_bin(", write: rewriteBucket, hint: bucketForm + ": time_bucket(ts, '90m')."},
	{code: "22007", write: rewriteBucket}, // what a cluster or the relational engine answers in place of the above
	{code: "42883", says: "unknown function: ", write: replaceFunction},
	{code: "0A000", says: "with group by time_bucket_gapfill|used with time_bucket_gapfill", hint: "Fill empty buckets with " + gapfillForm},
	{code: "42601", says: `near "fill"`, has: "fill (", hint: "FILL does not fill buckets in KWDB. Write " + gapfillForm},
	{code: "42601", says: "fill clause only supports", hint: "FILL estimates one instant: WHERE device = 1 AND ts = '2026-01-15 00:20:00' FILL(PREVIOUS). For a range, write " + gapfillForm},
	{code: "42601", says: `near ")"`, has: "interpolate (", hint: "interpolate takes an aggregate and a mode: " + gapfillForm},
	{code: "42601", has: "by time (|, time ( #|sample by|interval ( #", hint: "Group by time with " + bucketExample + "."},
	{code: "42809", says: "diff() requires an over", hint: "Write diff(value) OVER (PARTITION BY device ORDER BY ts), where device is the primary tag."},
	{code: "22023", says: "duplicate timestamps not allowed in twa", hint: "twa takes one device at a time. GROUP BY the primary tags, or choose one device in WHERE."},
	{code: "0A000", says: "last() can only be used|first() can only be used|_row() can only be used", hint: "On a relational table, name the timestamp that orders the rows as a second argument: last(value, ts)."},
	{code: "42601", says: "group window function is only supported", hint: "A grouping window needs one time-series table, with no join or subquery: GROUP BY device, COUNT_WINDOW(10)."},
	{code: "0A000", says: "syntax error", has: "percentile_cont (|percentile_disc (", hint: quantileForm},
	{code: "42601", says: "trailing junk after numeric", hint: "A bare duration has one unit, such as 90m or 25h. For several, write INTERVAL '1 day 1 hour'."},
	{code: "42703", says: `column "time" |column "_time" `, hint: "A time-series table's timestamp is its first column, under whatever name it was given."},

	// Types.
	{says: "interval|does not exist", write: aliasReadAsUnit},
	{says: "to_timestamp(): unsupported format", hint: "Cast ISO text with '2026-01-15'::TIMESTAMPTZ, and parse other text with experimental_strptime(text, '%d/%m/%Y')."},
	{code: "22023", says: "comparison operator: <timestamp", also: "<int", hint: "Compare a timestamp with text such as '2026-01-15 08:00:00', or with to_timestamp(seconds). An integer cast to TIMESTAMPTZ counts milliseconds."},
	{code: "22023", says: "unsupported comparison operator|unsupported binary operator:|incompatible coalesce|incompatible value type", hint: "KWDB does not convert between these types by itself. Cast one side, as in value::FLOAT8 or value::STRING, and put text in single quotes."},
	{code: "42883", says: "signature: round(int|signature: sqrt(int|signature: ln(int|signature: log(int|signature: exp(int", hint: "This function takes no integer. Cast the argument: value::FLOAT8."},

	// Time-series writes.
	{code: "0A000", says: "on conflict is not supported in timeseries", hint: "Use a plain INSERT. By default it overwrites the row with the same timestamp and primary tags."},
	{code: "0A000", says: "returning is not supported in timeseries", hint: "Leave out RETURNING, and SELECT the rows afterwards."},
	{code: "0A000", says: "truncate is not supported in timeseries", hint: "DELETE FROM the table with no WHERE removes every row. It cannot be rolled back."},
	{code: "42601", says: "need to specify all primary tag", hint: "Add the primary tags in the message to the column list and to every row: they say which device the row belongs to."},
	{code: "42601", says: "unsupported input type", hint: "A time-series INSERT takes literals, placeholders and now(), with no arithmetic or casts. Work out the value with a SELECT first, and write it as a literal such as '2026-01-15 08:00:00'."},
	{says: "insert relational data into time series", hint: "By default a time-series INSERT cannot SELECT from relational tables alone. Read the rows, then INSERT them with VALUES, or go through export-query and import-file."},

	// Definitions.
	{code: "42809", says: "relational table in timeseries database", hint: "A time-series database holds only tables with tags: " + tableForm + ". Put an ordinary table in a relational database, as database.table."},
	{code: "42809", says: "timeseries table in relational database", hint: "A table with tags needs a time-series database. Make one with CREATE TS DATABASE name, and create the table as name.table."},
	{code: "42809", says: "unsupported column type", hint: "Time-series tables lack this type. Use FLOAT8 for DECIMAL, VARCHAR(n) for TEXT, JSONB or UUID, and TIMESTAMPTZ for DATE."},
	{says: "nullable tag as primary tag|is not supported for primary tag", hint: "A primary tag is NOT NULL, with a type such as INT8 or VARCHAR(64), never a float."},
	{code: "42804", says: "1st column's type in timeseries", hint: "The timestamp comes first: " + tableForm + "."},
	{code: "42601", says: `near "eof"`, has: ") tags (", hint: "TAGS needs PRIMARY TAGS after it: " + tableForm + "."},
	{code: "0A000", says: "creating index on tag", hint: "A VARCHAR or VARBYTES tag cannot be indexed, though WHERE can still filter on it. Index an integer or CHAR tag."},
	{code: "0A000", says: "creating index on column or primary tag", hint: "Only ordinary tags can be indexed. Filters on the timestamp and on primary tags need no index."},
	{code: "0A000", says: "create view is not supported in timeseries", hint: "Before KWDB 3.3, a view cannot be in a time-series database or read from one. Leave the view out, and begin each query with a WITH clause."},
	{says: "can not create relational sparse table", hint: "Only a time-series table can be sparse, so it needs TAGS (…) PRIMARY TAGS (…) and a time-series database."},
	{says: "is not supported by sparse tables", hint: "INSERT … SELECT cannot read a sparse table. Write the rows to a file with export-query, and load that with import-file."},
	{says: "sparse table is not supported by stream", hint: "A stream needs ordinary time-series tables. Aggregate a sparse table when you read it, with time_bucket."},
	{says: "low_latency", also: "invalid option", hint: "The option low_latency needs KWDB 3.2.2 or later. Leave it out."},
	{code: "0A000", says: "create table as is not supported in timeseries", hint: "Create the table with its columns and tags, then fill it with INSERT INTO … SELECT."},
	{code: "0A000", says: "ddl statement is not supported in explicit transaction|schema change under weak isolation", hint: "Send this statement alone, without BEGIN and COMMIT."},
	{code: "0A000", says: "syntax error", has: "create extension", hint: noHypertables},
	{code: "42601", says: `near "generated"|near "auto_increment"`, hint: "For a generated key write id SERIAL PRIMARY KEY. Its values are large INT8s, and not consecutive."},
	{code: "42601", says: `near "datetime"`, hint: timestampType},

	// Catalog and administration.
	{code: "42P01", says: "crdb_internal.", hint: "KWDB calls this schema kwdb_internal."},
	{code: "42P01", says: "pg_stat_statements", hint: "KWDB keeps statement statistics in kwdb_internal.node_statement_statistics (key, count, service_lat_avg in seconds). Reading it needs the admin role."},
	{code: "42P01", says: "timescaledb_", hint: "KWDB has no hypertables. SHOW TABLES FROM a database marks its time-series tables, and describe-schema gives their tags."},
	{code: "0A000", says: "virtual schema table not implemented", hint: "KWDB lacks this catalog table. Call describe-schema, or query information_schema.tables and information_schema.columns."},
	{code: "0A000", says: "show constraints is not supported|show ranges is not supported", hint: "This is for relational tables. SHOW CREATE TABLE gives a time-series table's definition."},
	{code: "42704", says: `"measurements"`, hint: "Write SHOW TABLES, or SHOW TABLES FROM a database."},
	{code: "42704", says: `"pipes"|"publications"`, hint: "Pipes and publications need KWDB 3.3 or later."},
	{says: `"processlist"`, hint: "Running statements are in kwdb_internal.cluster_queries."},
	{code: "42601", has: "show tag keys|show field keys", hint: "Write SHOW TAGS FROM t for the tags, or SHOW COLUMNS FROM t."},
	{code: "42601", has: "explain ( format|explain ( analyze|explain ( costs|explain ( buffers|explain format", hint: "KWDB's plans are rows, with no FORMAT, COSTS or BUFFERS. Write EXPLAIN or EXPLAIN (VERBOSE), or EXPLAIN ANALYZE to run the statement too."},
	{code: "42601", says: `near "analyze"`, hint: "To refresh a table's statistics, write CREATE STATISTICS name FROM t."},
	{says: "backup can only be used in the enterprise|statement type: *tree.backup", hint: `Open-source KWDB backs up by export: EXPORT INTO CSV "nodelocal://1/new_directory" FROM DATABASE name. The files are written on the node.`},
	{says: "restore can only be used in the enterprise|statement type: *tree.restore", hint: `Open-source KWDB restores from an export: IMPORT DATABASE CSV DATA ("nodelocal://1/directory").`},
	{says: "is not empty", has: "export into", hint: "Export to a directory that does not exist yet."},
	{says: "cached plan must not change|nil pointer dereference", has: "export into", hint: "EXPORT fails as a prepared statement. Send it with no params."},
	{code: "28P01", says: "not supported in insecure mode", hint: "A node without TLS has no passwords. Leave the password out."},
	{code: "3D000", hint: "SHOW DATABASES lists the databases that exist. KWDB lets a client connect to one that does not, so name tables as database.table."},
	{code: "3F000", hint: "SHOW DATABASES lists the databases that exist. A name with capital letters needs double quotes."},
	{says: "too many clients already|remaining connection slots", hint: "The node has no free connection. Try again later; its limit is the cluster setting server.sql_connections.max_limit."},
	{says: "could not putdata|no space left on device", hint: "The node could not store the data. An administrator should check its free disk space and open-file limit before you retry."},
	{says: "insufficient memory", hint: "The node ran out of memory for this query. Narrow the time range, or aggregate before sorting."},

	{code: "42601", says: "syntax error", write: quoteKeyword},
}

// foreignFunctions are other databases' functions, and what KWDB has for them.
var foreignFunctions = []struct{ names, hint string }{
	{"locf", "Carry values forward with " + gapfillForm},
	{"to_char date_format strftime", "Format a time with experimental_strftime(ts, '%Y-%m-%d %H:%M:%S'), and turn a number into text with value::STRING."},
	{"strptime", "Parse a time with experimental_strptime(text, '%d/%m/%Y')."},
	{"from_unixtime", "Write to_timestamp(seconds)."},
	{"unix_timestamp", "Write extract(epoch FROM ts)."},
	{"date_part datepart year month day hour minute second", "Write extract(hour FROM ts), with the field you want: year, month, day, hour, minute, second or epoch."},
	{"date_add date_sub dateadd adddate subdate", "Add or subtract a duration: ts + 1h, or now() - INTERVAL '7 days'."},
	{"datediff date_diff timestampdiff", "Subtract the timestamps for an interval, or write extract(epoch FROM later) - extract(epoch FROM earlier) for seconds."},
	{"curdate getdate sysdate", "Write now(), or current_date for the day."},
	{"median percentile approx_percentile apercentile percentile_cont", quantileForm},
	{"mean", "Write avg(value)."},
	{"spread", "Write max(value) - min(value)."},
	{"stddev_pop", "Write sqrt(var_pop(value))."},
	{"difference derivative non_negative_difference non_negative_derivative", "diff(value) OVER (PARTITION BY device ORDER BY ts) gives the change since the previous row."},
	{"group_concat listagg", "Write string_agg(value, ','), where value is text."},
	{"rollup cube", "KWDB has no ROLLUP or CUBE. Write a query for each level, and join them with UNION ALL."},
	{"create_hypertable", noHypertables},
	{"add_retention_policy", "Write ALTER TABLE t SET RETENTIONS = 30d. Rows older than that are then deleted."},
}
