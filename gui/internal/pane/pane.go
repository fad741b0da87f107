package pane

import (
	"context"
	"image"
	"math"
	"time"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/driver/desktop"
	"fyne.io/fyne/v2/widget"
	"gonum.org/v1/gonum/spatial/r3"

	"github.com/unwedge/unwedge/gui/internal/worker"
	"github.com/unwedge/unwedge/viewer/render"
)

// Marks holds the labels and lines that a pane draws over its scene.
type Marks struct {
	Title      string
	Footers    [2]string // at the bottom right, or on either side of a swipe
	Message    string    // in the middle
	Across, Up string    // the axes' names

	CrossHair bool
	Cross     r3.Vec
	Ruler     [2]r3.Vec    // hidden if both ends are the same
	Faces     [2][2]r3.Vec // lines to drag, hidden likewise
	Brush     float64      // the radius of a ring round the mouse, in the world's units
	ScaleBar  bool
	Measured  render.TiltRange
	TiltAxis  bool
	Expanded  bool // the pane fills the window
}

// Events are a pane's reports of what the user does. Each is optional.
type Events struct {
	// Point reports a click. A reach is the greatest distance from the mouse, in the world's units, at which a thing still counts as hit.
	Point func(at r3.Vec, reach float64)
	Erase func(at r3.Vec, reach float64) // reports a right click
	// Grab may take over a drag that starts at a position, by returning a function for its moves.
	Grab  func(at r3.Vec, reach float64) (drag func(to r3.Vec))
	Drop  func() // reports the end of a drag that Grab took over
	Pan   func(offset r3.Vec)
	Step  func(slices int)
	Zoom  func(factor float64, about r3.Vec)
	Split func(share float64)
	Rule  func(from, to r3.Vec)
	// Roll, if set, is called instead of Pan. It gets each move in units of layout, to the right and up,
	// and a last call when the drag ends.
	Roll   func(right, up float64, ended bool)
	Expand func()
	Enter  func() // the mouse came in
	// Surface reports each change of the 3D view's surface, once that is drawn.
	Surface func(render.Surface)
}

// gesture is what a drag does.
type gesture int

const (
	noGesture gesture = iota
	panning
	splitting
	ruling
	grabbing
)

const (
	notch       = 10 // the least distance that one click of a wheel scrolls
	wheelZoom   = 1.2
	splitReach  = 10 // the distance from the swipe's line within which a drag moves that line
	grabReach   = 8
	doubleClick = 350 * time.Millisecond
)

// Pane shows one slice, with marks over it.
type Pane struct {
	widget.BaseWidget
	// Ruling makes a drag measure instead of pan, as Shift does.
	Ruling bool
	// Picking turns double clicks off, so that each click can place a point.
	Picking bool

	events  Events
	pool    *worker.Pool
	drawing *Drawing
	painter render.Painter // is used only on the worker
	overlay *overlay
	scene   render.Scene
	marks   Marks

	gesture   gesture
	grabbed   func(to r3.Vec)
	pressed   fyne.Position
	mouse     fyne.Position
	hovered   bool
	scrolled  float32 // the distance that a touchpad has scrolled since the last step
	lastClick time.Time
	lastPlace fyne.Position
}

// New returns an empty pane.
func New(pool *worker.Pool, events Events) *Pane {
	p := &Pane{events: events, pool: pool, drawing: NewDrawing(pool)}
	p.overlay = newOverlay(p)
	p.ExtendBaseWidget(p)
	return p
}

// CreateRenderer implements [fyne.Widget].
func (p *Pane) CreateRenderer() fyne.WidgetRenderer { return p.overlay }

// Set changes what the pane shows. It costs nothing if nothing differs.
func (p *Pane) Set(scene render.Scene, marks Marks) {
	if scene == p.scene && marks == p.marks {
		return
	}
	if scene != p.scene {
		p.drawing.Set(func(size image.Point, _ float64, dst *image.RGBA) *image.RGBA {
			if dst == nil {
				dst = image.NewRGBA(image.Rectangle{Max: size})
			}
			before := p.painter.Surface()
			p.painter.Draw(dst, scene)
			if drawn := p.painter.Surface(); drawn != before && p.events.Surface != nil {
				p.pool.Post(context.Background(), func() { p.events.Surface(drawn) })
			}
			return dst
		})
	}
	p.scene, p.marks = scene, marks
	p.overlay.arrange()
}

// scale returns the size of the world's unit in units of layout.
func (p *Pane) scale() float64 {
	return p.scene.Scale(float64(p.Size().Width), float64(p.Size().Height))
}

func (p *Pane) placeAt(position fyne.Position) r3.Vec {
	return p.scene.Slice.At(float64(position.X-p.Size().Width/2)/p.scale(), float64(p.Size().Height/2-position.Y)/p.scale())
}

func (p *Pane) positionOf(place r3.Vec) fyne.Position {
	across, up, _ := p.scene.Slice.Project(place)
	return fyne.NewPos(p.Size().Width/2+float32(across*p.scale()), p.Size().Height/2-float32(up*p.scale()))
}

func (p *Pane) nearSplit(position fyne.Position) bool {
	return p.scene.Split > 0 && math.Abs(float64(position.X)-p.scene.Split*float64(p.Size().Width)) < splitReach
}

func modifiers() fyne.KeyModifier {
	if driver, ok := fyne.CurrentApp().Driver().(desktop.Driver); ok {
		return driver.CurrentKeyModifiers()
	}
	return 0
}

// Tapped moves the cross-hair, and a second tap expands the pane. Fyne's own double tap would delay every single tap.
func (p *Pane) Tapped(event *fyne.PointEvent) {
	again := !p.Picking && time.Since(p.lastClick) < doubleClick && event.Position == p.lastPlace
	p.lastClick, p.lastPlace = time.Now(), event.Position
	switch {
	case p.events.Expand != nil && (again || p.overlay.onExpander(event.Position)):
		p.lastClick = time.Time{}
		p.events.Expand()
	case p.events.Point != nil && p.scale() > 0:
		p.events.Point(p.placeAt(event.Position), grabReach/p.scale())
	}
}

// TappedSecondary implements [fyne.SecondaryTappable].
func (p *Pane) TappedSecondary(event *fyne.PointEvent) {
	if p.events.Erase != nil && p.scale() > 0 {
		p.events.Erase(p.placeAt(event.Position), grabReach/p.scale())
	}
}

func (p *Pane) grab() bool {
	if p.events.Grab != nil {
		p.grabbed = p.events.Grab(p.placeAt(p.pressed), grabReach/p.scale())
	}
	return p.grabbed != nil
}

// MouseDown notes where a drag would start.
func (p *Pane) MouseDown(event *desktop.MouseEvent) { p.pressed = event.Position }

// MouseUp implements [desktop.Mouseable].
func (p *Pane) MouseUp(*desktop.MouseEvent) {}

// Dragged pans, moves the swipe or measures.
func (p *Pane) Dragged(event *fyne.DragEvent) {
	if p.scale() <= 0 {
		return
	}
	if p.gesture == noGesture {
		switch {
		case p.nearSplit(p.pressed):
			p.gesture = splitting
		case p.Ruling || modifiers()&fyne.KeyModifierShift != 0:
			p.gesture = ruling
		case p.grab():
			p.gesture = grabbing
		default:
			p.gesture = panning
		}
	}
	switch {
	case p.gesture == grabbing:
		p.mouse = event.Position
		p.grabbed(p.placeAt(event.Position))
	case p.gesture == splitting && p.events.Split != nil:
		p.events.Split(max(min(float64(event.Position.X/p.Size().Width), 0.99), 0.01))
	case p.gesture != splitting && p.events.Roll != nil:
		p.events.Roll(float64(event.Dragged.DX), -float64(event.Dragged.DY), false)
	case p.gesture == ruling && p.events.Rule != nil:
		p.events.Rule(p.placeAt(p.pressed), p.placeAt(event.Position))
	case p.gesture == panning && p.events.Pan != nil:
		p.events.Pan(r3.Sub(p.placeAt(event.Position.Subtract(event.Dragged)), p.placeAt(event.Position)))
	}
}

// DragEnd implements [fyne.Draggable].
func (p *Pane) DragEnd() {
	if p.gesture == grabbing && p.events.Drop != nil {
		p.events.Drop()
	}
	p.gesture = noGesture
	p.grabbed = nil
	if p.events.Roll != nil {
		p.events.Roll(0, 0, true)
	}
}

// Scrolled steps through the slices, or with Ctrl zooms.
func (p *Pane) Scrolled(event *fyne.ScrollEvent) {
	p.scrolled += event.Scrolled.DY
	if p.scale() <= 0 || -notch < p.scrolled && p.scrolled < notch {
		return
	}
	direction := math.Copysign(1, float64(p.scrolled))
	p.scrolled = 0
	switch zooming := modifiers()&(fyne.KeyModifierControl|fyne.KeyModifierSuper) != 0; {
	case zooming && p.events.Zoom != nil:
		p.events.Zoom(math.Pow(wheelZoom, direction), p.placeAt(event.Position))
	case !zooming && p.events.Step != nil:
		p.events.Step(int(direction))
	}
}

// MouseIn reveals the button that expands the pane.
func (p *Pane) MouseIn(event *desktop.MouseEvent) {
	p.hovered = true
	p.mouse = event.Position
	p.overlay.arrange()
	if p.events.Enter != nil {
		p.events.Enter()
	}
}

// MouseMoved implements [desktop.Hoverable].
func (p *Pane) MouseMoved(event *desktop.MouseEvent) {
	p.mouse = event.Position
	if p.marks.Brush > 0 {
		p.overlay.arrange()
	}
}

// MouseOut implements [desktop.Hoverable].
func (p *Pane) MouseOut() {
	p.hovered = false
	p.overlay.arrange()
}

// Cursor hints at what a click or a drag would do.
func (p *Pane) Cursor() desktop.Cursor {
	switch {
	case p.nearSplit(p.mouse):
		return desktop.HResizeCursor
	case p.events.Expand != nil && p.overlay.onExpander(p.mouse):
		return desktop.PointerCursor
	case p.Ruling, p.Picking:
		return desktop.CrosshairCursor
	}
	return desktop.DefaultCursor
}
