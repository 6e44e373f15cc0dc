package overlap

import (
	"slices"
	"strconv"
	"strings"

	"kwdb-mcp-server/core/schema"
	"kwdb-mcp-server/core/sqltext"
)

// value is a tag's value in one spelling, so that 07 equals 7 and 1.50 equals 1.5.
type value struct {
	text string
	null bool
}

// column is a column of the table, with its family worked out once and not for each row.
type column struct {
	schema.Column
	family schema.Family
}

func newColumn(c schema.Column) column { return column{c, c.Family()} }

func (c column) canonical(wire []byte) value {
	text, _ := c.spelling(string(wire))
	return value{text, wire == nil}
}

// spelling reports false for text that only the database can read as the column's type.
func (c column) spelling(text string) (string, bool) {
	switch c.family {
	case schema.Integer:
		if n, err := strconv.ParseInt(text, 10, 64); err == nil {
			return strconv.FormatInt(n, 10), true
		}
	case schema.Fraction:
		bits := 64
		if base := c.BaseType(); base == "float4" || base == "real" {
			bits = 32
		}
		if f, err := strconv.ParseFloat(text, bits); err == nil {
			return strconv.FormatFloat(f, 'g', -1, bits), true
		}
	case schema.Boolean:
		if truth, err := strconv.ParseBool(text); err == nil {
			return strconv.FormatBool(truth), true
		}
	case schema.Text:
		return text, true
	}
	return text, false
}

// Reader gives a test of whether text can be given to Add for a column of the table. What fails it must be
// cast by the database first. The test is nil for a column of which it only matters whether it has a value.
func (b *Batch) Reader(c schema.Column) func(text []byte) bool {
	switch tag := newColumn(c); {
	case c.Name == b.timeColumn.Name:
		return func(text []byte) bool { _, ok := b.clock.parse(text); return ok }
	case c.Tag:
		return func(text []byte) bool { _, ok := tag.spelling(string(text)); return ok }
	}
	return nil
}

func (c column) literal(text string) string {
	if _, ok := c.spelling(text); ok && (c.family == schema.Integer || c.family == schema.Boolean) {
		return text
	}
	return sqltext.QuoteString(text)
}

// tagSet is a run of one statement's rows that give a device the same ordinary tags.
type tagSet struct {
	insert *Insert
	values []value
	rows   int64
}

func (in *Insert) noteTags(d *device, row [][]byte) {
	if len(in.plainTags) == 0 {
		return
	}
	values := make([]value, 0, 8)
	for i, position := range in.plainTags {
		values = append(values, in.batch.plainTags[i].canonical(valueAt(row, position)))
	}
	if last := len(d.tagSets) - 1; last >= 0 && d.tagSets[last].insert == in && slices.Equal(d.tagSets[last].values, values) {
		d.tagSets[last].rows++
	} else {
		d.tagSets = append(d.tagSets, tagSet{in, slices.Clone(values), 1})
	}
}

// TagsQuery reads the tags that the batch's devices have, for AddTags. It is "" if no row gives an ordinary tag.
func (b *Batch) TagsQuery() string {
	for _, d := range b.devices {
		for _, set := range d.tagSets {
			if slices.ContainsFunc(set.values, func(v value) bool { return !v.null }) {
				return "SELECT DISTINCT " + quotedNames(b.primaryTags, b.plainTags) + " FROM " + b.table.Path() + where(b.deviceFilters())
			}
		}
	}
	return ""
}

// AddTags takes one row of TagsQuery.
func (b *Batch) AddTags(row [][]byte) {
	if d := b.storedDevice(row); d != nil {
		d.stored = nil
		for i, tag := range b.plainTags {
			d.stored = append(d.stored, tag.canonical(valueAt(row, len(b.primaryTags)+i)))
		}
	}
}

// findIgnoredTags compares each row's tags with those that its device has, or gets from its first row.
func (b *Batch) findIgnoredTags(d *device, findings []Finding) {
	if len(d.tagSets) == 0 {
		return
	}
	kept := d.stored
	if kept == nil {
		kept = d.tagSets[0].values
	}
	for _, set := range d.tagSets {
		f, ignored := &findings[set.insert.index], false
		for i, given := range set.values {
			if given.null || given == kept[i] {
				continue
			}
			tag := b.plainTags[i]
			if ignored = true; !slices.Contains(f.IgnoredTags, tag.Name) {
				f.IgnoredTags = append(f.IgnoredTags, tag.Name)
			}
			if f.TagUpdate == "" {
				f.TagUpdate = b.tagUpdate(d, tag, given.text)
			}
		}
		if ignored {
			f.RowsWithIgnoredTags += set.rows
		}
	}
}

func (b *Batch) tagUpdate(d *device, tag column, text string) string {
	var matches []string
	for i, primary := range b.primaryTags {
		matches = append(matches, sqltext.QuoteName(primary.Name)+" = "+primary.literal(d.key[i]))
	}
	return "UPDATE " + b.table.Path() + " SET " + sqltext.QuoteName(tag.Name) + " = " + tag.literal(text) + " WHERE " + strings.Join(matches, " AND ")
}
