package gui

import (
	"path/filepath"
	"slices"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/canvas"
	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/theme"

	"github.com/unwedge/unwedge/resources"
)

const maxWelcomeRecent, maxOffers = 5, 2

// welcome is the empty window.
type welcome struct {
	w       *window
	content *fyne.Container
	recent  *fyne.Container
	listed  []string
	offers  *fyne.Container
	offered int
}

func newWelcome(w *window) *welcome {
	centred := func(words string, style textStyle) *text { return newText(words, style.aligned(fyne.TextAlignCenter)) }
	demo := w.ui.hinted(w.ui.mainButton("Try the demo", theme.MediaPlayIcon(), w.session.Open.Demo), "Open the demo")
	invitation := container.NewVBox(
		centred("Drop a tilt series here", titleText),
		centred("A stack with its angles, its folder, a folder of many, or any MRC volume.", mutedText),
		inset(container.NewGridWithRows(1,
			w.ui.hinted(w.ui.button("Open file…", theme.FileIcon(), w.forms.chooseData), "Open…"),
			w.ui.hinted(w.ui.button("Open folder…", theme.FolderOpenIcon(), w.forms.chooseDataFolder), "Open folder…"),
			demo,
		), 14, 0),
	)
	v := &welcome{w: w, recent: container.NewVBox(), offers: container.NewVBox()}
	v.content = container.NewCenter(sized(container.NewVBox(
		newLogo(84),
		centred("Unwedge", textStyle{size: theme.SizeNameHeadingText, colour: theme.ColorNameForeground, bold: true}),
		centred("Reconstruct a cryo-electron tomogram, and fill its missing wedge.", mutedText),
		inset(container.NewStack(newPlate(colourPanel, 10), inset(invitation, 22, 36)), 16, 0),
		v.offers, v.recent,
	), 540, 0))
	return v
}

func newLogo(side float32) fyne.CanvasObject {
	logo := canvas.NewImageFromResource(fyne.NewStaticResource("icon.png", resources.Icon))
	logo.FillMode = canvas.ImageFillContain
	logo.SetMinSize(fyne.NewSquareSize(side))
	return logo
}

func (v *welcome) sync() {
	if v.content.Visible() {
		v.listOffers()
		v.listRecent()
	}
}

func (v *welcome) listOffers() {
	s := v.w.session
	if len(s.Recovery.Interrupted) == v.offered {
		return
	}
	v.offered = len(s.Recovery.Interrupted)
	v.offers.Objects = nil
	for _, run := range s.Recovery.Interrupted[:min(v.offered, maxOffers)] {
		resume := v.w.ui.mainButton("Resume", theme.HistoryIcon(), func() { s.Open.Interrupted(run) })
		buttons := container.NewHBox(resume, v.w.ui.button("Discard", nil, func() { s.Recovery.Forget(run) }))
		words := newText("Refining "+run.Origin.Name()+" was interrupted on "+run.When.Format("2 Jan, 15:04"), valueText)
		v.offers.Add(container.NewStack(newPlate(colourPanel, 6), inset(container.NewBorder(nil, nil, nil, buttons, words), 4, 8)))
	}
}

func (v *welcome) listRecent() {
	recent := v.w.prefs.Recent[:min(len(v.w.prefs.Recent), maxWelcomeRecent-min(v.offered, maxOffers))]
	if slices.Equal(recent, v.listed) {
		return
	}
	v.listed = recent
	v.recent.Objects = []fyne.CanvasObject{inset(newText("RECENT", headingText), 0, 6)}
	for _, path := range recent {
		open := v.w.ui.flatButton("", nil, func() { v.w.session.Open.Paths(path) })
		name := sized(newText(filepath.Base(path), valueText), 190, 0)
		words := container.NewBorder(nil, nil, name, nil, newText(filepath.Dir(path), helpText))
		v.recent.Add(container.NewStack(open, inset(words, 0, 6)))
	}
}
