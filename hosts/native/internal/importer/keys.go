package importer

import (
	"context"
	"fmt"
	"hash/maphash"
	"slices"
	"strconv"

	"kwdb-mcp-server/core/schema"
	"kwdb-mcp-server/core/sqltype"
	"kwdb-mcp-server/hosts/native/internal/database"
	"kwdb-mcp-server/hosts/native/internal/load"
	"kwdb-mcp-server/hosts/native/internal/undo"
)

const (
	// maxHashedRows bounds the memory for finding repeated keys. Past it, the database finds them as it loads.
	maxHashedRows = 2 << 20
	// The table is asked for this many keys, or bytes of them, at a time.
	lookupKeys, lookupBytes = 1000, 1 << 20
)

// keys compares rows with a relational table, by one of its unique keys.
type keys struct {
	im        *Import
	names     []string
	positions []int
	seed      maphash.Seed
	hashes    []uint64
	joined    []byte
}

// uniqueKey is the primary key or else a unique index, if the file gives all of its columns.
func (im *Import) uniqueKey() []string {
	candidates := [][]string{im.Table.PrimaryKey}
	for _, index := range im.Table.Indexes {
		if index.Unique && index.Condition == "" { // a partial index lets rows outside it repeat
			candidates = append(candidates, index.Columns)
		}
	}
	for _, key := range candidates {
		if len(key) > 0 && !slices.ContainsFunc(key, func(name string) bool { return !slices.Contains(im.columns, name) }) {
			return key
		}
	}
	return nil
}

func (im *Import) newKeys() *keys {
	k := &keys{im: im, names: im.uniqueKey(), seed: maphash.MakeSeed()}
	for _, name := range k.names {
		k.positions = append(k.positions, slices.Index(im.columns, name))
	}
	return k
}

func (k *keys) add(row [][]byte) {
	if k.names == nil || k.im.Rows > maxHashedRows {
		return
	}
	k.joined = k.joined[:0]
	for _, position := range k.positions {
		if row[position] == nil { // equal to no other
			return
		}
		k.joined = append(append(k.joined, row[position]...), 0)
	}
	k.hashes = append(k.hashes, maphash.Bytes(k.seed, k.joined))
}

func (k *keys) compare(ctx context.Context) (c Comparison, err error) {
	im := k.im
	if k.names == nil {
		c.Warnings = []string{"The file gives no unique key of the table, so rows that it already has are not recognised: a second import adds them again."}
		return c, nil
	}
	if im.Rows <= maxHashedRows {
		slices.Sort(k.hashes)
		c.Repeated = new(int64(len(k.hashes) - len(slices.Compact(k.hashes))))
	}
	k.hashes = nil
	existing, err := k.countExisting(ctx)
	switch {
	case err == nil:
		c.Existing = &existing
	case !database.IsForbidden(err):
		return c, err
	}
	key := schema.QuotedList(k.names)
	if im.OnConflict == load.Overwrite {
		if c.Existing == nil {
			c.Effect.Danger = "It overwrites the rows with the same " + key + ", which this user may not count."
		} else if existing > 0 {
			c.Effect.Danger = fmt.Sprintf("It would overwrite existing rows with the same %s: %d.", key, existing)
		}
		if c.Repeated != nil && *c.Repeated > 0 {
			c.Warnings = []string{fmt.Sprintf("Rows that repeat the %s of an earlier one replace it: %d.", key, *c.Repeated)}
		}
	}
	return c, nil
}

func (k *keys) countExisting(ctx context.Context) (count int64, err error) {
	first, err := k.im.tenant.Query(ctx, "SELECT 1 FROM "+k.im.Table.Path()+" LIMIT 1")
	if err != nil || len(first.Values) == 0 {
		return 0, err
	}
	err = k.eachLookup(ctx, func(from string) error {
		found, err := k.im.tenant.Query(ctx, "SELECT count(*)"+from)
		if err != nil {
			return err
		}
		n, err := strconv.ParseInt(found.Value(), 10, 64)
		count += n
		return err
	})
	return count, err
}

// eachLookup gives the FROM and WHERE that find the file's keys in the table, some at a time.
func (k *keys) eachLookup(ctx context.Context, ask func(from string) error) error {
	var literals []sqltype.Literal
	for _, name := range k.names {
		column, _ := k.im.Table.Column(name)
		literals = append(literals, k.im.Table.LiteralFor(column))
	}
	var list []byte
	count := 0
	flush := func() error {
		if count == 0 {
			return nil
		}
		from := " FROM " + k.im.Table.Path() + " WHERE (" + schema.QuotedList(k.names) + ") IN (" + string(list[:len(list)-1]) + ")"
		list, count = list[:0], 0
		return ask(from)
	}
	err := k.im.eachRow(ctx, func(row [][]byte) (err error) {
		separator := byte('(')
		for i, position := range k.positions {
			if list, err = literals[i](append(list, separator), row[position]); err != nil {
				return err
			}
			separator = ','
		}
		list, count = append(list, "),"...), count+1
		if count < lookupKeys && len(list) < lookupBytes {
			return nil
		}
		return flush()
	})
	if err != nil {
		return err
	}
	return flush()
}

func (k *keys) save(ctx context.Context, writer *undo.Writer) error {
	var all []string
	for _, column := range k.im.Table.Columns {
		all = append(all, column.Name)
	}
	return k.eachLookup(ctx, func(from string) error {
		return k.im.read(ctx, "SELECT "+schema.QuotedList(all)+from, writer.Table(k.im.Table.Entry))
	})
}

func (k *keys) prepare(target *load.Target) func([][]byte) bool {
	target.Key = k.names
	if k.names == nil && target.OnConflict == load.Overwrite {
		target.OnConflict = load.Fail
	}
	return nil
}
