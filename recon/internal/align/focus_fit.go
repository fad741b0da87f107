package align

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/unwedge/unwedge/recon/internal/imageops"
)

// focusFit finds the amounts of some modes that make a volume sharpest.
type focusFit struct {
	base    *Model
	modes   []mode
	foci    []*Focus // whose sharpnesses are added
	pixel   float64  // of the volume, in the stack's pixels
	start   Sharpness
	amounts []float64

	slopes     *mat.Dense    // at the amounts, [strip][mode]
	curvatures []float64     // of each mode by itself
	inverse    *mat.SymDense // of the curvature in all modes
}

func newFocusFit(base *Model, modes []mode, focus *Focus) *focusFit {
	return &focusFit{
		base: base.Clone(), modes: modes, foci: []*Focus{focus}, pixel: focus.Binning(),
		start: focus.Sharpness(base), amounts: make([]float64, len(modes)),
	}
}

func (f *focusFit) modelAt(amounts []float64) *Model {
	model := f.base.Clone()
	for m, mode := range f.modes {
		add(model, amounts[m], mode.terms)
	}
	return model
}

// measure returns the slope of the sharpness in each mode, and each strip's share of that slope.
func (f *focusFit) measure(amounts []float64, stiffness [][3]float64) (slope *mat.VecDense, strips *mat.Dense) {
	model := f.modelAt(amounts)
	slope = mat.NewVecDense(len(f.modes), nil)
	strips = mat.NewDense(Strips, len(f.modes), nil)
	for channel, focus := range f.foci {
		slopes := focus.Slopes(model)
		for m, mode := range f.modes {
			if channel > 0 && !mode.isSoft {
				continue
			}
			for strip := range slopes {
				share := floats.Dot(slopes[strip], mode.terms)
				strips.Set(strip, m, strips.At(strip, m)+share)
				slope.SetVec(m, slope.AtVec(m)+share)
			}
		}
		if stiffness != nil && channel == 0 {
			for i, own := range focus.Stiffness() {
				floats.Add(stiffness[i][:], own[:])
			}
		}
	}
	return slope, strips
}

// solve finds the amounts. The right peak of the first mode may only show once the others are near theirs.
func (f *focusFit) solve(goOn func() error) error {
	f.searchSideways()
	first := slices.Clone(f.amounts)
	if err := f.climb(goOn); err != nil {
		return err
	}
	if floats.Norm(f.amounts[1:], 2) > f.pixel/2 && f.searchSideways() > f.pixel/4 {
		if err := f.climb(goOn); err != nil {
			return err
		}
	}
	if floats.Distance(f.amounts, first, 2) > f.pixel/2 { // The curvature was measured elsewhere.
		f.measureCurvature()
	}
	return nil
}

// climb uses the method of Broyden, Fletcher, Goldfarb and Shanno. Its steps are kept within the width of a feature.
func (f *focusFit) climb(goOn func() error) error {
	const rounds, settled = 10, 0.03 // in the volume's pixels
	slope := f.measureCurvature()
	longest := f.pixel / 2
	for range rounds {
		var step mat.VecDense
		step.MulVec(f.inverse, slope)
		length := step.Norm(2)
		if !(length > settled*f.pixel) {
			break
		}
		step.ScaleVec(min(1, longest/length), &step)
		trial := floats.AddTo(make([]float64, len(f.amounts)), f.amounts, step.RawVector().Data)
		nextSlope, strips := f.measure(trial, nil)
		var fall mat.VecDense
		fall.SubVec(slope, nextSlope)
		f.learn(&step, &fall)
		// The slopes tell an overshoot more surely than the sharpness, whose rise is slight near its top.
		if mat.Dot(&step, slope)+mat.Dot(&step, nextSlope) > 0 {
			f.amounts, f.slopes = trial, strips
			slope = nextSlope
		} else {
			longest = step.Norm(2) / 2
		}
		if err := goOn(); err != nil {
			return err
		}
	}
	return nil
}

// addCentres lets the centres of vesicles and tubes up to some size count too, if their volume has some skewness.
func (f *focusFit) addCentres(reach, least float64) {
	// Frost has centres too, and mustn't outvote the specimen.
	const share, mostWeight = 1.5, 4
	centres := f.foci[0].OfCentres(reach)
	if sharpness := centres.Sharpness(f.modelAt(f.amounts)).Sum(); sharpness > least {
		centres.Weigh(min(share*f.start.Sum()/sharpness, mostWeight))
		f.foci = append(f.foci, centres)
	}
}

func (f *focusFit) hasCentres() bool { return len(f.foci) > 1 }

// searchSideways tries the first mode over a wide range, since it drifts furthest and may have several peaks.
// It returns how far that has moved.
func (f *focusFit) searchSideways() float64 {
	const furthest = 32 // steps
	reach := 2
	if f.hasCentres() { // The walls of round things give it a peak on each side.
		reach = 4
	}
	first, step := f.amounts[0], 0.3*f.pixel
	sharpnesses := map[int]float64{}
	at := func(steps int) float64 {
		if _, isKnown := sharpnesses[steps]; !isKnown {
			f.amounts[0] = first + float64(steps)*step
			for _, focus := range f.foci {
				sharpnesses[steps] += focus.Sharpness(f.modelAt(f.amounts)).Sum()
			}
		}
		return sharpnesses[steps]
	}
	best := 0
	for from, to := -reach, reach; max(best, -best) < furthest; from, to = best-1, best+1 {
		before := best
		for steps := from; steps <= to; steps++ {
			if at(steps) > at(best) {
				best = steps
			}
		}
		if best == before {
			break
		}
	}
	offset, _ := imageops.Vertex(at(best-1), at(best), at(best+1))
	f.amounts[0] = first + (float64(best)+offset)*step
	return math.Abs(f.amounts[0] - first)
}

// measureCurvature sets the slopes and the curvature for the present amounts, and returns the whole slope.
func (f *focusFit) measureCurvature() *mat.VecDense {
	stiffness := make([][3]float64, len(f.base.Views))
	slope, strips := f.measure(f.amounts, stiffness)
	f.slopes = strips
	f.inverse = f.invertCurvature(slope, stiffness)
	return slope
}

// invertCurvature measures the curvature of the soft modes, and takes that of the others from the stiffness of single views.
func (f *focusFit) invertCurvature(slope *mat.VecDense, stiffness [][3]float64) *mat.SymDense {
	const softest, softestView = 0.02, 0.3 // as shares of the mean stiffness
	count, mean := len(f.modes), 0.0
	for _, own := range stiffness {
		mean += (own[0] + own[1]) / 2
	}
	curvature := mat.NewSymDense(count, nil)
	for m, mode := range f.modes {
		for n, other := range f.modes[:m+1] {
			sum := 0.0
			for i := 0; i < len(other.shifts) && mode.shifts != nil && mode.axis == other.axis; i++ {
				sum += mode.shifts[i] * other.shifts[i] * max(stiffness[i][mode.axis], softestView*mean/float64(len(stiffness)))
			}
			curvature.SetSym(m, n, sum)
		}
	}
	f.curvatures = make([]float64, count)
	nudge := 0.15 * f.pixel
	for m, mode := range f.modes {
		if mode.isSoft {
			amounts := slices.Clone(f.amounts)
			amounts[m] += nudge
			nudged, _ := f.measure(amounts, nil)
			for n := range count {
				curvature.SetSym(m, n, (slope.AtVec(n)-nudged.AtVec(n))/nudge)
			}
		}
		f.curvatures[m] = max(curvature.At(m, m), softest*mean)
	}
	inverse := mat.NewSymDense(count, nil)
	var factors mat.EigenSym
	if !(mean > 0) || !factors.Factorize(curvature, true) {
		return inverse
	}
	var vectors mat.Dense
	factors.VectorsTo(&vectors)
	for i, value := range factors.Values(nil) {
		inverse.SymRankOne(inverse, 1/max(math.Abs(value), softest*mean), vectors.ColView(i))
	}
	return inverse
}

// learn corrects the inverse curvature, so that it explains by how much the slope fell over a step.
func (f *focusFit) learn(step, fall *mat.VecDense) {
	var expected mat.VecDense
	expected.MulVec(f.inverse, fall)
	bend := mat.Dot(step, fall)
	if !(bend > 0) {
		return
	}
	f.inverse.SymRankOne(f.inverse, (1+mat.Dot(fall, &expected)/bend)/bend, step)
	f.inverse.RankTwo(f.inverse, -1/bend, step, &expected)
}

// variances returns that of each amount.
//
// The slopes across the axis are as uncertain as the strips disagree. Those along it can't be told so, since a
// feature on the edge between two strips pulls them in opposite ways. They get the same variance for their curvature.
func (f *focusFit) variances() []float64 {
	count := len(f.modes)
	covariance := mat.NewSymDense(count, nil)
	across := mat.DenseCopyOf(f.slopes)
	scatters, curvatures := map[bool]float64{}, map[bool]float64{} // by whether modes are soft
	for m, mode := range f.modes {
		if mode.isAcross() {
			slopes := mat.Col(nil, m, f.slopes)
			scatters[mode.isSoft] += floats.Dot(slopes, slopes)
			curvatures[mode.isSoft] += f.curvatures[m]
		} else {
			across.SetCol(m, make([]float64, Strips))
		}
	}
	covariance.SymOuterK(1, across.T())
	for m, mode := range f.modes {
		if !mode.isAcross() && curvatures[mode.isSoft] > 0 {
			covariance.SetSym(m, m, scatters[mode.isSoft]/curvatures[mode.isSoft]*f.curvatures[m])
		}
	}
	var product mat.Dense
	product.Product(f.inverse, covariance, f.inverse)
	// Two things pull alike in all strips: the grid itself, and smooth edges such as a film's rim, which a drift can sharpen.
	const gridPull = 0.005 // voxels, for the stiffest mode
	const edgePull = 0.06  // skewness a voxel
	variances := make([]float64, count)
	for m := range variances {
		pulled := gridPull * f.pixel * slices.Max(f.curvatures) / f.curvatures[m]
		if f.modes[m].isSoft && f.modes[m].isAcross() {
			pulled = math.Hypot(pulled, edgePull/f.pixel/f.curvatures[m])
		}
		variances[m] = product.At(m, m)*Strips/(Strips-1) + pulled*pulled
	}
	return variances
}

// supports reports whether the volume is plainly sharper with a change of the terms, at the amounts that were found.
func (f *focusFit) supports(change []float64) bool {
	const plainly = 2.5 // deviations
	midway := f.modelAt(f.amounts)
	add(midway, 0.5, change)
	slopes := f.foci[0].Slopes(midway)
	var gains [Strips]float64
	for strip := range gains {
		gains[strip] = floats.Dot(slopes[strip], change)
	}
	mean, deviation := stat.MeanStdDev(gains[:], nil)
	return mean > plainly*stat.StdErr(deviation, Strips)
}
