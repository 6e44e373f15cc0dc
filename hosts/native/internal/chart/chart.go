// Package chart draws a plot.Chart as a PNG.
package chart

import (
	"bytes"
	"fmt"
	"image/color"
	"image/png"

	"golang.org/x/image/font/sfnt"

	"kwdb-mcp-server/core/plot"
)

// Sizes, in pixels.
const (
	width           = 1200
	margin          = 36
	minTextInset    = 6
	legendRowHeight = 24
	maxLabelWidth   = 340
	swatchSize      = 12
	noteHeight      = 26
	titleHeight     = 64
	periodHeight    = 22
)

var (
	paper, ink, faintInk = rgb(0xffffff), rgb(0x1f2933), rgb(0x5f6b7a)
	gridLine, axisLine   = rgb(0xe6e9ed), rgb(0x9aa5b1)

	palette = [plot.MaxSeries]color.RGBA{rgb(0x1f6fc5), rgb(0xf28522), rgb(0x2a9d55), rgb(0xd6353b), rgb(0x8a5cc9), rgb(0x17b3c4),
		rgb(0x8c564b), rgb(0xe86fb5), rgb(0xb5b01c), rgb(0x1b2f5b), rgb(0x8b949e), rgb(0x8fc1f2)}
)

func rgb(hex uint32) color.RGBA {
	return color.RGBA{uint8(hex >> 16), uint8(hex >> 8), uint8(hex), 0xff}
}

// Picture is a drawn chart.
type Picture struct {
	PNG  []byte
	Keys []Key
}

// Notice explains the keys, if there are any.
func (p Picture) Notice() string {
	if len(p.Keys) == 0 {
		return ""
	}
	return "The chart's font lacks some characters, so the picture shows the numbers in keys in their place: pass these on with it. " +
		"To draw the text itself, install a font that has it and restart the server, or name one with --chart-font."
}

// drawing is one chart on its way to pixels.
type drawing struct {
	*canvas
	chart                        plot.Chart
	title, heading, label, small *pen
	keys                         []Key
}

// Draw takes characters that the built-in font lacks from the font at fontPath or, if that is empty,
// from the machine's font for Chinese.
func Draw(chart plot.Chart, fontPath string) (Picture, error) {
	if fontPath == "" && needsAnotherFont(chart) {
		fontPath = systemFont()
	}
	var extra *sfnt.Font
	if fontPath != "" {
		font, file, err := openFont(fontPath)
		if err != nil {
			return Picture{}, err
		}
		defer file.Close()
		extra = font
	}
	d := &drawing{chart: chart}
	d.title, d.heading = newPen(24, ink, &d.keys, headingFont(), extra), newPen(15, ink, &d.keys, headingFont(), extra)
	d.label, d.small = newPen(15, ink, &d.keys, regularFont(), extra), newPen(14, faintInk, &d.keys, regularFont(), extra)

	title, top := d.title.fit(chart.Title, width-2*margin), float64(titleHeight)
	period := d.small.fit(chart.X.Period(), width-2*margin)
	if period.width > 0 {
		top += periodHeight
	}
	if chart.Kind == plot.Bar && chart.X.Scale == plot.Labels {
		d.drawLabelledBars(top)
	} else {
		d.drawPanels(top)
	}
	d.write(title, margin, 36, fromLeft)
	d.write(period, margin, titleHeight, fromLeft)
	if len(d.keys) > 0 {
		note := fmt.Sprintf("Numbers in brackets, such as %s, stand for names in the text that comes with this chart.", d.keys[0].Key)
		d.write(d.small.fit(note, width), margin, float64(d.image.Rect.Dy())-noteHeight/2-4, fromLeft)
	}
	var encoded bytes.Buffer
	err := png.Encode(&encoded, d.image)
	return Picture{encoded.Bytes(), d.keys}, err
}

// valueAxis starts at zero for bars, whose lengths must compare, and for lines that come near it.
func valueAxis(panel plot.Panel, kind plot.Kind, count int) ([]plot.Tick, plot.Range) {
	if len(panel.Series) > 0 && panel.Series[0].Steps && kind == plot.Line {
		const room = 0.15 // keeps the line off the panel's edges
		return []plot.Tick{{At: 0, Label: "0"}, {At: 1, Label: "1"}}, plot.Range{Low: -room, High: 1 + room}
	}
	values := panel.Values()
	comesNearZero := values.Low > 0 && values.Low < values.High/3
	if kind == plot.Bar || comesNearZero {
		values = values.With(0)
	}
	ticks := plot.NumberTicks(values, count)
	return ticks, plot.Range{Low: ticks[0].At, High: ticks[len(ticks)-1].At}
}

func gridColour(tick plot.Tick) color.RGBA {
	if tick.At == 0 {
		return axisLine
	}
	return gridLine
}
