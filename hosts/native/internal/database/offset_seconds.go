package database

import (
	"bytes"
	"slices"
	"time"

	"kwdb-mcp-server/core/result"
	"kwdb-mcp-server/core/timetext"
)

// wholeMinutesSince is the year from which every zone's offset is whole minutes.
const wholeMinutesSince = "1973"

// offsetMender is a Sink that puts back the seconds which KWDB leaves out of an old offset. It prints
// Shanghai's +08:05:43 as +08:05, which makes the time another instant.
type offsetMender struct {
	result.Sink
	region *time.Location
	// instants are the positions of the TIMESTAMPTZ columns. KWDB prints those of an array in UTC.
	instants []int
}

func (c *conn) mendingOffsets(sink result.Sink) result.Sink {
	if c.zone.region == nil {
		return sink
	}
	return &offsetMender{Sink: sink, region: c.zone.region}
}

func (m *offsetMender) Begin(columns []result.Column) {
	m.instants = nil
	for i, column := range columns {
		if result.TypeName(column.OID) == "timestamptz" {
			m.instants = append(m.instants, i)
		}
	}
	m.Sink.Begin(columns)
}

func (m *offsetMender) Add(row [][]byte) bool {
	for _, i := range m.instants {
		row[i] = withOffsetSeconds(row[i], m.region)
	}
	return m.Sink.Add(row)
}

func withOffsetSeconds(wire []byte, region *time.Location) []byte {
	text, isBC := bytes.CutSuffix(wire, []byte(" BC"))
	if hasNoOffset := len(text) < len(time.DateTime+"-07:00"); hasNoOffset {
		return wire
	}
	if year := string(text[:len(wholeMinutesSince)]); !isBC && year >= wholeMinutesSince {
		return wire
	}
	wall, printedOffset := text[:len(text)-len("-07:00")], text[len(text)-len("-07:00"):]
	if isBC { // a zone's first offset holds for all earlier times
		text = append([]byte("0001-01-01 00:00:00"), printedOffset...)
	}
	printed, ok := timetext.ParseISO(string(text), time.UTC)
	if !ok {
		return wire
	}
	_, shortened := printed.Zone()
	// The true instant is within a minute, in which the zone may have changed its offset.
	for _, near := range []time.Duration{-time.Minute, time.Minute} {
		_, offset := printed.Add(near).In(region).Zone()
		seconds := offset % 60
		_, then := printed.Add(-time.Duration(seconds) * time.Second).In(region).Zone()
		if seconds == 0 || offset-seconds != shortened || then != offset {
			continue
		}
		return slices.Concat(wall, []byte(timetext.FormatOffset(offset)), wire[len(wall)+len(printedOffset):])
	}
	return wire
}
