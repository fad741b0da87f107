package gui

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/layout"
	"fyne.io/fyne/v2/theme"
	"fyne.io/fyne/v2/widget"

	"github.com/unwedge/unwedge/gui/internal/session"
	"github.com/unwedge/unwedge/recon"
)

const dialogWidth = 500

// modal is a dialog that Enter and Escape work on, which Fyne's own don't.
type modal struct {
	w        *window
	popUp    *widget.PopUp
	input    *session.Input // that was open when it was shown
	accept   func()         // what Enter does
	confirms bool           // it asks before a loss
	informs  bool           // it only tells something, so it stays until it is read
	afterRun func()         // if set, it closes when the run has ended, and this is called
}

// showModal opens a dialog with some buttons at its foot.
func (w *window) showModal(title string, body fyne.CanvasObject, buttons func(*modal) []*button) {
	w.closeOutdatedDialogs() // Closing them later would take this one along.
	m := &modal{w: w, input: w.session.Input}
	m.accept = m.close
	foot := container.NewHBox(layout.NewSpacer())
	for _, button := range buttons(m) {
		foot.Add(sized(button, 88, 0))
	}
	content := container.NewBorder(newText(title, titleText), foot, nil, nil, inset(body, 10, 0))
	m.popUp = widget.NewModalPopUp(sized(inset(content, 12, 16), dialogWidth, 0), w.Canvas())
	w.dialogs = append(w.dialogs, m)
	m.popUp.Show()
}

func (m *modal) close() {
	m.popUp.Hide()
	m.w.dialogs = slices.DeleteFunc(m.w.dialogs, func(other *modal) bool { return other == m || !other.popUp.Visible() })
}

// closeOutdatedDialogs is needed because a slow file can replace the input while a dialog about that is open.
func (w *window) closeOutdatedDialogs() {
	outdated := func(m *modal) bool { return !m.informs && m.input != w.session.Input }
	for slices.ContainsFunc(w.dialogs, outdated) {
		w.dialogs[len(w.dialogs)-1].close()
	}
}

// button closes the dialog, and then does something.
func (m *modal) button(label string, importance widget.Importance, then func()) *button {
	return newButton(label, nil, importance, m.w.act(func() {
		m.close()
		then()
	}))
}

func (m *modal) cancelButton() *button { return m.button("Cancel", widget.MediumImportance, func() {}) }

func (m *modal) closeButton() []*button {
	return []*button{newButton("Close", nil, widget.HighImportance, m.close)}
}

func (m *modal) acceptButtons(verb string) []*button {
	return []*button{m.cancelButton(), newButton(verb, nil, widget.HighImportance, m.accept)}
}

// paragraph wraps words to a dialog's width, and scrolls if there are many.
func paragraph(words string) fyne.CanvasObject { return paragraphOf(words, dialogWidth-32, 380) }

func paragraphOf(words string, width, maxHeight float32) fyne.CanvasObject {
	label := &widget.Label{Text: words, Wrapping: fyne.TextWrapWord}
	padding := theme.InnerPadding()
	label.Resize(fyne.NewSize(width+2*padding, label.MinSize().Height)) // It wraps only once it has been measured.
	scroll := container.NewVScroll(label)
	return sized(inset(scroll, 0, -padding), 0, min(label.MinSize().Height, maxHeight))
}

func (w *window) showMessage(title, words string) {
	w.showModal(title, paragraph(words), func(m *modal) []*button {
		m.informs = true
		return m.closeButton()
	})
}

func (w *window) showError(err error) {
	if doubt, isDoubt := errors.AsType[*session.Doubt](err); isDoubt {
		w.confirm("These points may not belong here", sentence(err.Error()), doubt.Verb, doubt.Overrule)
		return
	}
	if !w.offerRemedy(err) && !w.offerRestoring(err) {
		w.showMessage("That didn't work", sentence(err.Error()))
	}
}

// confirm asks before a step that loses something. Enter declines, as Escape does.
func (w *window) confirm(title, words, verb string, proceed func()) {
	w.showModal(title, paragraph(words), func(m *modal) []*button {
		m.confirms = true
		return []*button{
			m.cancelButton(),
			m.button(verb, widget.DangerImportance, proceed),
		}
	})
}

func (w *window) showAbout() {
	words := "Reconstructs cryo-electron tomograms, and fills their missing wedge.\n\n" +
		"DeepDeWedge is by Simon Wiedemann and Reinhard Heckel, Nature Communications 15, 8255 (2024)."
	w.showModal("Unwedge "+recon.Version, container.NewVBox(newLogo(64), paragraph(words)), (*modal).closeButton)
}

// showManual opens the built-in manual in the user's browser.
func (w *window) showManual() {
	w.browsing.Submit(func(context.Context) func() {
		cache, err := os.UserCacheDir()
		var path string
		if err == nil {
			path, err = writeManual(filepath.Join(cache, "unwedge", "manual"))
		}
		return func() {
			if err == nil {
				w.status.announce("The manual is at " + path)
				err = w.app.OpenURL(&url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/")})
			}
			w.sync()
			if err != nil {
				w.showError(fmt.Errorf("the manual didn't open (%w); give a browser %s", err, cmp.Or(path, "the docs folder")))
			}
		}
	})
}

func (w *window) chooseData() {
	w.chooseFile("Open a tilt series, a volume or a project", w.prefs.Folder, func(path string) { w.session.Open.Paths(path) })
}

func (w *window) chooseDataFolder() {
	w.chooseFolder("Open the folder of a tilt series", w.prefs.Folder, func(path string) { w.session.Open.Paths(path) })
}

func (w *window) chooseVolume() {
	w.chooseFile("Open a volume to view", w.prefs.Folder, w.session.Open.Volume)
}

func (w *window) chooseTruth() {
	w.chooseFile("Open the truth to score against", w.prefs.Folder, w.session.Open.Truth)
}

func (w *window) chooseMask() {
	w.chooseFile("Open a mask of where to train", w.prefs.Folder, w.session.Open.Mask)
}

func (w *window) chooseModel() {
	w.chooseFile("Open a model, or a checkpoint of ddw", w.prefs.Folder, w.session.Open.Model)
}
