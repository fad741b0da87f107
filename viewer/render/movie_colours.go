package render

import (
	"image"
	"image/color"
	"slices"
)

const movieGreys = 192

// indexed returns a frame in 256 colours: a scale of greys, and the rest chosen for that frame.
func indexed(frame *image.RGBA) *image.Paletted {
	result := image.NewPaletted(frame.Rect, nil)
	for level := range movieGreys {
		result.Palette = append(result.Palette, color.Gray{Y: uint8(255 * level / (movieGreys - 1))})
	}
	counts := make([]int, 1<<15)
	for pixel := range slices.Chunk(frame.Pix, 4) {
		if bin, coloured := binOf(pixel); coloured {
			counts[bin]++
		}
	}
	var bins []int // those in use, the commonest first
	for bin, count := range counts {
		if count > 0 {
			bins = append(bins, bin)
		}
	}
	slices.SortStableFunc(bins, func(a, b int) int { return counts[b] - counts[a] })
	// Colours that are far apart come first, so that a small marker keeps its hue beside a whole colour map.
	var chosen []int
	for _, apart := range []int{8 * 8, 4 * 4, 2 * 2, 1} {
		for _, bin := range bins {
			near := func(other int) bool { return binDistance(bin, other) < apart }
			if len(result.Palette) < 256 && !slices.ContainsFunc(chosen, near) {
				chosen = append(chosen, bin)
				result.Palette = append(result.Palette, binColour(bin))
			}
		}
	}
	indices := make([]uint8, len(counts))
	for _, bin := range bins {
		nearest := slices.MinFunc(chosen, func(a, b int) int { return binDistance(bin, a) - binDistance(bin, b) })
		indices[bin] = uint8(movieGreys + slices.Index(chosen, nearest))
	}
	for i := range result.Pix {
		result.Pix[i] = uint8((int(frame.Pix[4*i+1])*(movieGreys-1) + 127) / 255)
		if bin, coloured := binOf(frame.Pix[4*i:]); coloured {
			result.Pix[i] = indices[bin]
		}
	}
	return result
}

// binOf returns a pixel's colour with 5 bits a channel, and reports whether it is anything but grey.
func binOf(pixel []uint8) (bin int, coloured bool) {
	r, g, b := int(pixel[0]), int(pixel[1]), int(pixel[2])
	return r>>3<<10 | g>>3<<5 | b>>3, max(r, g, b)-min(r, g, b) >= 8
}

func binColour(bin int) color.RGBA {
	channel := func(shift int) uint8 { return uint8((bin >> shift & 31) * 255 / 31) }
	return color.RGBA{R: channel(10), G: channel(5), B: channel(0), A: 255}
}

// binDistance returns the squared distance between two bins.
func binDistance(a, b int) (distance int) {
	for shift := 0; shift < 15; shift += 5 {
		apart := a>>shift&31 - b>>shift&31
		distance += apart * apart
	}
	return distance
}
