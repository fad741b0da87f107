package pane

import (
	"image/color"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/canvas"
)

var badgeColour = color.NRGBA{R: 0x0b, G: 0x0d, B: 0x10, A: 0xb8}

const badgePadding = 5

// badge is a few words that stay legible over any image.
type badge struct {
	plate   *canvas.Rectangle
	text    *canvas.Text
	footing fyne.Size // room to leave under the words
}

func newBadge(parent *fyne.Container) *badge {
	b := &badge{
		plate: &canvas.Rectangle{FillColor: badgeColour, CornerRadius: 3},
		text:  &canvas.Text{Color: color.Gray{Y: 0xe8}, TextSize: 11},
	}
	parent.Add(b.plate)
	parent.Add(b.text)
	return b
}

// place shows words, or hides the badge if there are none. The shares say which
// point of the badge lies at the position: 0, 0 is its top left.
func (b *badge) place(words string, position fyne.Position, shareAcross, shareDown float32) {
	setVisible(b.plate, words != "")
	setVisible(b.text, words != "")
	if words == "" {
		return
	}
	b.text.Text = words
	inner := b.text.MinSize()
	size := fyne.NewSize(max(inner.Width, b.footing.Width)+2*badgePadding, inner.Height+b.footing.Height+4)
	corner := position.SubtractXY(size.Width*shareAcross, size.Height*shareDown)
	b.plate.Resize(size)
	b.plate.Move(corner)
	b.text.Resize(inner)
	b.text.Move(corner.AddXY(badgePadding, 2))
}
