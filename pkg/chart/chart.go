// Package chart gives Wattpack's plots one look, and renders them as files or for a page.
// Nothing that it writes needs a network to be shown.
// Layer: basics.
package chart

import (
	"bytes"
	"fmt"
	"html/template"
	"image/color"
	"path/filepath"
	"strings"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// The size of one plot, and the space around it.
const (
	panelWidth  = 5 * vg.Inch
	panelHeight = 4 * vg.Inch
	margin      = vg.Inch / 6
)

// Muted is for reference lines, which should not compete with the data.
var Muted color.Color = color.Gray{Y: 0x88}

// palette is Okabe and Ito's, which colour-blind readers can tell apart.
var palette = []color.RGBA{
	{0x00, 0x72, 0xb2, 0xff}, {0xd5, 0x5e, 0x00, 0xff}, {0x00, 0x9e, 0x73, 0xff},
	{0xcc, 0x79, 0xa7, 0xff}, {0xe6, 0x9f, 0x00, 0xff}, {0x56, 0xb4, 0xe9, 0xff},
}

// Color returns the colour of a plot's nth series.
func Color(n int) color.Color { return palette[n%len(palette)] }

// CSS writes a color as a style sheet does.
func CSS(c color.Color) string {
	r, g, b, _ := c.RGBA()
	return fmt.Sprintf("#%02x%02x%02x", r>>8, g>>8, b>>8)
}

// Glyph returns the marker of a plot's nth series. Shapes differ too, for print.
func Glyph(n int) draw.GlyphStyle {
	shapes := []draw.GlyphDrawer{draw.CircleGlyph{}, draw.PyramidGlyph{}, draw.BoxGlyph{}, draw.CrossGlyph{}, draw.RingGlyph{}}
	return draw.GlyphStyle{Color: Color(n), Radius: 2.5, Shape: shapes[n%len(shapes)]}
}

// New returns an empty plot with a grid.
func New(title, xLabel, yLabel string) *plot.Plot {
	sans := func(size font.Length) font.Font {
		return font.Font{Typeface: "Liberation", Variant: "Sans", Size: size}
	}
	p := plot.New()
	p.Title.Text = title
	p.X.Label.Text = xLabel
	p.Y.Label.Text = yLabel
	p.Title.TextStyle.Font = sans(13)
	p.Title.Padding = 8
	for _, axis := range []*plot.Axis{&p.X, &p.Y} {
		axis.Label.TextStyle.Font = sans(11)
		axis.Label.Padding = 4
		axis.Tick.Label.Font = sans(9)
		axis.Color = Muted
		axis.Tick.Color = Muted
	}
	p.Legend.TextStyle.Font = sans(9)
	p.Legend.Top = true
	p.Legend.Left = true
	p.Legend.Padding = 2
	grid := plotter.NewGrid()
	grid.Vertical.Color = color.Gray{Y: 0xe8}
	grid.Horizontal.Color = color.Gray{Y: 0xe8}
	p.Add(grid)
	return p
}

// A Format is a kind of image file.
type Format string

// FormatOf returns the format that a file's extension names.
func FormatOf(path string) (Format, error) {
	switch extension := strings.ToLower(filepath.Ext(path)); extension {
	case ".svg", ".png", ".pdf":
		return Format(extension[1:]), nil
	}
	return "", fmt.Errorf("%s must end in .svg, .png or .pdf", path)
}

// Render draws one or more plots, two to a row.
func Render(format Format, plots ...*plot.Plot) ([]byte, error) {
	return render(format, min(len(plots), 2), panelWidth, panelHeight, plots)
}

func render(format Format, columns int, width, height vg.Length, plots []*plot.Plot) ([]byte, error) {
	tiles := draw.Tiles{
		Cols: columns, Rows: (len(plots) + columns - 1) / columns,
		PadLeft: margin, PadRight: margin, PadTop: margin, PadBottom: margin, PadX: 2 * margin, PadY: 2 * margin,
	}
	image, err := draw.NewFormattedCanvas(vg.Length(tiles.Cols)*width, vg.Length(tiles.Rows)*height, string(format))
	if err != nil {
		return nil, err
	}
	canvas := draw.New(image)
	canvas.SetColor(color.White)
	canvas.Fill(canvas.Path())
	for i, p := range plots {
		p.Draw(tiles.At(canvas, i%tiles.Cols, i/tiles.Cols))
	}
	var out bytes.Buffer
	_, err = image.WriteTo(&out)
	return out.Bytes(), err
}

// Stacked draws wide plots one above the other, as an element of an HTML page.
func Stacked(plots ...*plot.Plot) (template.HTML, error) {
	document, err := render("svg", 1, 11*vg.Inch, 2.6*vg.Inch, plots)
	_, element, _ := strings.Cut(string(document), "<svg")
	return template.HTML("<svg" + element), err //nolint:gosec // the canvas escapes all text
}
