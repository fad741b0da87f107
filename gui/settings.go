package gui

import (
	"cmp"
	"fmt"
	"math"
	"strconv"
	"strings"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/widget"

	"github.com/unwedge/unwedge/recon"
)

const strengthHelp = "0 keeps the measured data; 1 is the smoothest."

// strengthSetting is a slider that acts only when it is released, since each change takes a pass of the network.
type strengthSetting struct {
	*widget.Slider
	content *fyne.Container
	shown   float64
	moved   func(strength *float64) // optional: gets each value during a drag, and nil at its end
}

// strength returns the slider for the strength. It calls apply with nil for the default value.
func (ui *controls) strength(apply func(*float64)) *strengthSetting {
	s := &strengthSetting{Slider: widget.NewSlider(0, 1), shown: -1}
	number := newText("", valueText.aligned(fyne.TextAlignTrailing))
	s.Step = 0.05
	s.OnChanged = func(value float64) {
		number.set(fmt.Sprintf("%.2f", value))
		if s.moved != nil {
			ui.do(func() { s.moved(&value) })
		}
	}
	s.OnChangeEnded = func(value float64) {
		ui.do(func() {
			strength := new(math.Round(100*value) / 100)
			if *strength == recon.DefaultStrength {
				strength = nil
			}
			if s.moved != nil {
				s.moved(nil)
			}
			apply(strength)
		})
	}
	s.content = labelled("Strength", container.NewBorder(nil, nil, nil, sized(number, 32, 0), s.Slider))
	return s
}

// set leaves the slider alone unless the setting has changed, since the user may be dragging it.
func (s *strengthSetting) set(strength *float64) {
	if value := *cmp.Or(strength, new(recon.DefaultStrength)); value != s.shown {
		s.shown, s.Value = value, value
		s.OnChanged(value)
		s.Refresh()
	}
}

// numberSetting is a field for a setting that is a whole number. An empty field means the default.
type numberSetting struct {
	*field
	shown int
}

// thickness returns the field for the thickness, with the limits of the table of settings.
func (ui *controls) thickness(apply func(int), refuse func(error)) *numberSetting {
	n := &numberSetting{field: newField()}
	n.OnSubmitted = func(string) { ui.window.Canvas().Unfocus() }
	n.digits = true
	n.revert = func() {
		n.show()
		ui.window.Canvas().Unfocus()
	}
	n.commit = func(typed string) {
		var settings recon.Settings
		err := recon.Table(nil, &settings).Named("thickness").Set(strings.TrimSpace(typed))
		if err == nil && settings.Thickness == n.shown {
			return
		}
		n.show()
		if err != nil {
			refuse(fmt.Errorf("thickness: %w", err))
			return
		}
		apply(settings.Thickness)
	}
	return n
}

func (n *numberSetting) set(value int) {
	if value != n.shown {
		n.shown = value
		n.show()
	}
}

func (n *numberSetting) show() {
	if n.shown == 0 {
		n.SetText("")
		return
	}
	n.SetText(strconv.Itoa(n.shown))
}
