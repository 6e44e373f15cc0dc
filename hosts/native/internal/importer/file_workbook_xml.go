package importer

import (
	"encoding/xml"
	"errors"
	"fmt"
	"io"
)

const (
	// maxTextBytes bounds a tag, and the text of a cell. Excel's own limit for a cell is 32,767 characters.
	maxTextBytes    = 1 << 20
	maxTagNameBytes = 256
	maxTagDepth     = 64
)

var errLongText = errOverLimit("a text or a tag takes more than %d MiB", maxTextBytes>>20)

// xmlPart walks a part of a workbook, and holds only the latest token and the names of the open tags.
// Decoding into structs would hold as many elements as a small file cares to unpack to.
type xmlPart struct {
	decoder *xml.Decoder
	input   *io.LimitedReader
	open    []xml.Name
}

// element is a tag that has just opened.
type element xml.StartElement

func (e element) is(name string) bool { return e.Name.Local == name }

// attribute is "" if the element has none of that name.
func (e element) attribute(name string) string {
	for _, a := range e.Attr {
		if a.Name.Local == name && a.Name.Space != "xmlns" {
			return a.Value
		}
	}
	return ""
}

// walk visits the elements of a part, as xmlPart.each does, and reads it to its checksum.
func (p workbookParts) walk(name string, maxBytes uint64, visit func(*xmlPart, element) error) error {
	content, err := p.open(name, maxBytes)
	if err != nil {
		return err
	}
	defer content.Close()
	x := &xmlPart{input: &io.LimitedReader{R: content}}
	x.decoder = xml.NewDecoder(x.input)
	return x.each(func(e element) error { return visit(x, e) })
}

// next gives nil at the end of the part.
func (x *xmlPart) next() (xml.Token, error) {
	const readAhead = 8 << 10 // the decoder has a buffer
	x.input.N = maxTextBytes + readAhead
	token, err := x.decoder.RawToken()
	switch {
	case x.input.N == 0:
		return nil, errLongText
	case errors.Is(err, io.EOF) && len(x.open) == 0:
		return nil, nil
	case err != nil:
		return nil, errDamaged(err)
	}
	switch tag := token.(type) {
	case xml.StartElement:
		if len(x.open) == maxTagDepth {
			return nil, errOverLimit("its tags are nested more than %d deep", maxTagDepth)
		}
		if len(tag.Name.Space)+len(tag.Name.Local) > maxTagNameBytes {
			return nil, errOverLimit("the name of a tag takes more than %d bytes", maxTagNameBytes)
		}
		x.open = append(x.open, tag.Name)
	case xml.EndElement:
		if len(x.open) == 0 || x.open[len(x.open)-1] != tag.Name {
			return nil, errDamaged(fmt.Errorf("</%.60s> closes no tag", tag.Name.Local))
		}
		x.open = x.open[:len(x.open)-1]
	}
	return token, nil
}

// each visits the elements at any depth within the one that has just opened, up to its end.
// It does not visit those that visit itself reads, by each or appendText.
func (x *xmlPart) each(visit func(element) error) error {
	for depth := len(x.open); len(x.open) >= depth; {
		token, err := x.next()
		if token == nil {
			return err
		}
		if start, ok := token.(xml.StartElement); ok {
			if err := visit(element(start)); err != nil {
				return err
			}
		}
	}
	return nil
}

// isWithin reports the name of the parent of the element that has just opened.
func (x *xmlPart) isWithin(parent string) bool {
	return len(x.open) >= 2 && x.open[len(x.open)-2].Local == parent
}

// appendText reads the element that has just opened, up to its end.
func (x *xmlPart) appendText(text []byte) ([]byte, error) {
	for depth := len(x.open); len(x.open) >= depth; {
		token, err := x.next()
		if token == nil {
			return nil, err
		}
		if more, ok := token.(xml.CharData); ok && len(x.open) == depth {
			if text = append(text, more...); len(text) > maxTextBytes {
				return nil, errLongText
			}
		}
	}
	return text, nil
}
