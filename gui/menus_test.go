package gui

import (
	"image/color"
	"math"
	"slices"
	"testing"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/canvas"
	"fyne.io/fyne/v2/driver/desktop"
	"fyne.io/fyne/v2/test"
	"fyne.io/fyne/v2/theme"
	"fyne.io/fyne/v2/widget"
)

// contrast returns WCAG's ratio for a colour over a background, from their green parts, which serves for near greys.
func contrast(front, back color.Color) float64 {
	_, frontGreen, _, alpha := front.RGBA()
	_, backGreen, _, _ := back.RGBA()
	luminance := func(green uint32) float64 { return math.Pow((float64(green)/0xffff+0.055)/1.055, 2.4) + 0.05 }
	ratio := luminance(frontGreen+backGreen*(0xffff-alpha)/0xffff) / luminance(backGreen)
	return max(ratio, 1/ratio)
}

func TestShortcutsInMenusCanBeRead(t *testing.T) {
	app := test.NewTempApp(t)
	for _, light := range []bool{false, true} {
		app.Settings().SetTheme(compactTheme{light: light})
		item := &fyne.MenuItem{Label: "Open", Shortcut: &desktop.CustomShortcut{KeyName: fyne.KeyO, Modifier: fyne.KeyModifierControl}}
		var ratios []float64
		for _, object := range test.LaidOutObjects(widget.NewMenu(fyne.NewMenu("", item))) {
			if line, isText := object.(*canvas.Text); isText {
				ratios = append(ratios, contrast(line.Color, theme.Color(theme.ColorNameMenuBackground)))
			}
		}
		if len(ratios) < 2 || slices.Min(ratios) < 4.5 {
			t.Errorf("with light %t, the label and the shortcut have contrasts of %.1f", light, ratios)
		}
	}
}

func TestEveryMenuFitsALowWindow(t *testing.T) {
	for _, menu := range newHarness(t, sketch).menus.bar.Items {
		if height := widget.NewMenu(menu).MinSize().Height; height > 690 { // The bar takes the rest of 720.
			t.Errorf("%s is %g high", menu.Label, height)
		}
	}
}
