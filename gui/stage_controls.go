package gui

import (
	"context"
	"fmt"
	"time"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/widget"

	"github.com/unwedge/unwedge/gui/internal/pane"
	"github.com/unwedge/unwedge/gui/internal/session"
	"github.com/unwedge/unwedge/viewer"
	"github.com/unwedge/unwedge/viewer/render"
)

// sideHeader chooses a side's volume, and shows its scores and histogram.
type sideHeader struct {
	w       *window
	side    int
	content *fyne.Container
	source  *choice
	scores  *text
	levels  *pane.Levels
}

func newSideHeader(w *window, side int) *sideHeader {
	h := &sideHeader{w: w, side: side, scores: newText("", valueText)}
	h.source = w.newSelect(nil, func(int) { w.session.Show(side, h.source.Selected) })
	h.source.PlaceHolder = "Choose"
	h.levels = pane.NewLevels(func(black, white float64) { w.act(func() { w.view.SetLimits(side, black, white) })() })
	mark := sized(newPlate(sideColours[side], 2), 4, 0)
	h.content = container.New(headerLayout{}, mark, h.source, h.scores, h.levels)
	return h
}

func (h *sideHeader) sync() {
	s := h.w.session
	setSelect(h.source, s.Layers.Choices(), s.Layers.Sides[h.side])
	h.levels.Set(h.w.view.Histogram(h.side), h.w.view.Contrast(h.side))
	roomy := h.w.stage.layout.wide
	var words string
	layer, score, truth := s.Shown()[h.side], s.Comparer.Comparison.Scores[h.side], s.Layer(s.Layers.Truth)
	switch {
	case layer == nil || truth == nil || layer == truth || layer.Blocks != nil:
	case !session.Comparable(layer, truth):
		words = "Not the truth's size"
	case score != nil && score.Of == layer.ID && roomy:
		words = fmt.Sprintf("PSNR %.2f dB    correlation %.3f", score.PSNR, score.Correlation)
	case score != nil && score.Of == layer.ID:
		words = fmt.Sprintf("%.2f dB   r %.3f", score.PSNR, score.Correlation)
	}
	if layer != nil && roomy && layer.ID == session.LayerRefined && layer.Epoch > 0 {
		words = fmt.Sprintf("Preview of epoch %d    %s", layer.Epoch, words)
	}
	if layer != nil && layer.ID != s.Layers.Sides[h.side] {
		words = layer.ID + " only    " + words
	}
	h.scores.set(words)
}

// headerLayout gives the histogram a share of whatever width there is.
type headerLayout struct{}

const sourceWidth = 146

func (headerLayout) MinSize(objects []fyne.CanvasObject) fyne.Size {
	return fyne.NewSize(sourceWidth+objects[3].MinSize().Width+20, objects[1].MinSize().Height)
}

func (headerLayout) Layout(objects []fyne.CanvasObject, size fyne.Size) {
	levels := max(min(size.Width*0.38, 340), objects[3].MinSize().Width)
	place(objects[0], 0, 2, 4, size.Height-4)
	place(objects[1], 8, 0, sourceWidth, size.Height)
	place(objects[2], sourceWidth+18, 0, size.Width-levels-sourceWidth-18, size.Height)
	place(objects[3], size.Width-levels, 0, levels, size.Height)
}

// sliders step through each column's slices, and set the slab.
type sliders struct {
	w       *window
	content *fyne.Container
	bars    [viewer.AspectCount]*widget.Slider
	values  [viewer.AspectCount]*text
}

func newSliders(w *window) *sliders {
	s := &sliders{w: w, content: container.NewGridWithRows(1)}
	for aspect := range viewer.AspectCount {
		name, change := "Slab", func(index int) { w.view.Slab = index + 1 }
		if aspect != viewer.Fourier {
			_, _, through := render.Plane(aspect).Axes()
			name, change = render.AxisName(through), func(index int) { w.view.MoveTo(through, index) }
		}
		s.bars[aspect], s.values[aspect] = w.newSlider(change), newText("", valueText)
		s.content.Add(container.NewBorder(nil, nil, inset(newText(name, mutedText), 0, 2), sized(s.values[aspect], 36, 0), s.bars[aspect]))
	}
	return s
}

func (s *sliders) sync() {
	state := s.w.view
	for aspect := range viewer.AspectCount {
		index, count := state.Slab-1, viewer.MaxSlab
		if aspect != viewer.Fourier {
			_, _, through := render.Plane(aspect).Axes()
			index, count = state.Voxel()[through], state.Frame.Shape[through]
		}
		setSlider(s.bars[aspect], index, count)
		s.values[aspect].set(fmt.Sprint(index + 1))
	}
}

// repeater makes a change at intervals while it runs.
type repeater struct {
	w        *window
	interval time.Duration
	change   func()
	stop     context.CancelFunc // non-nil while running
}

func (w *window) newRepeater(interval time.Duration, change func()) *repeater {
	return &repeater{w: w, interval: interval, change: change}
}

func (r *repeater) run(wanted bool) {
	switch {
	case wanted && r.stop == nil:
		var ctx context.Context
		ctx, r.stop = context.WithCancel(context.Background())
		r.schedule(ctx)
	case !wanted && r.stop != nil:
		r.stop()
		r.stop = nil
	}
}

// schedule sets each timer only after the last change was made, so none pile up.
func (r *repeater) schedule(ctx context.Context) {
	time.AfterFunc(r.interval, func() {
		r.w.pool.Post(ctx, func() {
			r.change()
			r.w.sync()
			r.schedule(ctx)
		})
	})
}
