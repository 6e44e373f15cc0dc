package undo

import (
	"bufio"
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
)

var (
	// ErrNotFound is also the answer for another owner's id.
	ErrNotFound = errors.New("no rows are saved under this undo_id for this database and user")
	errDamaged  = errors.New("the file of saved rows is damaged or cut short")
)

// File is a saved write that has been checked from end to end.
type File struct {
	Header
	Parts []Part
	file  *os.File
}

// Part is a section, and where its rows are.
type Part struct {
	Section
	Rows       int64
	start, end int64
}

// Read opens the owner's file. The id may be pasted with spaces or quotes around it, and in any case.
func (d *Directory) Read(owner Owner, id string) (*File, error) {
	if id = strings.ToLower(strings.Trim(id, " \t\r\n\"'`")); !idPattern().MatchString(id) {
		return nil, errors.New("undo_id must be the 26 letters and digits from a write's result")
	}
	file, err := os.Open(d.pathOf(owner, id) + finishedSuffix)
	if errors.Is(err, os.ErrNotExist) {
		return nil, d.notFound()
	} else if err != nil {
		return nil, withoutPath(err)
	}
	f := &File{file: file}
	info, err := file.Stat()
	if err == nil {
		err = f.check(info.Size() - sha256.Size)
	}
	if err == nil && (f.Owner != owner || d.hasExpired(info)) {
		err = d.notFound()
	}
	if err != nil {
		f.Close()
		return nil, withoutPath(err)
	}
	return f, nil
}

func (d *Directory) notFound() error {
	return fmt.Errorf("%w; they are kept for %s (--undo-keep)", ErrNotFound, d.keep)
}

// Close releases the file.
func (f *File) Close() { _ = f.file.Close() }

// check reads the file, whose digest starts at end.
func (f *File) check(end int64) error {
	const maxFirstLineBytes = 32
	line, _ := bufio.NewReader(io.NewSectionReader(f.file, 0, maxFirstLineBytes)).ReadString('\n')
	found, isOurs := strings.CutPrefix(line, magic)
	switch {
	case !isOurs || !strings.HasSuffix(found, "\n") || end < int64(len(line)):
		return errDamaged
	case found != version+"\n":
		return fmt.Errorf("the rows are saved in version %q of the format, and this server reads version %s", strings.TrimSpace(found), version)
	}
	digest, err := digestOf(f.file, end)
	if err != nil {
		return err
	}
	stored := make([]byte, sha256.Size)
	if _, err := f.file.ReadAt(stored, end); err != nil || !bytes.Equal(stored, digest) {
		return errDamaged
	}
	return f.records(int64(len(line)), end, f.index)
}

// index notes a record that ends at end.
func (f *File) index(kind byte, body []byte, end int64) error {
	var ok bool
	switch {
	case kind == headerRecord:
		ok = json.Unmarshal(body, &f.Header) == nil
	case kind == sectionRecord:
		part := Part{start: end, end: end}
		ok = json.Unmarshal(body, &part.Section) == nil && len(part.Columns) > 0
		f.Parts = append(f.Parts, part)
	case kind == rowRecord && len(f.Parts) > 0:
		part := &f.Parts[len(f.Parts)-1]
		ok, part.Rows, part.end = len(parseRow(body)) == len(part.Columns), part.Rows+1, end
	}
	if !ok {
		return errDamaged
	}
	return nil
}

// records gives each record between two offsets to take, with the offset at which it ends.
func (f *File) records(at, end int64, take func(kind byte, body []byte, end int64) error) error {
	in := bufio.NewReader(io.NewSectionReader(f.file, at, end-at))
	for at < end {
		kind, _ := in.ReadByte() // a failure shows in the next read
		length, err := binary.ReadUvarint(in)
		if err != nil || length > uint64(end-at) {
			return errDamaged
		}
		body := make([]byte, length)
		if _, err := io.ReadFull(in, body); err != nil {
			return errDamaged
		}
		at += int64(len(binary.AppendUvarint([]byte{kind}, length)) + len(body))
		if err := take(kind, body, at); err != nil {
			return err
		}
	}
	return nil
}

// each gives the part's rows to take, which may keep them. A nil value is NULL.
func (f *File) each(part Part, take func(row [][]byte) error) error {
	return f.records(part.start, part.end, func(_ byte, body []byte, _ int64) error {
		return take(parseRow(body))
	})
}
