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

// maxFiles is the most that one call loads.
const maxFiles = 1000

// storedFile is a regular file that lies in a directory, whatever links lead to it.
type storedFile struct {
	directory, name string
	info            fs.FileInfo
}

func (s storedFile) open() (*os.File, error) { return os.OpenInRoot(s.directory, s.name) }

func (s storedFile) checkUnchanged(opened *os.File) error {
	now, err := opened.Stat()
	if err == nil && (now.Size() != s.info.Size() || !now.ModTime().Equal(s.info.ModTime())) {
		return errors.New("the file changed while it was read; call again once it is complete")
	}
	return err
}

// findFiles gives the file of a typed path, or those that its * match. What the import directory lacks may be among the caller's exports.
func (r Request) findFiles(typed string) ([]storedFile, error) {
	found, err := findWithin(r.Directory, typed)
	if err != nil && r.Exports != "" {
		if exported, exportErr := findWithin(r.Exports, typed); exportErr == nil {
			return exported, nil
		}
	}
	return found, err
}

func findWithin(directory, typed string) (found []storedFile, _ error) {
	root, err := os.OpenRoot(directory)
	if err != nil {
		return nil, fmt.Errorf("--import-dir cannot be opened: %w", errors.Unwrap(err))
	}
	defer root.Close()
	name := relativeName(root, typed)
	info, err := root.Stat(name) // first, as opening a pipe would wait
	switch {
	case err == nil && info.Mode().IsRegular():
		return []storedFile{{directory, name, info}}, nil
	case err != nil && strings.Contains(name, "*") && fs.ValidPath(name):
		matches, _ := fs.Glob(root.FS(), onlyStars.Replace(name)) // such a pattern is well formed
		for _, match := range matches {
			if info, err := root.Stat(match); err == nil && info.Mode().IsRegular() && !isHidden(match) {
				found = append(found, storedFile{directory, match, info})
			}
		}
	case err != nil && !errors.Is(err, fs.ErrNotExist):
		return nil, fmt.Errorf("path must name a file within the import directory; %.200q: %w", typed, errors.Unwrap(err))
	}
	if found == nil {
		return nil, fmt.Errorf("there is no file %.200q in the import directory. %s", typed, listing(root, name))
	}
	return found, nil
}

// onlyStars makes a pattern in which the brackets of a name such as "meter [1].csv" mean themselves.
var onlyStars = strings.NewReplacer("[", `\[`, "?", `\?`, `\`, `\\`)

// isHidden also reports what macOS and Office leave beside a file.
func isHidden(name string) bool {
	return slices.ContainsFunc(strings.Split(name, "/"), func(part string) bool {
		return strings.HasPrefix(part, ".") || strings.HasPrefix(part, "~$") || part == "__MACOSX"
	})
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
