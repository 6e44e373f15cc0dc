package chart

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"image"
	"image/png"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/image/font/gofont/goregular"

	"kwdb-mcp-server/core/plot"
)

func titled(title string, labels ...string) plot.Chart {
	series := plot.Series{Name: "load", Runs: [][]plot.Point{{{X: 0, Y: 1}}}}
	return plot.Chart{Title: title, Kind: plot.Bar, X: plot.Axis{Scale: plot.Labels, Labels: labels}, Panels: []plot.Panel{{Series: []plot.Series{series}}}}
}

func mustDraw(t *testing.T, chart plot.Chart, font string) Picture {
	t.Helper()
	picture, err := Draw(chart, font)
	if err != nil {
		t.Fatal(err)
	}
	return picture
}

func TestTextThatNoFontHasBecomesKeys(t *testing.T) {
	useSystemFont(t, "")
	picture := mustDraw(t, titled("北京 1号楼 (kW)", "Zürich\nΩ", "上海", "北京 1号楼"), "")
	if got := fmt.Sprint(picture.Keys); got != "[{[1] 北京 1号楼} {[2] 上海}]" || !strings.Contains(picture.Notice(), "--chart-font") {
		t.Errorf("got %s and %q", got, picture.Notice())
	}
	if spelt := mustDraw(t, titled("[1] (kW)", "Zürich Ω", "上海", "[1]"), ""); bytes.Equal(spelt.PNG, picture.PNG) {
		t.Error("another key should make another picture")
	}
	if spelt := mustDraw(t, titled("天津 (kW)", "Zürich Ω", "[2]", "[1]"), ""); !bytes.Equal(spelt.PNG, picture.PNG) {
		t.Error("the picture should show the keys themselves")
	}
}

// fontWithChinese writes the built-in font with its "fi" ligature filed under 中, alone or as a collection.
func fontWithChinese(t *testing.T, collection bool) string {
	font := slices.Clone(goregular.TTF)
	tables := int(font[5])
	entry := font[bytes.Index(font[:12+16*tables], []byte("cmap")):]
	glyph, err := regularFont().GlyphIndex(nil, 'ﬁ')
	if err != nil {
		t.Fatal(err)
	}
	// One subtable of format 12, with one group.
	cmap := []byte{0, 0, 0, 1, 0, 3, 0, 10, 0, 0, 0, 12, 0, 12, 0, 0, 0, 0, 0, 28, 0, 0, 0, 0, 0, 0, 0, 1,
		0, 0, 0x4e, 0x2d, 0, 0, 0x4e, 0x2d, 0, 0, byte(glyph >> 8), byte(glyph)}
	copy(font[binary.BigEndian.Uint32(entry[8:]):], cmap)
	if collection {
		header := []byte("ttcf\x00\x01\x00\x00\x00\x00\x00\x01\x00\x00\x00\x11\x00") // a byte of padding leaves every table unaligned
		for i := range tables {
			offset := font[12+16*i+8:]
			binary.BigEndian.PutUint32(offset, binary.BigEndian.Uint32(offset)+uint32(len(header)))
		}
		font = append(header, font...)
	}
	path := filepath.Join(t.TempDir(), "font")
	if err := os.WriteFile(path, font, 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestTheOperatorsFontDrawsWhatTheBuiltInOneLacks(t *testing.T) {
	want := mustDraw(t, titled("Load", "a ﬁ"), "")
	for _, collection := range []bool{false, true} {
		if got := mustDraw(t, titled("Load", "a 中"), fontWithChinese(t, collection)); got.Keys != nil || !bytes.Equal(got.PNG, want.PNG) {
			t.Errorf("collection %t: the glyph was not drawn; keys %v", collection, got.Keys)
		}
	}
}

func TestLongTextKeepsBothEnds(t *testing.T) {
	fitted := newPen(15, ink, nil, regularFont()).fit("Harbour "+strings.Repeat("cold ", 90)+"unit 12", 200)
	if text := string(fitted.runes); fitted.width > 200 || !strings.HasPrefix(text, "Harbour") || !strings.Contains(text, "…") || !strings.HasSuffix(text, "unit 12") {
		t.Errorf("got %q, %v wide", text, fitted.width)
	}
}

func TestOddValuesAreDrawn(t *testing.T) {
	for _, c := range []struct {
		scale       plot.Scale
		first, last plot.Point
	}{
		{plot.Numbers, plot.Point{X: -1e300, Y: 1e300}, plot.Point{X: 1e300, Y: -1e300}},
		{plot.Numbers, plot.Point{X: 1, Y: 5e-324}, plot.Point{X: 1.0000000000000002}},
		{plot.Times, plot.Point{X: -6e10, Y: -7}, plot.Point{X: 2.5e11, Y: -7}},
		{plot.Dates, plot.Point{}, plot.Point{}},
		{plot.Labels, plot.Point{Y: -1e20}, plot.Point{X: 1, Y: 1e-9}},
	} {
		for _, kind := range []plot.Kind{plot.Line, plot.Bar} {
			chart := titled("", "a", "b")
			chart.Kind, chart.X.Scale, chart.X.Range = kind, c.scale, plot.Range{Low: c.first.X, High: c.last.X}
			chart.Panels[0].Series[0].Runs = [][]plot.Point{{c.first, c.last}}
			decoded, err := png.Decode(bytes.NewReader(mustDraw(t, chart, "").PNG))
			if err != nil {
				t.Fatal(err)
			}
			if bytes.Count(decoded.(*image.RGBA).Pix, []byte{palette[0].R, palette[0].G, palette[0].B}) <= swatchSize*swatchSize {
				t.Errorf("%s of %v: only the legend has the series' colour", kind, c)
			}
		}
	}
}
