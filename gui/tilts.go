package gui

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"time"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/theme"
	"fyne.io/fyne/v2/widget"
	"gonum.org/v1/gonum/spatial/r3"

	"github.com/unwedge/unwedge/gui/internal/pane"
	"github.com/unwedge/unwedge/gui/internal/session"
	"github.com/unwedge/unwedge/viewer"
	"github.com/unwedge/unwedge/viewer/render"
)

const playInterval = 100 * time.Millisecond

// tiltView plays through the views, and lets the user exclude some.
type tiltView struct {
	w       *window
	content *fyne.Container
	view    *viewer.State // its z is the view on show
	pane    *pane.Pane
	levels  *pane.Levels
	summary *text
	slider  *widget.Slider
	sheet   *contactSheet
	player  *repeater

	topic    tiltTopic
	evidence *tiltEvidence
	before   *pane.Pane // the views as they were recorded
	// sumLevels are those of the movies' excerpts that have been shown, by section. Each view has its own brightness.
	sumLevels map[int]*render.Histogram

	tracks  *check
	beads   viewer.BeadMarks // zero while they aren't shown
	beadsOf int              // the view that beads marks

	play, exclude *button

	input     *session.Input
	byAngle   []int // the views in order of angle, since a stack can be in the order of acquisition
	playing   bool
	direction int
	ruler     [2]r3.Vec
}

func newTiltView(w *window) *tiltView {
	t := &tiltView{w: w, view: viewer.New(), summary: newText("", valueText), direction: 1}
	events := w.ui.navigation(&t.view.Viewpoint)
	events.Step = func(views int) { w.ui.do(func() { t.step(views) }) }
	events.Rule = func(from, to r3.Vec) { w.ui.do(func() { t.ruler = [2]r3.Vec{from, to} }) }
	t.pane = pane.New(w.pool, events)
	t.before = pane.New(w.pool, pane.Events{Enter: events.Enter, Step: events.Step})
	t.evidence = newTiltEvidence(w)
	t.levels = pane.NewLevels(func(black, white float64) { w.ui.do(func() { t.view.Shading.SetLimits(0, black, white) }) })
	t.slider = w.ui.slider(t.moveTo)
	t.play = w.ui.hinted(w.ui.button("", nil, t.togglePlaying), "Play the tilt series")
	t.exclude = w.ui.hinted(w.ui.button("", nil, t.toggleCurrent), "Exclude the view on show")
	t.player = w.ui.repeater(playInterval, t.rock)
	t.sheet = newContactSheet(t)
	t.tracks = w.ui.check("Bead tracks", func(bool) {})
	t.tracks.Checked = true
	header := container.NewBorder(nil, nil, nil, container.NewHBox(t.tracks, sized(t.levels, 280, 30)), t.summary)
	controls := container.NewBorder(nil, nil, sized(t.play, 84, 0), sized(t.exclude, 150, 0), t.slider)
	views := container.NewBorder(header, controls, nil, nil, container.NewGridWithRows(1, t.before, t.pane))
	withPlots := container.New(footed{share: 0.42, least: minPlotHeight, most: maxWindowSide}, views, t.evidence.content)
	t.content = container.NewBorder(nil, nil, nil, t.sheet.content, withPlots)
	return t
}

func (t *tiltView) current() int { return t.view.Voxel()[2] }

// rank returns the current view's place in the order of angles.
func (t *tiltView) rank() int { return slices.Index(t.byAngle, t.current()) }

func (t *tiltView) moveTo(rank int) {
	t.view.MoveTo(2, t.byAngle[max(min(rank, len(t.byAngle)-1), 0)])
}

func (t *tiltView) step(views int) { t.moveTo(t.rank() + views) }
func (t *tiltView) togglePlaying() { t.playing = !t.playing }
func (t *tiltView) toggleCurrent() { t.w.session.ToggleView(t.current()) }

// rock plays back and forth, so that a view that jumps stands out.
func (t *tiltView) rock() {
	if next := t.rank() + t.direction; next < 0 || next >= len(t.byAngle) {
		t.direction = -t.direction
	}
	t.step(t.direction)
}

func (t *tiltView) load(input *session.Input) {
	t.input = input
	t.byAngle = nil
	t.ruler = [2]r3.Vec{}
	t.beads = viewer.BeadMarks{}
	t.sumLevels = map[int]*render.Histogram{}
	t.view.Reset()
	t.pane.Set(render.Scene{}, pane.Marks{})
	if input != nil && input.Series != nil {
		t.view.Follow(nil, [2]*viewer.Layer{input.Views})
		t.byAngle = input.ByAngle()
		angles := input.Series.Angles
		t.view.MoveTo(2, slices.MinFunc(t.byAngle, func(a, b int) int { return cmp.Compare(math.Abs(angles[a]), math.Abs(angles[b])) }))
	}
	if t.topic == moviesTopic && (input == nil || input.Series == nil || input.Series.Movies == nil) {
		t.topic = viewsTopic
	}
	t.sheet.load()
}

// unaligned returns the whole of the current view before its alignment.
func (t *tiltView) unaligned() (render.Scene, pane.Marks) {
	layer := t.w.session.Checks.Unaligned
	marks := pane.Marks{Title: "As recorded"}
	if layer == nil {
		marks.Message = "Reading the views…"
		return render.Scene{}, marks
	}
	scene := render.Whole(layer.Volume, t.current(), t.view.Shading.Contrast(0))
	scene.Smooth = t.w.view.Smooth
	return scene, marks
}

// summed returns the middle of the current view's sum, before its frames were aligned and after, at one contrast.
func (t *tiltView) summed() (before, after render.Scene) {
	excerpts, first := t.input.Series.Movies.Excerpts, 2*t.current()
	if t.sumLevels[first] == nil {
		t.sumLevels[first] = render.NewHistogram(excerpts.Section(first + 1))
	}
	contrast := t.sumLevels[first].Auto
	before, after = render.Whole(excerpts, first, contrast), render.Whole(excerpts, first+1, contrast)
	before.Smooth, after.Smooth = t.w.view.Smooth, t.w.view.Smooth
	return before, after
}

// syncBeads marks the beads on the current view, if the alignment's page is showing and the alignment tracked beads.
func (t *tiltView) syncBeads() {
	alignment := t.input.Series.Alignment
	hasBeads := t.topic == alignmentTopic && alignment != nil && len(alignment.Beads) > 0
	switch {
	case !hasBeads || !t.tracks.Checked:
		t.beads = viewer.BeadMarks{}
	case t.beads == (viewer.BeadMarks{}) || t.beadsOf != t.current():
		t.beads = viewer.NewBeadMarks(alignment.Beads, t.view.Anchor, t.current())
		t.beadsOf = t.current()
	}
	setVisible(t.tracks, hasBeads)
}

// scene returns the current view as it is prepared.
func (t *tiltView) scene() render.Scene {
	scene := t.view.Scene(0, t.view.Through(render.XY), t.view.Extent(render.XY))
	scene.Markers = t.beads.Rings
	scene.Paths = t.beads.Paths
	return scene
}

func (t *tiltView) sync() {
	s := t.w.session
	if s.Input != t.input {
		t.load(s.Input)
	}
	t.playing = t.playing && t.content.Visible()
	t.player.run(t.playing)
	compares := t.content.Visible() && t.topic == alignmentTopic && s.Checks.WasAligned()
	s.Checks.WantUnaligned(compares)
	showsSums := t.content.Visible() && t.topic == moviesTopic
	if !showsSums {
		t.before.Set(t.unaligned())
	}
	if !t.content.Visible() {
		return
	}
	setVisible(t.before, compares || showsSums)
	setVisible(t.levels, !showsSums)
	setVisible(t.sheet.content, t.topic == viewsTopic)
	t.evidence.sync(t.topic)
	t.syncBeads()
	current := t.current()
	t.view.Smooth = t.w.view.Smooth
	marks := pane.Marks{Title: degrees(t.input.Series.Angles[current]), TiltAxis: true, ScaleBar: true, Ruler: t.ruler}
	marks.Footers[0] = cmp.Or(t.beads.Caption, "The line is the tilt axis")
	if compares {
		marks.Title = "Aligned, " + marks.Title
	}
	if s.Excluded(current) {
		marks.Message = "Excluded"
		setButton(t.exclude, "Use this view", theme.ConfirmIcon(), widget.MediumImportance)
	} else {
		setButton(t.exclude, "Exclude this view", theme.CancelIcon(), widget.MediumImportance)
	}
	setEnabled(s.CanToggleView(current), t.exclude)
	if showsSums {
		before, after := t.summed()
		t.before.Set(before, pane.Marks{Title: "Frames as recorded", ScaleBar: true, Footers: [2]string{"The middle of the view"}})
		t.pane.Set(after, pane.Marks{Title: "Frames aligned, " + marks.Title, ScaleBar: true, Message: marks.Message})
	} else {
		t.pane.Set(t.scene(), marks)
	}
	t.levels.Set(t.view.Shading.Histogram(0), t.view.Shading.Contrast(0))
	t.summary.set(fmt.Sprintf("View %d of %d", current+1, len(t.byAngle)))
	setSlider(t.slider, t.rank(), len(t.byAngle))
	if t.playing {
		setButton(t.play, "Pause", theme.MediaPauseIcon(), widget.MediumImportance)
	} else {
		setButton(t.play, "Play", theme.MediaPlayIcon(), widget.MediumImportance)
	}
	t.sheet.sync()
}
