package undo

import (
	"context"
	"slices"

	"kwdb-mcp-server/core/preview"
	"kwdb-mcp-server/core/result"
	"kwdb-mcp-server/core/schema"
	"kwdb-mcp-server/core/sqltext"
	"kwdb-mcp-server/hosts/native/internal/catalog"
	"kwdb-mcp-server/hosts/native/internal/database"
	"kwdb-mcp-server/hosts/native/internal/load"
)

// Compared is the rows of a file, set against their tables.
type Compared struct {
	// Tables is what the latest comparison found.
	Tables []Difference

	tenant  *database.Tenant
	catalog *catalog.Catalog
	file    *File
	parts   []*comparison
}

// Compare only reads. It fails if a table can no longer take its rows.
func Compare(ctx context.Context, tenant *database.Tenant, file *File) (*Compared, error) {
	r := &Compared{tenant: tenant, file: file}
	if err := r.findTables(ctx); err != nil {
		return nil, err
	}
	return r, r.Again(ctx, nil)
}

func (r *Compared) findTables(ctx context.Context) (err error) {
	if r.catalog, err = catalog.Open(ctx, r.tenant); err != nil {
		return err
	}
	r.parts = nil
	tables := map[[3]string]*schema.Table{}
	for _, p := range r.file.parts {
		if p.rows == 0 {
			continue
		}
		table, isKnown := tables[p.Table]
		if !isKnown {
			table, _, err = r.catalog.Stored(ctx, p.Table[:])
			if err != nil && (!database.IsMissing(err) || !r.file.recreates(p.Table, "")) {
				return err
			}
			tables[p.Table] = table
		}
		isDropped := func(name string) bool {
			_, exists := table.Column(name)
			return !exists && r.file.recreates(p.Table, name)
		}
		c := &comparison{part: p}
		if table != nil && !slices.ContainsFunc(p.Columns, isDropped) {
			if c, err = newComparison(p, table); err != nil {
				return err
			}
		}
		r.parts = append(r.parts, c)
	}
	return nil
}

func (f *File) recreates(table [3]string, column string) bool {
	return slices.ContainsFunc(f.Recreations, func(r schema.Recreation) bool { return r.Path == table && r.Column == column && r.Before != nil })
}

// Again compares anew. If taken is not nil, it gets the rows that Write would replace or remove.
func (r *Compared) Again(ctx context.Context, taken *Writer) error {
	r.Tables = nil
	for _, c := range r.parts {
		keep := func(_, _ [][]byte) error { return nil }
		if taken != nil && c.layout.Table != nil {
			add := taken.Given(c.layout)
			keep = func(_, now [][]byte) error { return add(now) }
		}
		if err := r.compare(ctx, c, keep); err != nil {
			return err
		}
		r.Tables = merged(r.Tables, c.Difference)
	}
	return nil
}

// Total adds up what the latest comparison found.
func (r *Compared) Total() (total Difference) {
	for _, d := range r.Tables {
		total.add(d)
	}
	return total
}

func (d *Difference) add(other Difference) {
	d.Missing, d.Replaced, d.Unchanged, d.Added = d.Missing+other.Missing, d.Replaced+other.Replaced, d.Unchanged+other.Unchanged, d.Added+other.Added
	d.Columns = slices.Compact(slices.Sorted(slices.Values(slices.Concat(d.Columns, other.Columns))))
}

// merged has one Difference for a table, however many statements changed it.
func merged(all []Difference, d Difference) []Difference {
	at := slices.IndexFunc(all, func(known Difference) bool { return known.Table == d.Table && known.Counts == d.Counts })
	if at < 0 {
		return append(all, d)
	}
	all[at].add(d)
	return all
}

// taker gets a row of the table that an undo would replace or remove, with the saved row that replaces it, if there is
// one. Both are in the comparison's layout.
type taker func(saved, now [][]byte) error

// compare fills the Difference.
func (r *Compared) compare(ctx context.Context, c *comparison, take taker) error {
	path := c.part.Table
	c.Difference = Difference{Table: schema.Entry{Dialect: r.catalog.Dialect, Database: path[0], Schema: path[1], Name: path[2]}.Path()}
	c.missing, c.replaced = make(bitSet, c.part.rows/8+1), make(bitSet, c.part.rows/8+1)
	if c.part.Devices {
		c.Counts = "devices"
	}
	switch {
	case c.layout.Table == nil && c.part.Role == preview.AddedKeys:
		return nil
	case c.layout.Table == nil:
		c.Missing = c.part.rows
		return nil
	case c.part.Role == preview.AddedKeys:
		return r.findAdded(ctx, c, take)
	case c.part.Keyless:
		return r.compareKeyless(ctx, c)
	}
	return r.compareByKey(ctx, c, take)
}

// scan gives a query's rows in the text in which they would be saved. start is called before each try.
func (r *Compared) scan(ctx context.Context, sql string, start func(), take func(row [][]byte)) error {
	sink := &result.EachRow{Start: func([]result.Column) { start() }}
	sink.Take = func(row [][]byte) error { take(exactText(sink.Columns, row)); return nil }
	return r.tenant.Scan(ctx, sql, nil, sink)
}

// rowsWhere holds the rows that a condition finds, so it must find few.
func (r *Compared) rowsWhere(ctx context.Context, c *comparison, where string) (rows [][][]byte, err error) {
	err = r.scan(ctx, c.layout.SelectAll()+" WHERE "+where, func() { rows = nil }, func(row [][]byte) { rows = append(rows, cloneRow(row)) })
	return rows, err
}

// compareKeyless reads the whole table. A saved row is missing if the table has fewer like it than were saved.
func (r *Compared) compareKeyless(ctx context.Context, c *comparison) error {
	var body []byte
	digest := func(row [][]byte) rowDigest { body = appendRow(body[:0], row); return digestOfRow(body) }
	present := map[rowDigest]int32{}
	err := r.file.rowsOf(c.part)(func(row [][]byte) error { present[digest(row)] = 0; return nil })
	if err != nil {
		return err
	}
	forget := func() {
		for key := range present {
			present[key] = 0
		}
	}
	err = r.scan(ctx, c.layout.SelectAll(), forget, func(row [][]byte) {
		key := digest(row)
		if count, isSaved := present[key]; isSaved {
			present[key] = count + 1
		}
	})
	if err != nil {
		return err
	}
	return r.file.rowsOf(c.part)(func(row [][]byte) error {
		if key := digest(row); present[key] > 0 {
			present[key]--
			c.Unchanged++
		} else {
			c.missing.set(c.Missing + c.Unchanged)
			c.Missing++
		}
		return nil
	})
}

// findAdded counts the rows that still have the keys which the write added.
func (r *Compared) findAdded(ctx context.Context, c *comparison, take taker) error {
	found := func(rows [][][]byte) error {
		c.Added += int64(len(rows))
		return load.Held(rows...)(func(row [][]byte) error { return take(nil, row) })
	}
	if c.isTimeSeries() {
		return r.eachAddedToDevice(ctx, c, func(a addedToDevice) error { return found(a.rows) })
	}
	return load.NewTuples(c.layout.Table, c.part.Columns, c.part.Columns).EachBatch(r.file.rowsOf(c.part), func(keys *load.Tuples) error {
		rows, err := r.rowsWhere(ctx, c, keys.Filter())
		if err != nil {
			return err
		}
		return found(rows)
	})
}

// Triggers names those that Write would set off.
func (r *Compared) Triggers(ctx context.Context) (names []string) {
	for _, c := range r.parts {
		if c.layout.Table == nil || c.isTimeSeries() {
			continue
		}
		rowsByVerb := map[string]int64{"insert": c.Missing, "update": c.Replaced, "delete": c.Added}
		triggers, _ := r.catalog.Triggers(ctx, c.layout.Table.Path()) // the undo works without the warning
		for _, trigger := range triggers {
			isPassedOver := trigger.IsRule && trigger.Verb == "insert" // as COPY heeds no rule
			if name := trigger.String() + " of " + sqltext.QuoteName(c.part.Table[2]); rowsByVerb[trigger.Verb] > 0 && !isPassedOver && !slices.Contains(names, name) {
				names = append(names, name)
			}
		}
	}
	return names
}

// Narrow drops from a saved write the rows that it left as they were, so that its undo keeps later changes to them.
func (d *Directory) Narrow(ctx context.Context, tenant *database.Tenant, owner Owner, saved Saved) (Saved, error) {
	file, err := d.Read(owner, saved.ID)
	if err != nil {
		return saved, err
	}
	defer file.Close()
	r, err := Compare(ctx, tenant, file)
	if err != nil {
		return saved, err
	}
	narrowed, err := d.write(saved.ID, file.Header, func(w *Writer) error {
		for _, recreation := range file.Recreations {
			w.Define(recreation)
		}
		for _, c := range r.parts {
			rows := r.marked(c, c.missing, c.replaced)
			if c.layout.Table == nil || c.part.Role != preview.WholeRows || c.part.Keyless {
				rows = file.rowsOf(c.part)
			}
			w.startSection(c.part.Section)
			if err := rows(func(row [][]byte) error { w.addRow(appendRow(nil, row)); return w.err }); err != nil {
				return err
			}
		}
		file.Close() // Windows replaces no open file
		return nil
	})
	if err != nil {
		return saved, err
	}
	if narrowed.ID == "" {
		saved.Remove()
	}
	return narrowed, nil
}

// marked gives the part's rows that have a bit in one of the sets.
func (r *Compared) marked(c *comparison, sets ...bitSet) load.Source {
	return func(take func(row [][]byte) error) error {
		n := int64(-1)
		return r.file.rowsOf(c.part)(func(row [][]byte) error {
			n++
			for _, set := range sets {
				if set.has(n) {
					return take(row)
				}
			}
			return nil
		})
	}
}
