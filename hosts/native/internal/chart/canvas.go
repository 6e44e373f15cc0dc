package chart

import (
	"image"
	"image/color"
	"image/draw"
	"math"

	"golang.org/x/image/vector"
)

// box is an area of the picture, in pixels.
type box struct{ left, top, right, bottom float64 }

func (b box) x(share float64) float64 { return b.left + share*(b.right-b.left) }
func (b box) y(share float64) float64 { return b.bottom - share*(b.bottom-b.top) }

type position struct{ x, y float64 }

type canvas struct {
	image *image.RGBA
	path  vector.Rasterizer
}

func newCanvas(height float64) *canvas {
	c := &canvas{image: image.NewRGBA(image.Rect(0, 0, width, int(height)))}
	c.fill(box{0, 0, width, height}, paper)
	return c
}

// fill paints whole pixels, and at least one.
func (c *canvas) fill(b box, colour color.RGBA) {
	r := image.Rect(int(math.Round(b.left)), int(math.Round(b.top)), int(math.Round(b.right)), int(math.Round(b.bottom)))
	r.Max = image.Pt(max(r.Max.X, r.Min.X+1), max(r.Max.Y, r.Min.Y+1))
	draw.Draw(c.image, r, image.NewUniform(colour), image.Point{}, draw.Src)
}

// stroke draws lines within an area. A run too short to be seen as a line gets a dot, and so does
// every position if dotted.
func (c *canvas) stroke(area box, runs [][]position, thickness float64, dotted bool, colour color.RGBA) {
	const overhang = 8 // room for a dot on the area's border
	bounds := image.Rect(int(area.left), int(area.top), int(area.right), int(area.bottom)).Inset(-overhang)
	c.path.Reset(bounds.Dx(), bounds.Dy())
	// Every shape winds the same way, so that overlaps add up and do not cancel.
	polygon := func(corners ...position) {
		for i, s := range corners {
			if x, y := float32(s.x)-float32(bounds.Min.X), float32(s.y)-float32(bounds.Min.Y); i == 0 {
				c.path.MoveTo(x, y)
			} else {
				c.path.LineTo(x, y)
			}
		}
		c.path.ClosePath()
	}
	disc := func(s position, radius float64) {
		var corners [12]position
		for i := range corners {
			sin, cos := math.Sincos(2 * math.Pi * float64(i) / float64(len(corners)))
			corners[i] = position{s.x + radius*cos, s.y + radius*sin}
		}
		polygon(corners[:]...)
	}
	for _, run := range runs {
		if run[len(run)-1].x-run[0].x < 1 {
			disc(run[0], thickness+0.5)
		}
		for i, to := range run {
			if dotted {
				disc(to, thickness+1.5)
			}
			from := run[max(i-1, 0)]
			if length := math.Hypot(to.x-from.x, to.y-from.y); length > 0 {
				// Each end overshoots a little, which closes the joints.
				dx, dy := (to.x-from.x)/length*thickness/2, (to.y-from.y)/length*thickness/2
				from, to = position{from.x - dx/2, from.y - dy/2}, position{to.x + dx/2, to.y + dy/2}
				polygon(position{from.x + dy, from.y - dx}, position{to.x + dy, to.y - dx}, position{to.x - dy, to.y + dx}, position{from.x - dy, from.y + dx})
			}
		}
	}
	c.path.Draw(c.image, bounds, image.NewUniform(colour), image.Point{})
}
