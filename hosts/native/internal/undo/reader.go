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
	"path/filepath"
	"slices"
	"strings"
	"time"

	"kwdb-mcp-server/core/preview"
	"kwdb-mcp-server/core/schema"
	"kwdb-mcp-server/core/timetext"
	"kwdb-mcp-server/hosts/native/internal/load"
)

var (
	// ErrNotFound is also the answer for another owner's id.
	ErrNotFound = errors.New("no rows are saved under this undo_id for this database and user")
	errDamaged  = errors.New("the file of saved rows is damaged or cut short")
)

// File is a saved write that has been checked from end to end.
type File struct {
	Header
	ID string
	// Recreations are in the order in which they run.
	Recreations []schema.Recreation
	parts       []part
	file        *os.File
}

// part is a section, and where its rows are.
type part struct {
	Section
	rows       int64
	start, end int64
}

// Read opens the owner's file. The id may be pasted with spaces or quotes around it, and in any case.
func (d *Directory) Read(owner Owner, id string) (*File, error) {
	if id = strings.ToLower(strings.Trim(id, " \t\r\n\"'`")); !idPattern().MatchString(id) {
		return nil, errors.New("undo_id must be the 26 letters and digits from a write's result")
	}
	file, err := os.Open(filepath.Join(d.path, owner.prefix()+id+finishedSuffix))
	if errors.Is(err, os.ErrNotExist) {
		return nil, d.notFound()
	} else if err != nil {
		return nil, withoutPath(err)
	}
	f := &File{ID: id, file: file}
	info, err := file.Stat()
	if err == nil {
		err = f.check(info.Size() - sha256.Size)
	}
	if err == nil && (f.Owner != owner || time.Now().After(d.expiryOf(f.Header, info))) {
		err = d.notFound()
	}
	if err != nil {
		f.Close()
		return nil, withoutPath(err)
	}
	return f, nil
}

func (d *Directory) notFound() error {
	return fmt.Errorf("%w; they are kept for %s (--undo-keep). With no undo_id, undo-write lists those that are", ErrNotFound, timetext.FormatSpan(d.keep))
}

// Close releases the file.
func (f *File) Close() { _ = f.file.Close() }

// check reads the file, whose digest starts at end.
func (f *File) check(end int64) error {
	line := f.firstLine()
	found, isOurs := strings.CutPrefix(line, magic)
	switch {
	case !isOurs || !strings.HasSuffix(found, "\n") || end < int64(len(line)):
		return errDamaged
	case found != version+"\n" && found != firstVersion+"\n":
		return fmt.Errorf("the rows are saved in version %q of the format, and this server reads up to version %s", strings.TrimSpace(found), version)
	}
	digest, err := digestOf(f.file, end)
	if err != nil {
		return err
	}
	stored := make([]byte, sha256.Size)
	if _, err := f.file.ReadAt(stored, end); err != nil || !bytes.Equal(stored, digest) {
		return errDamaged
	}
	return f.index(int64(len(line)), end)
}

func (f *File) firstLine() string {
	const maxFirstLineBytes = 32
	line, _ := bufio.NewReader(io.NewSectionReader(f.file, 0, maxFirstLineBytes)).ReadString('\n')
	return line
}

// readHeader does not check the file. It gives the zero Header if it finds none.
func readHeader(path string) (header Header) {
	const maxHeaderBytes = 1 << 20
	file, err := os.Open(path)
	if err != nil {
		return header
	}
	f := &File{file: file}
	defer f.Close()
	_ = f.records(int64(len(f.firstLine())), maxHeaderBytes, func(_ byte, body []byte, _ int64) error {
		_ = json.Unmarshal(body, &header)
		return io.EOF
	})
	return header
}

// index notes the records between two offsets.
func (f *File) index(start, end int64) error {
	var row [][]byte
	return f.records(start, end, func(kind byte, body []byte, end int64) error {
		var ok bool
		switch {
		case kind == headerRecord:
			ok = json.Unmarshal(body, &f.Header) == nil
			f.Rows = 0 // the first version does not give them, so they are counted
		case kind == definitionRecord:
			var r schema.Recreation
			ok = json.Unmarshal(body, &r) == nil
			f.Recreations = append(f.Recreations, r)
		case kind == sectionRecord:
			p := part{start: end, end: end}
			ok = json.Unmarshal(body, &p.Section) == nil && len(p.Columns) > 0
			f.parts = append(f.parts, p)
		case kind == rowRecord && len(f.parts) > 0:
			p := &f.parts[len(f.parts)-1]
			row = parseRow(row, body)
			if ok, p.rows, p.end = len(row) == len(p.Columns), p.rows+1, end; p.Role != preview.AddedKeys {
				f.Rows++
			}
		}
		if !ok {
			return errDamaged
		}
		return nil
	})
}

// records gives each record between two offsets to take, with the offset at which it ends. take must not keep the body.
func (f *File) records(at, end int64, take func(kind byte, body []byte, end int64) error) error {
	in := bufio.NewReader(io.NewSectionReader(f.file, at, end-at))
	var body []byte
	var lengthBytes [binary.MaxVarintLen64]byte
	for at < end {
		kind, _ := in.ReadByte() // a failure shows in the next read
		length, err := binary.ReadUvarint(in)
		if err != nil || length > uint64(end-at) {
			return errDamaged
		}
		body = slices.Grow(body[:0], int(length))[:length]
		if _, err := io.ReadFull(in, body); err != nil {
			return errDamaged
		}
		at += int64(1 + binary.PutUvarint(lengthBytes[:], length) + len(body))
		if err := take(kind, body, at); err != nil {
			return err
		}
	}
	return nil
}

// rowsOf gives the rows of a part, in which a nil value is NULL.
func (f *File) rowsOf(p part) load.Source {
	return func(take func(row [][]byte) error) error {
		var row [][]byte
		return f.records(p.start, p.end, func(_ byte, body []byte, _ int64) error {
			row = parseRow(row, body)
			return take(row)
		})
	}
}
