package gui

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/theme"
	"fyne.io/fyne/v2/widget"
	"github.com/docker/go-units"

	"github.com/unwedge/unwedge/gui/internal/project"
	"github.com/unwedge/unwedge/gui/internal/session"
	"github.com/unwedge/unwedge/mrcio/safefile"
)

// fileKind is a choice of the filter by type.
type fileKind struct {
	name       string
	extensions []string // nil for all files
}

var (
	allFiles    = fileKind{name: "All files"}
	volumeFiles = fileKind{"Volumes", strings.Fields(".mrc .mrcs .rec .map .ccp4 .zarr .gz .bz2")}
	dataFiles   = fileKind{
		"Stacks, volumes and projects",
		slices.Concat(volumeFiles.extensions, strings.Fields(".st .ali .mdoc .star .tomostar .settings .yaml .yml "+project.Extension)),
	}
	modelFiles = fileKind{"Models", []string{session.ModelExtension, ".ckpt"}}
	pointFiles = fileKind{"Points", strings.Fields(".star .mod .csv .txt")}
)

var columnTitles = [...]string{session.ByName: "Name", session.BySize: "Size", session.ByDate: "Modified"}

// fileTable shows the entries of a folder with their sizes and dates, filtered by type and name, and sorted by a column.
type fileTable struct {
	content   *fyne.Container
	kind      *choice // The owner places it.
	list      *entryList
	titles    [len(columnTitles)]*link
	dimsFiles bool
	changed   func() // is called when other entries are shown

	listing  session.Listing
	order    *fileOrder
	kinds    []fileKind // the dialog's own, and all files
	offered  []fileKind // those, and one for each extension in the folder
	part     string
	shown    []*session.Entry
	selected string
}

// fileOrder is the column by which files are sorted.
type fileOrder struct {
	by         session.Column
	descending bool
}

type entryList struct{ widget.List }

func (l *entryList) TypedKey(event *fyne.KeyEvent) {
	l.List.TypedKey(event)
	passOn(l, event)
}

func newFileTable(kinds []fileKind, order *fileOrder, clicked func(session.Entry)) *fileTable {
	t := &fileTable{kinds: append(slices.Clip(kinds), allFiles), order: order}
	t.offered = t.kinds
	t.kind = newChoice(0, t.kinds[0].name)
	t.kind.OnChanged = func(string) { t.rearrange() }
	t.list = &entryList{widget.List{
		Length:     func() int { return len(t.shown) },
		CreateItem: func() fyne.CanvasObject { return newFileRow() },
		UpdateItem: func(index widget.ListItemID, row fyne.CanvasObject) {
			entry := t.shown[index]
			row.(*fileRow).set(entry, entry.Name == t.selected, t.dimsFiles && !entry.IsFolder)
		},
		OnSelected: func(index widget.ListItemID) {
			t.list.UnselectAll()
			clicked(*t.shown[index])
		},
		HideSeparators: true,
	}}
	t.list.ExtendBaseWidget(t.list)
	for column, align := range []fyne.TextAlign{fyne.TextAlignLeading, fyne.TextAlignTrailing, fyne.TextAlignTrailing} {
		style := headingText.aligned(align)
		style.elastic = true
		t.titles[column] = newLink(columnTitles[column], style)
		t.titles[column].tapped = func() { t.sortBy(session.Column(column)) }
	}
	header := fileCells(sized(newText("", helpText), theme.IconInlineSize(), 24), t.titles[0], t.titles[1], t.titles[2])
	t.content = container.NewBorder(container.New(tight(), header, widget.NewSeparator()), nil, nil, nil, t.list)
	return t
}

func fileCells(icon, name, size, date fyne.CanvasObject) *fyne.Container {
	return inset(container.NewBorder(nil, nil, icon, container.NewHBox(sized(size, 90, 0), sized(date, 140, 0)), name), 0, 10)
}

// sortBy starts with the largest or the newest, and reverses the order at a second click.
func (t *fileTable) sortBy(column session.Column) {
	descending := column != session.ByName
	if column == t.order.by {
		descending = !t.order.descending
	}
	*t.order = fileOrder{column, descending}
	t.rearrange()
}

// enter shows another folder. A filter by one of the last folder's extensions ends here.
func (t *fileTable) enter(listing session.Listing) {
	t.listing = listing
	kind := t.kind.SelectedIndex()
	if kind >= len(t.kinds) {
		kind = 0
	}
	t.offered = slices.Clip(t.kinds)
	counts := listing.Extensions()
	for _, extension := range slices.Sorted(maps.Keys(counts)) {
		name := fmt.Sprintf("%s (%d)", safefile.Printable(extension), counts[extension])
		t.offered = append(t.offered, fileKind{name, []string{extension}})
	}
	setSelect(t.kind, mapped(t.offered, func(kind fileKind) string { return kind.name }), t.offered[kind].name)
	t.narrow("")
}

// narrow shows only the names that contain some text.
func (t *fileTable) narrow(part string) {
	t.part = part
	t.selected = ""
	t.rearrange()
}

func (t *fileTable) choose(name string) {
	t.selected = name
	t.list.Refresh()
}

func (t *fileTable) rearrange() {
	t.list.ScrollToTop()
	t.set(t.listing)
}

// set shows a fuller listing of the same folder, without scrolling.
func (t *fileTable) set(listing session.Listing) {
	t.listing = listing
	t.shown = listing.Arranged(session.Arrangement{
		Extensions: t.offered[t.kind.SelectedIndex()].extensions, Part: t.part, By: t.order.by, Descending: t.order.descending,
	})
	for column, title := range columnTitles {
		if session.Column(column) == t.order.by {
			title += sortMark(t.order.descending)
		}
		t.titles[column].set(title)
	}
	t.list.Refresh()
	t.changed()
}

// sortMark returns the arrow that follows the title of the column by which a table is sorted.
func sortMark(descending bool) string {
	if descending {
		return " ↓"
	}
	return " ↑"
}

func (t *fileTable) summary() string {
	words := "Type part of a name to narrow the list, or paste a path."
	if all := len(t.listing.Entries); len(t.shown) < all {
		words = fmt.Sprintf("%d of %d are shown, and the rest are of another type or name. %s", len(t.shown), all, words)
	}
	return words
}

// fileRow is one entry. The list reuses it for others as it scrolls.
type fileRow struct {
	widget.BaseWidget
	mark             *plate
	icon             *widget.Icon
	name, size, date *text
}

func newFileRow() *fileRow {
	figure := valueText.aligned(fyne.TextAlignTrailing)
	figure.colour = colourMuted
	r := &fileRow{
		mark: newPlate(colourChosen, 4), icon: widget.NewIcon(theme.FileIcon()),
		name: newText("", valueText), size: newText("", figure), date: newText("", figure),
	}
	r.ExtendBaseWidget(r)
	return r
}

func (r *fileRow) CreateRenderer() fyne.WidgetRenderer {
	return widget.NewSimpleRenderer(container.NewStack(r.mark, sized(fileCells(r.icon, r.name, r.size, r.date), 0, 20)))
}

func (r *fileRow) set(entry *session.Entry, selected, dim bool) {
	icon := theme.FileIcon()
	if entry.IsFolder {
		icon = theme.FolderIcon()
	}
	if r.icon.Resource != icon {
		r.icon.SetResource(icon)
	}
	var size, date string
	if entry.Bytes >= 0 {
		size = units.CustomSize("%.1f %s", float64(entry.Bytes)/1000, 1000, []string{"kB", "MB", "GB", "TB"})
	}
	if !entry.Modified.IsZero() {
		date = entry.Modified.Format("2006-01-02 15:04")
	}
	colour := theme.ColorNameForeground
	if dim {
		colour = theme.ColorNameDisabled
	}
	r.name.set(safefile.Printable(entry.Name))
	r.name.setColour(colour)
	r.size.set(size)
	r.date.set(date)
	setVisible(r.mark, selected)
}
