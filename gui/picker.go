package gui

import (
	"cmp"
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/theme"
	"fyne.io/fyne/v2/widget"
	"golang.org/x/text/collate"
	"golang.org/x/text/language"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/mrcio/safefile"
)

// picker chooses a file or a folder. Unlike Fyne's, it takes a typed path, and never waits for a slow disk.
type picker struct {
	dialogs *dialogs
	dialog  *modal
	path    *field
	list    *entryList
	note    *text
	folders bool // A folder is wanted, and not a file.
	chosen  func(path string)

	folder  string   // the folder that is listed
	entries []string // a folder's name ends in a separator
}

type entryList struct{ widget.List }

func (l *entryList) TypedKey(event *fyne.KeyEvent) {
	l.List.TypedKey(event)
	passOn(l, event)
}

const separator = string(filepath.Separator)

func (d *dialogs) chooseFile(title, folder string, chosen func(path string)) {
	(&picker{dialogs: d, chosen: chosen}).show(title, folder)
}

func (d *dialogs) chooseFolder(title, folder string, chosen func(path string)) {
	(&picker{dialogs: d, chosen: chosen, folders: true}).show(title, folder)
}

func (p *picker) show(title, folder string) {
	p.path = newField()
	p.note = newText("", helpText)
	p.list = &entryList{widget.List{
		Length: func() int { return len(p.entries) },
		CreateItem: func() fyne.CanvasObject {
			return container.NewBorder(nil, nil, widget.NewIcon(nil), nil, sized(newText("", valueText), 0, 20))
		},
		UpdateItem: func(index widget.ListItemID, object fyne.CanvasObject) {
			row := object.(*fyne.Container).Objects
			icon := theme.FileIcon()
			name, isFolder := strings.CutSuffix(p.entries[index], separator)
			if isFolder {
				icon = theme.FolderIcon()
			}
			row[0].(*fyne.Container).Objects[0].(*text).set(safefile.Printable(name))
			row[1].(*widget.Icon).SetResource(icon)
		},
		HideSeparators: true, OnSelected: p.clicked,
	}}
	p.list.ExtendBaseWidget(p.list)
	up := newButton("", theme.MoveUpIcon(), widget.MediumImportance, func() { p.visit(filepath.Dir(p.folder), false) })
	body := container.NewBorder(container.NewBorder(nil, nil, up, nil, p.path), p.note, nil, nil, p.list)
	p.dialogs.show(title, sized(body, formWidth, 400), func(m *modal) []*button {
		p.dialog = m
		m.accept = p.accept
		return m.acceptButtons("Open")
	})
	p.dialogs.ui.window.Canvas().Focus(p.path)
	here, _ := os.Getwd() // Without a working folder, the user has to type a path.
	p.visit(cmp.Or(folder, here), false)
}

// clicked handles a click in the list. It enters a folder at once. The first click on a file selects it, and the second opens it.
func (p *picker) clicked(index widget.ListItemID) {
	p.list.UnselectAll()
	p.dialogs.ui.window.Canvas().Focus(p.path)
	switch path := filepath.Join(p.folder, p.entries[index]); {
	case strings.HasSuffix(p.entries[index], separator):
		p.visit(path, false)
	case p.folders:
	case path == p.path.Text:
		p.accept()
	default:
		p.path.SetText(path)
	}
}

func (p *picker) accept() {
	path := typedPath(p.path.Text)
	if !filepath.IsAbs(path) {
		path = filepath.Join(p.folder, path)
	}
	p.visit(filepath.Clean(path), true)
}

// visit lists a folder. If the user accepted the path, and it is of the wanted kind, visit ends the dialog instead.
func (p *picker) visit(path string, accepted bool) {
	p.dialogs.browsing.Submit(func(ctx context.Context) func() {
		info, err := os.Stat(path)
		done := err == nil && accepted && (info.IsDir() == p.folders || mrcio.IsZarr(path))
		var entries []string
		if err == nil && !done {
			entries, err = listFolder(path)
		}
		return func() {
			switch {
			case ctx.Err() != nil || !p.dialog.popUp.Visible():
			case done:
				p.dialog.close()
				p.dialogs.ui.do(func() { p.chosen(path) })
			case err != nil:
				p.note.set(capitalised(safefile.Printable(err.Error())))
				p.note.setColour(theme.ColorNameWarning)
			default:
				p.folder, p.entries = path, entries
				p.note.set("Type or paste a path, or choose from the list.")
				p.note.setColour(colourMuted)
				p.path.SetText(strings.TrimSuffix(path, separator) + separator)
				p.path.TypedShortcut(&fyne.ShortcutSelectAll{})
				p.list.Refresh()
				p.list.ScrollToTop()
			}
		}
	})
}

// listFolder returns a folder's subfolders and then its files, in natural order, without the hidden ones.
func listFolder(folder string) ([]string, error) {
	entries, err := os.ReadDir(folder)
	var folders, files []string
	for _, entry := range entries {
		name := entry.Name()
		isFolder := entry.IsDir()
		if entry.Type()&fs.ModeSymlink != 0 {
			target, err := os.Stat(filepath.Join(folder, name))
			isFolder = err == nil && target.IsDir()
		}
		switch {
		case strings.HasPrefix(name, "."):
		case isFolder && !mrcio.IsZarr(name):
			folders = append(folders, name+separator)
		default:
			files = append(files, name)
		}
	}
	natural := collate.New(language.Und, collate.Numeric)
	natural.SortStrings(folders)
	natural.SortStrings(files)
	return append(folders, files...), err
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
