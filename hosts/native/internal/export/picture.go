package export

import (
	"crypto/rand"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// Picture describes a saved chart.
type Picture struct {
	Path string `json:"path"`
	// URL is where a caller over HTTP downloads it.
	URL string `json:"url,omitempty"`
}

// SavePicture writes a PNG among its owner's files.
func (d *Directory) SavePicture(owner Owner, png []byte) (path string, err error) {
	const randomLetters = 8
	name := time.Now().UTC().Format("chart-20060102-150405-") + strings.ToLower(rand.Text()[:randomLetters]) + ".png"
	path = filepath.Join(d.DirectoryOf(owner), name)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return "", err
	}
	if err := os.WriteFile(path, png, 0o600); err != nil {
		_ = os.Remove(path)
		return "", err
	}
	return path, nil
}

// PrunePictures removes every owner's pictures that are older than keep, then the oldest of those beyond the most,
// and the directories that this empties. What cannot be removed now is tried again the next time.
func (d *Directory) PrunePictures(keep time.Duration, most int) {
	names, _ := fs.Glob(os.DirFS(d.path), "*/chart-*.png")
	slices.SortFunc(names, func(a, b string) int { return strings.Compare(filepath.Base(b), filepath.Base(a)) }) // newest first
	for i, name := range names {
		path := filepath.Join(d.path, name)
		if info, err := os.Stat(path); err == nil && (i >= most || time.Since(info.ModTime()) > keep) {
			_ = os.Remove(path)
			_ = os.Remove(filepath.Dir(path))
		}
	}
}
