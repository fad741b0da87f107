package gui

import (
	"math"
	"strconv"
	"strings"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/widget"
)

// dial is a slider over whole numbers, with its value in words.
type dial struct {
	slider *widget.Slider
	value  interface{ set(words string) }
	read   dialReading
}

// dialReading returns a dial's position, its number of positions, and its value in words.
type dialReading func() (index, count int, words string)

// dials holds the dials of one part of the window.
type dials []*dial

// row adds a dial, and returns it as a row of a panel.
func (all *dials) row(ui *controls, name string, change func(index int), read dialReading) *fyne.Container {
	value := newText("", valueText.aligned(fyne.TextAlignTrailing))
	return labelled(name, container.NewBorder(nil, nil, nil, sized(value, 52, 0), all.add(ui.slider(change), value, read)))
}

func (all *dials) add(slider *widget.Slider, value interface{ set(string) }, read dialReading) *widget.Slider {
	*all = append(*all, &dial{slider, value, read})
	return slider
}

func (all dials) sync() {
	for _, d := range all {
		index, count, words := d.read()
		setSlider(d.slider, index, count)
		d.value.set(words)
	}
}

// typedNumber is a field that shows a number, and takes another on Enter. Anything but a number is dropped.
type typedNumber struct {
	*field
	shown   string
	emptied func() // optional: is called if the user leaves no text
}

func (ui *controls) typedNumber(change func(float64)) *typedNumber {
	n := &typedNumber{field: newField()}
	n.digits, n.replaced = true, true
	n.Scroll, n.Wrapping = container.ScrollNone, fyne.TextWrapOff
	n.OnSubmitted = func(string) { ui.commitTyping() }
	n.revert = func() {
		n.SetText(n.shown)
		ui.commitTyping()
	}
	n.commit = func(typed string) {
		if typed == n.shown {
			return
		}
		n.SetText(n.shown)
		if number := numberIn(typed); !math.IsNaN(number) {
			ui.do(func() { change(number) })
		} else if strings.TrimSpace(typed) == "" && n.emptied != nil {
			ui.do(n.emptied)
		}
	}
	return n
}

// numberIn returns the number in some typed text, or NaN if that holds none that a control could take.
func numberIn(typed string) float64 {
	plain := strings.NewReplacer("−", "-", ",", ".", "°", "").Replace(strings.TrimSpace(typed))
	if number, err := strconv.ParseFloat(plain, 64); err == nil && math.Abs(number) < math.MaxInt32 {
		return number
	}
	return math.NaN()
}

// set leaves the field alone unless the number has changed, since the user may be typing.
func (n *typedNumber) set(words string) {
	if words != n.shown {
		n.shown = words
		n.SetText(words)
	}
}
