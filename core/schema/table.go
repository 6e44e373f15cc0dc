// Package schema is the model of databases and tables: finding one by name, paging and searching
// them, and example queries.
package schema

import (
	"slices"
	"strings"

	"kwdb-mcp-server/core/internal/lists"
	"kwdb-mcp-server/core/sqltext"
	"kwdb-mcp-server/core/sqltype"
)

// Table types, as KWDB names them.
const (
	BaseTable  = "BASE TABLE"
	TimeSeries = "TIME SERIES TABLE"
	View       = "VIEW"

	MaterializedView = "MATERIALIZED VIEW"
	sparseTimeSeries = "SPARSE " + TimeSeries
)

// KeptForEver is the Retention of a time-series table that has none.
const KeptForEver = "none: rows are kept for ever"

// Database is one database of a cluster.
type Database struct {
	Name, Engine, Comment string
	Encoding, Owner       string
	Current               bool
	// Reachable is false for PostgreSQL's other databases, which a connection cannot look into.
	Reachable bool
}

// Entry is a table or view in a listing.
type Entry struct {
	Dialect                sqltext.Dialect
	Database, Schema, Name string
	Type, Comment          string
	// IsSparse is set for a sparse time-series table.
	IsSparse bool
	// Local says that the bare name finds it on this connection.
	Local bool
	// Forbidden says that the user has no privilege on it.
	Forbidden bool
	// NotUTF8 says that its name or schema is stored in another encoding. They are shown as a guess,
	// and no statement can spell them.
	NotUTF8 bool
	// ParentSchema and ParentName are the table that a partition of PostgreSQL is a part of.
	ParentSchema, ParentName string
	// PartitionCount is the table's own partitions on PostgreSQL, and SubPartitionCount all those beneath them.
	PartitionCount, SubPartitionCount int
}

// SetType takes a type as the database lists it. Every kind of time-series table has the Type TimeSeries.
func (e *Entry) SetType(listed string) {
	if e.Type, e.IsSparse = listed, listed == sparseTimeSeries; strings.Contains(listed, "TIME SERIES") {
		e.Type = TimeSeries
	}
}

// ShownType is the type as people are told it.
func (e Entry) ShownType() string {
	if e.IsSparse {
		return sparseTimeSeries
	}
	return e.Type
}

// NotUTF8Reason says why an entry that is NotUTF8 cannot be used.
const NotUTF8Reason = "its name is not stored as UTF-8, so SQL from this server cannot spell it"

// Path is the name that finds the table from anywhere that can reach it.
func (e Entry) Path() string {
	if e.Dialect == sqltext.PostgreSQL {
		return sqltext.QuotePath(e.Schema, e.Name)
	}
	return sqltext.QuotePath(e.Database, e.Schema, e.Name)
}

// SQLName is the shortest name that finds the table on this connection, quoted as SQL needs.
func (e Entry) SQLName() string {
	switch {
	case e.Local:
		return sqltext.QuoteName(e.Name)
	case e.Dialect == sqltext.KWDB && e.Schema == "public":
		return sqltext.QuotePath(e.Database, e.Name)
	}
	return e.Path()
}

// Table is everything known of one table.
type Table struct {
	Entry
	Columns []Column
	// PrimaryKey is a time-series table's primary tags.
	PrimaryKey  []string
	Indexes     []Index
	Constraints []Constraint
	Partitions  *Partitioning
	Retention   string
	// Definition is a view's query.
	Definition string
	// Streams are those that fill the table, if they were looked up.
	Streams []Stream
	// Extent is nil unless the data of a time-series table was looked at.
	Extent *Extent
	// HasGuessedText says that some of its definition is not stored as UTF-8.
	HasGuessedText bool
	// definedOrder is nil unless a column was added after the tags.
	definedOrder []string
}

// Column is a column or a tag.
type Column struct {
	Name       string   `json:"column_name"`
	Type       string   `json:"data_type"`
	Nullable   bool     `json:"is_nullable"`
	Default    *string  `json:"column_default"`
	Generation string   `json:"generation_expression"`
	Indices    []string `json:"indices"`
	Hidden     bool     `json:"is_hidden"`
	Tag        bool     `json:"is_tag"`
	Comment    string   `json:"comment"`
	// Enum is set for an enum, and for an array of one or a domain over one.
	Enum *Enum `json:"enum,omitempty"`
	// Domain is the type beneath a domain, with the domain's checks.
	Domain string `json:"domain,omitempty"`
	// NotUTF8 is as in Entry.
	NotUTF8 bool `json:"name_is_not_utf8,omitempty"`
}

// Enum is a type's labels, in their order.
type Enum struct {
	Type   string   `json:"type"`
	Labels []string `json:"labels"`
	// Omitted counts the labels that follow these.
	Omitted int `json:"labels_omitted,omitempty"`
}

// Index is an index and its key columns or expressions, in order.
type Index struct {
	Name    string   `json:"name"`
	Columns []string `json:"columns"`
	Unique  bool     `json:"unique"`
	// Condition is the WHERE of a partial index, which covers, and keeps unique, only the rows that meet it.
	Condition string `json:"condition,omitempty"`
	// NullsAreEqual is PostgreSQL's NULLS NOT DISTINCT.
	NullsAreEqual bool `json:"nulls_not_distinct,omitempty"`
}

// Constraint is a foreign key, a check or an exclusion.
type Constraint struct {
	Name       string `json:"name"`
	Definition string `json:"definition"`
}

// Partitioning says how a table is divided, or what it is a part of.
type Partitioning struct {
	Key        string      `json:"key,omitempty"`
	Interval   string      `json:"interval,omitempty"`
	Of         string      `json:"partition_of,omitempty"`
	Count      int         `json:"count,omitempty"`
	SubCount   int         `json:"sub_partition_count,omitempty"`
	Partitions []Partition `json:"partitions,omitempty"`
	Notice     string      `json:"notice,omitempty"`
}

// Partition is one part of a table.
type Partition struct {
	Name   string `json:"name"`
	Values string `json:"values"`
}

// Extent is what a time-series table holds. What could not be had quickly is left out, and Notice says so.
type Extent struct {
	First   string `json:"first_timestamp,omitempty"`
	Last    string `json:"last_timestamp,omitempty"`
	Devices *int64 `json:"device_count,omitempty"`
	// TagValues has a few devices' values for each tag, in one order.
	TagValues map[string][]string `json:"sample_tag_values,omitempty"`
	Notice    string              `json:"notice,omitempty"`
}

// Column finds a column or tag by its exact name.
func (t *Table) Column(name string) (Column, bool) {
	return lists.Find(t.Columns, func(c Column) bool { return c.Name == name })
}

// ColumnNames lists the columns and tags that SELECT * gives.
func (t *Table) ColumnNames() []string {
	return names(t.columnsWhere(func(Column) bool { return true }))
}

func (t *Table) tagNames() []string {
	return names(t.columnsWhere(func(c Column) bool { return c.Tag }))
}

// TimeColumn is a time-series table's first column, or another table's first timestamp, or "".
func (t *Table) TimeColumn() string {
	first, _ := lists.Find(t.Columns, func(c Column) bool { return c.Family() == sqltype.Timestamp })
	return first.Name
}

func (t *Table) columnsWhere(wanted func(Column) bool) []Column {
	return lists.Filter(t.Columns, func(c Column) bool { return !c.Hidden && wanted(c) })
}

// InKey reports whether c is part of the primary key, or a primary tag.
func (t *Table) InKey(c Column) bool { return slices.Contains(t.PrimaryKey, c.Name) }

func names(columns []Column) []string {
	return lists.Map(columns, func(c Column) string { return c.Name })
}
