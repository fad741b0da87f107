package gui

import (
	"cmp"
	"fmt"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"

	"github.com/unwedge/unwedge/gui/internal/session"
	"github.com/unwedge/unwedge/recon"
)

var filterHelp = map[recon.Filter]string{
	recon.FilterRamp:     "Exact, and the noisiest.",
	recon.FilterIMOD:     "IMOD's usual fall-off: sharp, but noisy.",
	recon.FilterHamming:  "Softer, with less noise.",
	recon.FilterSIRTLike: "The strong contrast of SIRT.",
}

// wbpSection holds the settings whose change makes the WBP again at once.
type wbpSection struct {
	w               *window
	content         *fyne.Container
	filter          *choice
	filterHelp      *text
	thickness       *numberSetting
	flip, eraseGold *check
	ctf             *choice
	position        *button
}

func newWBPSection(w *window) *wbpSection {
	b := &wbpSection{w: w, filterHelp: newText("", helpText)}
	b.filter = w.ui.choice(choiceTitles("filter"), func(index int) {
		w.session.Configure(func(settings *recon.Settings) { settings.Filter = recon.Filters()[index] })
	})
	b.thickness = w.ui.thickness(func(value int) {
		w.session.Configure(func(settings *recon.Settings) { settings.Thickness = value })
	}, w.dialogs.showError)
	b.flip = w.ui.check(settingTitle("flip-angles"), func(on bool) {
		w.session.Configure(func(settings *recon.Settings) { settings.FlipAngles = on })
	})
	b.eraseGold = w.ui.check(settingTitle("erase-gold"), func(on bool) {
		w.session.Configure(func(settings *recon.Settings) { settings.EraseGold = on })
	})
	b.ctf = w.ui.choice(choiceTitles("ctf"), func(index int) {
		w.session.Configure(func(settings *recon.Settings) { settings.CTF = recon.CTFModes()[index] })
	})
	b.position = w.ui.hinted(w.ui.button("Position…", nil, w.togglePositioning), positionLabel)
	b.content = w.ui.foldingSection("WBP",
		[]fyne.CanvasObject{
			spared(earlierStep, labelled("Filter", b.filter)), spared(helpLine, b.filterHelp),
			spared(earlierStep, labelled("Thickness", container.NewBorder(nil, nil, nil, b.position, b.thickness.field))),
			spared(helpLine, newText("In voxels. Make room for the whole specimen.", helpText)),
		},
		labelled("CTF", b.ctf), b.eraseGold,
		b.flip, newText("Mirrors the volume in z, to fix its hand.", helpText),
		w.ui.button("Compare with SIRT", nil, func() { w.session.Layers.Show(0, session.LayerSIRT) }),
	)
	return b
}

func (b *wbpSection) sync() {
	s := b.w.session
	if s.HasViews() {
		filter := s.Settings.Filter
		setSelect(b.filter, b.filter.Options, choiceTitle("filter", filter))
		b.filterHelp.set(filterHelp[filter])
		if usual := fmt.Sprintf("%d (auto)", s.Input.Series.DefaultThickness()); usual != b.thickness.PlaceHolder {
			b.thickness.SetPlaceHolder(usual)
		}
		b.thickness.set(s.Settings.Thickness)
		setEnabled(s.Overview.CanPosition(), b.position)
		b.flip.SetChecked(s.Settings.FlipAngles)
		b.eraseGold.SetChecked(s.Settings.EraseGold)
		setSelect(b.ctf, b.ctf.Options, choiceTitle("ctf", cmp.Or(s.Settings.CTF, recon.CTFAuto)))
		// The WBP must keep the geometry of the volume that is being trained on.
		setEnabled(!s.Training.Running(), b.thickness, b.flip, b.eraseGold, b.ctf)
	}
	setVisible(b.content, s.HasViews())
}
