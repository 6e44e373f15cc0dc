package undo

import (
	"strings"
	"time"

	"kwdb-mcp-server/core/result"
)

var jsonToArrayText = strings.NewReplacer("[", "{", "]", "}", `"`, "", "null", "NULL")

// exactText turns a row as it was read into text that the database reads back as the same values, and
// that is the same in every time zone. It reuses row.
func exactText(columns []result.Column, row [][]byte) [][]byte {
	for i, column := range columns {
		switch {
		case row[i] == nil:
		case column.Binary: // FLOAT4, or an array of them
			row[i] = []byte(jsonToArrayText.Replace(string(result.AppendText(nil, column, row[i]))))
		case result.TypeName(column.OID) == "timestamptz":
			row[i] = inUTC(row[i])
		}
	}
	return row
}

// inUTC leaves alone what has no place in Go's calendar, such as infinity.
func inUTC(text []byte) []byte {
	for _, offset := range []string{"Z07:00", "Z07", "Z07:00:00"} {
		if at, err := time.Parse(time.DateTime+offset, string(text)); err == nil && at.UTC().Year() > 0 {
			return at.UTC().AppendFormat(nil, time.DateTime+".999999999+00:00")
		}
	}
	return text
}
