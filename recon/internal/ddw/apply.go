package ddw

import (
	"context"
	"errors"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/internal/cost"
	"github.com/unwedge/unwedge/recon/internal/grid"
)

// ErrNotFinite says that the network put out NaN or infinity.
var ErrNotFinite = errors.New("the network's output isn't finite")

// Estimate is what the network makes of a source, in its own units.
type Estimate struct {
	Volume *mrcio.Volume
	Halves [2]*mrcio.Volume // of the sample, each from one half of the data
	// Variance is that among the halves' estimates and among the flips, if it was asked for.
	Variance *mrcio.Volume
	// WedgeGain is how much of the wedge's filling is borne out, if that was tested, or else 1.
	WedgeGain float64
}

// Extras are what [Plan.Apply] finds besides the volume.
type Extras struct{ Variance, WedgeGain bool }

// Apply runs a network over the whole of a source.
func (p Plan) Apply(ctx context.Context, n *Network, source *Source, extras Extras, progress cost.Progress) (e Estimate, err error) {
	e.WedgeGain = 1
	if extras.WedgeGain {
		e.WedgeGain, err = source.WedgeGain(ctx, n)
		if err != nil {
			return e, err
		}
	}
	whole, sample := source.Box, source.Sample
	flips := p.flips(whole.Voxels())
	// The halves are estimated on the sample, unless the result or its variance needs all of them.
	box, halfFlips, share := sample, min(flips, 2), 1/(1+float64(whole.Voxels())/float64(2*sample.Voxels()))
	switch {
	case p.Published:
		box, halfFlips, share = whole, 1, 0.95
	case extras.Variance && whole != sample:
		box, halfFlips, share = whole, 1, 2/float64(2+flips)
	}
	refillFrom := 1.0
	if p.refills(whole) {
		refillFrom -= (1 - share) / float64(2+flips)
	}
	halves, err := n.EstimateHalves(ctx, source, box, halfFlips, progress.Part(0, share))
	if err != nil {
		return e, err
	}
	e.Halves = [2]*mrcio.Volume{grid.Crop(halves[0], sample.From(box)), grid.Crop(halves[1], sample.From(box))}
	mean, variance := toMeanAndVariance(halves)
	if extras.Variance {
		e.Variance = variance
	}
	if p.Published {
		e.Volume = mean
	} else {
		grid.ReleaseLarge(e.Variance)
		e.Volume, err = n.Estimate(ctx, source.Observe(All, whole), Effort{Flips: flips, Spread: e.Variance, Progress: progress.Part(share, refillFrom)})
	}
	if err == nil && p.refills(whole) {
		grid.ReleaseLarge(e.Volume)
		err = n.refill(ctx, source.Observe(All, whole), newWedge(source.Measured), e.Volume, min(flips, 2), progress.Part(refillFrom, 1))
	}
	if err == nil && !grid.IsFinite(e.Volume) {
		err = ErrNotFinite
	}
	return e, err
}

// EstimateHalves runs the network on each half of a box.
func (n *Network) EstimateHalves(ctx context.Context, source *Source, box grid.Box, flips int, progress cost.Progress) (halves [2]*mrcio.Volume, err error) {
	for half := 0; half < len(halves) && err == nil; half++ {
		effort := Effort{Flips: flips, Progress: progress.Part(float64(half)/2, float64(half+1)/2)}
		halves[half], err = n.Estimate(ctx, source.Observe(Part(half), box), effort)
	}
	return halves, err
}

// toMeanAndVariance overwrites the halves.
func toMeanAndVariance(halves [2]*mrcio.Volume) (mean, variance *mrcio.Volume) {
	for i, even := range halves[0].Data {
		odd := halves[1].Data[i]
		halves[0].Data[i], halves[1].Data[i] = (even+odd)/2, (even-odd)*(even-odd)/4
	}
	return halves[0], halves[1]
}
