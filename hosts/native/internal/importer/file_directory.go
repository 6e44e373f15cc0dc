package importer

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"kwdb-mcp-server/core/result"
	"kwdb-mcp-server/core/spelling"
)

// A listing names this many files, of the entries that it looks at.
const maxListed, maxVisited = 30, 5000

const maxListingBytes = 2000

// openWithin opens a regular file that lies in the directory, whatever links lead to it.
func openWithin(directory, typed string) (*os.File, fs.FileInfo, error) {
	root, err := os.OpenRoot(directory)
	if err != nil {
		return nil, nil, fmt.Errorf("--import-dir cannot be opened: %w", errors.Unwrap(err))
	}
	defer root.Close()
	name := relativeName(root, typed)
	info, err := root.Stat(name) // first, as opening a pipe would wait
	switch {
	case errors.Is(err, fs.ErrNotExist), err == nil && !info.Mode().IsRegular():
		return nil, nil, fmt.Errorf("there is no file %.200q in the import directory. %s", typed, listing(root, name))
	case err != nil:
		return nil, nil, fmt.Errorf("path must name a file within the import directory; %.200q: %w", typed, errors.Unwrap(err))
	case info.Size() > maxFileBytes:
		return nil, nil, fmt.Errorf("the file has %d bytes, and the limit is 1 GiB; split it", info.Size())
	}
	file, err := root.Open(name)
	return file, info, err
}

// relativeName takes a path as it is pasted: in quotes, with backslashes, or in full.
func relativeName(root *os.Root, typed string) string {
	if _, err := root.Lstat(typed); err == nil {
		return typed
	}
	name := strings.ReplaceAll(strings.Trim(typed, " \t\r\n\"'`“”"), `\`, "/")
	if directory, err := filepath.Abs(root.Name()); err == nil {
		name = strings.TrimPrefix(name, filepath.ToSlash(directory)+"/")
	}
	return path.Clean(name)
}

func listing(root *os.Root, wanted string) string {
	var names []string
	visited := 0
	_ = fs.WalkDir(root.FS(), ".", func(name string, entry fs.DirEntry, _ error) error { // what cannot be read is not listed
		switch visited++; {
		case visited > maxVisited:
			return fs.SkipAll
		case name == ".":
		case strings.HasPrefix(entry.Name(), ".") && entry.IsDir():
			return fs.SkipDir
		case entry.Type().IsRegular() && !strings.HasPrefix(entry.Name(), "."):
			names = append(names, name)
		}
		return nil
	})
	if names == nil {
		return "It is empty."
	}
	nearest := spelling.Nearest(wanted, names, 3)
	names = append(nearest, slices.DeleteFunc(slices.Clone(names), func(name string) bool { return slices.Contains(nearest, name) })...)
	more := ""
	if len(names) > maxListed {
		names, more = names[:maxListed], ", and more"
	}
	return "It has: " + result.Cut(strings.Join(names, ", "), maxListingBytes) + more
}
