package render

import (
	"image"
	"image/color"

	"gonum.org/v1/plot/palette"
	"gonum.org/v1/plot/palette/moreland"
)

// Palette is a colour map.
type Palette int

// The palettes. Projects store their numbers.
const (
	Grey      Palette = iota
	Heat              // for power
	Diverging         // for differences: blue, pale, red
	Viridis
	Magma
	Red // This and the rest are single tints, which rise from black.
	Green
	Cyan
	Magenta
	Yellow
	PaletteCount
)

func (p Palette) String() string {
	return [...]string{"Grey", "Heat", "Blue–red", "Viridis", "Magma", "Red", "Green", "Cyan", "Magenta", "Yellow"}[p]
}

// Colour returns the colour of a level, from 0 at the black limit to 255 at the white one.
func (p Palette) Colour(level uint8) color.NRGBA {
	pixel := palettes[p][level]
	return color.NRGBA{R: pixel[0], G: pixel[1], B: pixel[2], A: pixel[3]}
}

// IsTint reports whether the palette has only one hue.
func (p Palette) IsTint() bool { return p >= Red }

// Coloured returns an image of 8-bit greys in the palette's colours, and any other image as it is.
func (p Palette) Coloured(picture image.Image) image.Image {
	grey, isGrey := picture.(*image.Gray)
	if !isGrey || p == Grey {
		return picture
	}
	coloured := &image.Paletted{Pix: grey.Pix, Stride: grey.Stride, Rect: grey.Rect}
	for level := range 256 {
		coloured.Palette = append(coloured.Palette, p.Colour(uint8(level)))
	}
	return coloured
}

// palettes holds each level's colour as the four bytes of an RGBA pixel.
var palettes = [PaletteCount][256][4]uint8{
	Grey:      ramp(0xffffff),
	Heat:      tabulate(moreland.BlackBody()),
	Diverging: tabulate(moreland.SmoothBlueRed()),
	Viridis:   perceptual(0x440154, 0x472d7b, 0x3b528b, 0x2c728e, 0x21918c, 0x28ae80, 0x5ec962, 0xaddc30, 0xfde725),
	Magma:     perceptual(0x000004, 0x1d1147, 0x51127c, 0x832681, 0xb73779, 0xe75263, 0xfc8961, 0xfec488, 0xfcfdbf),
	Red:       ramp(0xff3048),
	Green:     ramp(0x28f078),
	Cyan:      ramp(0x20e0ff),
	Magenta:   ramp(0xff40ff),
	Yellow:    ramp(0xffe020),
}

// RGB returns the opaque colour that is written 0xRRGGBB.
func RGB(hex uint32) color.NRGBA {
	return color.NRGBA{R: uint8(hex >> 16), G: uint8(hex >> 8), B: uint8(hex), A: 255}
}

// ramp returns the levels from black to a colour.
func ramp(hex uint32) (table [256][4]uint8) {
	top := RGB(hex)
	for level := range table {
		dimmed := func(channel uint8) uint8 { return uint8(int(channel) * level / 255) }
		table[level] = [4]uint8{dimmed(top.R), dimmed(top.G), dimmed(top.B), 255}
	}
	return table
}

// perceptual returns levels that pass through some colours, and whose lightness rises evenly.
func perceptual(hexes ...uint32) [256][4]uint8 {
	var controls []color.Color
	for _, hex := range hexes {
		controls = append(controls, RGB(hex))
	}
	colours, _ := moreland.NewLuminance(controls) // It fails only if their lightness doesn't rise.
	return tabulate(colours)
}

func tabulate(colours palette.ColorMap) (table [256][4]uint8) {
	colours.SetMin(0)
	colours.SetMax(256)
	for level := range table {
		colour, _ := colours.At(float64(level) + 0.5) // At fails only outside the range.
		r, g, b, _ := colour.RGBA()
		table[level] = [4]uint8{uint8(r >> 8), uint8(g >> 8), uint8(b >> 8), 255}
	}
	return table
}
