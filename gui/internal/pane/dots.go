package pane

import (
	"image/color"
	"math"
	"slices"
	"strconv"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/canvas"
	"fyne.io/fyne/v2/driver/desktop"
	"fyne.io/fyne/v2/theme"
	"fyne.io/fyne/v2/widget"
	"gonum.org/v1/plot"
)

// The margins of a plot of dots, and the dots' largest radius.
const dotsLeft, dotsRight, dotsTop, dotsBottom, dotRadius = 52, 8, 30, 24, 5

// Dot is one of some values that are plotted in their order.
type Dot struct {
	Value  float64 // NaN leaves its place empty
	Label  string  // is shown under the mouse
	Colour fyne.ThemeColorName
}

// DotPlot holds some dots, and a level that divides them.
type DotPlot struct {
	Title      string
	Dots       []Dot
	Level      float64 // NaN for none
	ShadeAbove bool    // the side above the level is shaded, and otherwise the side below
}

// span returns the range of values that the plot shows. The level is no part of it, so that the plot holds still while that is dragged.
func (p DotPlot) span() (low, high float64, found bool) {
	low, high = math.Inf(1), math.Inf(-1)
	for _, dot := range p.Dots {
		if !math.IsNaN(dot.Value) {
			low, high = min(low, dot.Value), max(high, dot.Value)
		}
	}
	margin := (high - low) / 8
	if low == high {
		margin = max(math.Abs(low)/8, 0.1)
	}
	return low - margin, high + margin, low <= high
}

// Dots shows a [DotPlot], in which the user can click a dot or drag the level.
type Dots struct {
	widget.BaseWidget
	choose   func(index int)
	setLevel func(float64)
	plot     DotPlot
	hovered  int // the index of the dot under the mouse, or -1
	objects  *fyne.Container
}

// NewDots returns an empty plot.
func NewDots(choose func(index int), setLevel func(float64)) *Dots {
	d := &Dots{choose: choose, setLevel: setLevel, hovered: -1, objects: &fyne.Container{}}
	d.ExtendBaseWidget(d)
	return d
}

// CreateRenderer implements [fyne.Widget].
func (d *Dots) CreateRenderer() fyne.WidgetRenderer { return widget.NewSimpleRenderer(d.objects) }

// Set changes the plot. It costs little if nothing differs.
func (d *Dots) Set(p DotPlot) {
	same := func(a, b float64) bool { return math.Float64bits(a) == math.Float64bits(b) } // NaN must equal NaN.
	sameDot := func(a, b Dot) bool { return same(a.Value, b.Value) && a.Label == b.Label && a.Colour == b.Colour }
	old := d.plot
	if p.Title != old.Title || p.ShadeAbove != old.ShadeAbove || !same(p.Level, old.Level) || !slices.EqualFunc(p.Dots, old.Dots, sameDot) {
		d.plot = p
		d.hovered = -1
		d.Refresh()
	}
}

// Resize implements [fyne.CanvasObject].
func (d *Dots) Resize(size fyne.Size) {
	if size != d.Size() {
		d.BaseWidget.Resize(size)
		d.Refresh()
	}
}

// axes converts between the plot's values and the widget's positions.
type axes struct {
	size      fyne.Size // within the margins
	count     int
	low, high float64
}

func (d *Dots) axes() (a axes, found bool) {
	a = axes{size: d.Size().SubtractWidthHeight(dotsLeft+dotsRight, dotsTop+dotsBottom), count: len(d.plot.Dots)}
	a.low, a.high, found = d.plot.span()
	return a, found
}

func (a axes) x(index int) float32 {
	return dotsLeft + a.size.Width*(float32(index)+0.5)/float32(a.count)
}

func (a axes) y(value float64) float32 {
	return dotsTop + a.size.Height*float32(max(min((a.high-value)/(a.high-a.low), 1), 0))
}

// PositionOf returns where a dot is drawn.
func (d *Dots) PositionOf(index int) fyne.Position {
	a, _ := d.axes()
	return fyne.NewPos(a.x(index), a.y(d.plot.Dots[index].Value))
}

// Refresh draws the plot anew.
func (d *Dots) Refresh() {
	d.objects.Objects = nil
	title := d.plot.Title
	if d.hovered >= 0 {
		title = d.plot.Dots[d.hovered].Label
	}
	d.write(title, theme.ColorNameForeground, fyne.NewPos(dotsLeft, dotsTop/2), 0)
	if a, found := d.axes(); found {
		d.drawAxes(a)
		d.drawDots(a)
	} else {
		d.write("No series has this figure", theme.ColorNamePlaceHolder, fyne.NewPos(d.Size().Width/2, d.Size().Height/2), 0.5)
	}
	d.BaseWidget.Refresh()
}

func (d *Dots) drawAxes(a axes) {
	for _, tick := range (plot.DefaultTicks{}).Ticks(a.low, a.high) {
		if !tick.IsMinor() {
			d.fill(a, a.y(tick.Value), 1, theme.Color(theme.ColorNameSeparator))
			d.write(tick.Label, theme.ColorNamePlaceHolder, fyne.NewPos(dotsLeft-6, a.y(tick.Value)), 1)
		}
	}
	const numberWidth = 32
	for index := 0; index < a.count; index += int(numberWidth*float32(a.count)/max(a.size.Width, 1)) + 1 {
		d.write(strconv.Itoa(index+1), theme.ColorNamePlaceHolder, fyne.NewPos(a.x(index), d.Size().Height-dotsBottom/2), 0.5)
	}
	if math.IsNaN(d.plot.Level) {
		return
	}
	level := a.y(d.plot.Level)
	shade, _ := color.NRGBAModel.Convert(theme.Color(theme.ColorNameWarning)).(color.NRGBA)
	d.fill(a, level, 1, shade)
	shade.A = 28
	if d.plot.ShadeAbove {
		d.fill(a, dotsTop, level-dotsTop, shade)
	} else {
		d.fill(a, level, dotsTop+a.size.Height-level, shade)
	}
}

func (d *Dots) drawDots(a axes) {
	for index, dot := range d.plot.Dots {
		if math.IsNaN(dot.Value) {
			continue
		}
		radius := max(min(a.size.Width/float32(a.count), dotRadius), 2)
		if index == d.hovered {
			radius = dotRadius + 2
		}
		centre := fyne.NewPos(a.x(index), a.y(dot.Value))
		d.objects.Add(&canvas.Circle{
			FillColor: theme.Color(dot.Colour), Position1: centre.SubtractXY(radius, radius), Position2: centre.AddXY(radius, radius),
		})
	}
}

// fill draws a band across the plot.
func (d *Dots) fill(a axes, top, height float32, colour color.Color) {
	band := canvas.NewRectangle(colour)
	band.Move(fyne.NewPos(dotsLeft, top))
	band.Resize(fyne.NewSize(a.size.Width, height))
	d.objects.Add(band)
}

// write draws some words, with a share of their width left of a position.
func (d *Dots) write(words string, colour fyne.ThemeColorName, at fyne.Position, share float32) {
	line := &canvas.Text{Text: words, Color: theme.Color(colour), TextSize: theme.Size(theme.SizeNameCaptionText)}
	line.Resize(line.MinSize())
	line.Move(at.SubtractXY(share*line.Size().Width, line.Size().Height/2))
	d.objects.Add(line)
}

// near returns the index of the nearest dot within reach of a position, or -1.
func (d *Dots) near(position fyne.Position) int {
	a, _ := d.axes()
	nearest, least := -1, float64(grabReach)
	for index, dot := range d.plot.Dots {
		if distance := math.Hypot(float64(a.x(index)-position.X), float64(a.y(dot.Value)-position.Y)); distance < least {
			nearest, least = index, distance
		}
	}
	return nearest
}

// levelAt sets the level to a position's value, rounded to about a hundredth of the plot's height.
func (d *Dots) levelAt(position fyne.Position) {
	if a, found := d.axes(); found {
		value := a.high - (a.high-a.low)*float64((position.Y-dotsTop)/a.size.Height)
		steps := math.Pow(10, math.Ceil(math.Log10(50/(a.high-a.low))))
		d.setLevel(math.Round(value*steps) / steps)
	}
}

// Tapped chooses a dot, or else sets the level.
func (d *Dots) Tapped(event *fyne.PointEvent) {
	if index := d.near(event.Position); index >= 0 {
		d.choose(index)
	} else {
		d.levelAt(event.Position)
	}
}

// Dragged moves the level.
func (d *Dots) Dragged(event *fyne.DragEvent) { d.levelAt(event.Position) }

// DragEnd implements [fyne.Draggable].
func (d *Dots) DragEnd() {}

// MouseIn implements [desktop.Hoverable].
func (d *Dots) MouseIn(*desktop.MouseEvent) {}

// MouseMoved names the dot under the mouse.
func (d *Dots) MouseMoved(event *desktop.MouseEvent) { d.hover(d.near(event.Position)) }

// MouseOut implements [desktop.Hoverable].
func (d *Dots) MouseOut() { d.hover(-1) }

func (d *Dots) hover(index int) {
	if index != d.hovered {
		d.hovered = index
		d.Refresh()
	}
}
