package schema

import "slices"

// SetKWDBColumns takes columns in the order in which they were defined, as SHOW COLUMNS gives them, and
// puts the tags last. That is the order of SELECT *, SHOW CREATE and INSERT … VALUES, also after ADD COLUMN.
func (t *Table) SetKWDBColumns(defined []Column) {
	t.Columns = defined
	asDefined := t.ColumnNames()
	t.Columns = slices.Concat(
		slices.DeleteFunc(slices.Clone(defined), func(c Column) bool { return c.Tag }),
		slices.DeleteFunc(slices.Clone(defined), func(c Column) bool { return !c.Tag }))
	if t.definedOrder = nil; !slices.Equal(asDefined, t.ColumnNames()) {
		t.definedOrder = asDefined
	}
}

// FilledByQuery lists the columns that an INSERT … SELECT with no list of columns fills, in order. It
// alone keeps to the order of definition, in which an added column follows the tags.
func (t *Table) FilledByQuery() []string {
	if t.definedOrder != nil {
		return t.definedOrder
	}
	return t.ColumnNames()
}
