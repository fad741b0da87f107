package gui

import (
	"fmt"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"

	"github.com/unwedge/unwedge/gui/internal/pane"
	"github.com/unwedge/unwedge/gui/internal/session"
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
	h.source = w.ui.choice(nil, func(int) { w.session.Layers.Show(side, h.source.Selected) })
	h.source.PlaceHolder = "Choose"
	h.levels = pane.NewLevels(func(black, white float64) { w.ui.do(func() { w.view.Shading.SetLimits(side, black, white) }) })
	mark := sized(newPlate(sideColours[side], 2), 4, 0)
	h.content = container.New(headerLayout{}, mark, h.source, h.scores, h.levels)
	return h
}

func (h *sideHeader) sync() {
	s := h.w.session
	setSelect(h.source, s.Layers.Choices(), s.Layers.Sides[h.side])
	h.levels.Set(h.w.view.Shading.Histogram(h.side), h.w.view.Shading.Contrast(h.side))
	h.levels.SetPalette(h.w.view.Shading.Look(h.side).Palette)
	roomy := h.w.stage.layout.wide
	var words string
	layer := s.Layers.Shown()[h.side]
	score := s.Comparer.Scores[h.side]
	truth := s.Layers.Get(s.Layers.Truth)
	switch {
	case layer == nil || truth == nil || layer == truth || layer.Blocks != nil:
	case !session.Comparable(layer, truth):
		words = "The truth has another size"
	case score != nil && score.Of == layer.ID && roomy:
		words = fmt.Sprintf("PSNR %.2f dB    correlation %.3f", score.PSNR, score.Correlation)
	case score != nil && score.Of == layer.ID:
		words = fmt.Sprintf("%.2f dB   r %.3f", score.PSNR, score.Correlation)
	}
	if layer != nil && layer.Preview {
		words = previewWords(layer.Epoch, roomy) + "    " + words
	}
	// The latest result's verdict is in the panel, so only other results get one here.
	if layer != nil && words == "" && !layer.Refined && layer.Record != nil && layer.Record.Wedge != nil {
		words = "Wedge " + string(layer.Record.Wedge.Filling())
	}
	if layer != nil && layer.ID != s.Layers.Sides[h.side] {
		words = layer.ID + " only    " + words
	}
	h.scores.set(words)
}

// headerLayout gives the list of volumes and the histogram a share of whatever width there is.
type headerLayout struct{}

const sourceWidth = 146

func (headerLayout) MinSize(objects []fyne.CanvasObject) fyne.Size {
	return fyne.NewSize(sourceWidth+objects[3].MinSize().Width+20, objects[1].MinSize().Height)
}

func (headerLayout) Layout(objects []fyne.CanvasObject, size fyne.Size) {
	levels := max(min(size.Width*0.38, 340), objects[3].MinSize().Width)
	source := max(sourceWidth, min(size.Width*0.27, 240))
	place(objects[0], 0, 2, 4, size.Height-4)
	place(objects[1], 8, 0, source, size.Height)
	place(objects[2], source+18, 0, size.Width-levels-source-18, size.Height)
	place(objects[3], size.Width-levels, 0, levels, size.Height)
}

func previewWords(epoch int, roomy bool) string {
	switch {
	case !roomy:
		return "Preview"
	case epoch == 0:
		return "Instant preview"
	}
	return fmt.Sprintf("Preview of epoch %d", epoch)
}
