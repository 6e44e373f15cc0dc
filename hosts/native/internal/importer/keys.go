package importer

import (
	"context"
	"fmt"
	"hash/maphash"
	"slices"
	"strconv"

	"kwdb-mcp-server/core/schema"
	"kwdb-mcp-server/hosts/native/internal/database"
	"kwdb-mcp-server/hosts/native/internal/load"
	"kwdb-mcp-server/hosts/native/internal/write"
)

// maxHashedRows bounds the memory for finding repeated keys. Past it, the database finds them as it loads.
const maxHashedRows = 2 << 20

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
	for _, key := range im.Table.UniqueKeys() {
		if !slices.ContainsFunc(key, func(name string) bool { return !slices.Contains(im.columns, name) }) {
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

func (k *keys) compare(ctx context.Context) (c comparison, err error) {
	im := k.im
	if k.names == nil {
		c.warnings = []string{"The file gives no unique key of the table, so rows that it already has are not recognised: a second import adds them again."}
		return c, nil
	}
	if im.Rows <= maxHashedRows {
		slices.Sort(k.hashes)
		c.repeated = new(int64(len(k.hashes) - len(slices.Compact(k.hashes))))
	}
	k.hashes = nil
	existing, err := k.countExisting(ctx)
	c.load = write.Load{Key: k.names, Columns: im.columns, Rows: im.source, MeetsNone: err == nil && existing == 0}
	switch {
	case err == nil:
		c.existing = &existing
	case !database.IsForbidden(err):
		return c, err
	}
	key := schema.QuotedList(k.names)
	if im.OnConflict == load.Overwrite {
		if c.existing == nil {
			c.effect.Danger = "It overwrites the rows with the same " + key + ", which this user may not count."
		} else if existing > 0 {
			c.effect.Replaced, c.effect.Danger = existing, fmt.Sprintf("It would overwrite existing rows with the same %s: %d.", key, existing)
		}
		if c.repeated != nil && *c.repeated > 0 {
			c.warnings = []string{fmt.Sprintf("Rows that repeat the %s of an earlier one replace it: %d.", key, *c.repeated)}
		}
	}
	return c, nil
}

func (k *keys) countExisting(ctx context.Context) (count int64, err error) {
	first, err := k.im.tenant.Query(ctx, "SELECT 1 FROM "+k.im.Table.Path()+" LIMIT 1")
	if err != nil || len(first.Values) == 0 {
		return 0, err
	}
	err = load.NewTuples(k.im.Table, k.names, k.im.columns).EachBatch(k.im.source(ctx), func(keys *load.Tuples) error {
		found, err := k.im.tenant.Query(ctx, "SELECT count(*) FROM "+k.im.Table.Path()+" WHERE "+keys.Filter())
		if err != nil {
			return err
		}
		n, err := strconv.ParseInt(found.Value(), 10, 64)
		count += n
		return err
	})
	return count, err
}
