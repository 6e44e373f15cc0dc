package undo

import (
	"bufio"
	"cmp"
	"crypto/rand"
	"crypto/sha256"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"kwdb-mcp-server/core/preview"
	"kwdb-mcp-server/core/result"
	"kwdb-mcp-server/core/schema"
)

// Unsavable is a reason why rows cannot be saved. It does not stop a write that a person agrees to.
type Unsavable string

func (u Unsavable) Error() string { return string(u) }

const errFull = Unsavable("it does not fit in the undo directory (--undo-max); a smaller part may, or all of it once older writes have expired")

const (
	maxStatementBytes, usualHeaderBytes = 300, 500
	// roomForCounts is left after the header, which is written again once they are known.
	roomForCounts = 40
)

// rowDigest is half of a SHA-256, which is enough to tell rows apart.
type rowDigest [sha256.Size / 2]byte

func digestOfRow(body []byte) rowDigest {
	digest := sha256.Sum256(body)
	return rowDigest(digest[:])
}

// Writer saves what one write takes. After a failure it takes no more, and Save reports it.
type Writer struct {
	directory *Directory
	// file is nil in a rehearsal.
	file *os.File
	out  *bufio.Writer
	position
	// role is that of the present section.
	role           preview.Role
	hasDefinitions bool
	// seen has a digest of each row that a later read may give again, and the size of the file before it.
	seen map[rowDigest]int64
	err  error
}

// position is how much has been written.
type position struct{ size, rows, addedRows int64 }

// Saved is a saved write. With nothing to save there is no file, and the ID is "".
type Saved struct {
	ID   string
	Rows int64
	path string
}

// Remove deletes the file, for a write that certainly changed nothing.
func (s Saved) Remove() {
	if s.ID != "" {
		_ = os.Remove(s.path)
	}
}

// Save makes a durable file of what read gives its Writer. The header needs its Owner, Statement and NotUndone.
func (d *Directory) Save(header Header, read func(*Writer) error) (Saved, error) {
	now := time.Now().UTC()
	header.SavedAt, header.ExpiresAt = now.Truncate(time.Second), now.Add(d.keep+time.Second).Truncate(time.Second)
	header.Statement = result.Cut(header.Statement, maxStatementBytes)
	return d.write(strings.ToLower(rand.Text()[:idLength]), header, read)
}

// Rehearse fails as Save would, and keeps nothing.
func (d *Directory) Rehearse(read func(*Writer) error) error {
	w := d.newWriter(io.Discard)
	defer w.release()
	w.claim(usualHeaderBytes)
	err := read(w)
	if err == nil && w.isEmpty() {
		return nil
	} else if err == nil {
		probe, cannotWrite := d.create(Owner{}.prefix() + strings.ToLower(rand.Text()[:idLength]) + unfinishedSuffix)
		if err = cannotWrite; err == nil {
			d.abandon(probe)
		}
	}
	return cmp.Or(err, w.err)
}

func (d *Directory) newWriter(out io.Writer) *Writer {
	d.sweep()
	return &Writer{directory: d, out: bufio.NewWriterSize(out, 64<<10), seen: map[rowDigest]int64{}}
}

func (w *Writer) release()      { w.directory.writingBytes.Add(-w.size) }
func (w *Writer) isEmpty() bool { return w.rows+w.addedRows == 0 && !w.hasDefinitions }

// LostRows counts the rows so far that the write would remove or replace.
func (w *Writer) LostRows() int64 { return w.rows }

func (d *Directory) create(name string) (*os.File, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if err := os.MkdirAll(d.path, 0o700); err != nil {
		return nil, unwritable(err)
	}
	file, err := os.OpenFile(filepath.Join(d.path, name), os.O_RDWR|os.O_CREATE|os.O_EXCL, 0o600)
	if err == nil {
		d.writing[name] = true
	}
	return file, unwritable(err)
}

// abandon removes a file that create has made, unless it has been renamed.
func (d *Directory) abandon(file *os.File) {
	_ = file.Close()
	_ = os.Remove(file.Name())
	d.mu.Lock()
	defer d.mu.Unlock()
	delete(d.writing, filepath.Base(file.Name()))
}

// write replaces a file that has the id. A write that takes nothing needs no room, and no directory.
func (d *Directory) write(id string, header Header, read func(*Writer) error) (Saved, error) {
	name := header.prefix() + id
	file, err := d.create(name + unfinishedSuffix)
	if err != nil {
		return Saved{}, d.Rehearse(read)
	}
	defer d.abandon(file)
	w := d.newWriter(file)
	defer w.release()
	w.file = file
	header.Rows, header.AddedRows = 0, 0 // so that the real ones are no shorter
	first := w.encode(header)
	w.append([]byte(magic + version + "\n"))
	w.record(headerRecord, fmt.Appendf(first, "%*s", roomForCounts, ""))
	headerAt := w.size - int64(len(first)+roomForCounts)
	if err := read(w); err != nil || w.isEmpty() {
		return Saved{}, err
	}
	header.Rows, header.AddedRows = w.rows, w.addedRows
	saved := Saved{id, w.rows, filepath.Join(d.path, name+finishedSuffix)}
	if w.claim(sha256.Size); w.err == nil {
		w.err = unwritable(w.finish(w.encode(header), headerAt, saved.path))
	}
	if w.err != nil {
		return Saved{}, w.err
	}
	d.storedBytes.Add(w.size)
	return saved, nil
}

func unwritable(err error) error {
	if err == nil {
		return nil
	}
	return Unsavable("the undo directory cannot be written (--undo-dir): " + withoutPath(err).Error())
}

// withoutPath keeps the server's directories out of what a caller reads.
func withoutPath(err error) error {
	if failed, ok := errors.AsType[*os.PathError](err); ok {
		return failed.Err
	}
	if failed, ok := errors.AsType[*os.LinkError](err); ok {
		return failed.Err
	}
	return err
}

func (w *Writer) encode(value any) []byte {
	body, err := json.Marshal(value)
	w.err = cmp.Or(w.err, err)
	return body
}

// claim takes room in the directory. No other file gives way, as each is a promise.
func (w *Writer) claim(bytes int) {
	d := w.directory
	if w.size += int64(bytes); d.writingBytes.Add(int64(bytes))+d.storedBytes.Load() > d.maxBytes {
		w.err = cmp.Or(w.err, error(errFull))
	}
}

func (w *Writer) append(data []byte) {
	if w.claim(len(data)); w.err == nil {
		_, err := w.out.Write(data)
		w.err = unwritable(err)
	}
}

func (w *Writer) record(kind byte, body []byte) {
	w.append(binary.AppendUvarint(append(w.out.AvailableBuffer(), kind), uint64(len(body))))
	w.append(body)
}

// Define saves how to make a dropped thing again. It comes before any rows.
func (w *Writer) Define(r schema.Recreation) {
	w.record(definitionRecord, w.encode(r))
	w.hasDefinitions = true
}

func (w *Writer) startSection(section Section) {
	w.record(sectionRecord, w.encode(section))
	w.role = section.Role
}

func (w *Writer) addRow(body []byte) {
	if w.record(rowRecord, body); w.role == preview.AddedKeys {
		w.addedRows++
	} else {
		w.rows++
	}
}

// addOnce skips a row that an earlier addOnce has saved from the same source.
func (w *Writer) addOnce(source string, body []byte) {
	key := digestOfRow(append([]byte(source), body...))
	if _, seen := w.seen[key]; !seen {
		w.seen[key] = w.size
		w.addRow(body)
	}
}

// rewind drops what was written after an earlier position.
func (w *Writer) rewind(to position) {
	if w.err != nil { // the rows that could not be saved must still count
		return
	}
	if w.file != nil {
		failure := cmp.Or(w.out.Flush(), w.file.Truncate(to.size))
		_, err := w.file.Seek(to.size, io.SeekStart)
		w.err = cmp.Or(w.err, unwritable(cmp.Or(failure, err)))
	}
	maps.DeleteFunc(w.seen, func(_ rowDigest, at int64) bool { return at >= to.size })
	w.directory.writingBytes.Add(to.size - w.size)
	w.position = to
}

func (w *Writer) finish(header []byte, headerAt int64, path string) error {
	if err := w.out.Flush(); err != nil {
		return err
	}
	if _, err := w.file.WriteAt(header, headerAt); err != nil {
		return err
	}
	digest, err := digestOf(w.file, w.size-sha256.Size)
	if err != nil {
		return err
	}
	_, err = w.file.Write(digest)
	if err := cmp.Or(err, w.file.Sync(), w.file.Close()); err != nil {
		return err
	}
	if err := os.Rename(w.file.Name(), path); err != nil {
		return err
	}
	return syncDirectory(filepath.Dir(path))
}

func digestOf(file *os.File, size int64) ([]byte, error) {
	digest := sha256.New()
	_, err := io.Copy(digest, io.NewSectionReader(file, 0, size))
	return digest.Sum(nil), err
}

func syncDirectory(path string) error {
	if runtime.GOOS == "windows" { // which cannot
		return nil
	}
	directory, err := os.Open(path)
	if err != nil {
		return err
	}
	return cmp.Or(directory.Sync(), directory.Close())
}
