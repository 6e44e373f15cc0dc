package export

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
	"unicode"
)

// maxNameBytes leaves room for a number and an extension, since file systems take 255.
const maxNameBytes = 200

// stemAndFormat turns a user's text into a file name with no extension. An extension in the text gives the format.
func stemAndFormat(name string, format Format) (string, Format, error) {
	name = strings.TrimSpace(name)
	extension := filepath.Ext(name)
	if named := Format(strings.ToLower(strings.TrimPrefix(extension, "."))); slices.Contains(formats, named) {
		if format != "" && format != named {
			return "", "", fmt.Errorf("name ends in .%s, but format is %s; change one of them", named, format)
		}
		name, format = strings.TrimSuffix(name, extension), named
	}
	if len(name) > maxNameBytes {
		return "", "", fmt.Errorf("name is over %d bytes", maxNameBytes)
	}
	stem := strings.Trim(strings.Map(portableRune, name), ". ")
	if stem == "" {
		stem = time.Now().UTC().Format("20060102-150405-") + strings.ToLower(rand.Text())
	} else if !filepath.IsLocal(stem) { // a device on Windows, such as NUL
		stem = "_" + stem
	}
	return stem, cmp.Or(format, CSV), nil
}

// portableRune replaces a character that is special in a path on some system, or that cannot be seen.
func portableRune(r rune) rune {
	if strings.ContainsRune(`/\:*?"<>|`, r) || !unicode.IsGraphic(r) {
		return '_'
	}
	return r
}

// moveToFreeName gives the file the path wanted, or the first of wanted-2, wanted-3… that is free.
func moveToFreeName(from, wanted string) (string, error) {
	extension := filepath.Ext(wanted)
	for number, path := 2, wanted; ; number++ {
		// A rename alone would replace a file that another call has just made.
		reserved, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600)
		if errors.Is(err, fs.ErrExist) {
			path = fmt.Sprintf("%s-%d%s", strings.TrimSuffix(wanted, extension), number, extension)
			continue
		}
		if err != nil {
			return "", err
		}
		if err := cmp.Or(reserved.Close(), os.Rename(from, path)); err != nil {
			return "", errors.Join(err, os.Remove(path))
		}
		return path, nil
	}
}
