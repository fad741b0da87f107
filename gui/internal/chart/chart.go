// Package chart makes the plots, and draws them for the window, as PNG and SVG,
// and as CSV. It imports no toolkit.
package chart

import (
	"encoding/csv"
	"image"
	"image/color"
	"io"
	"math"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgimg"
	"gonum.org/v1/plot/vg/vgsvg"

	"github.com/unwedge/unwedge/mrcio/safefile"
)

// Chart holds some curves on one pair of axes.
type Chart struct {
	Slug                  string // for file names
	Title, XLabel, YLabel string
	Empty                 string // the hint that is shown while there are no curves
	Curves                []Curve

	xRange, yRange [2]float64 // the axes reach at least this far, unless both ends are 0
	relative       bool       // each curve is drawn as a share of its first value, since their scales differ
	reciprocal     bool       // x is labelled, and written, as 1/x
	xStep          float64    // the distance between labelled ticks; 0 is automatic
	band           [2]float64 // a range of x to shade, unless both ends are 0
}

// Curve is a named line. Its side picks its colour.
type Curve struct {
	Name   string
	Side   int
	Dashed bool
	Dots   bool // Dots are drawn even if the curve has many points.
	Points plotter.XYs
}

func (c Curve) stroke(style Style) draw.LineStyle {
	stroke := draw.LineStyle{Color: style.Sides[c.Side], Width: 1.6}
	if c.Dashed {
		stroke.Dashes = []vg.Length{3, 3}
	}
	return stroke
}

// Style is a chart's colours.
type Style struct {
	Background, Text color.Color
	Sides            [2]color.Color
}

var paper = Style{
	Background: color.White, Text: color.Black,
	Sides: [2]color.Color{color.NRGBA{R: 0xd9, G: 0x77, B: 0x06, A: 0xff}, color.NRGBA{R: 0x0b, G: 0x72, B: 0xc4, A: 0xff}},
}

const (
	textSize              = 11
	fileWidth, fileHeight = 400, 260 // points
	fileDPI               = 300
)

// Image draws a chart at a size in pixels. Scale is the number of pixels to a point.
func (c Chart) Image(width, height int, scale float64, style Style) *image.RGBA {
	dpi := int(math.Round(72 * scale))
	perPixel := vg.Inch / vg.Length(dpi)
	size := vgimg.UseWH(vg.Length(width)*perPixel, vg.Length(height)*perPixel)
	canvas := vgimg.NewWith(size, vgimg.UseDPI(dpi), vgimg.UseBackgroundColor(style.Background))
	c.draw(canvas, style)
	return canvas.Image().(*image.RGBA)
}

// Write saves a chart as SVG or CSV if the path ends so, and otherwise as PNG.
func (c Chart) Write(path string) error {
	return safefile.Write(path, func(file io.Writer) error {
		var canvas vg.CanvasWriterTo
		switch filepath.Ext(path) {
		case ".csv":
			return c.writeCSV(file)
		case ".svg":
			canvas = vgsvg.New(fileWidth, fileHeight)
		default:
			canvas = vgimg.PngCanvas{Canvas: vgimg.NewWith(vgimg.UseWH(fileWidth, fileHeight), vgimg.UseDPI(fileDPI))}
		}
		c.draw(canvas, paper)
		_, err := canvas.WriteTo(file)
		return err
	})
}

func (c Chart) writeCSV(file io.Writer) error {
	rows := [][]string{{"Curve", c.XLabel, c.YLabel}}
	for _, curve := range c.Curves {
		// A curve may be named after a file, and a spreadsheet must not take that name for a formula.
		name := curve.Name
		if strings.IndexAny(name, "=+-@\t\r") == 0 {
			name = "'" + name
		}
		for _, point := range curve.Points {
			if c.reciprocal {
				point.X = 1 / point.X
			}
			rows = append(rows, []string{name, strconv.FormatFloat(point.X, 'g', 6, 64), strconv.FormatFloat(point.Y, 'g', 6, 64)})
		}
	}
	return csv.NewWriter(file).WriteAll(rows)
}

func (c Chart) draw(canvas vg.CanvasSizer, style Style) {
	p := plot.New()
	p.BackgroundColor = style.Background
	p.Title.Text, p.X.Label.Text, p.Y.Label.Text = c.Title, c.XLabel, c.YLabel
	for _, lettering := range []*text.Style{
		&p.Title.TextStyle, &p.Legend.TextStyle, &p.X.Label.TextStyle, &p.Y.Label.TextStyle, &p.X.Tick.Label, &p.Y.Tick.Label,
	} {
		lettering.Color = style.Text
		lettering.Font = font.Font{Typeface: "Liberation", Variant: "Sans", Size: textSize}
	}
	p.Title.TextStyle.Font.Size = textSize + 1
	area := draw.Crop(draw.New(canvas), 6, -12, 4, -6)
	if len(c.Curves) == 0 {
		p.X.Label.Text, p.Y.Label.Text = "", ""
		p.HideAxes()
		p.Draw(area)
		hint := p.X.Label.TextStyle
		hint.Color = faded(style.Text, 0.55)
		hint.YAlign = text.YCenter
		area.FillText(hint, area.Center(), c.Empty)
		return
	}
	for axis, reach := range map[*plot.Axis][2]float64{&p.X: c.xRange, &p.Y: c.yRange} {
		axis.Color = faded(style.Text, 0.5)
		axis.Tick.Color = faded(style.Text, 0.5)
		axis.Tick.Length = 4
		axis.Padding = 0
		if reach != [2]float64{} {
			axis.Min, axis.Max = reach[0], reach[1]
		}
	}
	if c.xStep > 0 {
		p.X.Tick.Marker = multiples{c.xStep, c.reciprocal}
	}
	grid := plotter.NewGrid()
	grid.Vertical.Color = nil
	grid.Horizontal.Color = faded(style.Text, 0.15)
	p.Add(band{c.band, faded(style.Text, 0.08)}, grid)
	for _, curve := range c.Curves {
		if c.relative {
			p.Y.Label.Text = "Relative loss"
			curve.Points = asShares(curve.Points)
		}
		line, dots, err := plotter.NewLinePoints(curve.Points)
		if err != nil {
			continue // A curve with NaN in it has no line to draw.
		}
		line.LineStyle = curve.stroke(style)
		dots.Color = line.Color
		dots.Shape = draw.CircleGlyph{}
		dots.Radius = 2
		p.Add(line)
		if len(curve.Points) < 16 || curve.Dots {
			p.Add(dots)
		}
	}
	// The legend has a line of its own, where it hides no data.
	p.Title.Padding = textSize + 8
	p.Draw(area)
	c.drawLegend(area, p.Legend.TextStyle, style)
}

func asShares(points plotter.XYs) plotter.XYs {
	shares := slices.Clone(points)
	for i := range shares {
		shares[i].Y /= points[0].Y
	}
	return shares
}

func (c Chart) drawLegend(area draw.Canvas, lettering text.Style, style Style) {
	var width vg.Length
	const gap = 14
	for _, curve := range c.Curves {
		width += lettering.Width(curve.Name) + 2*gap
	}
	lettering.XAlign, lettering.YAlign = text.XLeft, text.YCenter
	at := vg.Point{X: area.Center().X - (width-gap)/2, Y: area.Max.Y - 2*textSize}
	for _, curve := range c.Curves {
		area.StrokeLine2(curve.stroke(style), at.X, at.Y, at.X+gap-4, at.Y)
		area.FillText(lettering, vg.Point{X: at.X + gap, Y: at.Y + 1}, curve.Name)
		at.X += lettering.Width(curve.Name) + 2*gap
	}
}

func faded(colour color.Color, opacity float64) color.Color {
	result, _ := color.NRGBAModel.Convert(colour).(color.NRGBA)
	result.A = uint8(255 * opacity)
	return result
}

// multiples labels an axis at each multiple of a step.
type multiples struct {
	step       float64
	reciprocal bool
}

func (m multiples) Ticks(low, high float64) []plot.Tick {
	var ticks []plot.Tick
	for n := int(math.Ceil(low / m.step)); float64(n)*m.step <= high*(1+1e-9); n++ {
		value := float64(n) * m.step
		label := strconv.FormatFloat(value, 'g', 4, 64)
		if m.reciprocal {
			label = strings.Replace(strconv.FormatFloat(1/value, 'g', 3+int(1/value/1000), 64), "+Inf", "∞", 1)
		}
		ticks = append(ticks, plot.Tick{Value: value, Label: label})
	}
	return ticks
}

// band shades a range of x.
type band struct {
	span   [2]float64
	colour color.Color
}

func (b band) Plot(area draw.Canvas, p *plot.Plot) {
	if b.span == [2]float64{} {
		return
	}
	toX, _ := p.Transforms(&area)
	left, right := max(toX(b.span[0]), area.Min.X), min(toX(b.span[1]), area.Max.X)
	bottom, top := area.Min.Y, area.Max.Y
	area.FillPolygon(b.colour, []vg.Point{{X: left, Y: bottom}, {X: right, Y: bottom}, {X: right, Y: top}, {X: left, Y: top}})
}
