package export

import (
	"crypto/hmac"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
)

// Link gives "SECRET/NAME" for a finished file. The secret is all that guards a file where callers have no identity.
func (d *Directory) Link(file Summary) (string, error) {
	info, err := os.Stat(file.Path)
	if err != nil {
		return "", err
	}
	return d.secretOf(file.Path, info) + "/" + url.PathEscape(info.Name()), nil
}

// secretOf covers the file's time, so that a link does not lead to a later file of the same name.
func (d *Directory) secretOf(path string, info fs.FileInfo) string {
	return d.sign(path, strconv.FormatInt(info.ModTime().UnixNano(), 10))
}

// OpenLinked opens the file of a Link, if it is the owner's. Another's file does not exist.
func (d *Directory) OpenLinked(owner Owner, secret, name string) (*os.File, error) {
	directory := d.directoryOf(owner)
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
