package gui

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/theme"
	"fyne.io/fyne/v2/widget"

	"github.com/unwedge/unwedge/gui/internal/session"
)

// exporter asks what to write and where, and has the session write it.
type exporter struct {
	w        *window
	folder   string // where the open data were last exported to
	question *modal // the latest about unsaved work, if any
}

// exportDialog asks for a folder and a name. It replaces Fyne's save dialog, which empties an existing file before it returns.
type exportDialog struct {
	w         *window
	folder    *field
	name      *field
	suggested string
	preview   fyne.CanvasObject // optional
	done      func()            // called when the files are written
}

func (e *exporter) newDialog() *exportDialog {
	w := e.w
	w.ui.commitTyping()
	d := &exportDialog{w: w, folder: newField(), name: newField(), done: func() {}}
	folder := e.folder
	if current := w.session.Layers.CurrentFile(); folder == "" && current != "" {
		folder = filepath.Dir(current)
	}
	home, _ := os.UserHomeDir() // Without a home folder, the user has to name a folder.
	d.folder.SetText(cmp.Or(folder, w.prefs.Folder, home))
	return d
}

// suggest names the file after the data, unless the user has typed a name.
func (d *exportDialog) suggest(ending string) {
	if d.name.Text == d.suggested {
		d.suggested = d.w.session.Layers.Stem() + ending
		d.name.SetText(d.suggested)
	}
}

// path returns the chosen file. If its name has none of the extensions, the first is added.
func (d *exportDialog) path(extensions ...string) (string, error) {
	name, folder := typedPath(d.name.Text), typedPath(d.folder.Text)
	if name == "" || folder == "" {
		return "", errors.New("the export needs a folder and a name; give both")
	}
	if len(extensions) > 0 && !slices.Contains(extensions, strings.ToLower(filepath.Ext(name))) {
		name += extensions[0]
	}
	if filepath.IsAbs(name) {
		return name, nil
	}
	return filepath.Abs(filepath.Join(folder, name))
}

// show opens the dialog with some options above the folder and name. It stays
// open until the files are written, so that a failure can be put right.
func (d *exportDialog) show(title, help string, options []fyne.CanvasObject, prepare func() (session.Export, error)) {
	w := d.w
	browse := newButton("", theme.FolderOpenIcon(), widget.MediumImportance, func() {
		w.dialogs.chooseFolder("Export to", d.folder.Text, d.folder.SetText)
	})
	body := container.NewVBox(slices.Concat([]fyne.CanvasObject{inset(newText(help, helpText), 2, 0)}, options, []fyne.CanvasObject{
		labelled("Folder", container.NewBorder(nil, nil, nil, browse, d.folder)), labelled("Name", d.name),
	})...)
	if d.preview != nil {
		body = container.NewBorder(nil, nil, sized(body, dialogWidth-60, 0), nil, inset(d.preview, 0, 8))
	}
	w.dialogs.show(title, body, func(m *modal) []*button {
		m.accept = func() {
			if export, err := prepare(); err != nil {
				w.dialogs.showError(err)
			} else if !w.session.Exports.Saving() {
				w.exports.save(export, func() {
					m.close()
					d.done()
				})
			}
		}
		return m.acceptButtons("Save")
	})
	w.Canvas().Focus(d.name)
	d.name.TypedShortcut(&fyne.ShortcutSelectAll{})
}

func (e *exporter) save(export session.Export, done func()) {
	e.w.session.Exports.Save(export, e.confirmReplacing, func() {
		e.folder = filepath.Dir(export.Paths[0])
		e.w.status.announce("Saved " + filesWords(export.Paths))
		done()
	})
}

func (e *exporter) confirmReplacing(existing []string, proceed func()) {
	e.w.dialogs.confirm("Replace "+plural(len(existing), "this file", "these files")+"?",
		fmt.Sprintf("%s %s already in %s.", filesWords(existing), plural(len(existing), "is", "are"), filepath.Dir(existing[0])), "Replace",
		proceed)
}

func rangeRow(first, last *field, extent *text) *fyne.Container {
	return container.NewHBox(sized(first, 80, 0), newText("to", bodyText), sized(last, 80, 0), extent)
}

// typedRange reads the ends of a range that counts from 1.
func typedRange(noun string, first, last *field, count int) (from, to int, err error) {
	from, fromErr := strconv.Atoi(strings.TrimSpace(first.Text))
	to, toErr := strconv.Atoi(strings.TrimSpace(last.Text))
	if errors.Join(fromErr, toErr) != nil || from < 1 || to < from || to > count {
		return 0, 0, fmt.Errorf("there are no %s %q to %q; give a rising range within 1 to %d", noun, first.Text, last.Text, count)
	}
	return from, to, nil
}
