package history

import (
	"fmt"
	"os"
	"sync"

	"kwdb-mcp-server/core/result"
)

// formatVersion is the "version" of every line of a File.
const formatVersion = 1

const ownerOnly = 0o600

// File is an audit log of JSON lines, with statements whole.
type File struct {
	mu   sync.Mutex
	file *os.File
}

// OpenFile opens path for appending, and makes it private.
func OpenFile(path string) (*File, error) {
	file, err := os.OpenFile(path, os.O_RDWR|os.O_APPEND|os.O_CREATE, ownerOnly)
	if err != nil {
		return nil, fmt.Errorf("--history-file: %w", err)
	}
	info, err := file.Stat()
	if err == nil && info.Mode().IsRegular() {
		err = file.Chmod(ownerOnly)
	}
	if err != nil {
		_ = file.Close()
		return nil, fmt.Errorf("--history-file: %w", err)
	}
	return &File{file: file}, nil
}

// Append writes one line. database names the tenant, without its password.
func (f *File) Append(database string, e Entry) error {
	line, err := result.Marshal(struct {
		Version  int    `json:"version"`
		Database string `json:"database,omitempty"`
		Entry
	}{formatVersion, database, e})
	if err != nil {
		return err
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.endsTorn() {
		line = append([]byte{'\n'}, line...)
	}
	_, err = f.file.Write(append(line, '\n'))
	return err
}

// endsTorn is asked before every line, as a full disk or another copy's crash can tear one at any time.
func (f *File) endsTorn() bool {
	info, err := f.file.Stat()
	if err != nil || info.Size() == 0 {
		return false
	}
	last := []byte{'\n'}
	_, _ = f.file.ReadAt(last, info.Size()-1)
	return last[0] != '\n'
}

// Close closes the file.
func (f *File) Close() error { return f.file.Close() }
