package importer

import (
	"time"

	"kwdb-mcp-server/core/result"
	"kwdb-mcp-server/core/sqltype"
)

const sampleRows, maxShownColumns, maxSampleBytes = 5, 20, 200

// sample is the first rows as they would be sent; nil is NULL.
type sample [][]*string

func (s *sample) add(row [][]byte) {
	if len(*s) == sampleRows {
		return
	}
	values := make([]*string, min(len(row), maxShownColumns))
	for i := range values {
		if row[i] != nil {
			values[i] = new(result.Cut(string(row[i]), maxSampleBytes))
		}
	}
	*s = append(*s, values)
}

type importSample struct {
	Columns []string `json:"columns"`
	Rows    sample   `json:"rows"`
}

// show gives a sample's instants in the zone of the first file, so that they can be held against it.
func (im *Import) show(rows sample) *importSample {
	shown := &importSample{im.columns[:min(len(im.columns), maxShownColumns)], append(sample{}, rows...)}
	for i, name := range shown.Columns {
		if column, _ := im.Table.Column(name); column.Family() != sqltype.Timestamp {
			continue
		}
		for _, row := range rows {
			if row[i] == nil {
				continue
			}
			at, err := time.Parse(time.RFC3339Nano, *row[i])
			local := at.In(im.parts[0].converter.ZoneOf(name))
			if _, offset := local.Zone(); err == nil && offset%60 == 0 { // the layout has no seconds of an offset
				row[i] = new(local.Format(time.RFC3339Nano))
			}
		}
	}
	return shown
}
