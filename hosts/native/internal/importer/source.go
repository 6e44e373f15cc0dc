package importer

import (
	"archive/zip"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path"
	"slices"
	"strings"

	"kwdb-mcp-server/core/result"
)

// source is one file of rows: a stored file, what a .gz holds, or a member of a .zip.
type source struct {
	stored storedFile
	// name is its path, with a member's after the archive's.
	name   string
	member string
	// unpacked counts the bytes that it has given, and room is what is left for all the sources of the call.
	unpacked int64
	room     *int64
}

func extensionOf(name string) string { return strings.ToLower(path.Ext(name)) }

// unpackedName is the file's own name, without a .gz.
func (s *source) unpackedName() string {
	name := path.Base(s.name)
	if extensionOf(name) == ".gz" {
		return name[:len(name)-len(".gz")]
	}
	return name
}

// stem is what "{file}" stands for.
func (s *source) stem() string {
	return strings.TrimSuffix(s.unpackedName(), path.Ext(s.unpackedName()))
}

var errTooLarge = errors.New("the files are over the limit of 1 GiB, counted as unpacked; load them in parts")

// findSources lists what the path names. A path such as "march.zip/*.csv" picks members of an archive.
func (im *Import) findSources() (sources []*source, _ error) {
	files, err := im.findFiles(im.Path)
	var wanted string
	if at := strings.Index(im.Path, ".zip/"); err != nil && at >= 0 {
		wanted = im.Path[at+len(".zip/"):]
		files, err = im.findFiles(im.Path[:at+len(".zip")])
	}
	if err != nil {
		return nil, err
	}
	room := new(int64(maxFileBytes))
	for _, file := range files {
		members := []string{""}
		switch extensionOf(file.name) {
		case ".zip":
			if members, err = im.membersOf(file, wanted); err != nil {
				return nil, fmt.Errorf("%s: %w", file.name, err)
			}
		case ".gz":
		default:
			*room -= file.info.Size()
		}
		for _, member := range members {
			sources = append(sources, &source{stored: file, name: path.Join(file.name, member), member: member, room: room})
		}
		switch {
		case *room < 0 || file.info.Size() > maxFileBytes:
			return nil, errTooLarge
		case len(sources) > maxFiles:
			return nil, fmt.Errorf("path names over %d files; load them in parts", maxFiles)
		}
	}
	im.isOneFile = len(sources) == 1 && sources[0].member == "" && !strings.Contains(im.Path, "*")
	return sources, nil
}

var tableExtensions = []string{".csv", ".tsv", ".txt", ".dat", ".jsonl", ".ndjson"}

// maxMemberListBytes bounds the list of an archive of files.
const maxMemberListBytes = 4 << 20

var errLongList = errors.New("it lists too many files")

// openArchive does not read a forged list of members to its end, as archive/zip holds that in several times its size.
func openArchive(content io.ReaderAt, size, maxListBytes int64) (*zip.Reader, error) {
	rationed := &rationedReader{content, maxListBytes}
	archive, err := zip.NewReader(rationed, size)
	if err != nil && !errors.Is(err, zip.ErrInsecurePath) { // no member's name is used as a path
		return nil, fmt.Errorf("it cannot be read as a zip archive: %w", err)
	}
	rationed.left = math.MaxInt64
	return archive, nil
}

// rationedReader fails once it has been asked for more bytes than are left.
type rationedReader struct {
	io.ReaderAt
	left int64
}

func (r *rationedReader) ReadAt(into []byte, offset int64) (int, error) {
	if r.left -= int64(len(into)); r.left < 0 {
		return 0, errLongList
	}
	return r.ReaderAt.ReadAt(into, offset)
}

// membersOf takes the members that match or, with no pattern, those whose names are those of tables.
func (im *Import) membersOf(stored storedFile, pattern string) (members []string, _ error) {
	file, err := stored.open()
	if err != nil {
		return nil, err
	}
	defer file.Close()
	archive, err := openArchive(file, stored.info.Size(), maxMemberListBytes)
	if err != nil {
		return nil, err
	}
	var others []string
	for _, member := range archive.File {
		name := strings.TrimPrefix(strings.ReplaceAll(member.Name, `\`, "/"), "./")
		matches, _ := path.Match(onlyStars.Replace(pattern), name) // such a pattern is well formed
		switch {
		case member.FileInfo().IsDir() || isHidden(name):
		case slices.Contains(members, member.Name):
			return nil, fmt.Errorf("it holds %.100q twice", name)
		case len(members) <= maxFiles && (matches || pattern == "" && slices.Contains(tableExtensions, extensionOf(name))):
			members = append(members, member.Name)
		default:
			others = append(others, name)
		}
	}
	listed := result.Cut(strings.Join(others, ", "), maxListingBytes)
	if members == nil {
		return nil, fmt.Errorf(`it holds no such file of rows. To pick one, add its name to path, as in "%s/NAME". It has: %s`, stored.name, listed)
	}
	if others != nil && pattern == "" {
		im.notes = append(im.notes, fmt.Sprintf("Of %s, these are not loaded: %s.", stored.name, listed))
	}
	slices.Sort(members)
	return members, nil
}

func (s *source) open(options fileOptions) (f *File, err error) {
	opened, err := s.stored.open()
	if err != nil {
		return nil, err
	}
	content, err := s.content(opened)
	if err == nil {
		f, err = read(content, extensionOf(s.unpackedName()), options)
	}
	if err != nil {
		_ = opened.Close()
		return nil, err
	}
	f.opened = opened
	return f, nil
}

func (s *source) content(file *os.File) (*io.SectionReader, error) {
	size := s.stored.info.Size()
	u := &unpacking{source: s}
	switch {
	case s.member != "":
		archive, err := openArchive(file, size, maxMemberListBytes)
		if err != nil {
			return nil, err
		}
		at := slices.IndexFunc(archive.File, func(member *zip.File) bool { return member.Name == s.member })
		if at < 0 {
			return nil, errors.New("the archive changed while it was read")
		}
		u.start = func() (io.Reader, error) { return archive.File[at].Open() }
	case extensionOf(s.name) == ".gz":
		u.start = func() (io.Reader, error) { return gzip.NewReader(io.NewSectionReader(file, 0, size)) }
	default:
		return io.NewSectionReader(file, 0, size), nil
	}
	content := io.NewSectionReader(u, 0, math.MaxInt64)
	if bytes.HasPrefix(startOf(content), []byte(zipMagic)) {
		return nil, errors.New("a workbook or an archive within another is not read; " + unpackFirst)
	}
	return content, nil
}

// unpacking lets a compressed stream be read like a file, from its start each time, with nothing written to disk.
type unpacking struct {
	*source
	start  func() (io.Reader, error)
	stream io.Reader
	at     int64
}

func (u *unpacking) ReadAt(into []byte, offset int64) (n int, err error) {
	if offset == 0 {
		if u.stream, err = u.start(); err != nil {
			return 0, fmt.Errorf("the file cannot be unpacked: %w", err)
		}
		u.at = 0
	}
	if offset != u.at {
		return 0, errors.New("a compressed file can only be read in order")
	}
	for n < len(into) && err == nil {
		var more int
		more, err = u.stream.Read(into[n:])
		n += more
	}
	if u.at += int64(n); u.at > u.unpacked {
		*u.room, u.unpacked = *u.room-(u.at-u.unpacked), u.at
	}
	switch {
	case *u.room < 0:
		return 0, errTooLarge
	case err != nil && !errors.Is(err, io.EOF):
		return 0, fmt.Errorf("the file cannot be unpacked: %w", err)
	}
	return n, err
}
