package importer

import (
	"bytes"
	"fmt"
	"io"
	"regexp"
)

// zipMagic is how a workbook begins, or any other zip archive.
const zipMagic = "PK\x03\x04"

const (
	saveAsCSV   = "save it as CSV or JSON Lines"
	unpackFirst = "unpack it first"
)

// foreignFormats are told by the bytes at an offset.
var foreignFormats = []struct {
	offset              int
	magic, name, remedy string
}{
	{0, "\xd0\xcf\x11\xe0", "an .xls workbook, or one with a password", "save it as a plain .xlsx or as CSV"},
	{0, "\x1f\x8b", "compressed with gzip", "give its name the ending .gz, or " + unpackFirst},
	{0, "\x28\xb5\x2f\xfd", "compressed with zstd", unpackFirst},
	{0, "\xfd7zXZ", "compressed with xz", unpackFirst},
	{4, "1AY&SY", "compressed with bzip2", unpackFirst},
	{0, "7z\xbc\xaf", "a 7z archive", unpackFirst},
	{0, "Rar!\x1a", "a RAR archive", unpackFirst},
	{257, "ustar\x00", "a tar archive", unpackFirst},
	{257, "ustar  \x00", "a tar archive", unpackFirst},
	{0, "PAR1\x15", "Parquet", saveAsCSV},
	{0, "ARROW1\x00", "Arrow", saveAsCSV},
	{0, "Obj\x01", "Avro", saveAsCSV},
	{0, "\x89HDF", "HDF5 or NetCDF", saveAsCSV},
	{0, "CDF\x01", "NetCDF", saveAsCSV},
	{0, "SQLite format 3", "an SQLite database", saveAsCSV},
	{0, "%PDF-", "a PDF", saveAsCSV},
}

var (
	markup = regexp.MustCompile(`^(?:\x{FEFF})?\s*<(?:\?xml|!DOCTYPE|!doctype|!--|[A-Za-z][\w:.-]*(?:\s+[\w:.-]+=|>\s*<))`)
	// lineProtocol is a measurement, its tags, its fields and perhaps a time, after any comments.
	lineProtocol = regexp.MustCompile(`^(?:(?:#.*|CREATE DATABASE.*|\r?)\n)*[\w.-]+(?:,[\w.-]+=(?:\\.|[^, \n])+)* [\w.-]+=(?:"[^"\n]*"|[\w.+-]+)(?:,[\w.-]+=|(?: -?\d+)?\r?(?:\n|$))`)
)

func startOf(content *io.SectionReader) []byte {
	start := make([]byte, 1024)
	n, _ := content.ReadAt(start, 0) // an error comes again with the rows
	return start[:n]
}

// refuseForeign names a format that is not read, where its first bytes tell.
func refuseForeign(start []byte) error {
	refusal := func(name, remedy string) error {
		return fmt.Errorf("the file is %s, which is not read; %s", name, remedy)
	}
	for _, format := range foreignFormats {
		if bytes.HasPrefix(start[min(format.offset, len(start)):], []byte(format.magic)) {
			return refusal(format.name, format.remedy)
		}
	}
	switch {
	case markup.Match(start):
		return refusal("XML or HTML", saveAsCSV)
	case lineProtocol.Match(start):
		return refusal("InfluxDB line protocol", saveAsCSV)
	}
	return nil
}
