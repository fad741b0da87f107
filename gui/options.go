package gui

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/layout"
	"fyne.io/fyne/v2/theme"
	"fyne.io/fyne/v2/widget"

	"github.com/unwedge/unwedge/recon/setting"
)

const formWidth, optionNameWidth, optionWidth = 820, 126, 290

// option is a row of a form. Its read function stores the user's entry in the variable that the row was made for.
type option struct {
	name, help string
	control    fyne.CanvasObject
	typing     *field // if the control has one
	read       func() error
}

// page is a tab of a form. A form with only one page shows no tabs.
type page struct {
	title   string
	options []option
}

func (p page) content() fyne.CanvasObject {
	rows := container.NewVBox()
	for _, o := range p.options {
		control := container.NewGridWrap(fyne.NewSize(optionWidth, o.control.MinSize().Height), o.control)
		left := container.NewHBox(sized(newText(o.name, bodyText), optionNameWidth, 0), control)
		help := newWrapped(colourMuted)
		help.width = formWidth - optionNameWidth - optionWidth - 24
		help.set(o.help)
		centred := container.NewVBox(layout.NewSpacer(), help.content, layout.NewSpacer())
		rows.Add(container.NewBorder(nil, nil, left, nil, inset(centred, 0, 6)))
	}
	return inset(rows, 8, 0)
}

// showForm asks for some options. The dialog stays open while one is unreadable or accept fails.
func (d *dialogs) showForm(title, intro, verb string, accept func() error, pages ...page) {
	var options []option
	tabs := container.NewAppTabs()
	for _, p := range pages {
		options = append(options, p.options...)
		tabs.Append(container.NewTabItem(p.title, p.content()))
	}
	body := fyne.CanvasObject(tabs)
	if len(pages) == 1 {
		body = tabs.Items[0].Content
	}
	d.show(title, sized(container.NewVBox(paragraphOf(intro, formWidth, 150), body), formWidth, 0), func(m *modal) []*button {
		m.accept = func() {
			if err := readAll(options, accept); err != nil {
				d.showError(err)
				return
			}
			m.close()
			d.ui.do(func() {})
		}
		return m.acceptButtons(verb)
	})
	if first := options[0].typing; first != nil {
		d.ui.window.Canvas().Focus(first)
	}
}

func readAll(options []option, then func() error) error {
	for _, o := range options {
		if err := o.read(); err != nil {
			return fmt.Errorf("%s: %w", o.name, err)
		}
	}
	return then()
}

func textOption(name, help, empty, current string, store func(typed string) error) option {
	typing := newField()
	typing.PlaceHolder, typing.Text = empty, current
	read := func() error { return store(strings.TrimSpace(typing.Text)) }
	return option{name: name, help: help, control: typing, typing: typing, read: read}
}

// settingOption returns a row with a setting's help, default and limits. If a value was found in the
// data, it is shown in place of the default.
func settingOption(name string, row setting.Setting, found string) option {
	help := capitalised(row.Help)
	usual := capitalised(cmp.Or(found, row.Unset, row.TitleOf(row.Default)))
	if row.Unit != "" {
		help += ", in " + row.Unit
	}
	if row.Choices == nil && row.Kind != "" {
		return textOption(name, help+".", usual, row.String(), func(typed string) error {
			if row.Kind == "NUMBER" {
				typed = strings.NewReplacer(",", ".", "−", "-", "°", "").Replace(typed)
			}
			return row.Set(typed)
		})
	}
	values, labels := []string{"", "true"}, []string{"No", "Yes"}
	if row.Choices != nil {
		values, labels = []string{""}, []string{usual}
		if found != "" {
			labels[0] = capitalised(cmp.Or(row.Default, "auto")) + ": " + found
		}
		for _, value := range row.Choices {
			if value != row.Default {
				values, labels = append(values, value), append(labels, row.TitleOf(value))
			}
		}
	}
	list := newChoice(max(slices.Index(values, row.String()), 0), labels...)
	return option{name: name, help: help + ".", control: list, read: func() error { return row.Set(values[list.SelectedIndex()]) }}
}

// wholeOption returns a row for a count that is not in the table of settings. An empty field gives 0.
func wholeOption(name, help, empty string, value *int) option {
	const most = 1 << 20
	return settingOption(name, setting.Setting{Value: setting.Whole(value, 1, most), Unset: empty, Help: help}, "")
}

// fileOption returns a row for a setting that names a file. A relative name is resolved in the given folder.
func (d *dialogs) fileOption(name string, row setting.Setting, found, folder string) option {
	show := func(path string) string {
		if filepath.Dir(path) == folder {
			return filepath.Base(path)
		}
		return path
	}
	o := settingOption(name, row, "")
	o.typing.Text = show(*row.Path)
	o.typing.PlaceHolder = cmp.Or(found, o.typing.PlaceHolder)
	o.read = func() error {
		path := typedPath(o.typing.Text)
		if path != "" && !filepath.IsAbs(path) {
			path = filepath.Join(folder, path)
		}
		return row.Set(path)
	}
	browse := newButton("", theme.FolderOpenIcon(), widget.MediumImportance, func() {
		d.chooseFile(name, folder, func(path string) { o.typing.SetText(show(path)) })
	})
	o.control = container.NewBorder(nil, nil, nil, browse, o.typing)
	return o
}

// settingsForm lays out settings by their names in the table.
type settingsForm struct {
	dialogs *dialogs
	table   setting.Table
	found   map[string]string // the values that were found in the data, by the settings' names
	folder  string            // the folder in which relative names are resolved
}

func (f settingsForm) page(title string, names ...string) page {
	p := page{title: title}
	for _, name := range names {
		row := f.table.Named(name)
		if row.Path != nil {
			p.options = append(p.options, f.dialogs.fileOption(row.Title(), row, f.found[name], f.folder))
		} else {
			p.options = append(p.options, settingOption(row.Title(), row, f.found[name]))
		}
	}
	return p
}

// tab lists the settings on one page of a form, by their names in the table.
type tab struct {
	title string
	names []string
}

func (f settingsForm) pages(tabs ...tab) []page {
	return mapped(tabs, func(t tab) page { return f.page(t.title, t.names...) })
}
