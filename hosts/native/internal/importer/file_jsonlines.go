package importer

import (
	"bytes"
	"encoding/json"
	"fmt"

	"kwdb-mcp-server/core/result"
	"kwdb-mcp-server/core/tabular"
)

// maxKeysBytes bounds the different keys of a file together, which are held in memory.
const maxKeysBytes = 1 << 20

// jsonLines has a column for each key that any line has, in order of appearance.
type jsonLines struct {
	text      text
	positions map[string]int
	header    []tabular.Cell
	keysBytes int
}

func (f *File) openJSONLines(t text) error {
	j := &jsonLines{text: t, positions: map[string]int{}}
	if err := j.scan(func(tabular.Record) error { return nil }); err != nil {
		return err
	}
	if j.header == nil {
		return errEmpty
	}
	f.Format, f.Header, f.scan = "jsonl", tabular.Record{Cells: j.header}, j.scan
	return nil
}

func (j *jsonLines) scan(take func(tabular.Record) error) (err error) {
	l := j.text.lines()
	var cells []tabular.Cell
	for line, ok := l.next(); ok; line, ok = l.next() {
		if line = bytes.TrimSpace(line); len(line) == 0 {
			continue
		}
		if line[0] != '{' || !json.Valid(line) {
			return fmt.Errorf("line %d is not a JSON object; JSON Lines has one whole object on each line", l.number)
		}
		clear(cells) // lets go of their text
		if cells, err = j.cellsOf(line, l.number, cells[:0]); err != nil {
			return err
		}
		if err := take(tabular.Record{Line: l.number, Cells: cells}); err != nil {
			return err
		}
	}
	return l.err
}

// cellsOf takes a valid object apart.
func (j *jsonLines) cellsOf(object []byte, line int, cells []tabular.Cell) ([]tabular.Cell, error) {
	for key, value := range result.Members(object) {
		position, known := j.positions[string(key)]
		if !known {
			if position = len(j.header); position == maxColumns {
				return nil, errWideRow(line)
			}
			if j.keysBytes += len(key); j.keysBytes > maxKeysBytes {
				return nil, fmt.Errorf("by line %d the keys are over the limit of %d MiB together; a key is the name of a column", line, maxKeysBytes>>20)
			}
			j.positions[string(key)], j.header = position, append(j.header, tabular.Cell{Text: bytes.Clone(key), Kind: tabular.Text})
		}
		cells = padded(cells, position+1)
		switch {
		case cells[position].Kind != tabular.Empty:
			return nil, fmt.Errorf("line %d has the key %.60q twice", line, key)
		case value[0] == '"':
			cells[position] = tabular.Cell{Text: result.Unquoted(value), Kind: tabular.Text}
		case value[0] != 'n':
			cells[position] = tabular.Cell{Text: value, Kind: tabular.JSON}
		}
	}
	return cells, nil
}
