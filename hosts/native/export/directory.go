// Package export streams results into files, in a private directory for each tenant.
package export

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// MaxBytes is the size limit of one file: 1 GiB.
const MaxBytes = 1 << 30

// Format is a file's format, and its extension.
type Format string

// The formats.
const (
	CSV       Format = "csv"
	JSONLines Format = "jsonl"
)

// Directory is where files go.
type Directory struct {
	path string
	// key makes the tenants' directory names. A plain hash of a connection string would let whoever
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

// Create starts a file, which gets its name only when it is whole. The caller must Close it.
func (d *Directory) Create(tenantID string, format Format) (*File, error) {
	partial, err := d.createPartial()
	if err != nil {
		return nil, explain(err)
	}
	mac := hmac.New(sha256.New, []byte(d.key))
	mac.Write([]byte(tenantID))
	name := time.Now().UTC().Format("20060102-150405-") + strings.ToLower(rand.Text()) + "." + string(format)
	path := filepath.Join(d.path, hex.EncodeToString(mac.Sum(nil)[:12]), name)
	return &File{partial: partial, out: partial, limit: MaxBytes, summary: Summary{Path: path, Format: format}}, nil
}
