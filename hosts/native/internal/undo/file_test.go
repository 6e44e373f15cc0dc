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

	"kwdb-mcp-server/core/preview"
	"kwdb-mcp-server/core/result"
	"kwdb-mcp-server/core/schema"
	"kwdb-mcp-server/core/sqltext"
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

func directory(t *testing.T) *Directory { return open(t, t.TempDir(), time.Hour, 1<<20) }

func open(t *testing.T, path string, keep time.Duration, maxBytes int64) *Directory {
	d, err := Open(path, keep, maxBytes)
	must(t, err)
	t.Cleanup(d.Close)
	return d
}

// save writes wantedRows, in a read that is tried twice.
func save(d *Directory) (string, error) {
	const timestamptz, float4, text = 1184, 700, 25
	saved, err := d.Save(Header{Owner: alice, Statement: "DELETE FROM r", NotUndone: []string{"What the script created stays."}}, func(w *Writer) error {
		table := &schema.Table{Entry: schema.Entry{Dialect: sqltext.PostgreSQL, Database: "grid", Schema: "public", Name: "r"}}
		sink := w.Rows(preview.Layout{Table: table, Columns: []string{"ts", "v", "note"}, Key: []string{"ts"}})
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
	for _, part := range file.parts {
		got += fmt.Sprint(part.Table, part.Columns)
		must(t, file.rowsOf(part)(func(row [][]byte) error {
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
	id, err := save(d)
	must(t, err)
	checkRows(t, d, id)
	info, err := os.Stat(pathOf(d, id))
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
	if listed, _ := d.List(alice, 0, 5); len(listed) != 1 || listed[0].ID != version1ID || listed[0].Rows != 2 || listed[0].ExpiresAt.Before(time.Now()) {
		t.Errorf("it is listed as %+v", listed)
	}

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
	refuses(strings.Replace(string(whole), "undo 1", "undo 3", 1), `version "3"`)
}

func pathOf(d *Directory, id string) string {
	return filepath.Join(d.path, alice.prefix()+id+finishedSuffix)
}

func TestAFullDirectoryDropsNoSavedWrite(t *testing.T) {
	path := t.TempDir()
	servers := []*Directory{open(t, path, time.Hour, 2000), open(t, path, time.Hour, 2000)}
	var ids []string
	for range 20 {
		id, err := save(servers[len(ids)%2])
		if errors.Is(err, errFull) {
			break
		}
		must(t, err)
		ids = append(ids, id)
	}
	var total int64
	for _, id := range ids {
		checkRows(t, servers[0], id)
		info, err := os.Stat(pathOf(servers[0], id))
		must(t, err)
		total += info.Size()
	}
	if files, _ := os.ReadDir(path); len(ids) < 3 || len(files) != len(ids) || total > 2000 {
		t.Errorf("%d writes were saved in %d bytes, and the directory has %v", len(ids), total, files)
	}
}

func TestEachFileKeepsItsOwnTime(t *testing.T) {
	d := directory(t)
	kept, _ := save(d)
	hasty := open(t, d.path, time.Nanosecond, 1<<20)
	expired, _ := save(hasty)
	first, err := os.ReadFile("testdata/version1.undo")
	must(t, err)
	const oldID = "bbbbbbbbbbbbbbbbbbbbbbbbbb"
	torn, foreign := filepath.Join(d.path, alice.prefix()+version1ID+unfinishedSuffix), filepath.Join(d.path, "notes.undo")
	for path, days := range map[string]int{pathOf(d, version1ID): 6, pathOf(d, oldID): 8, torn: 2, foreign: 9} {
		must(t, os.WriteFile(path+".new", first, 0o600))
		must(t, os.Chtimes(path+".new", time.Time{}, time.Now().AddDate(0, 0, -days)))
		must(t, os.Rename(path+".new", path))
	}
	time.Sleep(time.Second + time.Millisecond) // an expiry is in whole seconds
	if _, err := d.Read(alice, expired); !errors.Is(err, ErrNotFound) {
		t.Errorf("an expired file gave %v", err)
	}
	hasty.sweep()
	checkRows(t, hasty, kept)
	checkRows(t, hasty, version1ID)
	_, err = os.Stat(foreign)
	if files, _ := os.ReadDir(d.path); err != nil || len(files) != 3 {
		t.Errorf("left %v", files)
	}
}
