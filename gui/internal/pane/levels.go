package pane

import (
	"image"
	"image/color"
	"image/draw"
	"math"
	"slices"
	"strconv"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/canvas"
	"fyne.io/fyne/v2/driver/desktop"
	"fyne.io/fyne/v2/theme"
	"fyne.io/fyne/v2/widget"

	"github.com/unwedge/unwedge/viewer/render"
)

// limitWidth is the room for each limit's number, on either side of the bars.
const limitWidth = 46

// Levels is a histogram with two handles, which set the black and white level.
type Levels struct {
	widget.BaseWidget
	onChanged func(black, white float64)

	histogram *render.Histogram
	contrast  render.Contrast
	palette   *render.Palette // optional
	low, high float64         // the range of values that is drawn; it stays fixed during a drag
	dragging  bool
	handle    int // the handle being dragged; 0 is black
}

// NewLevels returns a blank histogram.
func NewLevels(onChanged func(black, white float64)) *Levels {
	l := &Levels{onChanged: onChanged}
	l.ExtendBaseWidget(l)
	return l
}

// Set changes what is shown; a nil histogram shows nothing.
func (l *Levels) Set(histogram *render.Histogram, contrast render.Contrast) {
	if histogram == l.histogram && contrast == l.contrast {
		return
	}
	l.histogram, l.contrast = histogram, contrast
	if histogram != nil && !l.dragging {
		room := (contrast.White - contrast.Black) / 8
		l.low, l.high = min(histogram.Low, contrast.Black-room), max(histogram.High, contrast.White+room)
	}
	l.Refresh()
}

// SetPalette shows a colour map under the bars.
func (l *Levels) SetPalette(palette render.Palette) {
	if l.palette == nil || *l.palette != palette {
		l.palette = &palette
		l.Refresh()
	}
}

// Dragged moves the handle that was nearer when the drag began.
func (l *Levels) Dragged(event *fyne.DragEvent) {
	if l.histogram == nil {
		return
	}
	valueAt := func(x float32) float64 {
		share := float64((x - limitWidth) / (l.Size().Width - 2*limitWidth))
		return l.low + max(min(share, 1), 0)*(l.high-l.low)
	}
	limits := [2]float64{l.contrast.Black, l.contrast.White}
	if !l.dragging {
		l.dragging = true
		l.handle = 0
		if valueAt(event.Position.X-event.Dragged.DX) > (limits[0]+limits[1])/2 {
			l.handle = 1
		}
	}
	limits[l.handle] = valueAt(event.Position.X)
	l.onChanged(limits[0], limits[1])
}

// DragEnd implements [fyne.Draggable].
func (l *Levels) DragEnd() { l.dragging = false }

// Cursor hints that the handles move.
func (l *Levels) Cursor() desktop.Cursor { return desktop.HResizeCursor }

// CreateRenderer implements [fyne.Widget].
func (l *Levels) CreateRenderer() fyne.WidgetRenderer {
	r := &levelsRenderer{levels: l}
	r.bars = canvas.NewRaster(r.drawBars)
	for i, alignment := range [2]fyne.TextAlign{fyne.TextAlignTrailing, fyne.TextAlignLeading} {
		r.numbers[i] = &canvas.Text{TextSize: 10, Alignment: alignment}
		r.handles[i] = &canvas.Rectangle{CornerRadius: 1.5}
	}
	r.Refresh()
	return r
}

type levelsRenderer struct {
	levels  *Levels
	bars    *canvas.Raster
	numbers [2]*canvas.Text
	handles [2]*canvas.Rectangle
}

func (r *levelsRenderer) MinSize() fyne.Size { return fyne.NewSize(2*limitWidth+70, 24) }
func (r *levelsRenderer) Destroy()           {}

func (r *levelsRenderer) Objects() []fyne.CanvasObject {
	if r.levels.histogram == nil {
		return nil
	}
	return []fyne.CanvasObject{r.bars, r.numbers[0], r.numbers[1], r.handles[0], r.handles[1]}
}

func (r *levelsRenderer) Layout(size fyne.Size) {
	l := r.levels
	width := size.Width - 2*limitWidth
	if l.histogram == nil {
		return
	}
	r.bars.Move(fyne.NewPos(limitWidth, 2))
	r.bars.Resize(fyne.NewSize(width, size.Height-4))
	for i, limit := range [2]float64{l.contrast.Black, l.contrast.White} {
		r.numbers[i].Move(fyne.NewPos(float32(i)*(size.Width-limitWidth+4), 0))
		r.numbers[i].Resize(fyne.NewSize(limitWidth-4, size.Height))
		r.handles[i].Move(fyne.NewPos(limitWidth+width*float32((limit-l.low)/(l.high-l.low))-1.5, 1))
		r.handles[i].Resize(fyne.NewSize(3, size.Height-2))
	}
}

func (r *levelsRenderer) Refresh() {
	for i, limit := range [2]float64{r.levels.contrast.Black, r.levels.contrast.White} {
		digits := 3
		if math.Abs(limit) < 0.01 {
			digits = 2
		} else if math.Abs(limit) >= 1000 && math.Abs(limit) < 1e5 {
			digits = 5
			limit = math.Round(limit)
		}
		r.numbers[i].Text = strconv.FormatFloat(limit, 'g', digits, 64)
		r.numbers[i].Color = theme.Color(theme.ColorNamePlaceHolder)
		r.handles[i].FillColor = theme.Color(theme.ColorNamePrimary)
	}
	r.Layout(r.levels.Size())
	r.bars.Refresh()
}

func (r *levelsRenderer) drawBars(width, height int) image.Image {
	l := r.levels
	picture := image.NewRGBA(image.Rect(0, 0, width, height))
	fill := func(area image.Rectangle, colour color.Color) {
		draw.Draw(picture, area, image.NewUniform(colour), image.Point{}, draw.Src)
	}
	fill(picture.Rect, theme.Color(theme.ColorNameInputBackground))
	counts := l.histogram.Counts[:]
	tallest := float64(max(slices.Max(counts), 1))
	top := height // the colour map's
	if l.palette != nil {
		top -= height / 5
	}
	for x := range width {
		value := l.low + (float64(x)+0.5)/float64(width)*(l.high-l.low)
		if l.palette != nil {
			fill(image.Rect(x, top, x+1, height), l.palette.Colour(l.contrast.Level(value)))
		}
		bin := (value - l.histogram.Low) / (l.histogram.High - l.histogram.Low) * float64(len(counts))
		if bin >= 0 && int(bin) < len(counts) {
			colour := theme.Color(theme.ColorNamePlaceHolder)
			if value < l.contrast.Black || value > l.contrast.White {
				colour = theme.Color(theme.ColorNameDisabled)
			}
			// The square root keeps the tails visible, which is where the limits are set.
			fill(image.Rect(x, top-int(math.Sqrt(float64(counts[int(bin)])/tallest)*float64(top)), x+1, top), colour)
		}
	}
	return picture
}
