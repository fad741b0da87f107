package gui

import (
	"fmt"
	"math"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"

	"github.com/unwedge/unwedge/viewer"
	"github.com/unwedge/unwedge/viewer/render"
)

// sliders holds the controls under the panes: a row for the slicer, rows for the 3D view, and a row that is always visible.
type sliders struct {
	w       *window
	content *fyne.Container
	dials   dials
	auto    *check
	rows    map[viewer.Aspect]*fyne.Container
	through [2]*button // the buttons that slice through the last two and three clicks
	solid   *solidControls
}

func newSliders(w *window) *sliders {
	s := &sliders{w: w}
	state := w.view
	common := container.NewGridWithRows(1)
	for _, axis := range []int{2, 1, 0} {
		move := func(index int) { state.MoveTo(axis, index) }
		read := func() (int, int) { return state.Voxel()[axis], state.Frame.Shape[axis] }
		common.Add(s.countingDial(render.AxisName(axis), 48, move, read))
	}
	slab := func(index int) { state.Slab = max(1, min(index+1, viewer.MaxSlab)) }
	common.Add(s.countingDial("Slab", 32, slab, func() (int, int) { return state.Slab - 1, viewer.MaxSlab }))
	s.auto = w.ui.check("Auto", state.SetAutoSmoothing)
	common.Add(s.lowPassDial())
	always := container.NewBorder(nil, nil, nil, s.auto, common)
	s.solid = newSolidControls(s)
	s.rows = map[viewer.Aspect]*fyne.Container{viewer.Slicer: s.slicerRow(), viewer.Solid: s.solid.content}
	s.content = container.New(tight(), s.rows[viewer.Slicer], s.rows[viewer.Solid], always)
	return s
}

func (s *sliders) dial(name string, valueWidth float32, change func(index int), read dialReading) *fyne.Container {
	value := newText("", valueText)
	slider := s.dials.add(s.w.ui.slider(change), value, read)
	return container.NewBorder(nil, nil, inset(newText(name, mutedText), 0, 2), sized(value, valueWidth, 0), slider)
}

// typedDial returns a dial whose value can be typed too.
func (s *sliders) typedDial(name string, width float32, change func(index int), typed func(float64), read dialReading) *fyne.Container {
	value := s.w.ui.typedNumber(typed)
	box := container.NewGridWrap(fyne.NewSize(width, value.MinSize().Height), value.field)
	head := container.NewHBox(inset(newText(name, mutedText), 0, 2), box)
	return container.NewBorder(nil, nil, head, nil, inset(s.dials.add(s.w.ui.slider(change), value, read), 0, -6))
}

// countingDial returns a typed dial whose positions count from 1.
func (s *sliders) countingDial(name string, width float32, change func(index int), read func() (index, count int)) *fyne.Container {
	return s.typedDial(name, width, change, func(number float64) { change(int(math.Round(number)) - 1) }, func() (int, int, string) {
		index, count := read()
		return index, count, fmt.Sprint(index + 1)
	})
}

// lowPassDial returns the slider of the low-pass filter. It starts at no filter, and goes on with the wavelengths of more than two voxels.
func (s *sliders) lowPassDial() *fyne.Container {
	const nyquist = 2
	state := s.w.view
	return s.dial("Low-pass", 44, func(index int) { state.LowPass = index + nyquist*min(index, 1) }, func() (int, int, string) {
		words := wavelengthWords(float64(state.LowPass)*state.Frame.VoxelSize, state.Frame)
		if state.LowPass == 0 {
			words = "Off"
		}
		return max(state.LowPass-nyquist, 0), viewer.MaxLowPass - nyquist + 1, words
	})
}

func (s *sliders) slicerRow() *fyne.Container {
	w := s.w
	state := s.w.view
	turns := container.NewGridWithRows(1)
	for axis, reach := range [3]int{180, 90, 180} {
		turn := func(index int) { state.Turn[axis] = float64(index - reach) }
		typed := func(angle float64) {
			state.Turn[axis] = max(-float64(reach), min(math.Remainder(angle, 360), float64(reach)))
		}
		turns.Add(s.typedDial("About "+render.AxisName(axis), 62, turn, typed, func() (int, int, string) {
			return int(math.Round(state.Turn[axis])) + reach, 2*reach + 1, degrees(state.Turn[axis])
		}))
	}
	for i, label := range []string{"2 clicks", "3 clicks"} {
		s.through[i] = w.ui.button(label, nil, func() { state.SliceThroughClicks(i + 2) })
	}
	level := w.ui.button("Reset", nil, func() { state.Turn = viewer.Turn{} })
	buttons := container.NewHBox(newText("Through the last", mutedText), s.through[0], s.through[1], level)
	return container.NewBorder(nil, nil, nil, buttons, turns)
}

func (s *sliders) sync(only viewer.Aspect) {
	s.dials.sync()
	s.auto.SetChecked(s.w.view.AutoSmoothing())
	for i, through := range s.through {
		setEnabled(len(s.w.view.Clicks) >= i+2, through)
	}
	s.solid.sync()
	for aspect, row := range s.rows {
		setVisible(row, aspect == only)
	}
}
