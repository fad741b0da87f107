package pane

import (
	"image/color"
	"math"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/canvas"
	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/theme"
	"gonum.org/v1/gonum/spatial/r3"

	"github.com/unwedge/unwedge/viewer/render"
)

// Panes are dark in both themes, since images are best judged against a dark background.
var (
	paneColour  = color.NRGBA{R: 0x0b, G: 0x0d, B: 0x10, A: 0xff}
	crossColour = color.NRGBA{R: 0xff, G: 0xd5, B: 0x4a, A: 0xa0}
	guideColour = color.NRGBA{R: 0x6e, G: 0xe7, B: 0xf9, A: 0xe0}
)

const (
	margin       = 6
	crossGap     = 7 // leaves the voxel under the cross-hair visible
	expanderSide = 22
	handleSide   = 10

	roomForAxes = 90 // beside the title
)

// overlay is a pane's renderer. It holds the pane's drawing and the marks on top.
type overlay struct {
	pane    *Pane
	objects []fyne.CanvasObject

	cross                              [4]*canvas.Line
	guides                             [2]*canvas.Line // the measured range, or the tilt axis
	faces                              [2]*canvas.Line
	handles                            [2][3]*canvas.Circle
	split, ruler                       *canvas.Line
	rulerEnds                          [2]*canvas.Circle
	brush                              *canvas.Circle
	bar                                *canvas.Rectangle
	title, axes, message, length, unit *badge
	footers                            [2]*badge
	expander                           *fyne.Container
}

func newOverlay(pane *Pane) *overlay {
	o := &overlay{pane: pane}
	marks := container.NewWithoutLayout()
	line := func(colour color.Color, width float32) *canvas.Line {
		line := &canvas.Line{StrokeColor: colour, StrokeWidth: width}
		marks.Add(line)
		return line
	}
	for i := range o.cross {
		o.cross[i] = line(crossColour, 1)
	}
	for i := range 2 {
		o.guides[i] = line(guideColour, 1)
		o.rulerEnds[i] = canvas.NewCircle(guideColour)
		o.rulerEnds[i].Resize(fyne.NewSquareSize(6))
		marks.Add(o.rulerEnds[i])
		o.faces[i] = line(guideColour, 2)
		for j := range o.handles[i] {
			o.handles[i][j] = canvas.NewCircle(guideColour)
			o.handles[i][j].Resize(fyne.NewSquareSize(handleSide))
			marks.Add(o.handles[i][j])
		}
	}
	o.split, o.ruler = line(color.White, 2), line(guideColour, 2)
	for _, label := range []**badge{&o.title, &o.axes, &o.message, &o.length, &o.unit, &o.footers[0], &o.footers[1]} {
		*label = newBadge(marks)
	}
	o.title.text.TextStyle.Bold = true
	o.bar = canvas.NewRectangle(color.White)
	icon := canvas.NewImageFromResource(theme.NewPrimaryThemedResource(theme.ViewFullScreenIcon()))
	o.expander = container.NewStack(&canvas.Rectangle{FillColor: badgeColour, CornerRadius: 3}, icon)
	o.expander.Resize(fyne.NewSquareSize(expanderSide))
	o.brush = &canvas.Circle{StrokeColor: guideColour, StrokeWidth: 1}
	marks.Add(o.brush)
	marks.Add(o.bar)
	marks.Add(o.expander)
	o.objects = []fyne.CanvasObject{canvas.NewRectangle(paneColour), pane.drawing, container.NewClip(marks)}
	return o
}

func (o *overlay) Objects() []fyne.CanvasObject { return o.objects }
func (o *overlay) MinSize() fyne.Size           { return fyne.NewSquareSize(60) }
func (o *overlay) Refresh()                     { o.arrange() }
func (o *overlay) Destroy()                     {}

func (o *overlay) Layout(size fyne.Size) {
	for _, object := range o.objects {
		object.Resize(size)
	}
	o.arrange()
}

func (o *overlay) onExpander(position fyne.Position) bool {
	return position.X > o.pane.Size().Width-expanderSide-margin && position.Y < expanderSide+margin
}

func (o *overlay) arrange() {
	pane := o.pane
	size := o.pane.Size()
	marks := pane.marks
	filled := pane.scene.Picture.Volume != nil && pane.scale() > 0
	o.title.place(marks.Title, fyne.NewPos(margin, margin), 0, 0)
	o.message.place(marks.Message, fyne.NewPos(size.Width/2, size.Height/2), 0.5, 0.5)

	// While the mouse is over the pane, the button takes the place of the axes' names.
	expandable := pane.events.Expand != nil && (pane.hovered || marks.Expanded)
	setVisible(o.expander, expandable)
	o.expander.Move(fyne.NewPos(size.Width-expanderSide-margin, margin))
	var axes string
	if filled && marks.Across != "" && !expandable && size.Width-o.title.plate.Size().Width >= roomForAxes {
		axes = marks.Across + " →  " + marks.Up + " ↑"
	}
	o.axes.place(axes, fyne.NewPos(size.Width-margin, margin), 1, 0)

	split := float32(pane.scene.Split) * size.Width
	placeLine(o.split, split > 0, fyne.NewPos(split, 0), fyne.NewPos(split, size.Height))
	if split > 0 {
		o.footers[0].place(marks.Footers[0], fyne.NewPos(split-margin, size.Height-margin), 1, 1)
		o.footers[1].place(marks.Footers[1], fyne.NewPos(split+margin, size.Height-margin), 0, 1)
	} else {
		o.footers[0].place(marks.Footers[0], fyne.NewPos(size.Width-margin, size.Height-margin), 1, 1)
		o.footers[1].place("", fyne.Position{}, 0, 0)
	}
	o.arrangeCross(filled && marks.CrossHair)
	o.arrangeGuides(filled)
	o.arrangeRuler(filled && marks.Ruler[0] != marks.Ruler[1])
	o.arrangeFaces(filled && marks.Faces[0][0] != marks.Faces[0][1])
	radius := float32(marks.Brush * pane.scale())
	setVisible(o.brush, filled && pane.hovered && radius > 0)
	o.brush.Resize(fyne.NewSquareSize(2 * radius))
	o.brush.Move(pane.mouse.SubtractXY(radius, radius))
	o.arrangeScaleBar(filled && marks.ScaleBar)
	canvas.Refresh(o.bar) // Moving a line doesn't ask for a repaint by itself.
}

// sliceCorners returns the top left and bottom right corners of the part of the volume that is in view.
func (o *overlay) sliceCorners() (first, last fyne.Position) {
	size := o.pane.Size()
	first = fyne.NewPos(size.Width, size.Height)
	for _, corner := range o.pane.scene.Picture.Grid.Bounds().Vertices() {
		at := o.pane.positionOf(corner)
		first = fyne.NewPos(min(first.X, max(at.X, 0)), min(first.Y, max(at.Y, 0)))
		last = fyne.NewPos(max(last.X, min(at.X, size.Width)), max(last.Y, min(at.Y, size.Height)))
	}
	return first, last
}

func (o *overlay) arrangeCross(wanted bool) {
	var at, first, last fyne.Position
	if wanted {
		at = o.pane.positionOf(o.pane.marks.Cross)
		first, last = o.sliceCorners()
	}
	placeLine(o.cross[0], wanted && at.X-crossGap > first.X, fyne.NewPos(first.X, at.Y), fyne.NewPos(at.X-crossGap, at.Y))
	placeLine(o.cross[1], wanted && at.X+crossGap < last.X, fyne.NewPos(at.X+crossGap, at.Y), fyne.NewPos(last.X, at.Y))
	placeLine(o.cross[2], wanted && at.Y-crossGap > first.Y, fyne.NewPos(at.X, first.Y), fyne.NewPos(at.X, at.Y-crossGap))
	placeLine(o.cross[3], wanted && at.Y+crossGap < last.Y, fyne.NewPos(at.X, at.Y+crossGap), fyne.NewPos(at.X, last.Y))
}

func (o *overlay) arrangeGuides(filled bool) {
	marks := o.pane.marks
	size := o.pane.Size()
	if filled && marks.TiltAxis {
		first, last := o.sliceCorners()
		x := o.pane.positionOf(o.pane.scene.Picture.Grid.Bounds().Center()).X
		placeLine(o.guides[0], true, fyne.NewPos(x, first.Y), fyne.NewPos(x, last.Y))
		o.guides[1].Hide()
		return
	}
	centre := fyne.NewPos(size.Width/2, size.Height/2)
	radius := float64(min(size.Width, size.Height) / 2)
	for i, degrees := range [2]float64{marks.Measured.Low, marks.Measured.High} {
		sin, cos := math.Sincos(degrees * math.Pi / 180)
		reach := radius / max(math.Abs(sin), math.Abs(cos))
		arm := fyne.NewDelta(float32(reach*cos), -float32(reach*sin))
		placeLine(o.guides[i], filled && marks.Measured != render.TiltRange{}, centre.Subtract(arm), centre.Add(arm))
	}
}

func (o *overlay) arrangeRuler(wanted bool) {
	ends := o.pane.marks.Ruler
	from, to := o.pane.positionOf(ends[0]), o.pane.positionOf(ends[1])
	placeLine(o.ruler, wanted, from, to)
	var length string
	for i, end := range [2]fyne.Position{from, to} {
		setVisible(o.rulerEnds[i], wanted)
		if wanted {
			o.rulerEnds[i].Move(end.SubtractXY(3, 3))
			length = o.pane.scene.Picture.Grid.Length(r3.Norm(r3.Sub(ends[1], ends[0])))
		}
	}
	o.length.place(length, fyne.NewPos((from.X+to.X)/2, min(from.Y, to.Y)-margin), 0.5, 1)
}

func (o *overlay) arrangeFaces(wanted bool) {
	for face, ends := range o.pane.marks.Faces {
		placeLine(o.faces[face], wanted, o.pane.positionOf(ends[0]), o.pane.positionOf(ends[1]))
		for i, handle := range o.handles[face] {
			setVisible(handle, wanted)
			if wanted {
				centre := r3.Add(ends[0], r3.Scale(0.05+0.45*float64(i), r3.Sub(ends[1], ends[0])))
				handle.Move(o.pane.positionOf(centre).SubtractXY(handleSide/2, handleSide/2))
			}
		}
	}
}

func (o *overlay) arrangeScaleBar(wanted bool) {
	setVisible(o.bar, wanted)
	if !wanted {
		o.unit.place("", fyne.Position{}, 0, 0)
		return
	}
	size := o.pane.Size()
	scale := o.pane.scale()
	world, label := o.pane.scene.Picture.Grid.ScaleBar(float64(min(size.Width/3, 160)) / scale)
	length := float32(world * scale)
	o.unit.footing = fyne.NewSize(length, 5)
	o.unit.place(label, fyne.NewPos(margin, size.Height-margin), 0, 1)
	o.bar.Resize(fyne.NewSize(length, 3))
	o.bar.Move(fyne.NewPos(margin+badgePadding, size.Height-margin-6))
}

func placeLine(line *canvas.Line, wanted bool, from, to fyne.Position) {
	setVisible(line, wanted)
	if wanted {
		line.Position1, line.Position2 = from, to
	}
}

func setVisible(object fyne.CanvasObject, visible bool) {
	if visible && !object.Visible() {
		object.Show()
	} else if !visible && object.Visible() {
		object.Hide()
	}
}

var badgeColour = color.NRGBA{R: 0x0b, G: 0x0d, B: 0x10, A: 0xb8}

const badgePadding = 5

// badge is a few words that stay legible over any image.
type badge struct {
	plate   *canvas.Rectangle
	text    *canvas.Text
	footing fyne.Size // room to leave under the words
}

func newBadge(parent *fyne.Container) *badge {
	b := &badge{
		plate: &canvas.Rectangle{FillColor: badgeColour, CornerRadius: 3},
		text:  &canvas.Text{Color: color.Gray{Y: 0xe8}, TextSize: 11},
	}
	parent.Add(b.plate)
	parent.Add(b.text)
	return b
}

// place shows words, or hides the badge if there are none. The shares say which
// point of the badge lies at the position: 0, 0 is its top left.
func (b *badge) place(words string, position fyne.Position, shareAcross, shareDown float32) {
	setVisible(b.plate, words != "")
	setVisible(b.text, words != "")
	if words == "" {
		return
	}
	b.text.Text = words
	inner := b.text.MinSize()
	size := fyne.NewSize(max(inner.Width, b.footing.Width)+2*badgePadding, inner.Height+b.footing.Height+4)
	corner := position.SubtractXY(size.Width*shareAcross, size.Height*shareDown)
	b.plate.Resize(size)
	b.plate.Move(corner)
	b.text.Resize(inner)
	b.text.Move(corner.AddXY(badgePadding, 2))
}
