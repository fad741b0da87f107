package render

import (
	"cmp"
	"image"
	"image/color"
	"math"

	"golang.org/x/image/draw"
	"gonum.org/v1/gonum/spatial/r3"

	"github.com/unwedge/unwedge/mrcio"
)

const (
	movingPixels = 40_000 // the most rays that a moving picture sends through its region's outline
	// The lengths of the steps along a ray, in voxels.
	stillStep, movingStep = 0.6, 1.0
	haze                  = 0.5 // how far the back of a region fades into the background
	darkening             = 0.3 // the most light that one shadow takes
	edgeContrast          = 14  // A pixel that differs by more levels from a neighbour is traced again, with four rays.
)

// tracer draws lit surfaces and balls, with parallel rays. A depth is a distance behind the viewport's slice.
type tracer struct {
	viewport
	direction r3.Vec
	step      float64
	back      float64 // the depth of the region's furthest corner
	bodies    []*body
	faces     [][]halfSpace // the bounds of each body
	balls     ballTiles

	depths  *mrcio.Volume // at each pixel, from the top
	shadows []shadow
}

// hit is what a ray meets first. Its colour is transparent if that is nothing.
type hit struct {
	depth  float64
	colour color.RGBA
}

// newTracer returns a tracer for a viewport. While the scene moves, the tracer has fewer pixels.
func newTracer(view viewport, bodies []*body) *tracer {
	region := view.Solid.Region
	t := &tracer{viewport: view, direction: r3.Scale(-1, view.Slice.Normal()), step: stillStep, bodies: bodies}
	if view.Solid.Moving {
		t.step = movingStep
		outline := 4 * Reach(region, view.Slice.Across) * Reach(region, view.Slice.Up) * view.scale * view.scale
		shrink := min(1, math.Sqrt(movingPixels/min(outline, float64(view.size.X*view.size.Y))))
		t.size = image.Pt(int(math.Ceil(shrink*float64(view.size.X))), int(math.Ceil(shrink*float64(view.size.Y))))
		t.scale *= float64(t.size.X) / float64(view.size.X)
	}
	t.back = Reach(region, t.direction)
	for _, b := range bodies {
		t.faces = append(t.faces, view.Solid.faces(b.Grid.Bounds()))
	}
	t.balls = newBallTiles(t.viewport)
	return t
}

// trace returns the hit of the ray through a place, in pixels from the top left corner.
func (t *tracer) trace(x, y float64) hit {
	depth, normal, colour := t.balls.trace(x, y)
	start := t.Slice.At((x-float64(t.size.X)/2)/t.scale, (float64(t.size.Y)/2-y)/t.scale)
	for i, b := range t.bodies {
		near, far, outward := crossing(t.faces[i], start, t.direction)
		index, distance, found := t.meet(b, start, t.direction, near, min(far, depth))
		if !found {
			continue
		}
		depth = distance
		colour = b.colour(index)
		if depth > near {
			outward = b.normal(index)
		}
		if b.labels == nil {
			colour = cmp.Or(t.labelUnder(b.Grid.Position(index), outward), colour)
		}
		if depth == near { // The ray starts inside, so it meets the flat cap of a cut.
			colour = paler(colour)
			outward = r3.Unit(r3.Sub(outward, t.direction)) // A cap that is seen at a slant would be too dark to stand out.
		}
		normal = r3.Vec{X: r3.Dot(outward, t.Slice.Across), Y: r3.Dot(outward, t.Slice.Up), Z: -r3.Dot(outward, t.direction)}
	}
	if colour.A == 0 {
		return hit{depth: t.back}
	}
	return hit{depth, lit(colour, normal)}
}

// labelUnder returns the colour of any label just under a place on the density's surface. A segmentation seldom reaches exactly as far as
// the density does, and the two would otherwise show in patches.
func (t *tracer) labelUnder(position, outward r3.Vec) color.NRGBA {
	const deepest = 3 // voxels
	inward := r3.Scale(-1, outward)
	for i, b := range t.bodies {
		if b.labels == nil {
			continue
		}
		near, far, _ := crossing(t.faces[i], position, inward)
		if index, _, found := t.meet(b, position, inward, max(near, 0), min(far, deepest*b.Grid.VoxelSize)); found {
			return b.colour(index)
		}
	}
	return color.NRGBA{}
}

// meet returns where a ray first meets a body between two distances that lie within its bounds: in its voxels, and as a distance.
func (t *tracer) meet(b *body, start, direction r3.Vec, near, far float64) (index r3.Vec, distance float64, found bool) {
	if near >= far {
		return index, 0, false
	}
	index = b.Grid.Index(along(start, direction, near))
	length := (far - near) / b.Grid.VoxelSize
	voxels := b.enter(index, direction, length, t.step)
	return along(index, direction, voxels), near + voxels*b.Grid.VoxelSize, voxels < length
}

func paler(colour color.NRGBA) color.NRGBA {
	pale := func(level uint8) uint8 { return level + (255-level)/3 }
	return color.NRGBA{R: pale(colour.R), G: pale(colour.G), B: pale(colour.B), A: 255}
}

// The main light comes from the upper left. It glints where a normal points halfway between it and the eye.
var (
	keyLight = r3.Unit(r3.Vec{X: -0.45, Y: 0.55, Z: 0.7})
	glinting = r3.Unit(r3.Add(keyLight, Axis(2)))
)

// lit returns a colour as it looks on a surface whose normal points across, up and towards the eye.
func lit(colour color.NRGBA, normal r3.Vec) color.RGBA {
	const gloss = 0.35 // the share of white in a glint
	diffuse := min(0.28+0.4*max(r3.Dot(normal, keyLight), 0)+0.42*max(normal.Z, 0), 1)
	glint := r3.Dot(normal, glinting)
	for range 5 {
		glint *= glint
	}
	channel := func(level uint8) uint8 { return uint8(diffuse*float64(level)*(1-gloss*glint) + 255*gloss*glint) }
	return color.RGBA{R: channel(colour.R), G: channel(colour.G), B: channel(colour.B), A: 255}
}

// shadow holds the depths of a picture, blurred over a radius. What lies deeper than its surroundings gets less light.
type shadow struct {
	depths *mrcio.Volume
	bin    float64 // pixels to a sample
	radius float64
}

// castShadows blurs the depths at three scales: for outlines, crevices and hollows.
func (t *tracer) castShadows() {
	const samples = 2 // to a radius
	diagonal := r3.Norm(t.Solid.Region.Size())
	for _, share := range []float64{1.0 / 300, 1.0 / 70, 1.0 / 18} {
		s := shadow{radius: share * diagonal}
		bin := max(int(s.radius*t.scale/samples), 1)
		s.bin = float64(bin)
		s.depths = t.depths.Crop([3]int{}, Shape(t.depths), bin)
		lowPass(s.depths, lowPassKernel(4*s.radius*t.scale/s.bin))
		t.shadows = append(t.shadows, s)
	}
}

// shade returns the red, green, blue and alpha of a hit at a place, with shadows and haze.
func (t *tracer) shade(h hit, x, y float64) (levels [4]float64) {
	if h.colour.A == 0 {
		return levels
	}
	light := 1.0
	for _, s := range t.shadows {
		around := interpolate(s.depths, float32(x/s.bin-0.5), float32(y/s.bin-0.5), 0)
		if below := (h.depth - float64(around)) / s.radius; below > 0 {
			light *= 1 - darkening*below/(below+0.7)
		}
	}
	behind := (h.depth + t.back) / (2 * t.back)
	faded := min(haze*behind*behind, haze)
	background := t.Solid.Background
	mix := func(own, other uint8) float64 { return (1-faded)*light*float64(own) + faded*float64(other) }
	return [4]float64{mix(h.colour.R, background.R), mix(h.colour.G, background.G), mix(h.colour.B, background.B), 255}
}

// draw lays the surfaces and balls over dst, which is a part of a viewport of a size.
func (t *tracer) draw(dst *image.RGBA, size image.Point) {
	if len(t.bodies) == 0 && t.balls.tiles == nil {
		return
	}
	whole := image.Rectangle{Max: t.size}
	first := image.NewRGBA(whole)
	t.depths = mrcio.NewVolume(t.size.X, t.size.Y, 1)
	t.eachPixel(func(x, y int) {
		h := t.trace(float64(x)+0.5, float64(y)+0.5)
		first.SetRGBA(x, y, h.colour)
		t.depths.Data[y*t.size.X+x] = float32(h.depth)
	})
	t.castShadows()
	picture := image.NewRGBA(whole)
	t.eachPixel(func(x, y int) { picture.SetRGBA(x, y, t.finish(first, x, y)) })
	inRows(size.Y, func(first, end int) {
		rows := dst.SubImage(image.Rect(0, first, size.X, end)).(*image.RGBA)
		draw.ApproxBiLinear.Scale(rows, image.Rectangle{Max: size}, picture, whole, draw.Over, nil)
	})
}

func (t *tracer) eachPixel(work func(x, y int)) {
	inRows(t.size.Y, func(first, end int) {
		for y := first; y < end; y++ {
			for x := range t.size.X {
				work(x, y)
			}
		}
	})
}

// rotatedGrid holds the places of four rays in a pixel. No two share a row or a column, which suits edges at any angle.
var rotatedGrid = [4][2]float64{{0.375, 0.125}, {0.875, 0.375}, {0.625, 0.875}, {0.125, 0.625}}

// finish returns a pixel's final colour, given a picture of the first rays' hits.
func (t *tracer) finish(first *image.RGBA, x, y int) color.RGBA {
	var levels [4]float64
	if !t.Solid.Moving && t.onEdge(first, x, y) {
		for _, offset := range rotatedGrid {
			atX, atY := float64(x)+offset[0], float64(y)+offset[1]
			for channel, level := range t.shade(t.trace(atX, atY), atX, atY) {
				levels[channel] += level / float64(len(rotatedGrid))
			}
		}
	} else {
		levels = t.shade(hit{float64(t.depths.At(x, y, 0)), first.RGBAAt(x, y)}, float64(x)+0.5, float64(y)+0.5)
	}
	return color.RGBA{R: uint8(levels[0]), G: uint8(levels[1]), B: uint8(levels[2]), A: uint8(levels[3])}
}

// onEdge reports whether a pixel's colour or depth is far from that of a neighbour.
func (t *tracer) onEdge(first *image.RGBA, x, y int) bool {
	const steepest = 4 // pixels of depth
	own := first.RGBAAt(x, y)
	differs := func(a, b uint8) bool { return max(a, b)-min(a, b) > edgeContrast }
	for _, at := range [4]image.Point{{max(x-1, 0), y}, {min(x+1, t.size.X-1), y}, {x, max(y-1, 0)}, {x, min(y+1, t.size.Y-1)}} {
		other := first.RGBAAt(at.X, at.Y)
		gap := math.Abs(float64(t.depths.At(x, y, 0)-t.depths.At(at.X, at.Y, 0))) * t.scale
		if gap > steepest || differs(own.R, other.R) || differs(own.G, other.G) || differs(own.B, other.B) {
			return true
		}
	}
	return false
}
