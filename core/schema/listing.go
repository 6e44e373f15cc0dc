package schema

import (
	"fmt"
	"slices"
	"strings"

	"kwdb-mcp-server/core/result"
)

// PageBytes is what one page of a listing, or of a table's columns, may take.
const PageBytes = 12000

const maxListedComment = 160

// Page places a part of a list within the whole.
type Page struct {
	Total      int    `json:"total"`
	Offset     int    `json:"offset"`
	NextOffset int    `json:"next_offset,omitempty"`
	Notice     string `json:"notice,omitempty"`
}

// PageOf takes items from offset while their JSON fits maxBytes, and always one if there is any.
func PageOf[T any](items []T, offset, maxBytes int, what string) ([]T, Page) {
	offset = min(max(offset, 0), len(items))
	room, end := result.Room(maxBytes), offset
	for end < len(items) && result.Take(&room, 0, items[end]) {
		end++
	}
	end = min(max(end, offset+1), len(items))
	page := Page{Total: len(items), Offset: offset}
	if end < len(items) {
		page.NextOffset = end
		page.Notice = fmt.Sprintf("These are %s %d to %d of %d. For more, call describe-schema with offset %d.", what, offset+1, end, len(items), end)
	}
	return append([]T{}, items[offset:end]...), page
}

// Listed is a table in an overview or a search.
type Listed struct {
	// Name is ready for SQL and for describe-schema.
	Name    string   `json:"name"`
	Type    string   `json:"type"`
	Comment string   `json:"comment,omitempty"`
	Columns []string `json:"matching_columns,omitempty"`
	// A partitioned table is listed in the place of its partitions.
	PartitionCount     int      `json:"partition_count,omitempty"`
	SubPartitionCount  int      `json:"sub_partition_count,omitempty"`
	MatchingPartitions []string `json:"matching_partitions,omitempty"`
	Notice             string   `json:"notice,omitempty"`
}

func (e Entry) listed() Listed {
	listed := Listed{
		Name: e.SQLName(), Type: e.ShownType(), Comment: result.Cut(e.Comment, maxListedComment),
		PartitionCount: e.PartitionCount, SubPartitionCount: e.SubPartitionCount,
	}
	if e.NotUTF8 {
		listed.Notice = NotUTF8Reason
	}
	return listed
}

// Overview is the databases and a page of their tables.
type Overview struct {
	Databases []ListedDatabase `json:"databases"`
	Page
}

// ListedDatabase is a database with those of its tables that are on the page.
type ListedDatabase struct {
	Name    string `json:"name"`
	Engine  string `json:"engine_type"`
	Comment string `json:"comment,omitempty"`
	Current bool   `json:"current,omitempty"`
	// TableCount is nil for a database whose tables were not listed.
	TableCount *int     `json:"table_count,omitempty"`
	Tables     []Listed `json:"tables,omitempty"`
}

// NewOverview pages through tables, in the order of their databases. A database with no table on the
// page is named too, as far as a quarter of maxBytes goes.
func NewOverview(databases []Database, entries []Entry, offset, maxBytes int) Overview {
	byDatabase := map[string][]Entry{}
	for _, e := range WithoutPartitions(entries) {
		byDatabase[e.Database] = append(byDatabase[e.Database], e)
	}
	// A database's first table carries its heading, so that the page's size counts it.
	type line struct {
		Listed
		Heading  *ListedDatabase `json:"heading,omitempty"`
		database int
	}
	var lines []line
	headings := make([]ListedDatabase, len(databases))
	for i, d := range databases {
		headings[i] = ListedDatabase{Name: d.Name, Engine: d.Engine, Comment: result.Cut(d.Comment, maxListedComment), Current: d.Current}
		isLeftOut := d.Name == "system" && len(byDatabase[d.Name]) == 0 // KWDB's own tables are listed only on request
		if d.Reachable && !isLeftOut {
			headings[i].TableCount = new(len(byDatabase[d.Name]))
		}
		for n, e := range byDatabase[d.Name] {
			lines = append(lines, line{Listed: e.listed(), database: i})
			if n == 0 {
				lines[len(lines)-1].Heading = &headings[i]
			}
		}
	}
	databaseBytes := maxBytes / 4
	shown, page := PageOf(lines, offset, maxBytes-databaseBytes, "tables")
	for _, l := range shown {
		headings[l.database].Tables = append(headings[l.database].Tables, l.Listed)
	}
	hasTables := func(d ListedDatabase) bool { return d.Tables != nil }
	others, rest := PageOf(slices.DeleteFunc(slices.Clone(headings), hasTables), 0, databaseBytes, "")
	if left := rest.Total - len(others); left > 0 {
		page.Notice = strings.TrimSpace(fmt.Sprintf("%s %d more databases have no table on this page; SHOW DATABASES lists them.", page.Notice, left))
	}
	return Overview{append(slices.DeleteFunc(headings, func(d ListedDatabase) bool { return !hasTables(d) }), others...), page}
}
