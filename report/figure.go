package report

import "math"

// figureWidth is that of the viewBox in page.html.
const figureWidth = 880

// A figure is an SVG picture, as shapes for page.html to draw in order.
type figure struct {
	// Label describes it to a screen reader, and Key is its caption.
	Label, Key string
	Height     float64
	Shapes     []shape
}

// A shape is a rectangle, a text, or a rectangle with a text in its middle.
type shape struct {
	X, Y, W, H float64
	Class      string // in page.css
	Text       string
	Tip, URL   string
}

// MidX returns the horizontal position of the shape's text.
func (s shape) MidX() float64 { return s.X + s.W/2 }

// MidY returns the vertical position of the shape's text.
func (s shape) MidY() float64 { return s.Y + s.H/2 }

// draw adds shapes on whole pixels, so that their edges are sharp.
func (f *figure) draw(shapes ...shape) {
	for _, s := range shapes {
		s.X = math.Round(s.X)
		s.W = math.Round(s.W)
		f.Shapes = append(f.Shapes, s)
	}
}
