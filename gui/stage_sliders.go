package gui

import (
	"fmt"
	"math"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/widget"

	"github.com/unwedge/unwedge/viewer"
	"github.com/unwedge/unwedge/viewer/render"
)

// dial is a named slider over whole numbers, with its value in words.
type dial struct {
	content *fyne.Container
	slider  *widget.Slider
	value   *text
	read    dialReading
}

// dialReading returns a dial's position, its number of positions, and its value in words.
type dialReading func() (index, count int, words string)

// sliders holds the controls under the panes: a row for the slicer, a row for the 3D view, and a row that is always visible.
type sliders struct {
	w        *window
	content  *fyne.Container
	dials    []*dial
	rows     map[viewer.Aspect]*fyne.Container
	through  [2]*button // the buttons that slice through the last two and three clicks
	style    *segmented
	enclosed *fyne.Container
}

func newSliders(w *window) *sliders {
	s := &sliders{w: w}
	state := w.view
	common := container.NewGridWithRows(1)
	for _, axis := range []int{2, 1, 0} {
		common.Add(s.dial(render.AxisName(axis), 36, func(index int) { state.MoveTo(axis, index) }, func() (int, int, string) {
			return state.Voxel()[axis], state.Frame.Shape[axis], fmt.Sprint(state.Voxel()[axis] + 1)
		}))
	}
	common.Add(s.dial("Slab", 28, func(index int) { state.Slab = index + 1 }, func() (int, int, string) {
		return state.Slab - 1, viewer.MaxSlab, fmt.Sprint(state.Slab)
	}))
	common.Add(s.lowPassDial())
	s.rows = map[viewer.Aspect]*fyne.Container{viewer.Slicer: s.slicerRow(), viewer.Solid: s.solidRow()}
	s.content = container.New(tight(), s.rows[viewer.Slicer], s.rows[viewer.Solid], common)
	return s
}

func (s *sliders) dial(name string, valueWidth float32, change func(index int), read dialReading) *fyne.Container {
	d := &dial{slider: s.w.ui.slider(change), value: newText("", valueText), read: read}
	d.content = container.NewBorder(nil, nil, inset(newText(name, mutedText), 0, 2), sized(d.value, valueWidth, 0), d.slider)
	s.dials = append(s.dials, d)
	return d.content
}

// lowPassDial returns the slider of the low-pass filter. It starts at no filter, and goes on with the wavelengths of more than two voxels.
func (s *sliders) lowPassDial() *fyne.Container {
	const nyquist = 2
	state := s.w.view
	return s.dial("Low-pass", 44, func(index int) { state.LowPass = index + nyquist*min(index, 1) }, func() (int, int, string) {
		words := fmt.Sprintf("%d px", state.LowPass)
		if state.LowPass == 0 {
			words = "Off"
		} else if state.Frame.Calibrated {
			words = fmt.Sprintf("%.0f Å", float64(state.LowPass)*state.Frame.VoxelSize)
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
		turns.Add(s.dial("About "+render.AxisName(axis), 50, turn, func() (int, int, string) {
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

func (s *sliders) solidRow() *fyne.Container {
	w := s.w
	camera := &s.w.view.Camera
	var styles []string
	for style := range render.StyleCount {
		styles = append(styles, style.String())
	}
	s.style = w.ui.segmented(styles, false, func(index int) { camera.Style = render.Style(index) })
	s.enclosed = s.dial("Encloses", 36, func(index int) { camera.Enclosed = index + 1 }, func() (int, int, string) {
		return camera.Enclosed - 1, viewer.MaxEnclosed, fmt.Sprint(camera.Enclosed, "%")
	})
	reset := w.ui.button("Reset", nil, func() { camera.Turn = viewer.UsualCamera.Turn })
	help := newText("Drag to turn; zoom for a region", mutedText)
	return container.NewBorder(nil, nil, s.style.content, container.NewHBox(help, reset), s.enclosed)
}

func (s *sliders) sync(only viewer.Aspect) {
	for _, d := range s.dials {
		index, count, words := d.read()
		setSlider(d.slider, index, count)
		d.value.set(words)
	}
	for i, through := range s.through {
		setEnabled(len(s.w.view.Clicks) >= i+2, through)
	}
	s.style.set(int(s.w.view.Camera.Style))
	setVisible(s.enclosed, s.w.view.Camera.Style >= render.DarkSurface)
	for aspect, row := range s.rows {
		setVisible(row, aspect == only)
	}
}
