package chart

import (
	"fmt"
	"image"
	"image/color"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/image/font"
	"golang.org/x/image/font/opentype"
	"golang.org/x/image/font/sfnt"
	"golang.org/x/image/math/fixed"

	"kwdb-mcp-server/core/result"
)

const maxKeyBytes = 200

// Key stands in the picture for text that no font can draw.
type Key struct {
	Key  string `json:"key"`
	Text string `json:"text"`
}

// pen writes in one size, taking each character from the first font that has it.
type pen struct {
	fonts  []*sfnt.Font
	faces  []font.Face
	colour color.RGBA
	buffer sfnt.Buffer
	keys   *[]Key
}

func newPen(pixels float64, colour color.RGBA, keys *[]Key, fonts ...*sfnt.Font) *pen {
	p := &pen{colour: colour, keys: keys}
	for _, f := range fonts {
		if f != nil {
			face, _ := opentype.NewFace(f, &opentype.FaceOptions{Size: pixels, DPI: 72}) // it has no failure
			p.fonts, p.faces = append(p.fonts, f), append(p.faces, face)
		}
	}
	return p
}

// faceFor is nil if no font has the character.
func (p *pen) faceFor(r rune) font.Face {
	for i, f := range p.fonts {
		if glyph, err := f.GlyphIndex(&p.buffer, r); err == nil && glyph != 0 {
			if _, err := f.LoadGlyph(&p.buffer, glyph, fixed.I(1), nil); err == nil { // a colour emoji has no outline
				return p.faces[i]
			}
		}
	}
	return nil
}

// legible puts text on one line, with a key in the place of words that cannot be drawn.
func (p *pen) legible(text string) string {
	var words, pending []string
	flush := func() {
		if len(pending) > 0 {
			words, pending = append(words, p.keyFor(strings.Join(pending, " "))), nil
		}
	}
	for word := range strings.FieldsFuncSeq(text, func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) }) {
		if strings.ContainsFunc(word, func(r rune) bool { return p.faceFor(r) == nil }) {
			pending = append(pending, word)
		} else {
			flush()
			words = append(words, word)
		}
	}
	flush()
	return strings.Join(words, " ")
}

func (p *pen) keyFor(text string) string {
	text = result.Cut(text, maxKeyBytes)
	at := slices.IndexFunc(*p.keys, func(k Key) bool { return k.Text == text })
	if at < 0 {
		at, *p.keys = len(*p.keys), append(*p.keys, Key{fmt.Sprintf("[%d]", len(*p.keys)+1), text})
	}
	return (*p.keys)[at].Key
}

// line is legible text, measured.
type line struct {
	pen   *pen
	runes []rune
	width float64
}

// fit shortens text in the middle, since names that begin alike differ at the end.
func (p *pen) fit(text string, room float64) line {
	runes := []rune(p.legible(text))
	width := 0.0
	for _, r := range runes {
		width += p.advance(r)
	}
	if width <= room {
		return line{p, runes, width}
	}
	for width += p.advance('…'); width > room && len(runes) > 0; {
		middle := len(runes) / 2
		width -= p.advance(runes[middle])
		runes = slices.Delete(runes, middle, middle+1)
	}
	return line{p, slices.Insert(runes, (len(runes)+1)/2, '…'), width}
}

func (p *pen) advance(r rune) float64 {
	advance, _ := p.faceFor(r).GlyphAdvance(r)
	return float64(advance) / float64(fixed.I(1))
}

// The part of a line's width that lies left of the x at which it is drawn.
const (
	fromLeft  = 0
	centred   = 0.5
	fromRight = 1
)

// write draws a line whose capitals are centred on y, and keeps it inside the picture.
func (c *canvas) write(l line, x, y, anchor float64) {
	x = max(min(x-anchor*l.width, width-l.width-minTextInset), minTextInset)
	baseline := fixed.I(int(y)) + l.pen.faces[0].Metrics().CapHeight/2
	drawer := font.Drawer{Dst: c.image, Src: image.NewUniform(l.pen.colour), Dot: fixed.P(int(x), baseline.Round())}
	for _, r := range l.runes {
		drawer.Face = l.pen.faceFor(r)
		drawer.DrawString(string(r))
	}
}
