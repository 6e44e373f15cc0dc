package load

import (
	"slices"
	"strings"

	"kwdb-mcp-server/core/schema"
	"kwdb-mcp-server/core/sqltext"
)

// An INSERT is sent once it has this many rows or bytes.
const (
	batchRows  = 5000
	batchBytes = 1 << 20
)

// insert sends literals: KWDB takes those faster than parameters, and its fast path misreads none of them.
func (l *loader) insert(source Source) error {
	head, tail := l.insertHead(), l.conflictClause()
	statement, rows := []byte(head), int64(0)
	keys := map[string]bool{}
	updates := NewTuples(l.Table, l.Columns, l.Columns)
	flush := func() (err error) {
		if rows == 0 {
			return nil
		}
		var written int64
		if len(statement) > len(head) {
			written, err = l.bulk.Exec(string(statement[:len(statement)-len(",")]) + tail)
		}
		if err == nil && updates.Len() > 0 {
			var updated int64
			updated, err = l.update(updates)
			written += updated
		}
		l.sent, l.written = l.sent+rows, l.written+written
		statement, rows = statement[:len(head)], 0
		clear(keys)
		if !l.Atomic {
			err = l.recordCommit(err)
		}
		l.reportProgress()
		return err
	}
	err := source(func(row [][]byte) (err error) {
		key := l.keyOf(row)
		if isFull := rows == batchRows || len(statement)+updates.bytes >= batchBytes; isFull && !l.OneStatement || keys[key] { // one statement cannot write a row twice
			if err := flush(); err != nil {
				return err
			}
		}
		if key != "" {
			keys[key] = true
		}
		switch rows++; {
		case l.IsNew == nil || l.IsNew(row):
			statement, err = l.appendRow(statement, row)
		case l.OnConflict == Overwrite:
			updates.Add(row)
		}
		return err
	})
	if err != nil {
		return err
	}
	return flush()
}

func (l *loader) appendRow(statement []byte, row [][]byte) (_ []byte, err error) {
	separator := byte('(')
	for _, f := range l.fields {
		if statement, err = f.literal(append(statement, separator), row[f.position]); err != nil {
			return statement, err
		}
		separator = ','
	}
	return append(statement, "),"...), nil
}

// keyOf is "" unless rows are overwritten.
func (l *loader) keyOf(row [][]byte) (key string) {
	if l.OnConflict == Overwrite {
		for _, name := range l.Key {
			key += string(row[slices.Index(l.Columns, name)]) + "\x00"
		}
	}
	return key
}

func (l *loader) insertHead() string {
	head := "INSERT INTO " + l.tableAndColumns()
	if slices.ContainsFunc(l.fields, func(f field) bool { return isIdentity(f.Column) }) {
		head += " OVERRIDING SYSTEM VALUE"
	}
	return head + " VALUES "
}

func (l *loader) conflictClause() string {
	switch {
	case l.OnConflict == Fail || l.IsNew != nil:
		return ""
	case l.OnConflict == Skip:
		return " ON CONFLICT DO NOTHING"
	}
	clause := " ON CONFLICT (" + schema.QuotedList(l.Key) + ") DO "
	if l.assignments() == "" {
		return clause + "NOTHING"
	}
	return clause + "UPDATE SET " + l.assignments()
}

// assignments give a stored row the values of the new one, which ON CONFLICT calls excluded.
func (l *loader) assignments() string {
	var assignments []string
	for _, f := range l.fields {
		if name := sqltext.QuoteName(f.Name); !slices.Contains(l.Key, f.Name) && !isIdentity(f.Column) {
			assignments = append(assignments, name+" = excluded."+name)
		}
	}
	return strings.Join(assignments, ", ")
}

// update overwrites the stored rows that have the keys of these, and empties the batch.
func (l *loader) update(rows *Tuples) (int64, error) {
	defer rows.reset()
	if l.assignments() == "" {
		return 0, nil
	}
	return l.bulk.Exec("UPDATE " + l.Table.Path() + " AS stored SET " + l.assignments() + " FROM (" + rows.Values() + ") AS excluded (" +
		schema.QuotedList(l.Columns) + ") WHERE " + sameKey(l.Table, l.Key, "excluded") + andIsOwnRow(l.Table))
}
