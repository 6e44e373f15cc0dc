package schema

// Recreation is the SQL that makes one dropped thing again. It is read before the drop.
type Recreation struct {
	// Path is the database, the schema and the name. The later parts are "" for a database or a schema.
	Path [3]string `json:"path"`
	// Column is set for a dropped column or tag.
	Column string `json:"column,omitempty"`
	// Before runs before the rows go back: in one transaction on PostgreSQL, and statement by statement on
	// KWDB. If a statement finds that its object exists, the rest are skipped.
	Before []string `json:"before,omitempty"`
	// After runs once the rows of every table are back, each statement by itself. One that is repeated
	// does no harm, or finds that its object exists.
	After []string `json:"after,omitempty"`
}
