package gui

import (
	"cmp"
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/theme"
	"fyne.io/fyne/v2/widget"
)

const formWidth, optionNameWidth, optionWidth = 700, 116, 190

// option is a row of a form. Read stores what the user gave, in the variable that it was made for.
type option struct {
	name, help string
	control    fyne.CanvasObject
	typing     *field // if the control has one
	read       func() error
}

// page is some options under a tab, or under none if it is a form's only one.
type page struct {
	title   string
	options []option
}

func (p page) content() fyne.CanvasObject {
	rows := container.NewVBox()
	for _, o := range p.options {
		left := container.NewHBox(sized(newText(o.name, bodyText), optionNameWidth, 0), container.NewGridWrap(fyne.NewSize(optionWidth, o.control.MinSize().Height), o.control))
		rows.Add(container.NewBorder(nil, nil, left, nil, inset(newText(o.help, helpText), 0, 6)))
	}
	return inset(rows, 8, 0)
}

// showForm asks for some options. The dialog stays open while one is unreadable or accept fails.
func (w *window) showForm(title, intro, verb string, accept func() error, pages ...page) {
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
	w.showModal(title, sized(container.NewVBox(paragraphOf(intro, formWidth, 150), body), formWidth, 0), func(m *modal) []*button {
		m.accept = func() {
			if err := readAll(options, accept); err != nil {
				w.showError(err)
				return
			}
			m.close()
			w.act(func() {})()
		}
		return m.acceptButtons(verb)
	})
	if first := options[0].typing; first != nil {
		w.Canvas().Focus(first)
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
	return option{name: name, help: help, control: typing, typing: typing, read: func() error { return store(strings.TrimSpace(typing.Text)) }}
}

// optionalOption is a number for which 0 isn't the same as none.
func optionalOption(name, help, empty string, value **float64) option {
	var current string
	if *value != nil {
		current = strconv.FormatFloat(**value, 'f', -1, 64)
	}
	return textOption(name, help, empty, current, func(typed string) error {
		*value = nil
		if typed == "" {
			return nil
		}
		number, err := parseNumber(typed)
		*value = &number
		return err
	})
}

// numberOption is a number whose default is 0.
func numberOption(name, help, empty string, value *float64) option {
	return textOption(name, help, empty, unlessZero(*value), func(typed string) (err error) {
		*value, err = parseNumber(cmp.Or(typed, "0"))
		return err
	})
}

// wholeOption takes digits alone, since 1,000 could be one or a thousand. Its default is 0.
func wholeOption[T int | uint64](name, help, empty string, value *T) option {
	return textOption(name, help, empty, unlessZero(*value), func(typed string) error {
		number, err := strconv.ParseUint(cmp.Or(typed, "0"), 10, 64)
		if err != nil || T(number) < 0 {
			return fmt.Errorf("%q is not a whole number in range; give digits alone, or nothing for the default", typed)
		}
		*value = T(number)
		return nil
	})
}

func unlessZero[T int | uint64 | float64](value T) string {
	if value == 0 {
		return ""
	}
	return fmt.Sprint(value)
}

func parseNumber(typed string) (float64, error) {
	number, err := strconv.ParseFloat(strings.NewReplacer(",", ".", "−", "-", "°", "").Replace(typed), 64)
	if err != nil || math.IsNaN(number) || math.IsInf(number, 0) {
		return 0, fmt.Errorf("%q is not a number; give one, or nothing for the default", typed)
	}
	return number, nil
}

// choiceOption offers some values, each under its label. The first is the default.
func choiceOption[T comparable](name, help string, value *T, values []T, labels ...string) option {
	list := newChoice(max(slices.Index(values, *value), 0), labels...)
	return option{name: name, help: help, control: list, read: func() error {
		*value = values[list.SelectedIndex()]
		return nil
	}}
}

func switchOption(name, help string, value *bool) option {
	return choiceOption(name, help, value, []bool{false, true}, "No", "Yes")
}

// fileOption takes a relative name to be in a folder.
func (w *window) fileOption(name, help, empty, folder string, path *string) option {
	show := func(path string) string {
		if filepath.Dir(path) == folder {
			return filepath.Base(path)
		}
		return path
	}
	o := textOption(name, help, empty, show(*path), func(typed string) error {
		*path = typedPath(typed)
		if *path != "" && !filepath.IsAbs(*path) {
			*path = filepath.Join(folder, *path)
		}
		return nil
	})
	browse := newButton("", theme.FolderOpenIcon(), widget.MediumImportance, func() {
		w.chooseFile(name, folder, func(path string) { o.typing.SetText(show(path)) })
	})
	o.control = container.NewBorder(nil, nil, nil, browse, o.typing)
	return o
}
