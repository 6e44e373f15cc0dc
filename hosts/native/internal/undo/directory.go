// Package undo keeps the rows that a write removes or replaces, in files whose format docs/undo.md gives.
package undo

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"time"

	"kwdb-mcp-server/core/sqltext"
	"kwdb-mcp-server/hosts/native/internal/database"
)

const (
	finishedSuffix, unfinishedSuffix = ".undo", ".partial"
	idLength                         = 26
	sweepInterval                    = time.Hour
)

var (
	idPattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[a-z2-7]{26}$`) })
	// fileName keeps a sweep away from whatever else the directory holds.
	fileName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[0-9a-f]{16}-[a-z2-7]{26}\.(undo|partial)$`) })
)

// Directory is --undo-dir.
type Directory struct {
	path string
	keep time.Duration
	stop context.CancelFunc
}

// Open makes the directory if need be, and removes the files older than keep, now and until Close.
func Open(path string, keep time.Duration) (*Directory, error) {
	if keep <= 0 {
		return nil, errors.New("--undo-keep must be above zero")
	}
	if err := os.MkdirAll(path, 0o700); err != nil {
		return nil, err
	}
	probe, err := os.CreateTemp(path, "probe")
	if err != nil {
		return nil, err
	}
	if err := errors.Join(probe.Close(), os.Remove(probe.Name())); err != nil {
		return nil, err
	}
	ctx, stop := context.WithCancel(context.Background())
	d := &Directory{path, keep, stop}
	d.sweep()
	go d.keepSweeping(ctx)
	return d, nil
}

// Close ends the sweeping.
func (d *Directory) Close() { d.stop() }

func (d *Directory) keepSweeping(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(max(min(d.keep, sweepInterval), time.Second)):
			d.sweep()
		}
	}
}

// sweep leaves what it cannot remove for the next time.
func (d *Directory) sweep() {
	entries, _ := os.ReadDir(d.path)
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && fileName().MatchString(entry.Name()) && d.hasExpired(info) {
			_ = os.Remove(filepath.Join(d.path, entry.Name()))
		}
	}
}

func (d *Directory) hasExpired(file os.FileInfo) bool { return time.Since(file.ModTime()) > d.keep }

// pathOf has no suffix. The owner is part of the name, so another's id leads to no file.
func (d *Directory) pathOf(owner Owner, id string) string {
	digest := sha256.Sum256([]byte(strings.Join([]string{owner.Cluster, owner.Database, owner.User}, "\x00")))
	return filepath.Join(d.path, hex.EncodeToString(digest[:8])+"-"+id)
}

// Owner is who may put saved rows back. It leaves out the host and the password, which may change.
type Owner struct {
	Cluster  string `json:"cluster"`
	Database string `json:"database"`
	User     string `json:"user"`
}

// OwnerOf asks the database, and so proves that the tenant can log in.
func OwnerOf(ctx context.Context, tenant *database.Tenant) (Owner, error) {
	engine, err := tenant.Engine(ctx)
	if err != nil {
		return Owner{}, err
	}
	sql := "SELECT system_identifier, current_database(), current_user FROM pg_catalog.pg_control_system()"
	if engine.Dialect == sqltext.KWDB {
		sql = "SELECT kwdb_internal.cluster_id(), current_database(), current_user"
	}
	rows, err := tenant.Query(ctx, sql)
	if err != nil {
		return Owner{}, err
	}
	if len(rows.Values) != 1 {
		return Owner{}, errors.New("the database does not say which cluster it is")
	}
	owner := Owner{rows.Values[0][0], rows.Values[0][1], rows.Values[0][2]}
	if tenant.IsStrangers() { // its database may be the operator's, or only claim to be
		owner.Cluster = "stranger " + owner.Cluster
	}
	return owner, nil
}
