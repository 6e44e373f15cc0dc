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

func canonical(column schema.Column, wire []byte) value {
	text, _ := spelling(column, string(wire))
	return value{text, wire == nil}
}

// spelling reports false for text that only the database can read as the column's type.
func spelling(column schema.Column, text string) (string, bool) {
	switch column.Family() {
	case schema.Integer:
		if n, err := strconv.ParseInt(text, 10, 64); err == nil {
			return strconv.FormatInt(n, 10), true
		}
	case schema.Fraction:
		bits := 64
		if base := column.BaseType(); base == "float4" || base == "real" {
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

// Understands reports whether text can be given to Add for the named column. If not, have the database cast it first.
func (b *Batch) Understands(column schema.Column, text string) bool {
	if column.Name == b.table.TimeColumn() {
		_, ok := b.clock.parse(text)
		return ok || text == Now
	}
	_, ok := spelling(column, text)
	return ok || !column.Tag
}

func literal(column schema.Column, text string) string {
	if family := column.Family(); family == schema.Integer || family == schema.Boolean {
		if _, ok := spelling(column, text); ok {
			return text
		}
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
		values = append(values, canonical(in.batch.plainTags[i], valueAt(row, position)))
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
		for i, column := range b.plainTags {
			d.stored = append(d.stored, canonical(column, valueAt(row, len(b.primaryTags)+i)))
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

func (b *Batch) tagUpdate(d *device, tag schema.Column, text string) string {
	var matches []string
	for i, primary := range b.primaryTags {
		matches = append(matches, sqltext.QuoteName(primary.Name)+" = "+literal(primary, d.key[i]))
	}
	return "UPDATE " + b.table.Path() + " SET " + sqltext.QuoteName(tag.Name) + " = " + literal(tag, text) + " WHERE " + strings.Join(matches, " AND ")
}
