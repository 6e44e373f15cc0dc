package schema

import (
	"fmt"
	"slices"

	"kwdb-mcp-server/core/result"
)

const (
	// Of more than maxListedPartitions, a description shows partitionsAtEachEnd of the first and the last.
	maxListedPartitions = 30
	partitionsAtEachEnd = 5
	maxPartitionValues  = 200
)

// tableKey identifies a table among those of a connection.
type tableKey struct{ database, schema, name string }

func (e Entry) key() tableKey { return tableKey{e.Database, e.Schema, e.Name} }

func (e Entry) parentKey() tableKey { return tableKey{e.Database, e.ParentSchema, e.ParentName} }

// partitionsByOwner gives the entries that are listed in their own right, and the partitions, at any depth,
// that each of them stands for. A partition whose parent is not among the entries stands for itself.
func partitionsByOwner(entries []Entry) (owners []Entry, partitions map[tableKey][]Entry) {
	children, parents := map[tableKey][]Entry{}, map[tableKey]bool{}
	for _, e := range entries {
		if e.PartitionCount > 0 {
			parents[e.key()] = true
		}
	}
	for _, e := range entries {
		if parents[e.parentKey()] {
			children[e.parentKey()] = append(children[e.parentKey()], e)
		} else {
			owners = append(owners, e)
		}
	}
	partitions = map[tableKey][]Entry{}
	for _, owner := range owners {
		for next := []Entry{owner}; len(next) > 0; next = next[1:] {
			if below := children[next[0].key()]; below != nil {
				delete(children, next[0].key())
				partitions[owner.key()], next = append(partitions[owner.key()], below...), append(next, below...)
			}
		}
	}
	return owners, partitions
}

// WithoutPartitions leaves out the partitions that another of the entries stands for.
func WithoutPartitions(entries []Entry) []Entry {
	owners, _ := partitionsByOwner(entries)
	return owners
}

// shortened is the partitioning as a description shows it.
func (p *Partitioning) shortened() *Partitioning {
	if p == nil {
		return nil
	}
	short := *p
	short.Of, short.Partitions = result.Cut(p.Of, 2*maxPartitionValues), slices.Clone(p.Partitions)
	if all := len(p.Partitions); all > maxListedPartitions {
		short.Partitions = slices.Delete(short.Partitions, partitionsAtEachEnd, all-partitionsAtEachEnd)
		short.Notice = fmt.Sprintf("These are the first and last %d of %d partitions.", partitionsAtEachEnd, all)
	}
	for i := range short.Partitions {
		short.Partitions[i].Values = result.Cut(short.Partitions[i].Values, maxPartitionValues)
	}
	return &short
}
