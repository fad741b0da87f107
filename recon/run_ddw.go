package recon

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/internal/ddw"
	"github.com/unwedge/unwedge/recon/internal/grid"
)

func (t *task) runDeepDeWedge(ctx context.Context) (*Result, error) {
	t.budgetedStage(StagePrepare)
	s, err := newSubject(ctx, t)
	if err != nil {
		return nil, err
	}
	if s.cutOff() {
		t.plan.useOnePass(t.job.Settings)
	}
	model := t.job.Model
	if model == nil {
		if model, err = train(ctx, []*subject{s}); err != nil {
			return nil, err
		}
	} else {
		t.warnOfMismatch(model)
	}
	result := &Result{Model: model, Label: t.label(fmt.Sprintf("DeepDeWedge, %d steps", model.Steps()))}
	wedgeGain, err := s.apply(ctx, result)
	if err != nil {
		return nil, err
	}
	grid.ReleaseLarge(result.Volume)
	if slices.ContainsFunc(result.Volume.Data, func(value float32) bool { return value-value != 0 }) {
		return nil, s.named(errors.New("the network's output isn't finite; train a model on these data, with a lower learning rate if one was set"))
	}
	if err := s.correct(ctx, result, wedgeGain); err != nil {
		return nil, err
	}
	if err := s.finishResult(ctx, result); err != nil {
		return nil, err
	}
	// The WBP comes last, when the network has let go of its memory.
	var plain *Result
	if t.job.Series == nil {
		plain, err = t.meanOfTomograms(ctx)
	} else {
		plain, err = t.runWBP(ctx, t.budgetedStage(StageBackProject))
	}
	if err != nil {
		return nil, err
	}
	result.WBP, result.WBPLabel = plain.WBP, plain.WBPLabel
	return result, nil
}

// apply runs the result's model. For a slab it also finds how much of the wedge's filling is borne out.
func (s *subject) apply(ctx context.Context, result *Result) (wedgeGain float64, err error) {
	progress := s.budgetedStage(StageApply)
	backend, err := openBackend(s.job.Settings.Device, s.pool)
	if err != nil {
		return 0, err
	}
	defer backend.Finalize()
	network := s.plan.network(result.Model.weights, s.budget.tileVoxels).Bind(backend, s.pool)
	wedgeGain = 1
	if s.background != nil {
		if wedgeGain, err = s.source.WedgeGain(ctx, network); err != nil {
			return 0, err
		}
	}
	return wedgeGain, s.estimate(ctx, network, result, progress)
}

// estimate gives the result its volumes in the network's units. The disagreement is still a variance.
func (s *subject) estimate(ctx context.Context, network *ddw.Network, result *Result, progress func(float64)) (err error) {
	whole, sample := s.source.Box, s.source.Sample
	flips, share := s.plan.flips(whole.Voxels()), 0.0
	if s.plan.Published || s.job.Disagreement && whole != sample {
		if share = 2 / float64(2+flips); s.plan.Published {
			share = 0.95
		}
		halves, err := s.estimateHalves(ctx, network, whole, 1, partOf(progress, 0, share))
		if err != nil {
			return err
		}
		result.Halves = [2]*mrcio.Volume{grid.Crop(halves[0], sample), grid.Crop(halves[1], sample)}
		toMeanAndVariance(halves)
		if s.job.Disagreement {
			result.Disagreement = halves[1]
		}
		if s.plan.Published {
			result.Volume = halves[0]
			return nil
		}
		grid.ReleaseLarge(halves[1])
	} else {
		share = 1 / (1 + float64(whole.Voxels())/float64(2*sample.Voxels()))
		if result.Halves, err = s.estimateHalves(ctx, network, sample, min(flips, 2), partOf(progress, 0, share)); err != nil {
			return err
		}
		if s.job.Disagreement {
			halves := [2]*mrcio.Volume{grid.Crop(result.Halves[0], whole), grid.Crop(result.Halves[1], whole)}
			toMeanAndVariance(halves)
			result.Disagreement = halves[1]
		}
	}
	effort := ddw.Effort{Flips: flips, Spread: result.Disagreement, Progress: partOf(progress, share, 1)}
	result.Volume, err = network.Estimate(ctx, s.source.Observe(ddw.All, whole), effort)
	return err
}

// toMeanAndVariance overwrites the first half with the mean of the two, and the second with their variance.
func toMeanAndVariance(halves [2]*mrcio.Volume) {
	for i, even := range halves[0].Data {
		odd := halves[1].Data[i]
		halves[0].Data[i], halves[1].Data[i] = (even+odd)/2, (even-odd)*(even-odd)/4
	}
}

// finishResult turns the result's volumes into the user's.
func (s *subject) finishResult(ctx context.Context, result *Result) (err error) {
	s.restore(result.Volume, s.source.Box)
	if err := s.scoreResult(ctx, result.Volume); err != nil {
		return err
	}
	if result.Volume, err = s.finish(ctx, result.Volume); err != nil {
		return err
	}
	for _, half := range result.Halves {
		// The halves stay without beads, which are the same in both and would flatter their FSC.
		grid.Rescale(half, s.source.Scale, s.mean)
		scaleByPowerOfTwo(half.Data, half.Data, s.exponent)
		half.VoxelSize = result.Volume.VoxelSize
	}
	if spread := result.Disagreement; spread != nil {
		for i, variance := range spread.Data {
			spread.Data[i] = float32(s.source.Scale * math.Sqrt(float64(variance)))
		}
		result.Disagreement, err = s.finish(ctx, spread)
	}
	return err
}
