package render

import (
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"image"
	"image/color"
	"image/gif"
	"image/png"
	"io"
	"math"
	"path/filepath"
	"slices"
	"strings"

	"github.com/unwedge/unwedge/mrcio/safefile"
)

// SliceImage returns a grey image of a section, which must exist, at one pixel a voxel. It has 16 bits
// a pixel if deep is set, and otherwise 8.
func SliceImage(section Section, contrast Contrast, deep bool) image.Image {
	slice := section.Cut()
	bounds := image.Rect(0, 0, slice.NX, slice.NY)
	if deep {
		picture := image.NewGray16(bounds)
		shade := contrast.shader(65535)
		for i, value := range slice.Data {
			picture.SetGray16(i%slice.NX, slice.NY-1-i/slice.NX, color.Gray16{Y: uint16(shade.level(value))})
		}
		return picture
	}
	picture := image.NewGray(bounds)
	shade := contrast.shader(255)
	for i, value := range slice.Data {
		picture.SetGray(i%slice.NX, slice.NY-1-i/slice.NX, color.Gray{Y: uint8(shade.level(value))})
	}
	return picture
}

// SlicePaths names the files for the slices first to last, counted from 0. One
// slice keeps the path; several get their numbers from 1, as in name_0007.png.
func SlicePaths(path string, first, last int) []string {
	if first == last {
		return []string{path}
	}
	extension := filepath.Ext(path)
	var paths []string
	for index := first; index <= last; index++ {
		paths = append(paths, fmt.Sprintf("%s_%04d%s", strings.TrimSuffix(path, extension), index+1, extension))
	}
	return paths
}

// WritePNG saves an image, replacing path atomically.
func WritePNG(path string, picture image.Image) error {
	return safefile.Write(path, func(file io.Writer) error { return png.Encode(file, picture) })
}

// writePrintPNG is [WritePNG] with a resolution, in pixels an inch.
func writePrintPNG(path string, picture image.Image, dpi int) error {
	const afterHeader, inchesAMetre = 33, 1000 / 25.4
	var encoded bytes.Buffer
	if err := png.Encode(&encoded, picture); err != nil {
		return err
	}
	perMetre := binary.BigEndian.AppendUint32(nil, uint32(math.Round(float64(dpi)*inchesAMetre)))
	chunk := slices.Concat([]byte("\x00\x00\x00\x09pHYs"), perMetre, perMetre, []byte{1})
	chunk = binary.BigEndian.AppendUint32(chunk, crc32.ChecksumIEEE(chunk[4:]))
	return safefile.Write(path, func(file io.Writer) error {
		_, err := file.Write(slices.Insert(encoded.Bytes(), afterHeader, chunk...))
		return err
	})
}

// MaxMovieSide limits the pixels along a frame's side, since all frames are held in memory until they are written.
const MaxMovieSide = 1024

const frameDelay = 8 // hundredths of a second

// WriteMovie saves some frames of one size as a GIF that loops, and replaces path atomically.
func WriteMovie(ctx context.Context, path string, frames int, frame func(index int) (*image.RGBA, error)) error {
	var movie gif.GIF
	for index := range frames {
		picture, err := frame(index)
		if err := cmp.Or(err, ctx.Err()); err != nil {
			return err
		}
		movie.Image, movie.Delay = append(movie.Image, indexed(picture)), append(movie.Delay, frameDelay)
	}
	return safefile.Write(path, func(file io.Writer) error { return gif.EncodeAll(file, &movie) })
}
