package align

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/unwedge/unwedge/recon/internal/imageops"
)

// leastSharpness is the skewness below which a volume says nothing about its focus. Noise stays under a third of it.
const leastSharpness = 0.1

// correctByFocus corrects the drift as far as the strips of the field agree on what makes a volume sharper.
func (d *drift) correctByFocus() error {
	// A specimen's shape changes its views slowly with the angle, so matching may have mistaken it for terms that do so too.
	// Those parts are taken out, and put back only if they make the volume sharper.
	focused := d.model.clone()
	parts := smoothParts(d.model)
	for _, part := range parts {
		focused.add(-1, part)
	}
	fit := newFocusFit(focused, d.modesInFocus(), d.comparison.newFocus(d.model))
	if !(fit.start.sum() > leastSharpness) {
		return nil
	}
	if err := d.solve(fit); err != nil {
		return err
	}
	found := estimate{fit.amounts, fit.variances()}
	variances := d.correct(focused, found)
	for _, part := range slices.DeleteFunc(parts, func(part []float64) bool { return !fit.supports(part) }) {
		focused.add(1, part)
	}
	// A false alignment can sharpen the edges of a solid without features. It is rejected because neighbours then match worse.
	const leastShare = 0.75
	if d.comparison.measure(focused).support() > leastShare*d.support {
		*d.model = *focused
		d.variances = variances
		if fit.hasCentres() && !d.isFilamentous {
			d.boundMisfits(fit.modes, found)
		}
	}
	return nil
}

// modesInFocus returns the modes that the sharpness of a volume can measure. They are the first of the drift's modes.
func (d *drift) modesInFocus() []mode {
	// Filaments get only the smoothest modes. Rougher ones could match a tube's left wall in some views to its right wall in others.
	const smoothest = 4
	across := slices.IndexFunc(d.modes, func(m mode) bool { return !m.isAcross() })
	switch {
	case d.isFilamentous:
		return d.modes[:min(across, smoothest)]
	case d.isOfFewObjects:
		return d.modes
	}
	// Matching mistakes no shape for a shift along the axis. And where the specimen fills the field,
	// the slanted edges of the views would bias the direction of the axis.
	return d.modes[:across]
}

// solve runs a fit. The centres of vesicles and tubes count as evidence too, where there are any.
func (d *drift) solve(fit *focusFit) error {
	const chance = 0.65                       // the most skewness that chance gives to the centres of a crowded slab
	const usualReach, wholeReach = 0.18, 0.45 // radii, as shares of the field; the time goes with their squares
	advance := func() error { return d.advance(0.1) }
	if !d.isFilamentous {
		fit.addCentres(usualReach, chance)
		if !fit.hasCentres() && d.model.isRound {
			fit.addCentres(wholeReach, chance)
		}
		return fit.solve(advance)
	}
	// Any two parallel walls have a centre between them, so the true centres stand out only once the walls are in focus.
	if err := fit.maximise(advance); err != nil {
		return err
	}
	fit.addCentres(usualReach, 0)
	return fit.solve(advance)
}

// focusFit finds the amounts of some modes that make a volume sharpest.
type focusFit struct {
	base    *tiltModel
	modes   []mode
	foci    []*focus // of the views, and perhaps of their centres; the sharpnesses are added
	pixel   float64  // of the volume, in the stack's pixels
	start   stripSharpness
	amounts []float64

	gradients  *mat.Dense    // at the amounts, [strip][mode]
	curvatures []float64     // of each mode by itself
	inverse    *mat.SymDense // of the matrix of curvatures in all modes
}

func newFocusFit(base *tiltModel, modes []mode, main *focus) *focusFit {
	return &focusFit{
		base: base.clone(), modes: modes, foci: []*focus{main}, pixel: main.pixel(),
		start: main.sharpness(base), amounts: make([]float64, len(modes)),
	}
}

// modelAt returns the base model, moved by the given amounts of the modes.
func (f *focusFit) modelAt(amounts []float64) *tiltModel {
	model := f.base.clone()
	for m, mode := range f.modes {
		model.add(amounts[m], mode.terms)
	}
	return model
}

// measure returns the gradient of the sharpness with respect to the modes, and each strip's part of that gradient.
// It adds each view's stiffness to the given list, unless that is nil.
func (f *focusFit) measure(amounts []float64, stiffness [][3]float64) (gradient *mat.VecDense, strips *mat.Dense) {
	model := f.modelAt(amounts)
	gradient = mat.NewVecDense(len(f.modes), nil)
	strips = mat.NewDense(stripCount, len(f.modes), nil)
	for channel, focus := range f.foci {
		gradients := focus.gradients(model)
		for m, mode := range f.modes {
			if channel > 0 && !mode.isSoft {
				continue
			}
			for strip := range gradients {
				share := floats.Dot(gradients[strip], mode.terms)
				strips.Set(strip, m, strips.At(strip, m)+share)
				gradient.SetVec(m, gradient.AtVec(m)+share)
			}
		}
		if stiffness != nil && channel == 0 {
			for i, own := range focus.stiffness() {
				floats.Add(stiffness[i][:], own[:])
			}
		}
	}
	return gradient, strips
}

// solve finds the amounts.
// It searches the first mode twice, since its true peak may only show once the other modes are nearly right.
func (f *focusFit) solve(advance func() error) error {
	f.searchSideways()
	first := slices.Clone(f.amounts)
	if err := f.maximise(advance); err != nil {
		return err
	}
	if floats.Norm(f.amounts[1:], 2) > f.pixel/2 && f.searchSideways() > f.pixel/4 {
		if err := f.maximise(advance); err != nil {
			return err
		}
	}
	if floats.Distance(f.amounts, first, 2) > f.pixel/2 { // The curvature was measured too far from the final amounts.
		f.measureCurvature()
	}
	return nil
}

// maximise climbs the sharpness by the quasi-Newton method of Broyden, Fletcher, Goldfarb and Shanno (BFGS).
// Its steps are kept within the width of a feature.
func (f *focusFit) maximise(advance func() error) error {
	const rounds, settled = 10, 0.03 // in the volume's pixels
	gradient := f.measureCurvature()
	longest := f.pixel / 2
	for range rounds {
		var step mat.VecDense
		step.MulVec(f.inverse, gradient)
		length := step.Norm(2)
		if !(length > settled*f.pixel) {
			break
		}
		step.ScaleVec(min(1, longest/length), &step)
		trial := floats.AddTo(make([]float64, len(f.amounts)), f.amounts, step.RawVector().Data)
		nextGradient, strips := f.measure(trial, nil)
		var fall mat.VecDense
		fall.SubVec(gradient, nextGradient)
		f.updateInverse(&step, &fall)
		// The gradients show an overshoot more reliably than the sharpness does, which is nearly flat at its top.
		if mat.Dot(&step, gradient)+mat.Dot(&step, nextGradient) > 0 {
			f.amounts = trial
			f.gradients = strips
			gradient = nextGradient
		} else {
			longest = step.Norm(2) / 2
		}
		if err := advance(); err != nil {
			return err
		}
	}
	return nil
}

// addCentres adds a focus on the centres of vesicles and tubes, if its skewness exceeds least. See [focus.ofCentres] for the reach.
func (f *focusFit) addCentres(reach, least float64) {
	// Frost has centres too, and mustn't outvote the specimen.
	const share, mostWeight = 1.5, 4
	centres := f.foci[0].ofCentres(reach)
	if sharpness := centres.sharpness(f.modelAt(f.amounts)).sum(); sharpness > least {
		centres.scaleBy(min(share*f.start.sum()/sharpness, mostWeight))
		f.foci = append(f.foci, centres)
	}
}

func (f *focusFit) hasCentres() bool { return len(f.foci) > 1 }

// searchSideways searches the first mode over a wide range, since that mode drifts furthest and may have several peaks.
// It returns how far the mode's amount has changed.
func (f *focusFit) searchSideways() float64 {
	const furthest = 32 // steps
	reach := 2
	if f.hasCentres() { // The walls of round objects make a false peak on each side of the true one.
		reach = 4
	}
	first := f.amounts[0]
	step := 0.3 * f.pixel
	sharpnesses := map[int]float64{}
	at := func(steps int) float64 {
		if _, isKnown := sharpnesses[steps]; !isKnown {
			f.amounts[0] = first + float64(steps)*step
			for _, focus := range f.foci {
				sharpnesses[steps] += focus.sharpness(f.modelAt(f.amounts)).sum()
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

// measureCurvature sets the strips' gradients and the curvature at the current amounts, and returns the whole gradient.
func (f *focusFit) measureCurvature() *mat.VecDense {
	stiffness := make([][3]float64, len(f.base.views))
	gradient, strips := f.measure(f.amounts, stiffness)
	f.gradients = strips
	f.inverse = f.invertCurvature(gradient, stiffness)
	return gradient
}

// invertCurvature returns the inverse of the matrix of curvatures.
// It measures the soft modes by finite differences, and derives the other modes from the stiffness of single views.
func (f *focusFit) invertCurvature(gradient *mat.VecDense, stiffness [][3]float64) *mat.SymDense {
	const softest, softestView = 0.02, 0.3 // as shares of the mean stiffness
	count := len(f.modes)
	mean := 0.0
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
				curvature.SetSym(m, n, (gradient.AtVec(n)-nudged.AtVec(n))/nudge)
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

// updateInverse is the BFGS update. It corrects the inverse curvature to explain the fall of the gradient over a step.
func (f *focusFit) updateInverse(step, fall *mat.VecDense) {
	var expected mat.VecDense
	expected.MulVec(f.inverse, fall)
	bend := mat.Dot(step, fall)
	if !(bend > 0) {
		return
	}
	f.inverse.SymRankOne(f.inverse, (1+mat.Dot(fall, &expected)/bend)/bend, step)
	f.inverse.RankTwo(f.inverse, -1/bend, step, &expected)
}

// variances returns the variance of each amount.
//
// For modes across the axis, it comes from the disagreement between strips.
// That fails for the other modes, since a feature on the edge between two strips pulls them in opposite directions.
// They are given the same variance per unit of curvature.
func (f *focusFit) variances() []float64 {
	count := len(f.modes)
	covariance := mat.NewSymDense(count, nil)
	across := mat.DenseCopyOf(f.gradients)
	scatters, curvatures := map[bool]float64{}, map[bool]float64{} // by whether modes are soft
	for m, mode := range f.modes {
		if mode.isAcross() {
			gradients := mat.Col(nil, m, f.gradients)
			scatters[mode.isSoft] += floats.Dot(gradients, gradients)
			curvatures[mode.isSoft] += f.curvatures[m]
		} else {
			across.SetCol(m, make([]float64, stripCount))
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
	// Two biases are alike in all strips, so their disagreement can't show them: that of the voxel grid,
	// and that of smooth edges such as a film's rim, which a drift can sharpen.
	const gridPull = 0.005 // voxels, for the stiffest mode
	const edgePull = 0.06  // skewness a voxel
	variances := make([]float64, count)
	for m := range variances {
		pulled := gridPull * f.pixel * slices.Max(f.curvatures) / f.curvatures[m]
		if f.modes[m].isSoft && f.modes[m].isAcross() {
			pulled = math.Hypot(pulled, edgePull/f.pixel/f.curvatures[m])
		}
		variances[m] = product.At(m, m)*stripCount/(stripCount-1) + pulled*pulled
	}
	return variances
}

// supports reports whether a change of the model's terms makes the volume clearly sharper, at the amounts that were found.
func (f *focusFit) supports(change []float64) bool {
	const clearly = 2.5 // deviations
	midway := f.modelAt(f.amounts)
	midway.add(0.5, change)
	gradients := f.foci[0].gradients(midway)
	var gains [stripCount]float64
	for strip := range gains {
		gains[strip] = floats.Dot(gradients[strip], change)
	}
	mean, deviation := stat.MeanStdDev(gains[:], nil)
	return mean > clearly*stat.StdErr(deviation, stripCount)
}
