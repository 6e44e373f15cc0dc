package result

import (
	"bytes"
	"unicode/utf8"

	"kwdb-mcp-server/core/internal/lists"
	"kwdb-mcp-server/core/sqltype"
)

// pieceBytes is how much a Stream gathers before it drains, and how much of a long value it shapes at a time.
const pieceBytes = 32 << 10

// Stream shapes values of any size in flat memory. A value's shaped form can be hundreds of times its
// wire form: KWDB sends a decimal of 2,001 digits as 1E+2000, and an array holds any number of them.
type Stream struct {
	// Buffer holds what has not been drained yet.
	Buffer []byte
	// Drain takes the output in pieces of whole characters, and says whether more are wanted. A piece
	// is valid only during the call. Without a Drain, everything stays in Buffer.
	Drain   func(piece []byte) bool
	stopped bool
	// skipsElements is for a stream that only checks an array's punctuation.
	skipsElements bool
}

// Flush drains the buffer, and reports whether Drain wants more.
func (s *Stream) Flush() bool {
	if s.Drain != nil {
		s.stopped = s.stopped || len(s.Buffer) > 0 && !s.Drain(s.Buffer)
		s.Buffer = s.Buffer[:0]
	}
	return !s.stopped
}

func (s *Stream) flushIfFull() bool { return !s.stopped && len(s.Buffer) < pieceBytes || s.Flush() }

// Text writes what AppendText appends.
func (s *Stream) Text(c Column, wire []byte) { s.text(c.codec(), wire) }

// Object writes a row as a JSON object whose keys are names, from UniqueNames.
func (s *Stream) Object(names []string, cols []Column, row [][]byte) {
	s.Buffer = append(s.Buffer, '{')
	for i, c := range cols {
		if i > 0 {
			s.Buffer = append(s.Buffer, ',')
		}
		s.Buffer = append(AppendString(s.Buffer, names[i]), ':')
		s.json(c.codec(), lists.At(row, i))
	}
	s.Buffer = append(s.Buffer, '}')
	s.flushIfFull()
}

// CSVRow writes a row and its line feed. NULL is an empty cell and the empty string is "".
// Text that a spreadsheet would run as a formula gets a leading apostrophe, which guarded reports.
func (s *Stream) CSVRow(cols []Column, row [][]byte) (guarded bool) {
	for i, c := range cols {
		if i > 0 {
			s.Buffer = append(s.Buffer, ',')
		}
		guarded = s.csv(c.codec(), lists.At(row, i)) || guarded
	}
	s.Buffer = append(s.Buffer, '\n')
	s.flushIfFull()
	return guarded
}

// mayBeLarge reports whether a value must be shaped in pieces. Any other takes a few pieces' room at most.
func (c codec) mayBeLarge(wire []byte) bool {
	return len(wire) > pieceBytes || c.delimiter != 0 && c.family == sqltype.Decimal && bytes.ContainsAny(wire, "Ee")
}

// form is how a value is written.
type form uint8

const (
	wholeForm  form = iota // small, or a number or a time, which hardly grows
	arrayForm              // element by element
	stringForm             // its wire text, piece by piece
)

func (c codec) formOf(wire []byte) form {
	switch {
	case !c.mayBeLarge(wire):
		return wholeForm
	case c.delimiter != 0 && c.isArray(wire):
		return arrayForm
	case c.binary:
		return wholeForm
	case c.delimiter != 0:
		return stringForm
	}
	if _, typed := c.appendTyped(nil, wire); typed {
		return wholeForm
	}
	return stringForm
}

// isArray is asked first because what has been drained cannot be taken back.
func (c codec) isArray(wire []byte) bool {
	check := Stream{Drain: func([]byte) bool { return true }, skipsElements: true}
	return check.array(c, wire)
}

func (s *Stream) json(c codec, wire []byte) {
	switch c.formOf(wire) {
	case wholeForm:
		s.Buffer = c.appendJSON(s.Buffer, wire)
	case arrayForm:
		s.array(c, wire)
	case stringForm:
		s.Buffer = append(s.Buffer, '"')
		s.inPieces(wire, appendEscaped[[]byte])
		s.Buffer = append(s.Buffer, '"')
	}
	s.flushIfFull()
}

func (s *Stream) text(c codec, wire []byte) {
	switch c.formOf(wire) {
	case wholeForm:
		s.Buffer = c.appendText(s.Buffer, wire)
	case arrayForm:
		s.array(c, wire)
	case stringForm:
		s.inPieces(wire, appendValidUTF8)
	}
	s.flushIfFull()
}

func (s *Stream) csv(c codec, wire []byte) (guarded bool) {
	valueForm := c.formOf(wire)
	if valueForm == wholeForm {
		s.Buffer, guarded = c.appendCSV(s.Buffer, wire)
		s.flushIfFull()
		return guarded
	}
	quote := ""
	if valueForm == arrayForm || needsQuotes(wire) {
		quote = `"`
	}
	s.Buffer = append(s.Buffer, quote...)
	if guarded = c.family.IsFreeText() && LooksLikeFormula(wire); guarded {
		s.Buffer = append(s.Buffer, '\'')
	}
	// The inner stream works on a copy, which keeps s off the heap for the small values above.
	outer := *s
	inner := Stream{Drain: func(piece []byte) bool {
		outer.Buffer = appendQuotesDoubled(outer.Buffer, piece)
		return outer.flushIfFull()
	}}
	inner.text(c, wire)
	inner.Flush()
	s.Buffer, s.stopped = append(outer.Buffer, quote...), outer.stopped
	return guarded
}

// inPieces encodes text without ever splitting a character.
func (s *Stream) inPieces(text []byte, encode func(dst, piece []byte) []byte) {
	for len(text) > 0 && s.flushIfFull() {
		end := min(len(text), pieceBytes)
		for longest := min(end+utf8.UTFMax-1, len(text)); end < longest && !utf8.RuneStart(text[end]); {
			end++
		}
		s.Buffer, text = encode(s.Buffer, text[:end]), text[end:]
	}
}

// appendPast appends what write writes, encoded, but stops soon after more than limit bytes.
func appendPast(dst []byte, limit int, encode func(dst, piece []byte) []byte, write func(*Stream)) []byte {
	start := len(dst)
	s := Stream{Drain: func(piece []byte) bool {
		dst = encode(dst, piece)
		return len(dst)-start <= limit
	}}
	write(&s)
	s.Flush()
	return dst
}

func appendAsIs(dst, piece []byte) []byte { return append(dst, piece...) }

// appendTextPast is appendText that stops soon after more than limit bytes.
func (c codec) appendTextPast(dst, wire []byte, limit int) []byte {
	if !c.mayBeLarge(wire) {
		return c.appendText(dst, wire)
	}
	return appendPast(dst, limit, appendAsIs, func(s *Stream) { s.text(c, wire) })
}

// CutText is the text of AppendText, cut to maxBytes as by Cut. It never holds much more than that.
func CutText(c Column, wire []byte, maxBytes int) (text string, cut bool) {
	start := c.codec().appendTextPast(nil, wire, maxBytes)
	if len(start) <= maxBytes {
		return string(start), false
	}
	return Cut(string(start), maxBytes), true
}

// AppendCutValue is AppendValue, except that a value whose text is over maxBytes becomes the string of CutText.
func AppendCutValue(dst []byte, c Column, wire []byte, maxBytes int) []byte {
	if text, cut := CutText(c, wire, maxBytes); cut {
		return AppendString(dst, text)
	}
	return AppendValue(dst, c, wire)
}
