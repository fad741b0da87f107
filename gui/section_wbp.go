package gui

import (
	"cmp"
	"fmt"
	"slices"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"

	"github.com/unwedge/unwedge/gui/internal/session"
	"github.com/unwedge/unwedge/recon"
)

var filterWords = map[recon.Filter]struct{ name, help string }{
	recon.FilterRamp:     {"Ramp", "Exact, and the noisiest."},
	recon.FilterIMOD:     {"IMOD", "IMOD's usual fall-off: sharp, but noisy."},
	recon.FilterHamming:  {"Hamming", "Softer, with less noise."},
	recon.FilterSIRTLike: {"SIRT-like", "The strong contrast of SIRT."},
}

var ctfWords = map[recon.CTFMode]string{
	recon.CTFAuto: "DeepDeWedge corrects it", recon.CTFOff: "Not corrected", recon.CTFFlip: "Flip the WBP's phases too",
	recon.CTFWarp: "Deconvolve, as Warp", recon.CTFIsoNet: "Deconvolve, as IsoNet",
}

func filterNames() []string {
	return mapped(recon.Filters(), func(filter recon.Filter) string { return filterWords[filter].name })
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
	b.filter = w.ui.choice(filterNames(), func(index int) {
		w.session.Configure(func(settings *recon.Settings) { settings.Filter = recon.Filters()[index] })
	})
	b.thickness = w.ui.thickness(func(value int) {
		w.session.Configure(func(settings *recon.Settings) { settings.Thickness = value })
	}, w.dialogs.showError)
	b.flip = w.ui.check("Flip the angles", func(on bool) {
		w.session.Configure(func(settings *recon.Settings) { settings.FlipAngles = on })
	})
	b.eraseGold = w.ui.check("Erase gold beads", func(on bool) {
		w.session.Configure(func(settings *recon.Settings) { settings.EraseGold = on })
	})
	modes := mapped(recon.CTFModes(), func(mode recon.CTFMode) string { return ctfWords[mode] })
	b.ctf = w.ui.choice(modes, func(index int) {
		w.session.Configure(func(settings *recon.Settings) { settings.CTF = recon.CTFModes()[index] })
	})
	b.position = w.ui.hinted(w.ui.button("Position…", nil, w.togglePositioning), positionLabel)
	b.content = newFoldingSection("WBP",
		[]fyne.CanvasObject{
			labelled("Filter", b.filter), b.filterHelp,
			labelled("Thickness", container.NewBorder(nil, nil, nil, b.position, b.thickness.field)),
			newText("In voxels. Make room for the whole specimen.", helpText),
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
		setSelect(b.filter, b.filter.Options, b.filter.Options[slices.Index(recon.Filters(), filter)])
		b.filterHelp.set(filterWords[filter].help)
		if usual := fmt.Sprintf("%d (auto)", s.Input.Series.DefaultThickness()); usual != b.thickness.PlaceHolder {
			b.thickness.SetPlaceHolder(usual)
		}
		b.thickness.set(s.Settings.Thickness)
		setEnabled(s.Overview.CanPosition(), b.position)
		b.flip.SetChecked(s.Settings.FlipAngles)
		b.eraseGold.SetChecked(s.Settings.EraseGold)
		setSelect(b.ctf, b.ctf.Options, ctfWords[cmp.Or(s.Settings.CTF, recon.CTFAuto)])
		// The WBP must keep the geometry of the volume that is being trained on.
		setEnabled(!s.Training.Running(), b.thickness, b.flip, b.eraseGold, b.ctf)
	}
	setVisible(b.content, s.HasViews())
}
