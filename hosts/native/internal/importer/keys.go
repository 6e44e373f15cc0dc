package importer

import (
	"context"
	"fmt"
	"hash/maphash"
	"slices"
	"strconv"

	"kwdb-mcp-server/core/result"
	"kwdb-mcp-server/core/schema"
	"kwdb-mcp-server/core/sqltext"
	"kwdb-mcp-server/hosts/native/internal/database"
	"kwdb-mcp-server/hosts/native/internal/load"
	"kwdb-mcp-server/hosts/native/internal/write"
)

// maxHashedRows bounds the memory for finding repeated keys. Past it, the database finds them as it loads.
const maxHashedRows = 2 << 20

// keys compares rows with a relational table, by its unique keys.
type keys struct {
	im  *Import
	all []*uniqueKey
	// isOld says of each row whether a stored or an earlier row has one of its keys. It is nil if none has.
	isOld              []bool
	existing, repeated int64
}

type uniqueKey struct {
	names         []string
	positions     []int
	nullsAreEqual bool
	seed          maphash.Seed
	hashes        []uint64
	joined        []byte
	// isTaken has the hashes that several rows have, and says whether a row so far would leave that key in the table.
	isTaken map[uint64]bool
}

// uniqueKeys are the primary key and the unique indexes, where the file gives all of their columns.
func (im *Import) uniqueKeys() (given [][]string) {
	for _, key := range im.Table.UniqueKeys() {
		isGiven := !slices.ContainsFunc(key, func(name string) bool { return !slices.Contains(im.columns, name) })
		if isGiven && !slices.ContainsFunc(given, func(other []string) bool { return slices.Equal(key, other) }) {
			given = append(given, key)
		}
	}
	return given
}

func (im *Import) newKeys() *keys {
	k := &keys{im: im}
	for _, names := range im.uniqueKeys() {
		key := &uniqueKey{names: names, nullsAreEqual: im.Table.NullsAreEqual(names), seed: maphash.MakeSeed(), isTaken: map[uint64]bool{}}
		for _, name := range names {
			key.positions = append(key.positions, slices.Index(im.columns, name))
		}
		if k.all = append(k.all, key); im.OnConflict == load.Overwrite { // which finds a row by the first alone
			break
		}
	}
	return k
}

// hash is not ok for a key that equals no other.
func (k *uniqueKey) hash(row [][]byte) (_ uint64, ok bool) {
	k.joined = k.joined[:0]
	for _, position := range k.positions {
		if row[position] == nil && !k.nullsAreEqual {
			return 0, false
		}
		k.joined = result.AppendKey(k.joined, row[position:position+1])
	}
	return maphash.Bytes(k.seed, k.joined), true
}

func (k *keys) add(row [][]byte) {
	if k.im.Rows > maxHashedRows {
		return
	}
	for _, key := range k.all {
		if hash, ok := key.hash(row); ok {
			key.hashes = append(key.hashes, hash)
		}
	}
}

func (k *uniqueKey) findRepeats() {
	slices.Sort(k.hashes)
	for i := 1; i < len(k.hashes); i++ {
		if k.hashes[i] == k.hashes[i-1] {
			k.isTaken[k.hashes[i]] = false
		}
	}
	k.hashes = nil
}

func (k *keys) compare(ctx context.Context) (c comparison, err error) {
	im := k.im
	if k.all == nil {
		c.warnings = []string{"The file gives no unique key of the table, so rows that it already has are not recognised: a second import adds them again."}
		if im.OnConflict == load.Skip {
			c.isNew = func([][]byte) bool { return true }
			c.lacksOnConflict, err = im.refusesOnConflict(ctx)
		}
		return c, err
	}
	for _, key := range k.all {
		key.findRepeats()
	}
	first, err := im.tenant.Query(ctx, "SELECT 1 FROM "+im.Table.Path()+" LIMIT 1")
	mayRead := !database.IsForbidden(err)
	if err != nil && mayRead {
		return c, err
	}
	if hasRows := len(first.Values) > 0; hasRows || slices.ContainsFunc(k.all, func(key *uniqueKey) bool { return len(key.isTaken) > 0 }) {
		if err = k.rehearse(ctx, hasRows); database.IsForbidden(err) {
			mayRead, err = false, k.rehearse(ctx, false)
		}
		if err != nil {
			return c, err
		}
	}
	if im.Rows <= maxHashedRows {
		c.repeated = &k.repeated
	}
	c.load = write.Load{Key: k.all[0].names, Columns: im.columns, Rows: im.rows, MeetsNone: mayRead && k.existing == 0}
	if mayRead {
		c.existing = &k.existing
	}
	row := -1
	c.isNew = func([][]byte) bool { row++; return row >= len(k.isOld) || !k.isOld[row] }
	if im.OnConflict == load.Fail {
		return c, nil
	}
	if im.OnConflict == load.Overwrite {
		k.weighOverwrite(&c)
	}
	c.lacksOnConflict, err = im.refusesOnConflict(ctx)
	return c, err
}

func (k *keys) weighOverwrite(c *comparison) {
	key := schema.QuotedList(c.load.Key)
	if c.existing == nil {
		c.effect.Danger = "It overwrites the rows with the same " + key + ", which this user may not count."
	} else if k.existing > 0 {
		c.effect.Replaced, c.effect.Danger = k.existing, fmt.Sprintf("It would overwrite existing rows with the same %s: %d.", key, k.existing)
	}
	if countOf(c.repeated) > 0 {
		c.warnings = []string{fmt.Sprintf("Rows that repeat the %s of an earlier one replace it: %d.", key, k.repeated)}
	}
}

// rehearsedKey is one key of one row.
type rehearsedKey struct {
	hash                 uint64
	isRepeated, isStored bool
}

// rehearse goes through the rows in order, as the load would, since a row that is skipped for one key leaves its others free.
func (k *keys) rehearse(ctx context.Context, askTable bool) error {
	k.isOld, k.existing, k.repeated = nil, 0, 0
	batches := make([]*load.Tuples, len(k.all))
	var rows [][]rehearsedKey
	start := func() {
		rows = rows[:0]
		for i, key := range k.all {
			batches[i] = load.NewTuples(k.im.Table, key.names, k.im.columns)
		}
	}
	flush := func() error {
		for i, batch := range batches {
			if err := k.findStored(ctx, batch, func(place int) { rows[place][i].isStored = true }); err != nil {
				return err
			}
		}
		for _, row := range rows {
			k.isOld = append(k.isOld, k.meets(row))
		}
		start()
		return nil
	}
	start()
	return k.im.rows(ctx).InBatches(func(values [][]byte) bool {
		row := make([]rehearsedKey, len(k.all))
		for i, key := range k.all {
			if hash, ok := key.hash(values); ok {
				row[i].hash = hash
				_, row[i].isRepeated = key.isTaken[hash]
			}
			if askTable {
				batches[i].Add(values)
			}
		}
		rows = append(rows, row)
		return !askTable || slices.ContainsFunc(batches, (*load.Tuples).IsFull)
	}, flush)
}

// meets counts a row that has the key of an earlier one or of a stored one, and notes the keys that are in the table after it.
func (k *keys) meets(row []rehearsedKey) bool {
	var isRepeat, isStored bool
	for i, own := range row {
		isRepeat, isStored = isRepeat || own.isRepeated && k.all[i].isTaken[own.hash], isStored || own.isStored
	}
	for i, own := range row {
		if own.isRepeated && (own.isStored || !isRepeat && !isStored) {
			k.all[i].isTaken[own.hash] = true
		}
	}
	if isRepeat {
		k.repeated++
	} else if isStored {
		k.existing++
	}
	return isRepeat || isStored
}

// findStored counts first, which is quicker, and enough where the rows are all new.
func (k *keys) findStored(ctx context.Context, batch *load.Tuples, found func(place int)) error {
	if batch.Len() == 0 {
		return nil
	}
	count, err := k.im.tenant.Query(ctx, batch.CountStored(k.im.Table))
	if err != nil || count.Value() == "0" {
		return err
	}
	if count.Value() == strconv.Itoa(batch.Len()) { // as the key is unique, each is there
		for place := range batch.Len() {
			found(place)
		}
		return nil
	}
	places, err := k.im.tenant.Query(ctx, batch.WhichStored(k.im.Table))
	for _, row := range places.Values {
		place, err := strconv.Atoi(row[0])
		if err != nil || place < 0 || place >= batch.Len() {
			return fmt.Errorf("the database gave %.20q for a row's place", row[0])
		}
		found(place)
	}
	return err
}

// refusesOnConflict reports a table for which PostgreSQL refuses ON CONFLICT.
func (im *Import) refusesOnConflict(ctx context.Context) (bool, error) {
	if im.Table.Dialect != sqltext.PostgreSQL {
		return false, nil
	}
	found, err := im.tenant.Query(ctx, `SELECT 1 FROM pg_catalog.pg_index WHERE indrelid = $1::regclass AND NOT indimmediate
UNION ALL SELECT 1 FROM pg_catalog.pg_rewrite WHERE ev_class = $1::regclass AND ev_type IN ('2', '3')`, im.Table.Path())
	return len(found.Values) > 0, err
}
