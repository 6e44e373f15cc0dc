package catalog

import (
	"slices"
	"strconv"

	"kwdb-mcp-server/core/result"
	"kwdb-mcp-server/core/schema"
)

const maxEnumLabels = 50

func (p postgres) define(b *batch, table *schema.Table) {
	p.readColumns(b, table)
	p.readIndexes(b, table)
	if !b.isForShow {
		return
	}
	// A foreign key to a partitioned table has a copy for each of that table's partitions.
	table.Constraints = constraintsFrom(b.query(`SELECT conname, pg_get_constraintdef(oid) FROM pg_catalog.pg_constraint k
WHERE conrelid = $1::regclass AND contype IN ('f', 'c', 'x')
  AND NOT EXISTS (SELECT FROM pg_catalog.pg_constraint parent WHERE parent.oid = k.conparentid AND parent.conrelid = k.conrelid)
ORDER BY conname`, table.Path()))
	p.readViewAndPartitions(b, table)
	table.HasGuessedText = b.hasGuess
}

func (p postgres) readColumns(b *batch, table *schema.Table) {
	const firstUserOID, isUserTypeColumn = "16384", 8
	rows := b.rows(`SELECT attname, format_type(atttypid, atttypmod), NOT attnotnull,
  CASE WHEN attidentity = 'd' THEN 'IDENTITY' WHEN attgenerated = '' THEN pg_get_expr(adbin, adrelid) END,
  CASE WHEN attidentity = 'a' THEN 'IDENTITY' WHEN attgenerated <> '' THEN pg_get_expr(adbin, adrelid) END,
  false, false, col_description(attrelid, attnum), atttypid >= `+firstUserOID+`
FROM pg_catalog.pg_attribute LEFT JOIN pg_catalog.pg_attrdef ON adrelid = attrelid AND adnum = attnum
WHERE attrelid = $1::regclass AND attnum > 0 AND NOT attisdropped ORDER BY attnum`, table.Path())
	table.Columns = columnsFrom(rows)
	if slices.ContainsFunc(rows, func(row decodedRow) bool { return row.Values[isUserTypeColumn] == "true" }) {
		p.readEnums(b, table)
		p.readDomains(b, table)
	}
}

// typeLayersSQL follows each column's type down through domains and arrays, a row for each layer.
const typeLayersSQL = `WITH RECURSIVE layers (attname, type_id, depth, is_element) AS (
  SELECT attname, atttypid, 0, false FROM pg_catalog.pg_attribute WHERE attrelid = $1::regclass AND attnum > 0 AND NOT attisdropped
  UNION ALL
  SELECT attname, CASE typtype WHEN 'd' THEN typbasetype ELSE typelem END, depth + 1, is_element OR typtype <> 'd'
  FROM layers JOIN pg_catalog.pg_type t ON t.oid = type_id WHERE typtype = 'd' OR typcategory = 'A')
`

func (postgres) readEnums(b *batch, table *schema.Table) {
	enums := map[string]*schema.Enum{}
	for _, r := range b.query(typeLayersSQL+`SELECT attname, format_type(type_id, NULL), enumlabel, total
FROM layers, LATERAL (SELECT enumlabel, enumsortorder, count(*) OVER () AS total FROM pg_catalog.pg_enum
  WHERE enumtypid = type_id ORDER BY enumsortorder LIMIT `+strconv.Itoa(maxEnumLabels)+`) labels ORDER BY enumsortorder`, table.Path()) {
		column, typeName, label := r[0], r[1], r[2]
		if enums[column] == nil {
			total, _ := strconv.Atoi(r[3]) // a count
			enums[column] = &schema.Enum{Type: typeName, Omitted: max(total-maxEnumLabels, 0)}
		}
		enums[column].Labels = append(enums[column].Labels, label)
	}
	for i, column := range table.Columns {
		table.Columns[i].Enum = enums[column.Name]
	}
}

// readDomains gives the type beneath a column's innermost domain, and the checks of all its domains.
// An array of a domain stays an array.
func (postgres) readDomains(b *batch, table *schema.Table) {
	type domain struct{ description, beneath string }
	domains := map[string]domain{}
	for _, r := range b.query(typeLayersSQL+`SELECT attname, concat_ws(' ', (array_agg(format_type(typbasetype, typtypmod) ORDER BY depth DESC))[1],
  CASE WHEN bool_or(typnotnull) THEN 'NOT NULL' END, string_agg(pg_get_constraintdef(k.oid, true), ' ' ORDER BY depth DESC, conname)),
  (array_agg(format_type(typbasetype, typtypmod) ORDER BY depth DESC) FILTER (WHERE NOT is_element))[1]
FROM layers JOIN pg_catalog.pg_type t ON t.oid = type_id AND typtype = 'd'
LEFT JOIN pg_catalog.pg_constraint k ON contypid = t.oid AND contype = 'c' GROUP BY attname`, table.Path()) {
		domains[r[0]] = domain{result.Cut(r[1], maxExpression), r[2]}
	}
	for i, column := range table.Columns {
		found := domains[column.Name]
		if table.Columns[i].Domain = found.description; found.beneath != "" && !b.isForShow {
			table.Columns[i].Type = found.beneath
		}
	}
}

func (postgres) readIndexes(b *batch, table *schema.Table) {
	rows := b.query(`SELECT c.relname, coalesce(a.attname::text, pg_get_indexdef(indexrelid, k + 1, true)), indisunique, indisprimary,
  pg_get_expr(indpred, indrelid, true), pg_get_indexdef(indexrelid) LIKE '%) NULLS NOT DISTINCT%'
FROM pg_catalog.pg_index JOIN pg_catalog.pg_class c ON c.oid = indexrelid CROSS JOIN generate_series(0, indnkeyatts - 1) k
LEFT JOIN pg_catalog.pg_attribute a ON a.attrelid = indrelid AND a.attnum = indkey[k]
WHERE indrelid = $1::regclass ORDER BY indisprimary DESC, c.relname, k`, table.Path())
	table.Indexes = indexesFrom(rows)
	for i := range table.Indexes {
		index := &table.Indexes[i]
		isPrimary, condition := rows[0][3] == "true", rows[0][4]
		index.NullsAreEqual = rows[0][5] == "true"
		if isPrimary {
			table.PrimaryKey = index.Columns
		}
		index.Condition, rows = result.Cut(condition, maxExpression), rows[len(index.Columns):]
	}
}

func (postgres) readViewAndPartitions(b *batch, table *schema.Table) {
	for _, r := range b.query(`SELECT pg_get_viewdef(oid, true), pg_get_partkeydef(oid),
  (SELECT inhparent::regclass || ' ' || pg_get_expr(relpartbound, oid) FROM pg_catalog.pg_inherits WHERE inhrelid = oid AND relispartition)
FROM pg_catalog.pg_class WHERE oid = $1::regclass`, table.Path()) {
		table.Definition = r[0]
		if key, parent := r[1], r[2]; key != "" || parent != "" {
			table.Partitions = &schema.Partitioning{Key: key, Of: parent}
		}
	}
	if p := table.Partitions; p != nil && p.Key != "" {
		// Of names that differ only in their numbers the shorter comes first, so that p2 is before p10.
		for _, r := range b.query(`SELECT oid::regclass::text, pg_get_expr(relpartbound, oid)
FROM pg_catalog.pg_inherits JOIN pg_catalog.pg_class ON oid = inhrelid WHERE inhparent = $1::regclass
ORDER BY regexp_replace(oid::regclass::text, '[0-9]+', '0', 'g'), length(relname::text), 1`, table.Path()) {
			p.Partitions = append(p.Partitions, schema.Partition{Name: r[0], Values: r[1]})
		}
	}
}
