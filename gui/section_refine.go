package gui

import (
	"slices"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/theme"
	"fyne.io/fyne/v2/widget"

	"github.com/unwedge/unwedge/gui/internal/session"
	"github.com/unwedge/unwedge/recon"
)

var presetWords = map[recon.Preset]struct{ name, help string }{
	recon.PresetQuick:    {"Quick", "A first look, in a quarter of the time."},
	recon.PresetStandard: {"Standard", "Denoises, and fills the missing wedge."},
	recon.PresetBest:     {"Best", "A little better, and several times as long."},
}

// refineSection starts and steers DeepDeWedge.
type refineSection struct {
	w             *window
	content       *fyne.Container
	preset        *segmented
	help          *text
	seed, threads *numberSetting

	// One of the three rows shows at a time.
	before, during, after *fyne.Container
	pause, stop, further  *widget.Button
}

func newRefineSection(w *window) *refineSection {
	r, s := &refineSection{w: w, help: newText("", helpText)}, w.session
	var names []string
	for _, preset := range recon.Presets() {
		names = append(names, presetWords[preset].name)
	}
	r.preset = w.newSegmented(names, true, func(index int) {
		s.Configure(func(settings *recon.Settings) { settings.Preset = recon.Presets()[index] })
	})
	r.seed = w.newNumberSetting("seed", 64, func(settings *recon.Settings, value uint64) { settings.Seed = value })
	r.threads = w.newNumberSetting("count of threads", 31, func(settings *recon.Settings, value uint64) { settings.Threads = int(value) })
	r.seed.PlaceHolder, r.threads.PlaceHolder = "0", "All cores"

	refine := w.newButton("Refine", theme.MediaPlayIcon(), w.refine)
	refine.Importance = widget.HighImportance
	r.pause = w.newButton("", nil, s.TogglePause)
	r.stop = w.newButton("Stop and keep", theme.MediaStopIcon(), s.Stop)
	r.further = w.newButton("Train further", theme.MediaFastForwardIcon(), s.Continue)
	r.before = container.NewStack(refine)
	r.during = container.NewGridWithRows(1, r.pause, r.stop)
	r.after = container.NewGridWithRows(1, r.further, w.newButton("Refine anew", theme.MediaReplayIcon(), w.refine))
	r.content = newSection("DeepDeWedge",
		r.preset.content, r.help, sized(container.NewStack(r.before, r.during, r.after), 0, 36),
		newFold("More",
			labelled("Seed", r.seed), newText("The same seed gives the same volume.", helpText),
			labelled("Threads", r.threads), newText("Fewer leave room for other programs.", helpText),
		),
	)
	return r
}

func (w *window) refine() {
	w.Canvas().Unfocus() // A number that is still being typed must count.
	w.showTilts = false
	w.session.Refine()
}

func (r *refineSection) sync() (resized bool) {
	s := r.w.session
	running, finished := s.Training.Running(), s.Training.Took > 0
	r.preset.set(slices.Index(recon.Presets(), s.Settings.Preset))
	for _, button := range r.preset.buttons {
		setEnabled(!running, button)
	}
	r.seed.set(s.Settings.Seed)
	r.threads.set(uint64(s.Settings.Threads))
	setEnabled(!running, r.seed, r.threads)
	if s.Stale() {
		r.help.set("The settings have changed since this result.")
		r.help.setColour(theme.ColorNameWarning)
	} else {
		r.help.set(presetWords[s.Settings.Preset].help)
		r.help.setColour(colourMuted)
	}

	if s.Training.Phase == session.Paused {
		setButton(r.pause, "Resume", theme.MediaPlayIcon(), widget.HighImportance)
	} else {
		setButton(r.pause, "Pause", theme.MediaPauseIcon(), widget.MediumImportance)
	}
	setEnabled(s.Training.Phase != session.Finishing, r.pause, r.stop)
	setEnabled(s.CanContinue(), r.further)
	resized = setVisible(r.before, !running && !finished)
	resized = setVisible(r.during, running) || resized
	resized = setVisible(r.after, !running && finished) || resized
	return setVisible(r.content, s.Input != nil) || resized
}
