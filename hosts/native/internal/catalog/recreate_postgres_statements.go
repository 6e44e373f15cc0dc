package catalog

// statementsSQL follows doomedSQL, and gives in order: a unit, whether it waits for the rows, and a statement.
//
// A unit is an object that is made as one: a table with its sequences and defaults, or a constraint with its index.
// The units go by stage: the table or column, its indexes and sound constraints, the other constraints, views,
// and the rest. Within a unit the statements go by step.
const statementsSQL = `, staged AS (
  SELECT objects.*, CASE kind WHEN 'sequence' THEN $1::regclass::oid
      WHEN 'default value' THEN (SELECT adrelid FROM pg_catalog.pg_attrdef WHERE oid = id)
      WHEN 'index' THEN coalesce((SELECT oid FROM pg_catalog.pg_constraint WHERE conindid = id AND contype <> 'f'), id) ELSE id END AS unit,
    CASE kind WHEN 'table' THEN 0 WHEN 'table column' THEN 0 WHEN 'index' THEN 1 WHEN 'view' THEN 3
      WHEN 'table constraint' THEN (SELECT CASE WHEN contype <> 'f' AND convalidated AND conrelid = $1::regclass THEN 1 ELSE 2 END
        FROM pg_catalog.pg_constraint WHERE oid = id) ELSE 4 END AS stage
  FROM objects
), columns AS (
  SELECT a.*, attrelid::regclass AS relation, concat_ws(' ', quote_ident(attname), format_type(atttypid, atttypmod),
      CASE WHEN attcollation <> typcollation THEN 'COLLATE ' || (pg_identify_object('pg_collation'::regclass, attcollation, 0)).identity END,
      CASE WHEN attgenerated <> '' THEN format('GENERATED ALWAYS AS (%s) %s', pg_get_expr(adbin, adrelid), CASE attgenerated WHEN 's' THEN 'STORED' END)
        WHEN part > 0 THEN 'DEFAULT NULL' END,
      CASE WHEN attnotnull AND part = 0 THEN 'NOT NULL' END) AS definition, typstorage
  FROM objects JOIN pg_catalog.pg_attribute a ON attrelid = id AND attnum > 0 AND part IN (0, attnum) AND NOT attisdropped
  JOIN pg_catalog.pg_type t ON t.oid = atttypid LEFT JOIN pg_catalog.pg_attrdef ON adrelid = attrelid AND adnum = attnum
  WHERE kind IN ('table', 'table column', 'view')
)
SELECT o.unit, head.stage > CASE $2 WHEN '' THEN 1 ELSE 0 END, statement
FROM staged o JOIN staged head ON head.id = o.unit
LEFT JOIN pg_catalog.pg_class c ON o.class = 'pg_class'::regclass AND c.oid = o.id AND o.part = 0,
LATERAL (SELECT (pg_identify_object('pg_class'::regclass, $1::regclass, 0)).identity) target (path),
LATERAL (
  SELECT 1, format('CREATE %sTABLE %s (%s) USING %I', CASE c.relpersistence WHEN 'u' THEN 'UNLOGGED ' END, o.name,
    (SELECT string_agg(definition, ', ' ORDER BY attnum) FROM columns WHERE attrelid = o.id), amname)
  FROM pg_catalog.pg_am am WHERE o.kind = 'table' AND am.oid = c.relam
  UNION ALL SELECT 1, format('ALTER TABLE %s ADD COLUMN %s', path, definition) FROM columns WHERE o.kind = 'table column'
  UNION ALL SELECT 2, format('ALTER TABLE %s ALTER COLUMN %I DROP DEFAULT', path, attname) FROM columns WHERE o.kind = 'table column' AND NOT atthasdef
  UNION ALL SELECT 1, format('IF to_regclass(%L) IS NOT NULL THEN RETURN; END IF; CREATE VIEW %s AS %s', o.name, o.name, rtrim(pg_get_viewdef(o.id), ';'))
  WHERE o.kind = 'view'
  UNION ALL SELECT 1, format('ALTER TABLE %s ADD CONSTRAINT %I %s', (pg_identify_object('pg_class'::regclass, conrelid, 0)).identity, conname, pg_get_constraintdef(oid))
  FROM pg_catalog.pg_constraint WHERE o.kind = 'table constraint' AND oid = o.id AND contype NOT IN ('t', 'n')
  UNION ALL SELECT 1, CASE o.kind WHEN 'index' THEN pg_get_indexdef(o.id) WHEN 'trigger' THEN pg_get_triggerdef(o.id)
    WHEN 'statistics object' THEN pg_get_statisticsobjdef(o.id) END WHERE o.unit = o.id
  UNION ALL SELECT CASE o.kind WHEN 'sequence' THEN 4 ELSE 2 END, format('ALTER %s %s OWNER TO %s', upper(o.kind), o.name, c.relowner::regrole)
  WHERE o.kind IN ('table', 'view', 'sequence')
  UNION ALL SELECT 2, format('ALTER STATISTICS %s OWNER TO %s', o.name, stxowner::regrole)
  FROM pg_catalog.pg_statistic_ext WHERE o.kind = 'statistics object' AND oid = o.id

  UNION ALL SELECT made.* FROM pg_catalog.pg_sequence
  JOIN pg_catalog.pg_depend ON classid = o.class AND objid = seqrelid AND refclassid = classid AND deptype IN ('a', 'i')
  JOIN columns ON attrelid = refobjid AND attnum = refobjsubid,
  format('INCREMENT %s MINVALUE %s MAXVALUE %s START %s CACHE %s%s', seqincrement, seqmin, seqmax, seqstart, seqcache, CASE WHEN seqcycle THEN ' CYCLE' END) options,
  LATERAL (VALUES (3, CASE deptype WHEN 'a' THEN format('CREATE %sSEQUENCE %s AS %s %s', CASE c.relpersistence WHEN 'u' THEN 'UNLOGGED ' END, o.name, seqtypid::regtype, options)
      ELSE format('ALTER TABLE %s ALTER COLUMN %I ADD GENERATED %s AS IDENTITY (SEQUENCE NAME %s %s)',
        path, attname, CASE attidentity WHEN 'a' THEN 'ALWAYS' ELSE 'BY DEFAULT' END, o.name, options) END),
    (5, CASE deptype WHEN 'a' THEN format('ALTER SEQUENCE %s OWNED BY %s.%I', o.name, path, attname) END)) made
  WHERE seqrelid = c.oid
  UNION ALL SELECT 6, format('ALTER TABLE %s ALTER COLUMN %I SET DEFAULT %s', (pg_identify_object('pg_class'::regclass, adrelid, 0)).identity, attname, pg_get_expr(adbin, adrelid))
  FROM pg_catalog.pg_attrdef d JOIN columns ON attrelid = adrelid AND attnum = adnum AND attgenerated = '' WHERE o.kind = 'default value' AND d.oid = o.id

  UNION ALL SELECT 7, format('ALTER %s %s ', upper(o.kind), o.name) || setting FROM unnest(ARRAY[
    (SELECT 'SET (' || string_agg(format('%s%I = %L', prefix, option_name, option_value), ', ') || ')'
      FROM (SELECT '', c.reloptions UNION ALL SELECT 'toast.', reloptions FROM pg_catalog.pg_class WHERE oid = c.reltoastrelid) lists (prefix, list), pg_options_to_table(list)),
    (SELECT 'SET TABLESPACE ' || quote_ident(spcname) FROM pg_catalog.pg_tablespace WHERE oid = c.reltablespace),
    CASE o.kind || c.relreplident::text WHEN 'tablef' THEN 'REPLICA IDENTITY FULL' WHEN 'tablen' THEN 'REPLICA IDENTITY NOTHING' END]) setting
  UNION ALL SELECT 7, format('ALTER TABLE %s ', path) || setting || quote_ident(c.relname) FROM pg_catalog.pg_index,
    unnest(ARRAY[CASE WHEN indisclustered THEN 'CLUSTER ON ' END, CASE WHEN indisreplident THEN 'REPLICA IDENTITY USING INDEX ' END]) setting WHERE indexrelid = c.oid
  UNION ALL SELECT 7, format('ALTER TABLE %s ALTER COLUMN %I SET ', path, attname) || setting FROM columns, unnest(ARRAY[
    'STATISTICS ' || nullif(attstattarget, -1), '(' || array_to_string(attoptions, ', ') || ')',
    'STORAGE ' || CASE nullif(attstorage, typstorage) WHEN 'p' THEN 'PLAIN' WHEN 'e' THEN 'EXTERNAL' WHEN 'm' THEN 'MAIN' WHEN 'x' THEN 'EXTENDED' END,
    'COMPRESSION ' || CASE to_jsonb(columns) ->> 'attcompression' WHEN 'p' THEN 'pglz' WHEN 'l' THEN 'lz4' END]) setting
  WHERE o.kind IN ('table', 'table column') AND attrelid = o.id
  UNION ALL SELECT 7, format('ALTER TABLE %s %s TRIGGER %I', tgrelid::regclass, CASE tgenabled WHEN 'D' THEN 'DISABLE' WHEN 'R' THEN 'ENABLE REPLICA' ELSE 'ENABLE ALWAYS' END, tgname)
  FROM pg_catalog.pg_trigger WHERE o.kind = 'trigger' AND oid = o.id AND tgenabled <> 'O'
  UNION ALL SELECT 7, CASE WHEN objsubid > 0 THEN format('COMMENT ON COLUMN %s.%I IS %L', relation, attname, description)
    ELSE format('COMMENT ON %s %s IS %L', upper(CASE o.kind WHEN 'table constraint' THEN 'constraint' ELSE split_part(o.kind, ' ', 1) END), o.name, description) END
  FROM pg_catalog.pg_description LEFT JOIN columns ON attrelid = objoid AND attnum = objsubid
  WHERE classoid = o.class AND objoid = o.id AND o.part IN (0, objsubid)

  -- A new object has its maker's default privileges, which the dropped one may have lacked.
  UNION ALL SELECT 8, format('REVOKE ALL ON %s FROM %s', o.name, string_agg(DISTINCT CASE grantee WHEN 0 THEN 'PUBLIC' ELSE grantee::regrole::text END, ', '))
  FROM (SELECT c.relowner UNION SELECT grantee FROM pg_catalog.pg_default_acl, aclexplode(defaclacl)) grantees (grantee)
  HAVING o.kind IN ('table', 'view', 'sequence') AND (c.relacl IS NOT NULL OR EXISTS (SELECT FROM pg_catalog.pg_default_acl))
  UNION ALL SELECT 9, format('GRANT %s ON %s TO %s%s', string_agg(privilege_type || suffix, ', '), o.id::regclass,
    CASE grantee WHEN 0 THEN 'PUBLIC' ELSE grantee::regrole::text END, CASE WHEN is_grantable THEN ' WITH GRANT OPTION' END)
  FROM (SELECT '', coalesce(c.relacl, (SELECT acldefault(CASE o.kind WHEN 'sequence' THEN 's' ELSE 'r' END::"char", c.relowner) FROM pg_catalog.pg_default_acl LIMIT 1))
      WHERE o.kind IN ('table', 'view', 'sequence')
    UNION ALL SELECT format(' (%I)', attname), attacl FROM columns WHERE o.class = 'pg_class'::regclass AND attrelid = o.id) lists (suffix, list), aclexplode(list)
  GROUP BY grantee, is_grantable
) steps (step, statement)
WHERE statement IS NOT NULL ORDER BY head.stage, head.depth DESC, o.unit, step, statement`
