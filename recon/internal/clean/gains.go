package clean

import (
	"context"
	"math"
	"slices"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/internal/imageops"
	"github.com/unwedge/unwedge/recon/internal/tomo"
)

// factors gives what each view is multiplied by, to have the contrast that the other views predict. It is 1
// unless a view is clearly off. A faint view is raised only if its noise is as faint; otherwise it counts less.
func (v *binnedViews) factors(ctx context.Context, d depth) ([]float64, error) {
	const rounds, neighbours = 4, 3
	detail, order := v.detail(), tomo.ByAngle(v.box.Angles)
	gains := slices.Repeat([]float64{1}, len(order))
	for range rounds {
		predicted, err := v.predict(ctx, detail, d)
		if err != nil {
			return nil, err
		}
		offs, changed := clearlyOff(detail, predicted, order), false
		for place, off := range offs {
			// A view that is off makes its neighbours seem off the other way, so only the worst of them changes.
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

// clearlyOff gives the logarithm of each view's gain over its prediction, in order of angle, or 0 where that could be chance.
func clearlyOff(detail, predicted *mrcio.Volume, order []int) []float64 {
	const standardErrors, least, most = 4, 0.12, math.Ln2
	gains, errors := make([]float32, len(order)), make([]float64, len(order))
	for place, view := range order {
		own, other := detail.Section(view), predicted.Section(view)
		energy := max(imageops.Energy(other), math.SmallestNonzeroFloat32)
		gain := imageops.Dot(own, other) / energy
		gains[place], errors[place] = float32(gain), math.Sqrt(2*max(0, imageops.Energy(own)/energy-gain*gain)/float64(len(own)))
	}
	usual, offs := float64(quantile(gains, 0.5)), make([]float64, len(order))
	for place, gain := range gains {
		// The outermost views are extrapolated to, which makes any prediction too faint.
		if place == 0 || place == len(order)-1 {
			gain = min(gain, max(float32(usual), gain/1.4))
		}
		if usual > 0 && math.Abs(float64(gain)-usual) > standardErrors*errors[place]+least*usual {
			offs[place] = min(max(math.Log(max(float64(gain), 0)/usual), -most), most)
		}
	}
	return offs
}
