package pane

import (
	"image"
	"image/draw"
)

// Centred returns a picture at its own scale, in the middle of an image of a size.
func Centred(picture *image.RGBA, size image.Point) *image.RGBA {
	if picture.Rect.Size() == size {
		return picture
	}
	framed := image.NewRGBA(image.Rectangle{Max: size})
	draw.Draw(framed, picture.Rect.Add(size.Sub(picture.Rect.Size()).Div(2)), picture, image.Point{}, draw.Src)
	return framed
}
