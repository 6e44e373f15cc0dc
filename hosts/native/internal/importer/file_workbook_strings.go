package importer

import (
	"bytes"
	"regexp"
	"slices"
	"strconv"
	"unicode/utf8"
)

// The shared strings are held in memory. A small file gets less of it, since honest text does not pack so well.
const (
	maxStringsBytes        = 128 << 20
	stringsBytesOfAnyFile  = 16 << 20
	stringsBytesOfFileByte = 20
)

func (w *workbook) readStrings(part string, fileBytes int64) error {
	const sliceBytes = 24
	limit, held := min(maxStringsBytes, stringsBytesOfAnyFile+stringsBytesOfFileByte*fileBytes), int64(0)
	return w.parts.walk(part, maxStringsBytes, func(x *xmlPart, e element) error {
		if !e.is("si") {
			return nil
		}
		text, err := richText(x)
		if held += int64(sliceBytes + len(text)); held > limit {
			return errOverLimit("its shared strings take more than %d MiB of memory", limit>>20)
		}
		w.strings = append(w.strings, slices.Clip(text))
		return err
	})
}

// richText joins the runs of a text, and leaves out the phonetic guides that may go with it.
func richText(x *xmlPart) (text []byte, err error) {
	err = x.each(func(e element) (err error) {
		if e.is("t") && !x.isWithin("rPh") {
			text, err = x.appendText(text)
		}
		return err
	})
	return unescaped(text), err
}

var escapedCharacter = regexp.MustCompile(`_x[0-9A-Fa-f]{4}_`)

// unescaped restores the characters that XML cannot hold.
func unescaped(text []byte) []byte {
	if !bytes.Contains(text, []byte("_x")) {
		return text
	}
	return escapedCharacter.ReplaceAllFunc(text, func(escape []byte) []byte {
		code, _ := strconv.ParseUint(string(escape[2:6]), 16, 16) // four hex digits
		return utf8.AppendRune(nil, rune(code))
	})
}
