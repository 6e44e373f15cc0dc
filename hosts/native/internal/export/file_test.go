package export

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"kwdb-mcp-server/core/result"
)

var (
	oneColumn   = []result.Column{{Name: "note", OID: 25}}
	kilobyteRow = [][]byte{[]byte(strings.Repeat("x", 1023))}
)

func create(t *testing.T) (file *File, directory string) {
	directory = t.TempDir()
	d, err := Open(directory)
	if err == nil {
		file, err = d.Start(Request{Owner: Owner{TenantID: "tenant"}, Format: CSV})
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(file.Close)
	return file, directory
}

// smallDisk is a file on a disk with little room.
type smallDisk struct {
	file *os.File
	room int
}

func (d *smallDisk) Write(b []byte) (int, error) {
	if d.room -= len(b); d.room < 0 {
		return 0, &fs.PathError{Op: "write", Path: d.file.Name(), Err: syscall.ENOSPC}
	}
	return d.file.Write(b)
}

func TestAFileThatFailsStopsTheReadAndIsRemoved(t *testing.T) {
	for want, constrain := range map[string]func(*File){
		"is full":        func(f *File) { f.out = &smallDisk{f.partial, 1 << 20} },
		"over the limit": func(f *File) { f.limit = 1 << 20 },
	} {
		file, directory := create(t)
		constrain(file)
		file.Begin(oneColumn)
		for rows := 0; file.Add(kilobyteRow); rows++ {
			if rows > 2000 {
				t.Fatalf("%s: the file still takes rows", want)
			}
		}
		_, err := file.Finish()
		file.Close()
		if left, _ := filepath.Glob(directory + "/*"); err == nil || !strings.Contains(err.Error(), want) || len(left) > 0 {
			t.Errorf("got %v and left %q; want %q and nothing", err, left, want)
		}
	}
}

func TestARetriedReadReplacesWhatWasWritten(t *testing.T) {
	file, _ := create(t)
	file.Begin(oneColumn)
	file.Add([][]byte{[]byte("=1")})
	for range 1000 {
		file.Add(kilobyteRow)
	}
	file.Begin(oneColumn)
	file.Add([][]byte{[]byte("a")})
	summary, err := file.Finish()
	file.Close()
	if text, _ := os.ReadFile(summary.Path); err != nil || string(text) != "note\na\n" || summary.RowCount != 1 || summary.Bytes != 7 || summary.Notice != "" {
		t.Errorf("got %.40q, %+v, %v", text, summary, err)
	}
}
