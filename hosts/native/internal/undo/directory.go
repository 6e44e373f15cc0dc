// Package undo keeps what a write removes or replaces, in files whose format docs/reference/formats.md gives, and puts it back.
package undo

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

const (
	finishedSuffix, unfinishedSuffix = ".undo", ".partial"
	idLength                         = 26
	sweepInterval                    = time.Hour
	// DefaultKeep is also the least time for which a file is kept if it does not say its own.
	DefaultKeep = 7 * 24 * time.Hour
	// abandonedAfter is when an unfinished file is taken for that of a server which died.
	abandonedAfter = 24 * time.Hour
)

var (
	idPattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[a-z2-7]{26}$`) })
	// fileName keeps a sweep away from whatever else the directory holds.
	fileName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[0-9a-f]{16}-[a-z2-7]{26}\.(undo|partial)$`) })
)

// Directory is --undo-dir. Several servers may share one.
type Directory struct {
	path     string
	keep     time.Duration
	maxBytes int64
	stop     context.CancelFunc
	// writingBytes are in the files that this server is writing, and storedBytes in all others.
	writingBytes, storedBytes atomic.Int64

	mu sync.Mutex
	// finished has each such file by its name, so that it is read once, and writing the names of this server's unfinished ones.
	finished map[string]storedFile
	writing  map[string]bool
}

type storedFile struct {
	size               int64
	written, expiresAt time.Time
}

// Open removes the files whose time is up, now and until Close. The directory is made when it is first needed.
func Open(path string, keep time.Duration, maxBytes int64) (*Directory, error) {
	if keep <= 0 || maxBytes <= 0 {
		return nil, errors.New("--undo-keep and --undo-max must be above zero")
	}
	ctx, stop := context.WithCancel(context.Background())
	d := &Directory{path: path, keep: keep, maxBytes: maxBytes, stop: stop, writing: map[string]bool{}}
	go d.keepSweeping(ctx)
	return d, nil
}

// Close ends the sweeping.
func (d *Directory) Close() { d.stop() }

func (d *Directory) keepSweeping(ctx context.Context) {
	for {
		d.sweep()
		select {
		case <-ctx.Done():
			return
		case <-time.After(max(min(d.keep, sweepInterval), time.Second)):
		}
	}
}

// sweep removes what has expired, measures the rest, and gives the finished files. What it cannot remove waits for the next time.
func (d *Directory) sweep() map[string]storedFile {
	d.mu.Lock()
	defer d.mu.Unlock()
	entries, _ := os.ReadDir(d.path)
	finished, total := make(map[string]storedFile, len(entries)), int64(0)
	for _, entry := range entries {
		name := entry.Name()
		file, isOurs := d.finished[name]
		if !isOurs && !d.writing[name] && fileName().MatchString(name) {
			file, isOurs = d.examine(name)
		}
		if !isOurs || time.Now().After(file.expiresAt) && os.Remove(filepath.Join(d.path, name)) == nil {
			continue
		}
		if total += file.size; strings.HasSuffix(name, finishedSuffix) {
			finished[name] = file
		}
	}
	d.finished = finished
	d.storedBytes.Store(total)
	return finished
}

func (d *Directory) examine(name string) (storedFile, bool) {
	path := filepath.Join(d.path, name)
	info, err := os.Stat(path)
	if err != nil {
		return storedFile{}, false
	}
	file := storedFile{info.Size(), info.ModTime(), info.ModTime().Add(abandonedAfter)}
	if strings.HasSuffix(name, finishedSuffix) {
		file.expiresAt = d.expiryOf(readHeader(path), info)
	}
	return file, true
}

// expiryOf heeds the time that a file was promised, whatever this server's --undo-keep is.
func (d *Directory) expiryOf(header Header, file os.FileInfo) time.Time {
	if !header.ExpiresAt.IsZero() {
		return header.ExpiresAt
	}
	return file.ModTime().Add(max(d.keep, DefaultKeep)).UTC().Truncate(time.Second)
}

// Listed is a saved write.
type Listed struct {
	ID        string    `json:"undo_id"`
	SavedAt   time.Time `json:"saved_at"`
	Statement string    `json:"statement,omitempty"`
	Rows      int64     `json:"saved_rows"`
	AddedRows int64     `json:"added_rows,omitempty"`
	ExpiresAt time.Time `json:"expires_at"`
}

// List gives up to limit of the owner's saved writes, newest first, after those that are skipped. older counts those that follow.
func (d *Directory) List(owner Owner, skip, limit int) (writes []Listed, older int) {
	files, prefix := d.sweep(), owner.prefix()
	names := slices.DeleteFunc(slices.Collect(maps.Keys(files)), func(name string) bool { return !strings.HasPrefix(name, prefix) })
	slices.SortFunc(names, func(a, b string) int { return cmp.Or(files[b].written.Compare(files[a].written), cmp.Compare(a, b)) })
	names = names[min(skip, len(names)):]
	writes = []Listed{}
	for _, name := range names[:min(limit, len(names))] {
		id, header := name[len(prefix):][:idLength], readHeader(filepath.Join(d.path, name))
		if hasNoCounts := header.ExpiresAt.IsZero(); hasNoCounts {
			if file, err := d.Read(owner, id); err == nil {
				header = file.Header
				file.Close()
			}
		}
		if header.Owner == owner {
			writes = append(writes, Listed{id, header.SavedAt, header.Statement, header.Rows, header.AddedRows, files[name].expiresAt})
		}
	}
	return writes, max(len(names)-limit, 0)
}
