package undo

import (
	"regexp"
	"strings"
	"time"

	"kwdb-mcp-server/core/result"
	"kwdb-mcp-server/core/timetext"
)

var quotedElement = regexp.MustCompile(`"[^"]*"`)

// float4Text turns JSON into the notation of arrays. It spells out the largest FLOAT4, whose shortest
// form KWDB refuses as out of range.
var float4Text = strings.NewReplacer("[", "{", "]", "}", `"`, "", "null", "NULL", "3.4028235e+38", "3.4028234663852886e+38")

// exactText turns a row from a result.EachRow into text that the database reads back as the same values, and
// that is the same in every time zone. It reuses row.
func exactText(columns []result.Column, row [][]byte) [][]byte {
	for i, column := range columns {
		switch {
		case row[i] == nil:
		case column.Binary: // FLOAT4, or an array of them
			row[i] = []byte(float4Text.Replace(string(row[i])))
		case result.TypeName(column.OID) == "timestamptz":
			row[i] = inUTC(row[i])
		case result.TypeName(column.OID) == "timestamptz[]":
			row[i] = quotedElement.ReplaceAllFunc(row[i], func(element []byte) []byte {
				return []byte(`"` + string(inUTC(element[1:len(element)-1])) + `"`)
			})
		}
	}
	return row
}

// inUTC leaves alone what has no place in Go's calendar, such as infinity.
func inUTC(text []byte) []byte {
	if at, ok := timetext.ParseISO(string(text), time.UTC); ok && at.UTC().Year() > 0 {
		return at.UTC().AppendFormat(nil, time.DateTime+".999999999+00:00")
	}
	return text
}
