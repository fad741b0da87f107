package align

import (
	"iter"
	"math"

	"gonum.org/v1/gonum/blas/blas32"
	"gonum.org/v1/gonum/floats"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/fft"
	"github.com/unwedge/unwedge/recon/internal/imageops"
	"github.com/unwedge/unwedge/recon/internal/simd"
	"github.com/unwedge/unwedge/recon/internal/tomo"
)

// Strips is how many strips across the axis a [Sharpness] is kept in. No ray joins two of them, so each is evidence of its own.
const Strips = cellsAcross

// focusSide is about how many voxels wide a focus is. Its time goes with the cube of that.
const focusSide = 130

// Focus back-projects the views into a volume, and measures how sharp that is.
//
// Matter is denser than its surroundings, so a volume in focus has high peaks on a low ground, and the mean
// of its cubes is greatest there. The slope of that mean is the match of each view with the projection of the
// volume's squares. Those come from products of the other views, so a view's own noise doesn't hold it in place.
type Focus struct {
	frame
	*focusMemory
	isOfCentres bool
	scale       float64 // turns sums of cubes into a skewness; 0 until the first measure
}

// focusMemory is what the foci of one geometry share.
type focusMemory struct {
	projector                    *tomo.Projector
	volume, squares, taper, rays []simd.Row
	images, predictions          *mrcio.Volume
	spectra, predicted           *fft.Spectra
	filterGains                  []float32
}

// NewFocus serves a model until that loses a view or changes its angles. The volume is so many of the stack's pixels thick.
func (v *Views) NewFocus(model *Model, thickness float64) *Focus {
	if v.forFocus.views == nil {
		v.forFocus = v.softLevel(focusSide)
	}
	return v.newFocus(v.forFocus, model, thickness)
}

// softLevel bins the views to about a side, and takes out their finest detail, whose slopes a grid can't tell.
func (v *Views) softLevel(side float64) level {
	finest := v.levels[len(v.levels)-1]
	factor := max(1, int(math.Round(max(v.size[0], v.size[1])/v.FinestBinning()/side)))
	soft := level{factor * finest.binning, make([]imageops.Image, len(finest.views))}
	v.pool.For(len(soft.views), func(_, index int) {
		if finest.views[index].Pixels != nil {
			soft.views[index] = softened(finest.views[index].Binned(factor))
		}
	})
	return soft
}

func (v *Views) newFocus(at level, model *Model, thickness float64) *Focus {
	f := v.newFrame(at, model.Field, len(model.Views))
	binning := float64(f.binning)
	g := tomo.Geometry{NX: f.width, NZ: max(8, int(thickness/binning)), Width: f.width, ShiftZ: model.Depth / binning}
	weights := make([]float64, f.count)
	for i := range model.Views {
		g.Angles = append(g.Angles, model.AngleOf(&model.Views[i]))
		weights[i] = 1
	}
	m := &focusMemory{
		projector: tomo.NewInterpolator(v.pool, g, weights), squares: imageops.NewBand(g.NZ * g.NX), taper: imageops.NewBand(g.NZ * g.NX),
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
	return &Focus{frame: *f, focusMemory: m}
}

// focusFilter is the gain at a frequency in cycles a pixel. The full ramp of a WBP would let noise and the
// edges of membranes rule the cubes, and no ramp would let films and frost do so.
func focusFilter(fx float64) float64 {
	const rampPower, lowest = 0.5, 0.02
	return math.Pow(math.Hypot(fx, lowest), rampPower)
}

// Binning is that of the volume.
func (f *Focus) Binning() float64 { return float64(f.binning) }

// Sharpness is the skewness of a volume, as a sum over its strips.
type Sharpness [Strips]float64

// Sum is the whole volume's.
func (s Sharpness) Sum() float64 { return floats.Sum(s[:]) }

// Weigh multiplies all later measures by a factor.
func (f *Focus) Weigh(factor float64) { f.scale *= factor }

// Sharpness measures the volume that a model gives. The first measure sets the unit and the sign of all.
func (f *Focus) Sharpness(model *Model) Sharpness { return f.measure(model, false) }

func (f *Focus) measure(model *Model, predicts bool) (sharpness Sharpness) {
	predicts = predicts || f.scale == 0
	volume, squares := imageops.FlatBand(f.volume), imageops.FlatBand(f.squares)
	cubes, energy := make([]float64, 0, f.height+imageops.BandHeight), 0.0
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
			imageops.StoreBand(f.pool, f.predictions, y, f.rays) // The filtered views of this band have been used.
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

// signOfMatter is 1 if matter is bright, and -1 if it is dark.
// It goes by the fine detail, since the filter gives frost a rim of the other sign.
func (f *Focus) signOfMatter() float64 {
	sum := 0.0
	for _, stiffness := range f.Stiffness() {
		sum += stiffness[0] + stiffness[1]
	}
	return math.Copysign(1, sum)
}

// backProject fills the volume with one band after another, and yields the first y of each. It leaves the aligned
// views in the images, and the filtered ones in the predictions.
func (f *Focus) backProject(model *Model) iter.Seq[int] {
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

// filter applies the filter, which is its own transpose.
func (f *Focus) filter(dst, src *mrcio.Volume) {
	f.spectra.Forward(src)
	size := f.height * 2 * f.spectra.Lanes
	for kx, gain := range f.filterGains {
		blas32.Scal(gain, blas32.Vector{N: size, Inc: 1, Data: f.spectra.Data[kx*size:]})
	}
	f.spectra.Inverse(dst)
}

// unstretched returns a model that places the pixels of aligned views. It shares this one's views.
func (m *Model) unstretched() *Model {
	round := *m
	round.IsRound = true
	return &round
}
