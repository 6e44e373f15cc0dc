// Package export streams results into files, in a private directory for each owner.
package export

import (
	"cmp"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"time"
)

// maxBytes is the size limit of one file: 1 GiB.
const maxBytes = 1 << 30

// Format is a file's format, and its extension.
type Format string

// The formats.
const (
	CSV       Format = "csv"
	JSONLines Format = "jsonl"
	XLSX      Format = "xlsx"
)

var formats = []Format{CSV, JSONLines, XLSX}

// Directory is where files go.
type Directory struct {
	path string
	// key makes the owners' directory names, and the secrets of links. A plain hash of a connection string would let whoever
	// sees the name try passwords against it.
	key string
}

// Open makes the directory if need be, and checks that it takes a file.
func Open(path string) (*Directory, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	if err := os.MkdirAll(path, 0o700); err != nil {
		return nil, err
	}
	d := &Directory{path: path, key: rand.Text()}
	probe, err := d.createPartial()
	if err != nil {
		return nil, err
	}
	return d, errors.Join(probe.Close(), os.Remove(probe.Name()))
}

func (d *Directory) createPartial() (*os.File, error) { return os.CreateTemp(d.path, ".*.partial") }

// Owner is whose a file is.
type Owner struct {
	TenantID string
	// Subject is the caller's identity, if the transport knows one.
	Subject string
}

// Request describes a file to make.
type Request struct {
	Owner Owner
	// Name is a user's text. Without one, the file gets a random name.
	Name string
	// Format defaults to the extension of Name, and then to CSV.
	Format Format
	// Zone is the time zone of a workbook's dates. The default is UTC.
	Zone *time.Location
}

// Start begins a file, which gets its name only when it is whole. The caller must Close it.
func (d *Directory) Start(r Request) (*File, error) {
	stem, format, err := stemAndFormat(r.Name, r.Format)
	if err != nil {
		return nil, err
	}
	partial, err := d.createPartial()
	if err != nil {
		return nil, fileError(err)
	}
	path := filepath.Join(d.DirectoryOf(r.Owner), stem+"."+string(format))
	return &File{partial: partial, out: partial, limit: maxBytes, zone: cmp.Or(r.Zone, time.UTC), summary: Summary{Path: path, Format: format}}, nil
}

// DirectoryOf is where an owner's files are.
func (d *Directory) DirectoryOf(owner Owner) string {
	return filepath.Join(d.path, d.sign(owner.TenantID, owner.Subject))
}

func (d *Directory) sign(parts ...string) string {
	mac := hmac.New(sha256.New, []byte(d.key))
	fmt.Fprintf(mac, "%q", parts)
	return hex.EncodeToString(mac.Sum(nil)[:16])
}

// Link gives "SECRET/NAME" for a finished file. The secret is all that guards a file where callers have no identity.
func (d *Directory) Link(path string) (string, error) {
	info, err := os.Stat(path)
	if err != nil {
		return "", err
	}
	return d.secretOf(path, info) + "/" + url.PathEscape(info.Name()), nil
}

// secretOf covers the file's time, so that a link does not lead to a later file of the same name.
func (d *Directory) secretOf(path string, info fs.FileInfo) string {
	return d.sign(path, strconv.FormatInt(info.ModTime().UnixNano(), 10))
}

// OpenLinked opens the file of a Link, if it is the owner's. Another's file does not exist.
func (d *Directory) OpenLinked(owner Owner, secret, name string) (*os.File, error) {
	directory := d.DirectoryOf(owner)
	file, err := os.OpenInRoot(directory, name)
	if err != nil {
		return nil, err
	}
	info, err := file.Stat()
	if err != nil || !hmac.Equal([]byte(secret), []byte(d.secretOf(filepath.Join(directory, name), info))) {
		_ = file.Close()
		return nil, fs.ErrNotExist
	}
	return file, nil
}
