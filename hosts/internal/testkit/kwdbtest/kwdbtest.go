// Package kwdbtest gives a test a KWDB: a recording of one, or the real node that KWDB_URL names.
//
// A recording is found by the test's name, so names must be unique in the module, and must contain
// "KWDB" for `make test-kwdb` to run them. A test must send the same SQL and parameters on every run:
// a replay fails it for a statement that is not in the recording, and for a recorded write that it did not send.
package kwdbtest

import (
	"cmp"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"
)

const recordAgain = "record again with make test-kwdb KWDB_URL=… RECORD=1"

var (
	urls         sync.Map // testing.TB to its connection string
	unsafeInName = regexp.MustCompile(`[^\pL\pN_.-]`)
)

// URL returns a connection string that works until the test ends, the same one on every call.
//
// Without KWDB_URL it leads to a replay of testdata/kwdb/<test name>.jsonl. With it, it leads through a
// proxy to that node, and KWDB_RECORD=1 writes the recording if the test passes. A test named
// TestKWDBLive… is never replayed, so it is not recorded.
func URL(t testing.TB) string {
	t.Helper()
	if known, ok := urls.Load(t); ok {
		return known.(string)
	}
	path := recordingPath(t)
	var address string
	if live := os.Getenv("KWDB_URL"); live == "" {
		address = startReplay(t, path)
	} else {
		p := newProxy(t, live)
		if os.Getenv("KWDB_RECORD") == "1" && !strings.HasPrefix(t.Name(), "TestKWDBLive") {
			if !strings.HasPrefix(p.header.Node, kwdbPrefix) {
				t.Fatalf("KWDB_URL leads to %s: only KWDB is recorded", p.header.Node)
			}
			p.saveOnSuccess(path)
		}
		address = p.start()
	}
	urls.Store(t, address)
	t.Cleanup(func() { urls.Delete(t) })
	return address
}

// LiveURL returns KWDB_URL itself, for tests behind the build tag kwdb.
func LiveURL(t testing.TB) string {
	t.Helper()
	live := os.Getenv("KWDB_URL")
	if live == "" {
		t.Fatal("this test needs a real node: run make test-kwdb KWDB_URL=…")
	}
	return live
}

// LiveAdminURL returns the admin API of the node at KWDB_URL: KWDB_ADMIN_URL, or port 8080 of its host.
func LiveAdminURL(t testing.TB) string {
	t.Helper()
	return cmp.Or(os.Getenv("KWDB_ADMIN_URL"), "http://"+net.JoinHostPort(mustParse(LiveURL(t)).Hostname(), "8080"))
}

// WithDatabase returns the connection string with another database.
func WithDatabase(connString, name string) string {
	u := mustParse(connString)
	u.Path, u.RawPath = "/"+name, ""
	return u.String()
}

// WithUser returns the connection string with another user. The password stays KWDB_URL's.
func WithUser(connString, name string) string {
	u := mustParse(connString)
	if password, ok := u.User.Password(); ok {
		u.User = url.UserPassword(name, password)
	} else {
		u.User = url.User(name)
	}
	return u.String()
}

func mustParse(connString string) *url.URL {
	u, err := url.Parse(connString)
	if err != nil {
		panic("kwdbtest: the connection string is not a URL") // err would show the password
	}
	return u
}

func recordingPath(t testing.TB) string {
	t.Helper()
	dir, err := os.Getwd()
	if err != nil {
		t.Fatal(err)
	}
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			return filepath.Join(dir, "testdata", "kwdb", unsafeInName.ReplaceAllString(t.Name(), "-")+".jsonl")
		}
	}
	t.Fatal("no go.mod above the working directory")
	return ""
}
