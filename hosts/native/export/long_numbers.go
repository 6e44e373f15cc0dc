package export

import (
	"archive/zip"
	"bytes"
	"io"
	"regexp"
	"strings"
)

// excelize cuts a float to 15 digits, though a number cell holds all 17. So a longer one is handed to it
// as a string with no style, which real text always has, and made a number as the sheet is written.
var unstyledString = regexp.MustCompile(`(<c r="[A-Z]+\d+") t="inlineStr"><is><t>([^<]*)</t></is>`)

// longNumberArchive is a workbook's archive whose sheet has such strings.
type longNumberArchive struct{ *zip.Writer }

func (a longNumberArchive) Create(name string) (io.Writer, error) {
	part, err := a.Writer.Create(name)
	if err != nil || !strings.HasPrefix(name, "xl/worksheets/sheet") {
		return part, err
	}
	return &longNumberSheet{out: part}, nil
}

type longNumberSheet struct {
	out io.Writer
	// pending ends in the middle of a cell.
	pending []byte
}

func (s *longNumberSheet) Write(piece []byte) (int, error) {
	s.pending = append(s.pending, piece...)
	end := max(0, bytes.LastIndex(s.pending, []byte("</c>")))
	if bytes.HasSuffix(s.pending, []byte("</worksheet>")) {
		end = len(s.pending)
	}
	_, err := s.out.Write(unstyledString.ReplaceAll(s.pending[:end], []byte("$1><v>$2</v>")))
	s.pending = append(s.pending[:0], s.pending[end:]...)
	return len(piece), err
}
