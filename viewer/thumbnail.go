package viewer

import (
	"context"
	"image"
	"image/draw"

	"github.com/unwedge/unwedge/viewer/render"
)

const (
	// A thumbnail resolves about so many details across its width. Its slabs are one such detail thick, so that they
	// average the noise away but blur nothing that could be seen.
	thumbnailDetails   = 100
	leastThumbnailSlab = 5
)

// Thumbnail holds small pictures of the slabs through a tomogram's middle.
type Thumbnail struct{ XY, XZ *image.Gray }

// ReadThumbnail returns a tomogram's thumbnail, with each picture as large as fits within a size in pixels.
func ReadThumbnail(path string, xySize, xzSize image.Point) (Thumbnail, error) {
	excerpt, err := render.NewExcerpt(path)
	if err != nil {
		return Thumbnail{}, err
	}
	shape := excerpt.Shape()
	slab := max(leastThumbnailSlab, shape[0]/thumbnailDetails)
	xy, xz := excerpt.Central(slab)
	if err := excerpt.Read(context.Background()); err != nil {
		return Thumbnail{}, err
	}
	return Thumbnail{shrunk(xy.Section(render.XY, shape[2]/2, slab), xySize), shrunk(xz.Section(render.XZ, shape[1]/2, slab), xzSize)}, nil
}

// shrunk draws a section within a size. It bins before it chooses black and white, since the noise would otherwise set them.
func shrunk(section render.Section, within image.Point) *image.Gray {
	slice := section.Cut()
	scale := min(float64(within.X)/float64(slice.NX), float64(within.Y)/float64(slice.NY))
	size := image.Pt(max(int(scale*float64(slice.NX)), 1), max(int(scale*float64(slice.NY)), 1))
	binned := slice.Crop([3]int{}, render.Shape(slice), max(slice.NX/(2*thumbnailDetails), 1))
	scene := render.Whole(binned, 0, render.NewHistogram(binned.Data).Auto)
	// The rounded size has not quite the slice's shape. A sliver is cropped, since an unfilled edge would be black.
	perPixel := min(scene.Span[0]/float64(size.X), scene.Span[1]/float64(size.Y))
	scene.Span = [2]float64{perPixel * float64(size.X), perPixel * float64(size.Y)}
	scene.Smooth = true
	picture := image.NewGray(image.Rectangle{Max: size})
	draw.Draw(picture, picture.Rect, scene.Image(size), image.Point{}, draw.Src)
	return picture
}
