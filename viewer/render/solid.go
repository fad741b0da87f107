package render

import (
	"image"
	"image/color"
	"image/draw"
	"math"
	"slices"

	"gonum.org/v1/gonum/spatial/r3"
)

// Style is a way to show a region in three dimensions.
type Style int

// The styles. The first three are projections. Projects store their numbers.
const (
	Mean Style = iota
	Minimum
	Maximum
	DarkSurface   // encloses the lowest values
	BrightSurface // encloses the highest values
	DenseSurface  // whichever of those two the data suggest
	StyleCount
)

func (s Style) String() string {
	return [...]string{"Mean", "Minimum", "Maximum", "Dark surface", "Bright surface", "Surface"}[s]
}

// IsSurface reports whether a style is a surface, and not a projection.
func (s Style) IsSurface() bool { return s >= DarkSurface }

// Finish is the colour of a surface. Projects store its number.
type Finish int

// The finishes.
const (
	Ivory Finish = iota
	Steel
	Gold
	Coral
	Sage
	Lilac
	Slate
	FinishCount
)

func (f Finish) String() string {
	return [...]string{"Ivory", "Blue", "Gold", "Coral", "Green", "Lilac", "Grey"}[f]
}

func (f Finish) colour() color.NRGBA {
	return RGB([...]uint32{0xf0ebe0, 0x9ec8f8, 0xf0c566, 0xf09a86, 0x9fcf9c, 0xc3aae6, 0xb4b8be}[f])
}

// Clip is a plane that cuts off one side of a region. The zero value cuts nothing.
type Clip struct {
	Towards [3]float64 `json:"towards"` // the direction of the side that is cut off
	Share   float64    `json:"share"`   // how far the plane has gone through the region, from 0 to 1
}

// Solid makes a scene show a region in three dimensions, as seen from in front of its slice. The zero value shows the slice itself.
type Solid struct {
	Region r3.Box
	Style  Style
	// Enclosed is the share of the region's voxels inside a surface, since a share suits any units. With 0, the data decide.
	Enclosed float64
	// Dust hides the pieces of a surface that hold less than a ball of this diameter. With 0, the data decide.
	Dust       float64
	Rough      bool // A noisy surface is filtered only by the scene's low-pass.
	Finish     Finish
	Clip       Clip
	Background color.NRGBA
	NoDensity  bool // Only segmentations and markers show.
	NoBox      bool
	Moving     bool // draw coarsely, and fast
}

// halfSpace holds the positions that lie no further than a limit along a unit vector.
type halfSpace struct {
	normal r3.Vec
	limit  float64
}

// beyond returns how far a position lies outside.
func (h halfSpace) beyond(position r3.Vec) float64 { return r3.Dot(h.normal, position) - h.limit }

// cutOff reports whether a position lies outside any of some half-spaces.
func cutOff(faces []halfSpace, position r3.Vec) bool {
	return slices.ContainsFunc(faces, func(face halfSpace) bool { return face.beyond(position) > 0 })
}

// Reach returns how far a box extends from its centre, along a unit vector.
func Reach(box r3.Box, direction r3.Vec) float64 {
	size := box.Size()
	return (math.Abs(direction.X)*size.X + math.Abs(direction.Y)*size.Y + math.Abs(direction.Z)*size.Z) / 2
}

// faces returns the half-spaces that bound what the clipping plane leaves of a box.
func (s Solid) faces(box r3.Box) (faces []halfSpace) {
	for axis := range 3 {
		faces = append(faces, halfSpace{Axis(axis), Array(box.Max)[axis]}, halfSpace{r3.Scale(-1, Axis(axis)), -Array(box.Min)[axis]})
	}
	if s.Clip.Share > 0 && s.Clip.Towards != [3]float64{} {
		normal := r3.Unit(Vec(s.Clip.Towards))
		faces = append(faces, halfSpace{normal, r3.Dot(normal, s.Region.Center()) + (1-2*s.Clip.Share)*Reach(s.Region, normal)})
	}
	return faces
}

// crossing returns the distances from start at which a ray enters and leaves some half-spaces, and the normal where it enters.
// It misses them unless near is less than far.
func crossing(faces []halfSpace, start, direction r3.Vec) (near, far float64, normal r3.Vec) {
	near, far = math.Inf(-1), math.Inf(1)
	for _, face := range faces {
		slope := r3.Dot(face.normal, direction)
		beyond := face.beyond(start)
		switch distance := -beyond / slope; {
		case slope == 0 && beyond > 0:
			return 0, 0, normal
		case slope < 0 && distance > near:
			near, normal = distance, face.normal
		case slope > 0 && distance < far:
			far = distance
		}
	}
	return near, far, normal
}

// solidCut remembers all that is prepared for one picture's 3D view.
type solidCut struct {
	density density
	labels  labelBodies
}

// bodies returns the surfaces of a picture and of a scene's segmentations.
func (c *solidCut) bodies(picture Picture, scene Scene) (bodies []*body) {
	if c.density.prepare(picture, scene) && scene.Solid.Style.IsSurface() {
		bodies = append(bodies, c.density.surface(scene.Solid))
	} else {
		c.density.asked, c.density.found = Surface{}, Surface{}
	}
	return append(bodies, c.labels.of(scene)...)
}

// draw shows a picture's region in some columns of dst.
func (c *solidCut) draw(dst *image.RGBA, picture Picture, view viewport, columns [2]int) {
	if picture.Volume == nil || picture.Blocks != nil || view.scale <= 0 {
		*c = solidCut{}
		return
	}
	part := dst.SubImage(image.Rect(columns[0], 0, columns[1], view.size.Y)).(*image.RGBA)
	if part.Rect.Empty() {
		return
	}
	bodies := c.bodies(picture, view.Scene)
	draw.Draw(part, part.Rect, image.NewUniform(view.Solid.Background), image.Point{}, draw.Src)
	if c.density.Volume != nil && !view.Solid.Style.IsSurface() {
		values := c.density.project(view)
		shading := projectionContrast(values, picture)
		viewport{Scene{Smooth: true}, view.size, view.scale}.resample(dst, values, columns, shading, picture.paint)
	}
	rays := newTracer(view, bodies)
	rays.draw(part, view.size)
	if !view.Solid.NoBox {
		rays.drawBox(part, view)
	}
}

// drawSolid draws a scene's 3D view.
func (p *Painter) drawSolid(dst *image.RGBA, view viewport, edges [3]int) {
	if first, second := &p.solids[0], &p.solids[1]; second.density.key.source == view.Picture.Source {
		*first, *second = *second, *first // A blink has changed sides.
	}
	for side, picture := range [2]Picture{view.Picture, view.Other} {
		if side == 1 {
			view.LowPass = view.OtherSmoothing.LowPass
		}
		p.solids[side].draw(dst, picture, view, [2]int(edges[side:]))
	}
}

// Surface describes the surface of the last scene's first picture. It is zero if there was none.
func (p *Painter) Surface() Surface { return p.solids[0].density.found }
