package chart

import (
	"bytes"
	"encoding/binary"
	"io"
)

const (
	fontHeaderBytes = 12
	tableEntryBytes = 16
	// Where the header has the number of tables, and an entry its table's offset and length.
	tableCountAt, offsetAt, lengthAt = 4, 8, 12
	alignment                        = 4
)

// alignedFont presents the first font of a file with every table at a multiple of four bytes. sfnt
// insists on that, and WenQuanYi, the usual Chinese font on Linux, does not keep to it.
type alignedFont []fontPart

type fontPart struct {
	start int64
	*io.SectionReader
}

func alignFirstFont(file io.ReaderAt) (alignedFont, error) {
	head, start := make([]byte, fontHeaderBytes+4), int64(0)
	if _, err := file.ReadAt(head, 0); err != nil {
		return nil, err
	}
	if isCollection := bytes.HasPrefix(head, []byte("ttcf")); isCollection {
		start = int64(binary.BigEndian.Uint32(head[fontHeaderBytes:]))
		if _, err := file.ReadAt(head, start); err != nil {
			return nil, err
		}
	}
	directory := make([]byte, fontHeaderBytes+tableEntryBytes*int(binary.BigEndian.Uint16(head[tableCountAt:])))
	if _, err := file.ReadAt(directory, start); err != nil {
		return nil, err
	}
	next := int64(len(directory))
	parts := alignedFont{{0, io.NewSectionReader(bytes.NewReader(directory), 0, next)}}
	for entry := directory[fontHeaderBytes:]; len(entry) > 0; entry = entry[tableEntryBytes:] {
		offset, length := int64(binary.BigEndian.Uint32(entry[offsetAt:])), int64(binary.BigEndian.Uint32(entry[lengthAt:]))
		binary.BigEndian.PutUint32(entry[offsetAt:], uint32(next))
		parts = append(parts, fontPart{next, io.NewSectionReader(file, offset, length)})
		next += (length + alignment - 1) / alignment * alignment
	}
	return parts, nil
}

// ReadAt reads within one table, as sfnt does.
func (f alignedFont) ReadAt(b []byte, at int64) (int, error) {
	for _, part := range f {
		if at >= part.start && at < part.start+part.Size() {
			return part.ReadAt(b, at-part.start)
		}
	}
	return 0, io.EOF
}
