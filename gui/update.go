package gui

import (
	"slices"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/widget"
)

// Fyne redraws a widget whenever it is set. These setters touch it only if it
// differs, which is what makes it cheap to sync the whole window on every event.

func setVisible(object fyne.CanvasObject, visible bool) {
	if visible && !object.Visible() {
		object.Show()
	} else if !visible && object.Visible() {
		object.Hide()
	}
}

func setEnabled(enabled bool, controls ...fyne.Disableable) {
	for _, control := range controls {
		switch {
		case enabled != control.Disabled():
		case enabled:
			control.Enable()
		default:
			control.Disable()
		}
	}
}

func setButton(button *button, label string, icon fyne.Resource, importance widget.Importance) {
	if button.Text != label || button.Icon != icon || button.Importance != importance {
		button.Text, button.Icon, button.Importance = label, icon, importance
		button.Refresh()
	}
}

// setPressed shows a flat button as on or off.
func setPressed(button *button, pressed bool) {
	importance := widget.LowImportance
	if pressed {
		importance = widget.MediumImportance
	}
	setButton(button, button.Text, button.Icon, importance)
}

func setSelect(list *choice, options []string, selected string) {
	if list.Selected != selected || !slices.Equal(list.Options, options) {
		list.Options, list.Selected = options, selected
		list.Refresh()
	}
}

// setSlider shows a value from 0 to count-1.
func setSlider(slider *widget.Slider, value, count int) {
	if last := float64(max(count-1, 1)); slider.Value != float64(value) || slider.Max != last {
		slider.Value, slider.Max = float64(value), last
		slider.Refresh()
	}
}
