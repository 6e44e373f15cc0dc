package properties_test

import (
	"encoding/binary"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5/pgtype"
)

// snapshot holds every table by its name.
type snapshot map[string]tableContents

type tableContents struct {
	columns []string
	// rows hold each value by its column's name, since a dropped column comes back last.
	rows []map[string]string
	// definitions has a line for each column, constraint, index and the like.
	definitions []string
}

// contents runs a query, and keeps every digit of its values.
func (s session) contents(sql string) (table tableContents) {
	s.t.Helper()
	described, err := s.conn.Prepare(s.t.Context(), "", sql, nil)
	if err != nil {
		s.t.Fatalf("%q: %v", sql, err)
	}
	formats := make([]int16, len(described.Fields))
	for i, field := range described.Fields {
		table.columns = append(table.columns, field.Name)
		if field.DataTypeOID == pgtype.Float4OID { // as text, KWDB gives only six decimals
			formats[i] = pgtype.BinaryFormatCode
		}
	}
	result := s.conn.ExecParams(s.t.Context(), sql, nil, nil, nil, formats).Read()
	if result.Err != nil {
		s.t.Fatalf("%q: %v", sql, result.Err)
	}
	for _, values := range result.Rows {
		row := map[string]string{}
		for i, value := range values {
			row[table.columns[i]] = valueText(value, formats[i] == pgtype.BinaryFormatCode)
		}
		table.rows = append(table.rows, row)
	}
	return table
}

func valueText(value []byte, isFloat4 bool) string {
	switch {
	case value == nil:
		return "NULL"
	case isFloat4:
		return fmt.Sprint(math.Float32frombits(binary.BigEndian.Uint32(value)))
	}
	return strconv.Quote(string(value))
}

// texts gives the rows of a query that has no NULL, such as a list of names.
func (s session) texts(sql string) (rows [][]string) {
	s.t.Helper()
	results, err := s.conn.Exec(s.t.Context(), sql).ReadAll()
	if err != nil {
		s.t.Fatalf("%q: %v", sql, err)
	}
	for _, values := range results[0].Rows {
		var row []string
		for _, value := range values {
			row = append(row, string(value))
		}
		rows = append(rows, row)
	}
	return rows
}

// lines gives each row as one text, of these columns alone.
func (c tableContents) lines(columns ...string) (lines []string) {
	for _, row := range c.rows {
		var line strings.Builder
		for _, column := range columns {
			line.WriteString(" " + column + "=" + row[column])
		}
		lines = append(lines, line.String())
	}
	return lines
}

// firstLoss names a row of s that the later snapshot lacks, or is empty if that only has more.
func (s snapshot) firstLoss(later snapshot) string {
	for _, name := range slices.Sorted(maps.Keys(s)) {
		was := s[name]
		now, exists := later[name]
		if len(was.rows) == 0 {
			continue
		}
		if !exists {
			return name + " is gone"
		}
		if column, found := firstMissing(was.columns, now.columns); found {
			return name + " lacks the column " + column
		}
		if row, found := firstMissing(was.lines(was.columns...), now.lines(was.columns...)); found {
			return name + " lacks the row" + row
		}
	}
	return ""
}

// firstDifference is empty if every table of s is just the same in the later snapshot, which may have more tables.
func (s snapshot) firstDifference(later snapshot) string {
	for _, name := range slices.Sorted(maps.Keys(s)) {
		was := s[name]
		now, exists := later[name]
		if !exists {
			return name + " is gone"
		}
		for _, part := range []struct {
			what     string
			was, now []string
		}{
			{"column ", was.columns, now.columns},
			{"row", was.lines(was.columns...), now.lines(was.columns...)},
			{"definition ", was.definitions, now.definitions},
		} {
			var differences []string
			if line, found := firstMissing(part.was, part.now); found {
				differences = append(differences, "lacks the "+part.what+line)
			}
			if line, found := firstMissing(part.now, part.was); found {
				differences = append(differences, "has gained the "+part.what+line)
			}
			if differences != nil {
				return name + " " + strings.Join(differences, ", and ")
			}
		}
	}
	return ""
}

func (s snapshot) equals(other snapshot) bool {
	return len(s) == len(other) && s.firstDifference(other) == ""
}

// firstMissing finds a line that is in wanted more often than in present.
func firstMissing(wanted, present []string) (line string, found bool) {
	counts := map[string]int{}
	for _, line := range present {
		counts[line]++
	}
	for _, line := range wanted {
		if counts[line]--; counts[line] < 0 {
			return line, true
		}
	}
	return "", false
}
