package gui

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/theme"
	"fyne.io/fyne/v2/widget"

	"github.com/unwedge/unwedge/gui/internal/session"
	"github.com/unwedge/unwedge/recon"
	"github.com/unwedge/unwedge/recon/setting"
)

const restoreLabel = "Restore the result's settings"

var presetHelp = map[recon.Preset]string{
	recon.PresetInstant:  "No training",
	recon.PresetQuick:    "A first look",
	recon.PresetStandard: "For most data",
	recon.PresetBest:     "A little better",
}

// presetIndex returns the index of the preset, or -1 if a count of steps overrules it.
func presetIndex(settings recon.Settings) int {
	if settings.Steps > 0 {
		return -1
	}
	return slices.Index(recon.Presets(), settings.Preset)
}

// refineSection starts and steers DeepDeWedge.
type refineSection struct {
	w                           *window
	content                     *fyne.Container
	preset                      *segmented
	help                        *text
	strength                    *strengthSetting
	outdated                    *wrapped
	restore                     *button
	holdOut, disagreement, live *check

	model, mask, region *chip
	settings            []*button // the buttons that are disabled during a run
	pickRegion          *button

	actions                                     *fyne.Container // shows whichever of the buttons below apply
	apply, refine, further, pause, stop, resume *button
}

func newRefineSection(w *window) *refineSection {
	r := &refineSection{w: w, help: newText("", helpText)}
	s := w.session
	r.preset = w.ui.segmented(choiceTitles("preset"), true, func(index int) {
		s.Configure(func(settings *recon.Settings) { settings.Preset, settings.Steps = recon.Presets()[index], 0 })
	})
	r.strength = w.ui.strength(func(strength *float64) { s.Configure(func(settings *recon.Settings) { settings.Strength = strength }) })
	r.strength.moved = s.Strengths.Try
	r.live = w.ui.check("Live", s.Strengths.SetLive)
	r.outdated = newWrapped(theme.ColorNameWarning)
	r.restore = w.ui.button(restoreLabel, theme.ContentUndoIcon(), s.Restore)
	r.holdOut = w.ui.check(settingTitle("hold-out"), func(on bool) {
		s.Configure(func(settings *recon.Settings) { settings.HoldOut = on })
	})
	r.disagreement = w.ui.check("Map the disagreement", s.AskDisagreement)
	r.model = w.ui.chip(s.CloseModel)
	r.mask = w.ui.chip(s.CloseMask)
	r.region = w.ui.chip(func() { w.forms.setRegion(recon.Region{}) })

	r.apply = w.ui.button("", nil, w.starting(s.Training.Apply))
	r.refine = w.ui.button("", nil, w.starting(s.Training.Refine))
	r.further = w.ui.button("Train further", theme.MediaFastForwardIcon(), w.starting(s.Training.Continue))
	r.pause = w.ui.button("", nil, s.Training.TogglePause)
	r.stop = w.ui.button("Stop and keep", theme.MediaStopIcon(), s.Training.Stop)
	for b, command := range map[*button]string{
		r.apply: "Apply the model", r.refine: "Refine", r.further: "Train further", r.pause: "Pause", r.stop: "Stop and keep",
	} {
		w.ui.hinted(b, command)
	}
	r.actions = container.NewGridWithRows(1, r.apply, r.further, r.refine, r.pause, r.stop)
	r.resume = w.ui.button("Resume the interrupted run", theme.HistoryIcon(), func() { s.Open.Interrupted(*s.Training.Resumable()) })

	r.pickRegion = w.ui.button("Region…", nil, w.forms.showRegion)
	extras := []*button{
		w.ui.button("Model…", nil, w.forms.chooseModel), w.ui.button("Mask…", nil, func() { w.togglePanel(ofMask) }),
		r.pickRegion, w.ui.button("Advanced…", nil, w.forms.showSessionAdvanced),
	}
	r.settings = slices.Concat(r.preset.buttons, extras, []*button{r.model.remove, r.mask.remove, r.region.remove})
	r.content = w.ui.foldingSection("DeepDeWedge",
		[]fyne.CanvasObject{
			r.preset.content, r.help,
			container.NewBorder(nil, nil, nil, r.live, r.strength.content), spared(helpLine, newText(strengthHelp, helpText)),
			r.model.content, r.mask.content, r.region.content,
			sized(r.actions, 0, 32), r.resume, r.outdated.content, r.restore,
		},
		container.NewGridWithColumns(2, extras[0], extras[1], extras[2], extras[3]),
		r.holdOut, newText("Leaves out a few views, and predicts them.", helpText),
		r.disagreement, newText("Takes three more runs of the network.", helpText),
	)
	return r
}

func (r *refineSection) sync() {
	s := r.w.session
	setVisible(r.content, s.Input != nil)
	if s.Input == nil {
		return
	}
	r.preset.set(presetIndex(s.Settings))
	for _, button := range r.settings {
		setEnabled(!s.Training.Running() && (button != r.pickRegion || s.HasViews()), button)
	}
	r.strength.set(s.Settings.Strength)
	r.live.SetChecked(s.Strengths.Live)
	r.holdOut.SetChecked(s.Settings.HoldOut)
	setEnabled(!s.Training.Running() && s.HasViews(), r.holdOut)
	r.disagreement.SetChecked(s.Disagreement)
	setEnabled(!s.Training.Running(), r.disagreement)
	words, colour := r.helpWords()
	r.help.set(words)
	r.help.setColour(colour)
	r.syncChips()
	r.syncActions()
	r.syncOutdated()
}

func (r *refineSection) syncOutdated() {
	s := r.w.session
	var words []string
	// A change of the header alone isn't reported, since the result is relabelled as soon as the WBP is ready.
	if changes := s.Changes(s.Training.Result()); changes.Reach() > setting.ReachHeader {
		words = []string{"The result is out of date: " + withControls(changes.String()) + "."}
	}
	r.outdated.set(words...)
	setVisible(r.restore, words != nil && s.Training.CanRestore())
}

func (r *refineSection) helpWords() (string, fyne.ThemeColorName) {
	s := r.w.session
	words := presetHelp[s.Settings.Preset]
	switch forecast := s.Forecast; {
	case s.Model == nil && !s.HasViews() && !s.Input.Halves():
		return "One tomogram needs a model, or its other half.", theme.ColorNameWarning
	case forecast.Problem != nil:
		return "These settings can't run. Press Refine to see why.", theme.ColorNameWarning
	case s.Model != nil:
		words = "Applying the model"
	case s.Settings.Steps > 0:
		words = fmt.Sprintf("%d steps", s.Settings.Steps)
	}
	if s.Forecast.Time > 0 {
		words += fmt.Sprintf(": about %s and %s", roughDuration(s.Forecast.Time), memoryWords(s.Forecast.Memory))
	}
	return words + ".", colourMuted
}

func (r *refineSection) syncChips() {
	s := r.w.session
	var model, mask, region string
	if s.Model != nil {
		model = "Model: " + filepath.Base(s.Model.Path)
	}
	if s.Mask.Unsaved() {
		mask = "Mask: painted, and not saved"
	} else if s.Mask != nil {
		mask = "Mask: " + filepath.Base(s.Mask.Path)
	}
	if part := s.Settings.Region; part != (recon.Region{}) && s.HasViews() {
		width, height := s.Input.Series.FieldSize()
		width, height = cmp.Or(part.Width, width-part.X), cmp.Or(part.Height, height-part.Y)
		region = fmt.Sprintf("Region: %d × %d from %d, %d", width, height, part.X+1, part.Y+1)
	}
	r.model.set(model)
	r.mask.set(mask)
	r.region.set(region)
}

func (r *refineSection) syncActions() {
	s := r.w.session
	running := s.Training.Running()
	finished := s.Training.Result() != nil
	hasModel := s.Model != nil
	switch {
	case hasModel:
		setButton(r.refine, "Train from it", theme.MediaFastForwardIcon(), widget.MediumImportance)
	case finished:
		setButton(r.refine, "Refine anew", theme.MediaReplayIcon(), widget.MediumImportance)
	default:
		setButton(r.refine, "Refine", theme.MediaPlayIcon(), widget.HighImportance)
	}
	if finished {
		setButton(r.apply, "Apply", theme.MediaPlayIcon(), widget.MediumImportance)
	} else {
		setButton(r.apply, "Apply", theme.MediaPlayIcon(), widget.HighImportance)
	}
	if s.Training.Phase == session.Paused {
		setButton(r.pause, "Resume", theme.MediaPlayIcon(), widget.HighImportance)
	} else {
		setButton(r.pause, "Pause", theme.MediaPauseIcon(), widget.MediumImportance)
	}
	setEnabled(s.Training.Phase != session.Finishing, r.pause, r.stop)
	setEnabled(s.Training.CanContinue(), r.further)
	setEnabled(s.Training.CanTrain(), r.refine)
	setVisible(r.apply, !running && hasModel)
	setVisible(r.refine, !running && (!hasModel || !finished))
	setVisible(r.further, finished)
	setVisible(r.pause, running)
	setVisible(r.stop, running)
	setVisible(r.resume, s.Training.Resumable() != nil)
}
