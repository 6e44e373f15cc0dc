// Package storage says what takes the space, and when the stores will be full.
package storage

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"kwdb-mcp-server/core/internal/lists"
	"kwdb-mcp-server/core/sqltext"
)

// Evidence is all that could be read.
type Evidence struct {
	Now     time.Time
	Dialect sqltext.Dialect
	Tables  []*Table
	// WholeCluster says that Tables leaves none out, for want of a privilege or by the caller's choice.
	WholeCluster bool
	// DatabaseBytes is the size of a PostgreSQL database.
	DatabaseBytes int64
	Stores        []Store
	// Missing has a sentence for each thing that could not be read.
	Missing []string
}

// Report is the answer of check-storage.
type Report struct {
	Stores        []StoreReport `json:"stores"`
	DatabaseBytes int64         `json:"database_bytes,omitzero"`
	TableCount    int           `json:"table_count"`
	Tables        []TableReport `json:"tables"`
	// Notes say how to read the sizes.
	Notes   []string `json:"notes,omitempty"`
	Missing []string `json:"missing,omitempty"`
}

// Judge lists the stores, the fullest first, and the largest tables.
func Judge(e Evidence) Report {
	retention, listed := e.retentionEffect(), Largest(e.Tables)
	r := Report{
		Stores:        lists.Map(e.Stores, func(s Store) StoreReport { return s.report(e.Now, retention) }),
		Tables:        lists.Map(listed, (*Table).report),
		DatabaseBytes: e.DatabaseBytes, TableCount: len(e.Tables), Missing: slices.Clone(e.Missing),
	}
	slices.SortFunc(r.Stores, func(a, b StoreReport) int { return cmp.Or(cmp.Compare(a.FreePercent, b.FreePercent), a.ID-b.ID) })
	r.Notes = e.notes(listed)
	if silent := e.silentNodes(); len(silent) > 0 {
		r.Missing = append(r.Missing, "Time-series sizes leave out what is on node "+strings.Join(silent, ", ")+", which did not answer.")
	}
	return r
}

// silentNodes are those with a store that gave no size for some table. KWDB leaves them out with no word.
func (e Evidence) silentNodes() (ids []string) {
	for _, store := range e.Stores {
		lacksNode := func(t *Table) bool { return len(t.Nodes) > 0 && !slices.Contains(t.Nodes, store.Node) }
		if slices.ContainsFunc(e.Tables, lacksNode) {
			ids = lists.AppendNew(ids, strconv.Itoa(store.Node))
		}
	}
	return ids
}

func (e Evidence) notes(listed []*Table) (notes []string) {
	if e.Dialect == sqltext.PostgreSQL {
		return []string{"A table's bytes include its indexes, TOAST and partitions."}
	}
	if slices.ContainsFunc(listed, func(t *Table) bool { return t.TimeSeries && t.Measured }) {
		notes = append(notes, "A time-series table's bytes are its flushed data, with every replica on every node added up. Rows still in memory, tags and logs are not counted.")
	}
	if slices.ContainsFunc(listed, func(t *Table) bool { return !t.TimeSeries && t.Measured }) {
		notes = append(notes, "A relational table's bytes are keys and values before compression, with old versions and every replica. "+
			"One that shares a range with other tables has at_most_bytes, which counts them too.")
	}
	unlisted := lists.Count(e.Tables, func(t *Table) bool { return t.isUnflushed() && !slices.Contains(listed, t) })
	if unlisted > 0 {
		notes = append(notes, fmt.Sprintf("Of the time-series tables not listed, %d have nothing flushed to disk; they may have rows in memory.", unlisted))
	}
	return notes
}
