package gui

import (
	"cmp"
	"fmt"
	"math"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/widget"

	"github.com/unwedge/unwedge/recon"
)

const strengthHelp = "0 keeps the measured data; 1 is the smoothest."

// strengthSetting is a slider that acts when it is let go, since each change takes a pass of the network.
type strengthSetting struct {
	*widget.Slider
	content *fyne.Container
	shown   float64
	moved   func(strength *float64) // optional: hears of a drag, and then nil
}

// strength gives apply nil for the default.
func (ui *controls) strength(apply func(*float64)) *strengthSetting {
	s, number := &strengthSetting{Slider: widget.NewSlider(0, 1), shown: -1}, newText("", valueText.aligned(fyne.TextAlignTrailing))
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
