package importer

import (
	"archive/zip"
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"

	"kwdb-mcp-server/core/result"
)

const (
	maxUnpackedBytes = 1 << 30
	// maxPartBytes is for the parts other than the sheets and the shared strings.
	maxPartBytes     = 16 << 20
	maxPartListBytes = 2 << 20
)

// workbookParts are the files in a workbook's zip archive, by partKey.
type workbookParts map[string]*zip.File

// partKey is the same for every spelling of a path: some Windows programs write backslashes.
func partKey(name string) string {
	return strings.TrimPrefix(strings.ToLower(strings.ReplaceAll(name, `\`, "/")), "/")
}

func errDamaged(cause error) error {
	const maxCauseBytes = 200
	return fmt.Errorf("the file is not a whole xlsx workbook: %s", result.Cut(cause.Error(), maxCauseBytes))
}

// errOverLimit refuses a workbook for having too much of something.
func errOverLimit(format string, args ...any) error {
	return fmt.Errorf("the workbook is over a limit: %s; save the sheet as CSV", fmt.Sprintf(format, args...))
}

// unzip trusts the declared sizes: archive/zip fails on a part that exceeds its own.
func unzip(content *io.SectionReader) (workbookParts, error) {
	archive, err := openArchive(content, content.Size(), maxPartListBytes)
	switch {
	case errors.Is(err, errLongList):
		return nil, errOverLimit("the list of its parts takes more than %d MiB", maxPartListBytes>>20)
	case err != nil:
		return nil, errDamaged(errors.Unwrap(err))
	}
	parts, total := workbookParts{}, uint64(0)
	for _, part := range archive.File {
		if total += min(part.UncompressedSize64, maxUnpackedBytes+1); total > maxUnpackedBytes {
			return nil, errOverLimit("it unpacks to more than %d GiB", maxUnpackedBytes>>30)
		}
		parts[partKey(part.Name)] = part
	}
	return parts, nil
}

func (p workbookParts) open(name string, maxBytes uint64) (io.ReadCloser, error) {
	part := p[partKey(name)]
	switch {
	case part == nil:
		return nil, errDamaged(fmt.Errorf("it lacks %.100q", name))
	case part.UncompressedSize64 > maxBytes:
		return nil, errOverLimit("its %.60s unpacks to more than %d MiB", name, maxBytes>>20)
	}
	content, err := part.Open()
	if err != nil {
		return nil, errDamaged(err)
	}
	return content, nil
}

// mentions searches a part for a word, which is many times quicker than parsing it.
func (p workbookParts) mentions(name, word string) (bool, error) {
	content, err := p.open(name, maxUnpackedBytes)
	if err != nil {
		return false, err
	}
	defer content.Close()
	window := make([]byte, 32<<10)
	for carried := 0; ; {
		count, err := content.Read(window[carried:])
		seen := window[:carried+count]
		switch {
		case bytes.Contains(seen, []byte(word)):
			return true, nil
		case errors.Is(err, io.EOF):
			return false, nil
		case err != nil:
			return false, errDamaged(err)
		}
		carried = copy(window, seen[max(0, len(seen)-len(word)):])
	}
}
