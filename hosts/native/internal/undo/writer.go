package undo

import (
	"bufio"
	"cmp"
	"crypto/rand"
	"crypto/sha256"
	"encoding/binary"
	"encoding/json"
	"errors"
	"io"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"time"
)

var errTooLarge = errors.New("they are over the limit of 1 GiB; do it in parts")

// rowDigest is half of a SHA-256, which is enough to tell rows apart.
type rowDigest [sha256.Size / 2]byte

// Writer saves the rows of one write. After a failure it takes no more, and Save reports it.
type Writer struct {
	path string
	file *os.File
	out  *bufio.Writer
	// size and rows are what has been written, and limit is the largest size.
	size, rows, limit int64
	// seen has a digest of each row that a later read may give again, and how many rows came before it.
	seen map[rowDigest]int64
	err  error
}

// Saved is a file of saved rows. With no rows there is no file, and the ID is "".
type Saved struct {
	ID   string
	Rows int64
	path string
}

// Remove deletes the file, for a write that certainly changed nothing.
func (s Saved) Remove() { _ = os.Remove(s.path + finishedSuffix) }

// Save makes a durable file of the rows that read gives its Writer. notUndone says, in sentences, what
// putting them back will leave as it is.
func (d *Directory) Save(owner Owner, notUndone []string, read func(*Writer) error) (Saved, error) {
	id := strings.ToLower(rand.Text()[:idLength])
	w := &Writer{path: d.pathOf(owner, id), limit: maxBytes, seen: map[rowDigest]int64{}}
	if w.file, w.err = os.OpenFile(w.path+unfinishedSuffix, os.O_RDWR|os.O_CREATE|os.O_EXCL, 0o600); w.err != nil {
		return Saved{}, withoutPath(w.err)
	}
	defer func() {
		_ = w.file.Close()
		_ = os.Remove(w.path + unfinishedSuffix)
	}()
	w.out = bufio.NewWriter(w.file)
	w.write([]byte(magic + version + "\n"))
	header, err := json.Marshal(Header{owner, time.Now().UTC().Truncate(time.Second), notUndone})
	w.err = cmp.Or(w.err, err)
	w.record(headerRecord, header)
	if err := read(w); err != nil {
		return Saved{}, err
	}
	if w.err != nil || w.rows == 0 {
		return Saved{}, withoutPath(w.err)
	}
	saved := Saved{id, w.rows, w.path}
	if err := w.finish(); err != nil {
		saved.Remove()
		return Saved{}, withoutPath(err)
	}
	return saved, nil
}

// withoutPath keeps the server's directories out of what a caller reads.
func withoutPath(err error) error {
	if failed, ok := errors.AsType[*os.PathError](err); ok {
		return failed.Err
	}
	return err
}

func (w *Writer) write(data []byte) {
	if w.size += int64(len(data)); w.err == nil && w.size > w.limit {
		w.err = errTooLarge
	}
	if w.err == nil {
		_, w.err = w.out.Write(data)
	}
}

func (w *Writer) record(kind byte, body []byte) {
	w.write(binary.AppendUvarint([]byte{kind}, uint64(len(body))))
	w.write(body)
}

func (w *Writer) startSection(section Section) {
	body, err := json.Marshal(section)
	w.err = cmp.Or(w.err, err)
	w.record(sectionRecord, body)
}

func (w *Writer) addRow(body []byte) {
	w.record(rowRecord, body)
	w.rows++
}

// addOnce skips a row of the table that an earlier addOnce has saved.
func (w *Writer) addOnce(table string, body []byte) {
	digest := sha256.Sum256(append([]byte(table), body...))
	key := rowDigest(digest[:])
	if _, seen := w.seen[key]; !seen {
		w.seen[key] = w.rows
		w.addRow(body)
	}
}

// rewind drops what was written after the file had this size and these rows.
func (w *Writer) rewind(size, rows int64) {
	w.err = cmp.Or(w.err, w.out.Flush(), w.file.Truncate(size))
	_, err := w.file.Seek(size, io.SeekStart)
	maps.DeleteFunc(w.seen, func(_ rowDigest, before int64) bool { return before >= rows })
	w.size, w.rows, w.err = size, rows, cmp.Or(w.err, err)
}

func (w *Writer) finish() error {
	if err := w.out.Flush(); err != nil {
		return err
	}
	digest, err := digestOf(w.file, w.size)
	if err != nil {
		return err
	}
	_, err = w.file.Write(digest)
	if err := cmp.Or(err, w.file.Sync(), w.file.Close()); err != nil {
		return err
	}
	if err := os.Rename(w.path+unfinishedSuffix, w.path+finishedSuffix); err != nil {
		return err
	}
	return syncDirectory(filepath.Dir(w.path))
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
