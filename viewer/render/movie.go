package render

import (
	"cmp"
	"context"
	"image"
	"image/color"
	"image/gif"
	"io"

	"github.com/unwedge/unwedge/mrcio/safefile"
)

// MaxMovieSide is the most pixels along a frame's side, since all frames are held until they are written.
const MaxMovieSide = 1024

const (
	movieGreys = 192
	frameDelay = 8 // hundredths of a second
)

// moviePalette is greys, and then four levels of each of red, green and blue.
func moviePalette() (colours color.Palette) {
	for level := range movieGreys {
		colours = append(colours, color.Gray{Y: uint8(255 * level / (movieGreys - 1))})
	}
	for i := range uint8(64) {
		colours = append(colours, color.RGBA{R: 85 * (i >> 4), G: 85 * (i >> 2 & 3), B: 85 * (i & 3), A: 255})
	}
	return colours
}

// WriteMovie saves some frames of one size as a GIF that loops, and replaces path atomically.
func WriteMovie(ctx context.Context, path string, frames int, frame func(index int) (*image.RGBA, error)) error {
	var movie gif.GIF
	colours := moviePalette()
	for index := range frames {
		picture, err := frame(index)
		if err := cmp.Or(err, ctx.Err()); err != nil {
			return err
		}
		indexed := image.NewPaletted(picture.Rect, colours)
		for i := range indexed.Pix {
			r, g, b := int(picture.Pix[4*i]), int(picture.Pix[4*i+1]), int(picture.Pix[4*i+2])
			if max(r, g, b)-min(r, g, b) < 24 {
				indexed.Pix[i] = uint8((g*(movieGreys-1) + 127) / 255)
			} else {
				indexed.Pix[i] = uint8(movieGreys + (r+42)/85<<4 + (g+42)/85<<2 + (b+42)/85)
			}
		}
		movie.Image, movie.Delay = append(movie.Image, indexed), append(movie.Delay, frameDelay)
	}
	return safefile.Write(path, func(file io.Writer) error { return gif.EncodeAll(file, &movie) })
}
