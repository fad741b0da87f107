package gui

import (
	"path/filepath"
	"slices"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/canvas"
	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/theme"
	"fyne.io/fyne/v2/widget"

	"github.com/unwedge/unwedge/resources"
)

const maxWelcomeRecent = 5

// welcome is the empty window.
type welcome struct {
	w       *window
	content *fyne.Container
	recent  *fyne.Container
	listed  []string
}

func newWelcome(w *window) *welcome {
	centred := func(words string, style textStyle) *text { return newText(words, style.aligned(fyne.TextAlignCenter)) }
	demo := w.newButton("Try the demo", theme.MediaPlayIcon(), w.session.OpenDemo)
	demo.Importance = widget.HighImportance
	invitation := container.NewVBox(
		centred("Drop a tilt series here", titleText),
		centred("A stack with its angles, its folder, or any MRC volume to view.", mutedText),
		inset(container.NewGridWithRows(1,
			w.newButton("Open file…", theme.FileIcon(), w.chooseData),
			w.newButton("Open folder…", theme.FolderOpenIcon(), w.chooseDataFolder),
			demo,
		), 14, 0),
	)
	v := &welcome{w: w, recent: container.NewVBox()}
	v.content = container.NewCenter(sized(container.NewVBox(
		newLogo(84),
		centred("Unwedge", textStyle{size: theme.SizeNameHeadingText, colour: theme.ColorNameForeground, bold: true}),
		centred("Reconstruct a cryo-electron tomogram, and fill its missing wedge.", mutedText),
		inset(container.NewStack(newPlate(colourPanel, 10), inset(invitation, 22, 36)), 16, 0),
		v.recent,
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
	recent := v.w.prefs.Recent[:min(len(v.w.prefs.Recent), maxWelcomeRecent)]
	if !v.content.Visible() || slices.Equal(recent, v.listed) {
		return
	}
	v.listed = recent
	v.recent.Objects = []fyne.CanvasObject{inset(newText("RECENT", headingText), 0, 6)}
	for _, path := range recent {
		open := v.w.newButton("", nil, func() { v.w.session.Open(path) })
		open.Importance = widget.LowImportance
		words := container.NewBorder(nil, nil, sized(newText(filepath.Base(path), valueText), 190, 0), nil, newText(filepath.Dir(path), helpText))
		v.recent.Add(container.NewStack(open, inset(words, 0, 6)))
	}
	relayout(v.content)
}
