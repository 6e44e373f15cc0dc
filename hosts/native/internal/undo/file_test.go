package undo

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"kwdb-mcp-server/core/result"
	"kwdb-mcp-server/core/schema"
)

const (
	version1ID = "aaaaaaaaaaaaaaaaaaaaaaaaaa"
	wantedRows = `[grid public r] [ts v note] ["2026-03-01 00:00:00.123456789+00:00" "1.1e-7" ""] ["1890-01-01 00:00:00+00:00" NULL "电\x00\xff\n"]`
)

var alice = Owner{"f6d65b3b-b091-4044-8f54-73b6ef0c503e", "grid", "alice"}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func directory(t *testing.T) *Directory {
	d, err := Open(t.TempDir(), time.Hour)
	must(t, err)
	t.Cleanup(d.Close)
	return d
}

// save writes wantedRows, in a read that is tried twice.
func save(d *Directory, limit int64) (string, error) {
	const timestamptz, float4, text = 1184, 700, 25
	saved, err := d.Save(alice, []string{"Rows that the write added stay."}, func(w *Writer) error {
		w.limit = limit
		sink := w.Table(schema.Entry{Database: "grid", Schema: "public", Name: "r"})
		sink.Repeats = true
		for range 2 {
			sink.Begin([]result.Column{{Name: "ts", OID: timestamptz}, {Name: "v", OID: float4, Binary: true}, {Name: "note", OID: text}})
			sink.Add([][]byte{[]byte("2026-03-01 08:00:00.123456789+08:00"), {0x33, 0xec, 0x39, 0x24}, {}})
			sink.Add([][]byte{[]byte("1890-01-01 08:05:43+08:05:43"), nil, []byte("电\x00\xff\n")})
		}
		return nil
	})
	return saved.ID, err
}

func checkRows(t *testing.T, d *Directory, id string) {
	t.Helper()
	file, err := d.Read(alice, id)
	must(t, err)
	defer file.Close()
	var got string
	for _, part := range file.Parts {
		got += fmt.Sprint(part.Table, part.Columns)
		must(t, file.each(part, func(row [][]byte) error {
			values := make([]string, len(row))
			for i, value := range row {
				if values[i] = "NULL"; value != nil {
					values[i] = fmt.Sprintf("%q", value)
				}
			}
			got += fmt.Sprint(" ", values)
			return nil
		}))
	}
	if got != wantedRows || len(file.NotUndone) != 1 || file.SavedAt.IsZero() {
		t.Errorf("%+v\n got %s\nwant %s", file.Header, got, wantedRows)
	}
}

func TestRowsAreSavedExactlyAndPrivately(t *testing.T) {
	d := directory(t)
	id, err := save(d, maxBytes)
	must(t, err)
	checkRows(t, d, id)
	info, err := os.Stat(d.pathOf(alice, id) + finishedSuffix)
	must(t, err)
	if runtime.GOOS != "windows" && info.Mode().Perm() != 0o600 {
		t.Errorf("its mode is %v", info.Mode())
	}
	if _, err := d.Read(Owner{"another", alice.Database, alice.User}, id); !errors.Is(err, ErrNotFound) {
		t.Errorf("another cluster got %v", err)
	}
}

func TestVersion1OpensAndAnyDamageIsFound(t *testing.T) {
	whole, err := os.ReadFile("testdata/version1.undo")
	must(t, err)
	d := directory(t)
	place := func(data string) {
		must(t, os.WriteFile(filepath.Join(d.path, "b9ea6fcaa4db1b7f-"+version1ID+".undo"), []byte(data), 0o600))
	}
	place(string(whole))
	checkRows(t, d, version1ID)

	refuses := func(data, reason string) {
		place(data)
		if _, err := d.Read(alice, version1ID); err == nil || !strings.Contains(err.Error(), reason) {
			t.Fatalf("%q gave %v", data, err)
		}
	}
	for i := range whole {
		refuses(string(whole[:i]), "damaged")
		if i != len(magic) {
			refuses(string(whole[:i])+string([]byte{whole[i] ^ 1})+string(whole[i+1:]), "")
		}
	}
	refuses(strings.Replace(string(whole), "undo 1", "undo 2", 1), `version "2"`)
}

func TestTooManyRowsLeaveNoFile(t *testing.T) {
	d := directory(t)
	_, err := save(d, 300)
	if files, _ := os.ReadDir(d.path); !errors.Is(err, errTooLarge) || len(files) > 0 {
		t.Errorf("got %v and %v", err, files)
	}
}

func TestOnlyOldFilesOfOursAreSwept(t *testing.T) {
	d := directory(t)
	old, _ := save(d, maxBytes)
	fresh, _ := save(d, maxBytes)
	torn, foreign := d.pathOf(alice, version1ID)+unfinishedSuffix, filepath.Join(d.path, "notes.undo")
	must(t, errors.Join(os.WriteFile(torn, nil, 0o600), os.WriteFile(foreign, nil, 0o600)))
	for _, path := range []string{d.pathOf(alice, old) + finishedSuffix, torn, foreign} {
		must(t, os.Chtimes(path, time.Time{}, time.Now().Add(-2*time.Hour)))
	}
	if _, err := d.Read(alice, old); !errors.Is(err, ErrNotFound) {
		t.Errorf("an old file gave %v", err)
	}
	reopened, err := Open(d.path, time.Hour)
	must(t, err)
	defer reopened.Close()
	checkRows(t, reopened, fresh)
	_, err = os.Stat(foreign)
	if files, _ := os.ReadDir(d.path); err != nil || len(files) != 2 {
		t.Errorf("left %v", files)
	}
}
