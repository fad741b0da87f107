package gui

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/theme"
	"fyne.io/fyne/v2/widget"

	"github.com/unwedge/unwedge/gui/internal/session"
	"github.com/unwedge/unwedge/gui/internal/worker"
	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/mrcio/safefile"
)

// picker chooses a file or a folder. Unlike Fyne's, it takes a typed path, and never waits for a slow disk.
type picker struct {
	dialogs *dialogs
	dialog  *modal
	path    *field
	table   *fileTable
	note    *text
	folders bool // A folder is wanted, and not a file.
	chosen  func(path string)

	visiting, describing *worker.Lane
}

const separator = string(filepath.Separator)

// chooseFile asks for a file. If kinds are given, the list starts with only the files of the first.
func (d *dialogs) chooseFile(title, folder string, chosen func(path string), kinds ...fileKind) {
	(&picker{dialogs: d, chosen: chosen}).show(title, folder, kinds)
}

func (d *dialogs) chooseFolder(title, folder string, chosen func(path string)) {
	(&picker{dialogs: d, chosen: chosen, folders: true}).show(title, folder, nil)
}

func (p *picker) show(title, folder string, kinds []fileKind) {
	p.visiting = p.dialogs.ui.pool.NewLane()
	p.describing = p.dialogs.ui.pool.NewLane()
	p.path = newField()
	p.path.OnChanged = p.typed
	p.note = newText("", helpText)
	p.table = newFileTable(kinds, &p.dialogs.order, p.clicked)
	p.table.dimsFiles = p.folders
	p.table.changed = func() { p.say(p.table.summary(), colourMuted) }
	up := newButton("", theme.MoveUpIcon(), widget.MediumImportance, func() { p.visit(filepath.Dir(p.table.listing.Folder), false) })
	head := container.NewBorder(nil, nil, up, sized(p.table.kind, 230, 0), p.path)
	p.dialogs.show(title, sized(container.NewBorder(head, p.note, nil, nil, p.table.content), formWidth, 460), func(m *modal) []*button {
		p.dialog = m
		m.accept = p.accept
		if p.folders {
			return m.acceptButtons("Choose this folder")
		}
		return m.acceptButtons("Open")
	})
	p.dialogs.ui.window.Canvas().Focus(p.path)
	here, _ := os.Getwd() // Without a working folder, the user has to type a path.
	p.visit(cmp.Or(folder, here), false)
}

func (p *picker) say(words string, colour fyne.ThemeColorName) {
	p.note.set(safefile.Printable(words))
	p.note.setColour(colour)
}

// prefix returns the listed folder as the start of a path.
func (p *picker) prefix() string {
	return strings.TrimSuffix(p.table.listing.Folder, separator) + separator
}

// typed narrows the list to the names that contain what was typed, unless that is a path elsewhere or a file that was clicked.
func (p *picker) typed(words string) {
	part := strings.TrimPrefix(words, p.prefix())
	if part == p.table.selected && part != "" {
		return
	}
	if strings.ContainsAny(part, "/~"+separator) {
		part = ""
	}
	p.table.narrow(part)
}

// clicked handles a click in the list. It enters a folder at once. The first click on a file selects it, and the second opens it.
func (p *picker) clicked(entry session.Entry) {
	p.dialogs.ui.window.Canvas().Focus(p.path)
	switch path := p.prefix() + entry.Name; {
	case entry.IsFolder:
		p.visit(path, false)
	case p.folders:
	case path == p.path.Text:
		p.accept()
	default:
		p.table.choose(entry.Name)
		p.suggest(path)
	}
}

// suggest shows a path, which typing replaces.
func (p *picker) suggest(path string) {
	p.path.SetText(path)
	p.path.TypedShortcut(&fyne.ShortcutSelectAll{})
}

func (p *picker) accept() {
	path := typedPath(p.path.Text)
	if !filepath.IsAbs(path) {
		path = filepath.Join(p.table.listing.Folder, path)
	}
	p.visit(filepath.Clean(path), true)
}

// visit lists a folder. If the user accepted the path, and it is of the wanted kind, visit ends the dialog instead.
func (p *picker) visit(path string, accepted bool) {
	p.say("Reading "+path+"…", colourMuted)
	p.visiting.Cancel()
	p.visiting = p.dialogs.ui.pool.NewLane() // The last visit may hang on a share that doesn't answer.
	p.visiting.Submit(func(ctx context.Context) func() {
		info, err := os.Stat(path)
		done := err == nil && accepted && (info.IsDir() == p.folders || mrcio.IsZarr(path))
		var listing session.Listing
		if err == nil && !done {
			listing, err = session.List(path)
		}
		return func() {
			switch {
			case ctx.Err() != nil || !p.dialog.popUp.Visible():
			case done:
				p.dialog.close()
				p.dialogs.ui.do(func() { p.chosen(path) })
			case err != nil:
				p.say(path+": "+cmp.Or(errors.Unwrap(err), err).Error(), theme.ColorNameWarning)
			default:
				p.table.enter(listing)
				p.suggest(p.prefix())
				p.describe(listing)
			}
		}
	})
}

// describe fetches the sizes and dates of the listed files, and shows them as they come.
func (p *picker) describe(listing session.Listing) {
	p.describing.Submit(func(ctx context.Context) func() {
		fuller := listing.Describe(ctx, worker.ProgressInterval)
		return func() {
			if ctx.Err() != nil || !p.dialog.popUp.Visible() {
				return
			}
			p.table.set(fuller)
			if !fuller.Complete() {
				p.describe(fuller)
			}
		}
	})
}

// typedPath drops the quotes that a copied path comes in, and expands a leading ~ as a shell would.
func typedPath(typed string) string {
	path := strings.TrimSpace(typed)
	if last := len(path) - 1; last > 0 && path[0] == path[last] && (path[0] == '"' || path[0] == '\'') {
		path = path[1:last]
	}
	home, err := os.UserHomeDir()
	if rest, found := strings.CutPrefix(path+"/", "~/"); found && err == nil {
		return filepath.Join(home, rest)
	}
	return path
}
