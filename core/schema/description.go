package schema

import "kwdb-mcp-server/core/result"

const (
	maxTableComment = 2000
	maxViewQuery    = 4000

	sparseNotice = "Each device writes only some of these columns, and the rest are NULL for it, so name the columns that you need. " +
		"It takes no stream, and cannot be the source of an INSERT … SELECT."
	guessedTextNotice = `Some of this text is not stored as UTF-8. It is shown as GBK, or else as \x and its bytes. ` +
		"SQL from this server cannot spell such a name or label. If the rows hold GBK too, read a column c as " +
		"convert_from(convert(convert_to(c::text, 'SQL_ASCII'), 'GBK', 'UTF8'), 'UTF8')."
)

// Description is a table as clients see it.
type Description struct {
	Name        string        `json:"table_name"`
	SQLName     string        `json:"sql_name"`
	Database    string        `json:"database"`
	Schema      string        `json:"schema"`
	Type        string        `json:"table_type"`
	Sparse      string        `json:"sparse,omitempty"`
	Comment     string        `json:"comment"`
	Columns     []Column      `json:"columns"`
	ColumnPage  *Page         `json:"column_page,omitempty"`
	PrimaryKey  []string      `json:"primary_key"`
	Indexes     []Index       `json:"indexes"`
	Constraints []Constraint  `json:"constraints,omitempty"`
	Partitions  *Partitioning `json:"partition_info"`
	Tags        []string      `json:"tags,omitempty"`
	Retention   string        `json:"retention,omitempty"`
	Definition  string        `json:"definition,omitempty"`
	Extent      *Extent       `json:"extent,omitempty"`
	Streams     []Stream      `json:"filled_by_streams,omitempty"`
	Reads       []string      `json:"read_example_queries"`
	Writes      []string      `json:"write_example_queries"`
	// Namesakes are the other tables that the name as given could mean.
	Namesakes      string `json:"other_tables_with_this_name,omitempty"`
	EncodingNotice string `json:"encoding_notice,omitempty"`
}

// Describe gives the table with as many columns from offset on as fit columnBytes.
func (t *Table) Describe(offset, columnBytes int) Description {
	d := Description{
		Name: t.Name, SQLName: t.SQLName(), Database: t.Database, Schema: t.Schema, Type: t.ShownType(),
		Comment:     result.Cut(t.Comment, maxTableComment),
		PrimaryKey:  append([]string{}, t.PrimaryKey...),
		Indexes:     append([]Index{}, t.Indexes...),
		Constraints: t.Constraints,
		Partitions:  t.Partitions.shortened(),
		Tags:        t.tagNames(),
		Retention:   t.Retention,
		Definition:  result.Cut(t.Definition, maxViewQuery),
		Extent:      t.Extent,
		Streams:     t.Streams,
		Reads:       t.readExamples(),
		Writes:      t.writeExamples(),
	}
	if t.IsSparse {
		d.Sparse = sparseNotice
	}
	if t.HasGuessedText {
		d.EncodingNotice = guessedTextNotice
	}
	var page Page
	if d.Columns, page = PageOf(t.Columns, offset, columnBytes, "columns"); len(d.Columns) < page.Total {
		d.ColumnPage = &page
	}
	return d
}
