package clean

import (
	"context"
	"math"
	"slices"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/internal/imageops"
	"github.com/unwedge/unwedge/recon/internal/tomo"
)

// factors returns the factor that gives each view the contrast that the other views predict. It is 1 unless the view's gain is
// clearly wrong. A faint view is amplified only if its noise is equally faint; otherwise it is weighted down.
func (v *binnedViews) factors(ctx context.Context, d depth) ([]float64, error) {
	const rounds, neighbours = 4, 3
	detail := v.detail()
	order := tomo.ByAngle(v.box.Angles)
	gains := slices.Repeat([]float64{1}, len(order))
	for range rounds {
		predicted, err := v.predict(ctx, detail, d)
		if err != nil {
			return nil, err
		}
		offs := gainErrors(detail, predicted, order)
		changed := false
		for place, off := range offs {
			// A wrong gain makes its neighbours seem wrong in the other direction, so only the worst of them is changed.
			near := offs[max(0, place-1):min(len(offs), place+2)]
			if off == 0 || math.Abs(off) < max(slices.Max(near), -slices.Min(near)) {
				continue
			}
			gains[order[place]] *= math.Exp(off)
			imageops.Rescale(&mrcio.Volume{Data: detail.Section(order[place])}, math.Exp(-off), 0)
			changed = true
		}
		if !changed {
			break
		}
	}
	factors := slices.Repeat([]float64{1}, len(order))
	for place, view := range order {
		var near []float32
		for _, other := range order[max(0, place-neighbours):min(len(order), place+neighbours+1)] {
			near = append(near, v.roughness[other]/float32(gains[other]*gains[other]))
		}
		if gains[view] != 1 && v.roughness[view] > 0 {
			factors[view] = min(1/gains[view], gains[view]*float64(quantile(near, 0.5)/v.roughness[view]))
		}
	}
	return factors, nil
}

// gainErrors returns the logarithm of each view's gain relative to its prediction, in order of angle. It is 0
// where noise could explain the difference.
func gainErrors(detail, predicted *mrcio.Volume, order []int) []float64 {
	const standardErrors, least, most = 4, 0.12, math.Ln2
	gains, errors := make([]float32, len(order)), make([]float64, len(order))
	for place, view := range order {
		own, other := detail.Section(view), predicted.Section(view)
		energy := max(imageops.Energy(other), math.SmallestNonzeroFloat32)
		gain := imageops.Dot(own, other) / energy
		gains[place] = float32(gain)
		errors[place] = math.Sqrt(2 * max(0, imageops.Energy(own)/energy-gain*gain) / float64(len(own)))
	}
	usual := float64(quantile(gains, 0.5))
	offs := make([]float64, len(order))
	for place, gain := range gains {
		// The predictions of the outermost views are extrapolations, which are always too faint.
		if place == 0 || place == len(order)-1 {
			gain = min(gain, max(float32(usual), gain/1.4))
		}
		if usual > 0 && math.Abs(float64(gain)-usual) > standardErrors*errors[place]+least*usual {
			offs[place] = min(max(math.Log(max(float64(gain), 0)/usual), -most), most)
		}
	}
	return offs
}
