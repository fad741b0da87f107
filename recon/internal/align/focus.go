package align

import (
	"iter"
	"math"
	"slices"

	"gonum.org/v1/gonum/blas/blas32"
	"gonum.org/v1/gonum/floats"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/fft"
	"github.com/unwedge/unwedge/recon/internal/imageops"
	"github.com/unwedge/unwedge/recon/internal/simd"
	"github.com/unwedge/unwedge/recon/internal/tomo"
)

// stripCount is how many strips across the axis the field is divided into.
// No ray passes through two strips, so each is independent evidence.
const stripCount = cellsAcross

// focusSide is about how many voxels wide the volume of a focus is. The time grows with the cube of that.
const focusSide = 130

// focus back-projects the views into a volume, and measures how sharp that is. It assumes no shape of the specimen.
//
// Matter is denser than its surroundings, so a volume in focus has high peaks on a low ground, and the mean of its cubes is
// greatest there. The gradient of that mean is the match of each view with the projection of the volume's squares. Those
// come from products of the other views, so a view's own noise doesn't hold it in place.
type focus struct {
	grid
	*focusMemory
	isOfCentres bool
	scale       float64 // turns sums of cubes into a skewness; 0 until the first measurement
}

// focusMemory holds the projector and the arrays that the foci of one geometry share.
type focusMemory struct {
	projector                    *tomo.Projector
	volume, squares, taper, rays []simd.Row
	images, predictions          *mrcio.Volume
	spectra, predicted           *fft.Spectra
	filterGains                  []float32
}

// newFocus returns a focus whose volume holds the specimen with room to spare.
// It is valid until the model loses a view or changes its angles.
func (c *comparison) newFocus(model *tiltModel) *focus {
	field := model.field
	bottom, top := c.profile.faces()
	rise := field[1] * math.Abs(math.Tan(radians(model.shared[termXAxisTilt])))
	thickness := min(max(1.3*(top-bottom)+rise, field[0]/4), field[0])
	if model.isRound {
		thickness = 0.8 * field[0]
	}
	if c.forFocus.views == nil {
		c.forFocus = c.softLevel(focusSide)
	}
	return c.newFocusAt(c.forFocus, model, thickness)
}

// softLevel returns the views binned to about the given side, without their finest detail, whose gradients the grid can't resolve.
func (p *pyramid) softLevel(side float64) pyramidLevel {
	finest := p.levels[len(p.levels)-1]
	factor := max(1, int(math.Round(max(p.size[0], p.size[1])/p.finestBinning()/side)))
	soft := pyramidLevel{factor * finest.binning, make([]imageops.Image, len(finest.views))}
	p.pool.For(len(soft.views), func(_, index int) {
		if finest.views[index].Pixels != nil {
			soft.views[index] = softened(finest.views[index].Binned(factor))
		}
	})
	return soft
}

// newFocusAt returns a focus on the views of a level, with a volume of the given thickness.
func (p *pyramid) newFocusAt(at pyramidLevel, model *tiltModel, thickness float64) *focus {
	f := p.newGrid(at, model.field, len(model.views))
	binning := f.pixel()
	g := tomo.Geometry{NX: f.width, NZ: max(8, int(thickness/binning)), Width: f.width, ShiftZ: model.depth / binning}
	weights := make([]float64, f.count)
	for i := range model.views {
		g.Angles = append(g.Angles, model.angleOf(&model.views[i]))
		weights[i] = 1
	}
	m := &focusMemory{
		projector: tomo.NewInterpolator(p.pool, g, weights), squares: imageops.NewBand(g.NZ * g.NX), taper: imageops.NewBand(g.NZ * g.NX),
		images: f.newImages(), predictions: f.newImages(), spectra: f.newSpectra(), predicted: f.newSpectra(),
	}
	m.volume, m.rays = m.projector.NewBands()
	// A hard edge would reward every shift that brings more of a feature inside.
	for i := range m.taper {
		x, z := float64(i%g.NX)-float64(g.NX-1)/2, float64(i/g.NX)-float64(g.NZ-1)/2
		m.taper[i] = *imageops.UniformBand(fade(x, f.span[0], 0.15*f.span[0]) * fade(z, float64(g.NZ), 0.12*float64(g.NZ)))
	}
	for kx := range f.columns() {
		m.filterGains = append(m.filterGains, float32(focusFilter(float64(kx)/float64(f.width))*2/float64(f.area())))
	}
	return &focus{grid: *f, focusMemory: m}
}

// focusFilter returns the filter's gain at a frequency in cycles a pixel.
// With the full ramp of a WBP, noise and the edges of membranes would dominate the cubes. With no ramp, films and frost would.
func focusFilter(fx float64) float64 {
	const rampPower, lowest = 0.5, 0.02
	return math.Pow(math.Hypot(fx, lowest), rampPower)
}

// stripSharpness holds each strip's part of the skewness of a volume.
type stripSharpness [stripCount]float64

// sum returns the skewness of the whole volume.
func (s stripSharpness) sum() float64 { return floats.Sum(s[:]) }

// scaleBy multiplies all later measurements by a factor.
func (f *focus) scaleBy(factor float64) { f.scale *= factor }

// sharpness measures the volume that a model gives. The first measurement sets the unit and the sign of all later ones.
func (f *focus) sharpness(model *tiltModel) stripSharpness { return f.measure(model, false) }

// measure returns the sharpness.
// If predicts is true, it also sets the predictions to the filtered projections of the volume's squares.
func (f *focus) measure(model *tiltModel, predicts bool) (sharpness stripSharpness) {
	predicts = predicts || f.scale == 0
	volume, squares := imageops.FlatBand(f.volume), imageops.FlatBand(f.squares)
	cubes := make([]float64, 0, f.height+imageops.BandHeight)
	energy := 0.0
	for y := range f.backProject(model) {
		simd.Multiply.Apply(squares, volume, imageops.FlatBand(f.taper), 0)
		if f.scale == 0 {
			energies := imageops.BandDot(f.squares, f.volume)
			energy += floats.Sum(energies[:])
		}
		simd.Multiply.Apply(squares, squares, volume, 0)
		lanes := imageops.BandDot(f.squares, f.volume)
		cubes = append(cubes, lanes[:]...)
		if predicts {
			f.projector.Forward(f.rays, f.squares)
			imageops.StoreBand(f.pool, f.predictions, y, f.rays) // This band's filtered views are no longer needed.
		}
	}
	if predicts {
		f.filter(f.predictions, f.predictions)
	}
	if f.scale == 0 && energy > 0 {
		voxels := float64(len(f.volume) * f.height)
		f.scale = math.Sqrt(voxels/energy) / energy
		if !f.isOfCentres {
			f.scale *= f.signOfMatter()
		}
	}
	for strip := range sharpness {
		sharpness[strip] = f.scale * floats.Sum(cubes[f.cellEdge(1, strip):f.cellEdge(1, strip+1)])
	}
	return sharpness
}

// signOfMatter returns 1 if matter is bright, and -1 if it is dark.
// It judges by the fine detail, since the filter gives frost a rim of the other sign.
func (f *focus) signOfMatter() float64 {
	sum := 0.0
	for _, stiffness := range f.stiffness() {
		sum += stiffness[0] + stiffness[1]
	}
	return math.Copysign(1, sum)
}

// backProject fills the volume with one band after another, and yields the first y of each.
// It leaves the aligned views in the images, and the filtered ones in the predictions.
func (f *focus) backProject(model *tiltModel) iter.Seq[int] {
	return func(yield func(int) bool) {
		f.stretch(f.images, model.unstretched())
		f.filter(f.predictions, f.images)
		for y := 0; y < f.height; y += imageops.BandHeight {
			imageops.LoadBand(f.pool, f.rays, f.predictions, y)
			f.projector.Backward(f.volume, f.rays)
			if !yield(y) {
				return
			}
		}
	}
}

// filter applies [focusFilter] along x. The filter is its own transpose.
func (f *focus) filter(dst, src *mrcio.Volume) {
	f.spectra.Forward(src)
	size := f.height * 2 * f.spectra.Lanes
	for kx, gain := range f.filterGains {
		blas32.Scal(gain, blas32.Vector{N: size, Inc: 1, Data: f.spectra.Data[kx*size:]})
	}
	f.spectra.Inverse(dst)
}

// ofCentres returns a focus on the centres about which the views are symmetric. It shares this focus's memory.
// The reach is the radius of the largest object, as a share of the field's longer side.
//
// Each view sees another part of a smooth membrane edge-on, so drifting views bend the membrane and leave it sharp.
// But a vesicle or a tube has one centre for all views, which serves as a marker.
func (f *focus) ofCentres(reachShare float64) *focus {
	centres := &focus{grid: f.grid, focusMemory: f.focusMemory, isOfCentres: true}
	centres.views = make([]imageops.Image, len(f.views))
	var indices []int
	for index, view := range f.views {
		if view.Pixels != nil {
			indices = append(indices, index)
		}
	}
	for group := range slices.Chunk(indices, simd.RowLanes) {
		f.mapSymmetry(centres.views, group, reachShare)
	}
	return centres
}

// mapSymmetry makes a map for each of the views with the given indices in the stack.
// Each pixel of a map is the sum of the products of the view's pixels that lie opposite each other about it.
func (f *focus) mapSymmetry(maps []imageops.Image, indices []int, reachShare float64) {
	width, height := f.views[indices[0]].Width, f.views[indices[0]].Height
	reach := int(reachShare * float64(max(width, height)))
	// The lanes are the views. The second copy is turned by 180°, so that opposite pixels run the same way.
	upright, turned := imageops.NewBand(width*height), imageops.NewBand(width*height)
	for lane, index := range indices {
		maps[index] = imageops.NewImage(width, height)
		for at, value := range f.views[index].Pixels {
			upright[at][lane] = value
			turned[len(turned)-1-at][lane] = value
		}
	}
	f.pool.For(height, func(_, y int) {
		for x := range width {
			var sum simd.Row
			for dy := 1; dy < min(reach, y+1, height-y); dy++ {
				across := min(int(math.Sqrt(float64(reach*reach-dy*dy))), x, width-1-x)
				above, below := (y-dy)*width+x-across, len(turned)-1-((y+dy)*width+x+across)
				products := simd.DotRows(upright[above:][:2*across+1], turned[below:])
				simd.Add.Apply(sum[:], sum[:], products[:], 0)
			}
			for lane, index := range indices {
				maps[index].Pixels[y*width+x] = max(sum[lane], 0) // An edge gives a negative sum, and marks no centre.
			}
		}
	})
	for _, index := range indices {
		// A centre is sharper than a pixel. Without a blur, its cube would be greatest where it lies on a voxel.
		maps[index] = softened(maps[index])
		maps[index].Subtract(blurred(maps[index], 2))
	}
}
