package overlap

import (
	"slices"

	"kwdb-mcp-server/core/internal/lists"
	"kwdb-mcp-server/core/sqltext"
)

// tagSet is a run of one statement's rows that give a device the same ordinary tags.
type tagSet struct {
	insert *Insert
	values []value
	rows   int64
}

func (in *Insert) noteTags(d *device, row [][]byte) {
	if len(in.ordinaryTags) == 0 {
		return
	}
	values := make([]value, 0, 8)
	for i, position := range in.ordinaryTags {
		values = append(values, in.batch.ordinaryTags[i].canonical(lists.At(row, position)))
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
				return "SELECT " + quotedNames(b.primaryTags, b.ordinaryTags) + " FROM " + b.table.Devices() + where(b.deviceFilters())
			}
		}
	}
	return ""
}

// AddTags takes one row of TagsQuery.
func (b *Batch) AddTags(row [][]byte) {
	if d := b.storedDevice(row); d != nil {
		d.stored = nil
		for i, tag := range b.ordinaryTags {
			d.stored = append(d.stored, tag.canonical(lists.At(row, len(b.primaryTags)+i)))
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
			tag := b.ordinaryTags[i]
			ignored = true
			f.IgnoredTags = lists.AppendNew(f.IgnoredTags, tag.Name)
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
	return "UPDATE " + b.table.Path() + " SET " + sqltext.QuoteName(tag.Name) + " = " + tag.literal(text) + where(matches)
}
