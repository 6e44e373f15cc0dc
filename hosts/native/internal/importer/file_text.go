package importer

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// text is a file of lines.
type text struct {
	content  *io.SectionReader
	encoding encoding.Encoding
}

func newText(content *io.SectionReader, name string) (text, error) {
	name = cmp.Or(strings.TrimSpace(name), "utf-8")
	named, err := htmlindex.Get(name)
	if err != nil {
		return text{}, fmt.Errorf("encoding %.40q is not known; it takes names such as utf-8, gb18030, big5, shift_jis, windows-1252 and utf-16le", name)
	}
	if named == unicode.UTF8 {
		named = encoding.Nop
	}
	return text{content, named}, nil
}

func (t text) decoded() io.Reader {
	return transform.NewReader(io.NewSectionReader(t.content, 0, t.content.Size()), unicode.BOMOverride(t.encoding.NewDecoder()))
}

func (t text) startsWith(prefix string) bool {
	start, _ := io.ReadAll(io.LimitReader(t.decoded(), int64(len(prefix)))) // an error comes again with the lines
	return string(start) == prefix
}

// lines reads a text line by line.
type lines struct {
	scanner *bufio.Scanner
	// decodes says that a decoder is at work, which marks what it cannot read and goes on.
	decodes bool
	number  int
	// searched counts the bytes at the start of the line that are known not to end it.
	searched int
	err      error
}

func (t text) lines() *lines {
	l := &lines{scanner: bufio.NewScanner(t.decoded()), decodes: t.encoding != encoding.Nop}
	l.scanner.Buffer(make([]byte, 64<<10), maxRowBytes)
	l.scanner.Split(l.split)
	return l
}

// split keeps each line's ending: LF, CRLF or a lone CR. It goes on where it stopped, since a bufio.Scanner offers
// the whole line again after every few kilobytes that it reads, which would take quadratic time on a long one.
func (l *lines) split(data []byte, atEOF bool) (advance int, line []byte, err error) {
	rest := data[l.searched:]
	end := bytes.IndexByte(rest, '\n') + 1
	if cr := bytes.IndexByte(rest[:cmp.Or(end, len(rest))], '\r'); cr >= 0 && cr+1 < len(rest) && rest[cr+1] != '\n' {
		end = cr + 1
	}
	if end == 0 && atEOF {
		end = len(rest)
	}
	if end == 0 {
		l.searched = max(len(data)-1, 0) // a CR at the end is judged by what follows it
		return 0, nil, nil
	}
	advance, l.searched = l.searched+end, 0
	return advance, data[:advance], nil
}

// next gives a line that is valid until the next call. After false, err says whether the text simply ended.
func (l *lines) next() ([]byte, bool) {
	if l.number++; !l.scanner.Scan() {
		if l.err = l.scanner.Err(); errors.Is(l.err, bufio.ErrTooLong) {
			l.err = errLongRow(l.number)
		}
		return nil, false
	}
	line := l.scanner.Bytes()
	failedToDecode := l.decodes && bytes.Contains(line, []byte("\uFFFD"))
	if !utf8.Valid(line) || bytes.IndexByte(line, 0) >= 0 || failedToDecode {
		l.err = fmt.Errorf(`line %d has a NUL, or bytes that do not decode as text; set encoding to the file's, such as "gb18030", "windows-1252" or "utf-16le"`, l.number)
		return nil, false
	}
	return line, true
}

func errLongRow(line int) error {
	return fmt.Errorf("the row on line %d is over the limit of 16 MiB; a quote may not be closed", line)
}

type wideRowError struct{ error }

func errWideRow(line int) error {
	return wideRowError{fmt.Errorf("line %d is over the limit of %d columns", line, maxColumns)}
}
