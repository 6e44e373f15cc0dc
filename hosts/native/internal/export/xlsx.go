package export

import (
	"archive/zip"
	"bytes"
	"encoding/xml"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"
)

// This file is the xlsx format: a zip archive of XML parts. It is written here since excelize costs
// every start of the server several milliseconds, and cuts a float to 15 digits.

const (
	sheetNamespace  = "http://schemas.openxmlformats.org/spreadsheetml/2006/main"
	linksNamespace  = "http://schemas.openxmlformats.org/package/2006/relationships"
	linkType        = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
	partTypePrefix  = "application/vnd.openxmlformats-officedocument.spreadsheetml."
	xmlDeclaration  = `<?xml version="1.0" encoding="UTF-8" standalone="yes"?>` + "\n"
	contentTypesXML = `<Types xmlns="http://schemas.openxmlformats.org/package/2006/content-types">` +
		`<Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/>` +
		`<Default Extension="xml" ContentType="application/xml"/>` +
		`<Override PartName="/xl/workbook.xml" ContentType="` + partTypePrefix + `sheet.main+xml"/>` +
		`<Override PartName="/xl/styles.xml" ContentType="` + partTypePrefix + `styles+xml"/>` +
		`<Override PartName="/xl/worksheets/sheet1.xml" ContentType="` + partTypePrefix + `worksheet+xml"/></Types>`
	packageLinksXML = `<Relationships xmlns="` + linksNamespace + `">` +
		`<Relationship Id="rId1" Type="` + linkType + `/officeDocument" Target="xl/workbook.xml"/></Relationships>`
	workbookXML = `<workbook xmlns="` + sheetNamespace + `" xmlns:r="` + linkType + `"><bookViews><workbookView/></bookViews>` +
		`<sheets><sheet name="Sheet1" sheetId="1" r:id="rId1"/></sheets></workbook>`
	workbookLinksXML = `<Relationships xmlns="` + linksNamespace + `">` +
		`<Relationship Id="rId1" Type="` + linkType + `/worksheet" Target="worksheets/sheet1.xml"/>` +
		`<Relationship Id="rId2" Type="` + linkType + `/styles" Target="styles.xml"/></Relationships>`
)

// stylesXML has a style for each of numberFormats, at the same index.
func stylesXML() string {
	const firstCustomFormat = 164 // the lower ids are built in
	var formats, styles []string
	for _, code := range numberFormats {
		id := 0
		if code != "" {
			id = firstCustomFormat + len(formats)
			formats = append(formats, fmt.Sprintf(`<numFmt numFmtId="%d" formatCode="%s"/>`, id, code))
		}
		styles = append(styles, fmt.Sprintf(`<xf numFmtId="%d" fontId="0" fillId="0" borderId="0" xfId="0" applyNumberFormat="1"/>`, id))
	}
	list := func(name string, items ...string) string {
		return fmt.Sprintf(`<%s count="%d">%s</%[1]s>`, name, len(items), strings.Join(items, ""))
	}
	return `<styleSheet xmlns="` + sheetNamespace + `">` + list("numFmts", formats...) +
		list("fonts", `<font><sz val="11"/><name val="Calibri"/></font>`) +
		list("fills", `<fill><patternFill patternType="none"/></fill>`, `<fill><patternFill patternType="gray125"/></fill>`) +
		list("borders", `<border><left/><right/><top/><bottom/><diagonal/></border>`) +
		list("cellStyleXfs", `<xf numFmtId="0" fontId="0" fillId="0" borderId="0"/>`) + list("cellXfs", styles...) +
		list("cellStyles", `<cellStyle name="Normal" xfId="0" builtinId="0"/>`) + `</styleSheet>`
}

// sheetStartXML keeps the header in sight, and widens the columns: Excel shows ### for a date or a
// number that does not fit.
func sheetStartXML(columns int) string {
	return `<worksheet xmlns="` + sheetNamespace + `"><sheetViews><sheetView tabSelected="1" workbookViewId="0">` +
		`<pane ySplit="1" topLeftCell="A2" activePane="bottomLeft" state="frozen"/></sheetView></sheetViews>` +
		`<cols><col min="1" max="` + strconv.Itoa(max(columns, 1)) + `" width="24" customWidth="1"/></cols><sheetData>`
}

// sheetWriter streams an xlsx file of one sheet.
type sheetWriter struct {
	archive *zip.Writer
	// part is the open one, which is the sheet once the others are written.
	part io.Writer
	rows int
	// markup is that of the row being made.
	markup bytes.Buffer
}

func newSheetWriter(out io.Writer, columns int) (s *sheetWriter, err error) {
	s = &sheetWriter{archive: zip.NewWriter(out)}
	for _, part := range []struct{ name, content string }{
		{"[Content_Types].xml", contentTypesXML},
		{"_rels/.rels", packageLinksXML},
		{"xl/workbook.xml", workbookXML},
		{"xl/_rels/workbook.xml.rels", workbookLinksXML},
		{"xl/styles.xml", stylesXML()},
		{"xl/worksheets/sheet1.xml", sheetStartXML(columns)},
	} {
		if s.part, err = s.archive.Create(part.name); err != nil {
			return nil, err
		}
		if _, err = io.WriteString(s.part, xmlDeclaration+part.content); err != nil {
			return nil, err
		}
	}
	return s, nil
}

// addCell takes a row's cells from left to right. A column that gets none stays empty.
func (s *sheetWriter) addCell(column int, c cell) {
	fmt.Fprintf(&s.markup, `<c r="%s%d"`, columnLetters(column), s.rows+1)
	switch c.kind {
	case booleanCell:
		fmt.Fprintf(&s.markup, ` t="b"><v>%s</v></c>`, c.value)
	case textCell, inexactCell:
		fmt.Fprintf(&s.markup, ` s="%d" t="inlineStr"><is><t xml:space="preserve">`, textCell)
		_ = xml.EscapeText(&s.markup, []byte(withoutEscapes(c.value))) // a buffer takes every write
		s.markup.WriteString(`</t></is></c>`)
	default:
		fmt.Fprintf(&s.markup, ` s="%d"><v>%s</v></c>`, c.kind, c.value)
	}
}

func (s *sheetWriter) endRow() error {
	s.rows++
	_, err := fmt.Fprintf(s.part, `<row r="%d">%s</row>`, s.rows, s.markup.Bytes())
	s.markup.Reset()
	return err
}

func (s *sheetWriter) finish() error {
	if _, err := io.WriteString(s.part, `</sheetData></worksheet>`); err != nil {
		return err
	}
	return s.archive.Close()
}

// columnLetters is A for 0, and AA for 26.
func columnLetters(column int) string {
	const letters = "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
	last := letters[column%len(letters):][:1]
	if column < len(letters) {
		return last
	}
	return columnLetters(column/len(letters)-1) + last
}

// escapeRun is one escape, or several of which each closes with the underscore that opens the next.
var escapeRun = regexp.MustCompile(`(_x[0-9A-Fa-f]{4})+_`)

// withoutEscapes keeps Excel from reading _x0041_ as A, by escaping its first underscore.
func withoutEscapes(text string) string {
	if !strings.Contains(text, "_x") {
		return text
	}
	return escapeRun.ReplaceAllStringFunc(text, func(run string) string { return strings.ReplaceAll(run, "_x", "_x005F_x") })
}
