package recon

import (
	"context"
	"fmt"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/evidence"
	"github.com/unwedge/unwedge/recon/internal/blend"
	"github.com/unwedge/unwedge/recon/internal/consistency"
	"github.com/unwedge/unwedge/recon/internal/ddw"
	"github.com/unwedge/unwedge/recon/internal/grid"
	"github.com/unwedge/unwedge/recon/internal/leastsquares"
	"github.com/unwedge/unwedge/recon/internal/projection"
	"github.com/unwedge/unwedge/recon/internal/scales"
)

// correct turns the network's estimate into the result. Each correction is chosen on the sample, by how
// well it lets one half predict the other. The wedge's gain is what the network's run found.
func (s *subject) correct(ctx context.Context, result *Result, wedgeGain float64) error {
	progress, strength := s.budgetedStage(StageFit), DefaultStrength
	if s.job.Settings.Strength != nil {
		strength = *s.job.Settings.Strength
	}
	// Above the default, less of the measured data is let back in, and at 1 none.
	letBack := min(1, (1-strength)/(1-DefaultStrength))
	wedge := &evidence.Wedge{Network: s.fullness(result.Volume), Gain: wedgeGain}
	var err error
	switch {
	case s.plan.Published:
	case s.background != nil:
		err = s.correctSlab(ctx, result, wedgeGain, letBack, progress)
	default:
		err = s.correctBox(ctx, result, letBack, progress)
		if s.record.Fit != nil {
			wedge.Gain = s.record.Fit.WedgeGain
		}
	}
	if err == nil && strength < DefaultStrength {
		err = s.source.Unfilter(ctx, result.Volume, 1-strength/DefaultStrength)
	}
	if err != nil {
		return err
	}
	plain, err := s.source.Plain(ctx, s.source.Sample)
	if err != nil {
		return err
	}
	wedge.WBP, wedge.Result = ddw.Fullness(s.pool, plain, s.measured), s.fullness(result.Volume)
	if wedge.Result > 0 {
		s.record.Wedge = wedge
	}
	return nil
}

func (s *subject) fullness(volume *mrcio.Volume) float64 {
	return ddw.Fullness(s.pool, grid.Crop(volume, s.source.Sample), s.measured)
}

// shrink scales the estimates down as far as the halves fail to bear them out.
func (s *subject) shrink(ctx context.Context, result *Result) error {
	gain, err := s.source.Gain(ctx, s.source.Sample, result.Halves)
	if err != nil {
		return err
	}
	s.record.Gain = gain
	if gain < 0.5 {
		s.warn(s.named(fmt.Errorf("the halves bear out only %.0f%% of the network's estimate, so filters make up for it; "+
			"for more, check the alignment, bin the data more, or train longer on these data", 100*gain)).Error())
	}
	for _, volume := range []*mrcio.Volume{result.Volume, result.Halves[0], result.Halves[1]} {
		grid.Rescale(volume, gain, 0)
	}
	return nil
}

// blendHalves chooses the blend of the allowed parts, and returns it with the halves' blended estimates.
func (s *subject) blendHalves(ctx context.Context, result *Result, allowed blend.Parts, wedgeGain float64) (weights blend.Weights, blended [2]*mrcio.Volume, err error) {
	if err := s.shrink(ctx, result); err != nil || !s.hasHalves() {
		return blend.Unchanged(), result.Halves, err
	}
	sums, err := s.source.Weigh(ctx, result.Halves)
	if err != nil {
		return weights, blended, err
	}
	weights, scores := sums.Choose(allowed)
	for shell, score := range scores {
		weights.Wedge[shell] *= wedgeGain
		s.record.Scales = append(s.record.Scales, evidence.Scale{
			From: scales.Edges[shell], To: scales.Edges[shell+1],
			Network: weights.Network[shell], Adaptive: weights.Local[shell], Linear: weights.Linear[shell],
			NetworkPredicts: score.Network, FilterPredicts: score.Filter, ResultPredicts: score.Mix,
		})
	}
	for half, estimate := range result.Halves {
		blended[half] = grid.Copy(estimate)
		if err := s.source.Mix(ctx, weights, blended[half], ddw.Part(half), s.source.Sample, func(float64) {}); err != nil {
			return weights, blended, err
		}
	}
	return weights, blended, nil
}

// correctSlab corrects the detail of a specimen that reaches past the box. Its linear filter is the fit itself.
func (s *subject) correctSlab(ctx context.Context, result *Result, wedgeGain, letBack float64, progress func(float64)) error {
	weights, blended, err := s.blendHalves(ctx, result, blend.Nonlinear, wedgeGain)
	if err != nil {
		return err
	}
	halves := [2]projection.Views{s.source.SampleViews(ddw.Even), s.source.SampleViews(ddw.Odd)}
	f, err := consistency.NewCorrection(ctx, s.pool, halves, s.background.Margin)
	if err != nil {
		return err
	}
	verdicts, err := f.ChooseShares(ctx, s.pool, halves, blended, s.source.CheckedLines())
	if err != nil {
		return err
	}
	s.record.Fit = &evidence.Fit{Rays: projection.Slab.String(), WedgeGain: wedgeGain}
	for shell, verdict := range verdicts {
		if verdict.UseFilter {
			weights.Network[shell], weights.Wedge[shell], weights.Local[shell] = 0, 0, 0
		} else {
			f.Shares[shell] *= letBack
		}
		scale := &s.record.Scales[shell]
		scale.Network, scale.Adaptive, scale.Linear = weights.Network[shell], weights.Local[shell], f.Shares[shell]
		scale.FilterPredicts, scale.ResultPredicts = verdict.Filter, verdict.Corrected
	}
	if err := s.source.Mix(ctx, weights, result.Volume, ddw.All, s.source.Box, partOf(progress, 0.2, 0.6)); err != nil || f.Shares == (scales.Curve{}) {
		return err
	}
	grid.ReleaseLarge(result.Volume)
	return f.Apply(ctx, s.pool, result.Volume, s.parts[ddw.All], s.background.Mask, partOf(progress, 0.6, 1))
}

// correctBox corrects a specimen that lies within the box, or half tomograms.
func (s *subject) correctBox(ctx context.Context, result *Result, letBack float64, progress func(float64)) error {
	weights, blended, err := s.blendHalves(ctx, result, blend.All, 1)
	if err != nil {
		return err
	}
	if err := s.source.Mix(ctx, weights.WithLinear(letBack), result.Volume, ddw.All, s.source.Box, partOf(progress, 0.1, 0.3)); err != nil || !s.fitsToViews() {
		return err
	}
	grid.ReleaseLarge(result.Volume)
	return s.fitBox(ctx, result.Volume, blended, letBack, partOf(progress, 0.3, 1))
}

// fitBox fits a specimen that lies within the box.
func (s *subject) fitBox(ctx context.Context, volume *mrcio.Volume, estimates [2]*mrcio.Volume, letBack float64, progress func(float64)) error {
	halves := s.sampleHalves()
	s.record.Fit = &evidence.Fit{Rays: s.parts[ddw.All].Geometry.Rays.String()}
	prior, err := halves.Choose(ctx, estimates, leastsquares.Steps)
	if err != nil {
		return err
	}
	steps := leastsquares.Steps
	// With hardly any damping, the fit converges slowly. Only a small volume can wait for that.
	if prior.Damping < 1 && s.source.Sample == s.source.Box {
		steps *= 4
	}
	// A box's faces carry a little of the wedge into the views, which can so tell if it is overfilled.
	unfilled := [2]*mrcio.Volume{ddw.MeasuredPart(s.pool, estimates[0], s.measured), ddw.MeasuredPart(s.pool, estimates[1], s.measured)}
	excess, err := halves.Preference(ctx, estimates, unfilled, prior, steps)
	if err != nil {
		return err
	}
	if excess > 0 {
		ddw.ScaleWedge(s.pool, volume, s.measured, 1-excess)
	}
	s.record.Fit.Blur, s.record.Fit.Damping, s.record.Fit.WedgeGain = prior.Blur, prior.Damping, 1-excess
	prior.Withheld = 1 - letBack
	return s.fitToViews(ctx, volume, prior, steps, progress)
}
