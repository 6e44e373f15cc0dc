package export

import (
	"slices"
	"strconv"
	"testing"

	"github.com/xuri/excelize/v2"

	"kwdb-mcp-server/core/result"
)

func TestAnotherReaderFindsEveryCellOfAWorkbook(t *testing.T) {
	const boolOID, textOID, float8OID = 16, 25, 701
	var columns []result.Column
	var row [][]byte
	var names, want []string
	add := func(oid uint32, wire []byte, stored string) {
		name := "c" + strconv.Itoa(len(columns))
		columns, row = append(columns, result.Column{Name: name, OID: oid}), append(row, wire)
		names, want = append(names, name), append(want, stored)
	}
	for len(columns) < 700 { // so that the others stand around ZZ
		add(textOID, nil, "")
	}
	for _, text := range []string{"_x0041_x0042_", "_x005F_", "a_x00e9", " <&\"'>\t]]> ", "a\r\nb"} {
		add(textOID, []byte(text), text)
	}
	add(boolOID, []byte("t"), "1")
	add(boolOID, []byte("f"), "0")
	add(float8OID, []byte("0.30000000000000004"), "0.30000000000000004")
	add(float8OID, []byte("-1.5e+300"), "-1.5E+300")

	directory, err := Open(t.TempDir())
	must(t, err)
	file, err := directory.Start(Request{Owner: Owner{TenantID: "tenant"}, Format: XLSX})
	must(t, err)
	defer file.Close()
	file.Begin(oneColumn) // a read that is tried again
	for i := range 100_000 {
		file.Add([][]byte{[]byte(strconv.Itoa(i))})
	}
	file.Begin(columns)
	file.Add(row)
	summary, err := file.Finish()
	must(t, err)

	book, err := excelize.OpenFile(summary.Path)
	must(t, err)
	defer book.Close()
	rows, err := book.GetRows("Sheet1", excelize.Options{RawCellValue: true})
	must(t, err)
	if len(rows) != 2 || !slices.Equal(rows[0], names) || !slices.Equal(rows[1], want) {
		t.Errorf("got %d rows, the last ending in %q", len(rows), slices.Compact(rows[len(rows)-1]))
	}
	if panes, err := book.GetPanes("Sheet1"); err != nil || !panes.Freeze || panes.YSplit != 1 {
		t.Errorf("the header is not frozen: %+v, %v", panes, err)
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
