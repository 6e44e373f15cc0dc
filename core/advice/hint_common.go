package advice

// typingHints come first on both engines: a slip of the keyboard can cause any other error.
var typingHints = []hintRule{
	{says: "does not exist|syntax error|unknown function", write: fullWidthPunctuation},
	{code: "42703", write: requoteString},
}

// commonHints hold on both engines, and come last.
var commonHints = []hintRule{
	{code: "23505", has: "insert", hint: "A row with this key exists. To keep it add ON CONFLICT DO NOTHING; to change it, ON CONFLICT (key) DO UPDATE SET col = excluded.col."},
	{code: "23505", hint: "Two rows would share this key. Find such values with GROUP BY key HAVING count(*) > 1, or choose one that is not in use."},
	// A second table in the message tells a change to a referenced row from a change to the row that refers to it.
	{code: "23503", says: "delete on table|update on table", also: `delete on table|" on table "`, hint: "Other rows still refer to this one. Delete them, or point them elsewhere, first."},
	{code: "23503", hint: "The referenced row does not exist. Insert it first, or use a key that the referenced table has."},
	{code: "23502", says: "null value in column", hint: "Give this column a value: it is NOT NULL. describe-schema shows which columns are required."},
	{code: "22012", hint: "Divide by NULLIF(divisor, 0) to get NULL where the divisor is zero."},
	{says: "could not determine data type of p", hint: "Give the placeholder a type with a cast, such as $1::TEXT or $1::INT8."},
	{code: "42803", says: "must appear in the group by", hint: "Add the column to GROUP BY, or put it in an aggregate such as max() or avg()."},
	{code: "42803", says: "not allowed in where", hint: "Filter on an aggregate with HAVING, after GROUP BY."},
	{code: "42702", hint: "More than one table has this column. Put the table or its alias before it: t.column."},
	{code: "42501", says: "admin role", hint: "This needs a user with the admin role, so a retry will fail too. Ask an administrator to run it or to grant the role."},
	{code: "42501", hint: "The connected user lacks this privilege, so a retry will fail too. Ask an administrator to GRANT it; SELECT current_user names the user."},
	{code: "25006", hint: "The statement writes, and the transaction is read-only. Send it to write-query; if that is missing or refuses too, the server or database is read-only."},
	{code: "40001", hint: "The transaction lost a conflict with another and was rolled back. Run it again unchanged."},
	{code: "42601", says: "syntax error", write: aliasWithoutAS},
	{code: "42601", has: "limit # ,", hint: "Write LIMIT count OFFSET skipped in place of LIMIT skipped, count."},
	{code: "42601", has: "select top #", hint: "There is no TOP. End the query with LIMIT n."},
	{code: "42601", has: "interval #", hint: "Put the interval in quotes: now() - INTERVAL '1 day'."},
	{code: "42601", has: "on duplicate key|insert ignore", hint: "Write ON CONFLICT (key) DO UPDATE SET col = excluded.col, or ON CONFLICT DO NOTHING."},
	{code: "42601", says: `"auto_increment"|"autoincrement"`, hint: "For a generated key write id SERIAL PRIMARY KEY."},
	{says: `"datetime"`, code: "42704", hint: timestampType},
}

const timestampType = "The type for a date and time is TIMESTAMPTZ."

const needsKWDB = "This is PostgreSQL, and that needs KWDB. "

// postgresHints are for PostgreSQL's encodings, and for KWDB's syntax sent to it.
var postgresHints = []hintRule{
	{code: "22021", says: "invalid byte sequence", hint: "If the database's encoding is SQL_ASCII, the text may be stored in another, such as GBK. " +
		"Then select convert_from(convert(convert_to(col::text, 'SQL_ASCII'), 'GBK', 'UTF8'), 'UTF8') in place of the column."},
	{code: "42883", says: "function time_bucket(", write: bucketOnPostgres, hint: needsKWDB + "Use date_trunc('month', ts), or date_bin('15 minutes', ts, '2001-01-01')."},
	{code: "42883", says: "function time_bucket_gapfill(|function interpolate(", hint: needsKWDB + "LEFT JOIN the data to generate_series(start, stop, INTERVAL '1 hour') to get the empty buckets."},
	{code: "42883", says: "function last(|function first(|function last_row(|function first_row(", hint: needsKWDB + "For each device's latest row use SELECT DISTINCT ON (device) … ORDER BY device, ts DESC; for its earliest, leave out DESC."},
	{code: "42883", says: "function diff(", hint: needsKWDB + "Write value - lag(value) OVER (PARTITION BY device ORDER BY ts)."},
	{code: "42883", says: "function quantile(|function median(", hint: "Write percentile_cont(0.5) WITHIN GROUP (ORDER BY value), with the fraction you want."},
	{code: "42883", says: "function round(double precision, ", hint: "Rounding to decimal places takes a NUMERIC: round(value::NUMERIC, 2)."},
	{code: "42P01", says: "kwdb_internal.", hint: needsKWDB + "Running statements are in pg_stat_activity, and table statistics in pg_stat_user_tables."},
	{code: "42601", says: "trailing junk", write: durationOnPostgres},
	{says: "syntax error|unrecognized configuration", has: "show tables|show databases|show columns|show create|show tags|show indexes", hint: needsKWDB + "Call describe-schema, or query information_schema.tables and information_schema.columns."},
	{code: "42601", says: `"describe"`, hint: needsKWDB + "Call describe-schema, or query information_schema.columns."},
	{code: "42601", has: "create ts database|primary tags", hint: needsKWDB + "Make an ordinary table with the tags as columns and PRIMARY KEY (device, ts)."},
	{code: "42601", says: `"upsert"`, hint: needsKWDB + "Write INSERT … ON CONFLICT (key) DO UPDATE SET col = excluded.col."},
	{code: "42704", says: `type "string"`, hint: needsKWDB + "The type is TEXT."},
	{code: "0A000", says: "cross-database references", hint: "A PostgreSQL connection reaches one database only. Name the table as schema.table."},
	{code: "3D000", hint: "SELECT datname FROM pg_database lists the databases that exist."},
}
