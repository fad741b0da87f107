package ddw

import (
	"context"
	"errors"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/internal/imageops"
	"github.com/unwedge/unwedge/recon/internal/parallel"
	"github.com/unwedge/unwedge/recon/internal/tomo"
	"github.com/unwedge/unwedge/recon/internal/unet"
)

// ErrNotFinite says that the network's output holds NaN or infinity.
var ErrNotFinite = errors.New("the network's output isn't finite")

// trialFlips is the most flips that a trial gets.
const trialFlips = 2

// Estimate is the network's estimate of a source, in the network's units.
type Estimate struct {
	Volume *mrcio.Volume
	// Views are the source's views, less the projection of the margins around the box. Tomograms have none.
	Views tomo.Views
	// Variance is the mean squared difference from Volume of estimates from parts of the data. It is nil unless it was asked for.
	Variance *mrcio.Volume
}

// Trial is an estimate from a part of the data, which another part can judge.
type Trial struct {
	Split
	Box    imageops.Box // It may reach past the source's own box.
	Volume *mrcio.Volume
}

// TrialShare returns the share that [Plan.Try] has in the work of it and [Plan.Apply] together.
func (p Plan) TrialShare(source *Source, variance bool) float64 {
	levels := p.resultLevels(source.Box)
	trials := 2 * p.levelsFlops(fewerFlips(levels, trialFlips)) * float64(source.Sample.Voxels()) / float64(source.Box.Voxels())
	return trials / (trials + p.levelsFlops(levels) + p.varianceFlops(source, variance))
}

func (p Plan) varianceFlops(source *Source, wanted bool) float64 {
	return float64(len(source.disagreementParts(wanted))) * p.levelsFlops(p.Levels(source.Box))
}

// Try returns the trials of a source's first two splits and, if they are wanted, the estimates of the sample from each half of the data.
func (p Plan) Try(ctx context.Context, n *Network, source *Source, wantsHalves bool,
	progress parallel.Progress) (trials []Trial, halves [2]*mrcio.Volume, err error) {
	levels := fewerFlips(p.resultLevels(source.Box), trialFlips)
	trials, err = n.Trials(ctx, source, source.Splits()[:2], levels, progress)
	ofHalves := trials
	if err == nil && wantsHalves && trials[0].Seen != Even {
		ofHalves, err = n.Trials(ctx, source, halfSplits, levels, nil)
	}
	for half := 0; err == nil && wantsHalves && half < len(halves); half++ {
		halves[half] = imageops.Crop(ofHalves[half].Volume, source.Sample.From(ofHalves[half].Box))
	}
	return trials, halves, err
}

// Apply runs a network over the whole of a source.
func (p Plan) Apply(ctx context.Context, n *Network, source *Source, variance bool, progress parallel.Progress) (e Estimate, err error) {
	levels := p.resultLevels(source.Box)
	share := p.levelsFlops(levels) / (p.levelsFlops(levels) + p.varianceFlops(source, variance))
	e.Volume, e.Views, err = n.Whole(ctx, source, levels, progress.Part(0, share))
	if err == nil && !imageops.IsFinite(e.Volume) {
		err = ErrNotFinite
	}
	if err == nil && variance {
		e.Variance, err = n.variance(ctx, source, source.disagreementParts(variance), e.Volume, progress.Part(share, 1))
	}
	return e, err
}

// Trials estimates the sample for each split.
func (n *Network) Trials(ctx context.Context, source *Source, splits []Split, levels []Level,
	progress parallel.Progress) (trials []Trial, err error) {
	for i, split := range splits {
		trial := Trial{Split: split, Box: source.around(source.Sample)}
		effort := Effort{Levels: levels, Progress: progress.Step(i, len(splits))}
		trial.Volume, err = n.Estimate(ctx, source.Observe(split.Seen, trial.Box), effort)
		if err != nil {
			return nil, err
		}
		if !imageops.IsFinite(trial.Volume) {
			return nil, ErrNotFinite
		}
		trials = append(trials, trial)
	}
	return trials, nil
}

// Whole estimates a source's box from all of its data. It also returns the views less the projection of the margins.
func (n *Network) Whole(ctx context.Context, source *Source, levels []Level,
	progress parallel.Progress) (*mrcio.Volume, tomo.Views, error) {
	var volume *mrcio.Volume
	var bandViews []*mrcio.Volume
	parts := n.Method().parts()
	for i, part := range parts {
		partProgress := progress.Step(i, len(parts))
		err := n.eachBand(ctx, source, part, levels, partProgress, func(kept, held imageops.Box, estimate *mrcio.Volume) error {
			if volume == nil { // The coarse levels have freed their memory by now.
				volume = source.Box.NewVolume()
			}
			n.pool.For(kept.Size[0], func(_, z int) {
				imageops.EachLine(kept.Section(z), source.Box, held, func(to, from, length int) {
					imageops.AddScaled(volume.Data[to:to+length], 1/float32(len(parts)), estimate.Data[from:from+length])
				})
			})
			if source.support == source.Box {
				return nil
			}
			stack, err := source.viewsLessMargins(ctx, kept, held, estimate)
			bandViews = append(bandViews, stack)
			return err
		})
		if err != nil {
			return nil, tomo.Views{}, err
		}
	}
	// The bands' views are joined only now, when memory no longer holds the coarse estimate.
	views := source.views
	if bandViews != nil {
		whole := imageops.BoxOf(views.Stack)
		views.Stack = whole.NewVolume()
		y := 0
		for _, stack := range bandViews {
			imageops.Paste(views.Stack, whole, stack, whole.Lines(y, stack.NY))
			y += stack.NY
		}
	}
	return volume, views, nil
}

// bandLines returns how many lines of y the full resolution holds at a time, with their halos, in a volume of some height.
// Several passes would need ever wider halos, and so take all lines at once.
func (d Design) bandLines(levels []Level, height int) int {
	switch {
	case levels[0].Passes > 1 || d.Kind == unet.Paper:
		return height
	case levels[0].Packed:
		return imageops.BandHeight
	}
	return roundUp(6*d.Halo(), imageops.BandHeight)
}

// eachBand estimates a source's support, and hands it over in bands of y so that memory needn't hold a second large volume.
// Each estimate covers the box held, of which the box kept is final. The coarse levels are small enough to be made whole.
func (n *Network) eachBand(ctx context.Context, source *Source, part Part, levels []Level, progress parallel.Progress,
	visit func(kept, held imageops.Box, estimate *mrcio.Volume) error) error {
	coarse, err := n.coarseEstimate(ctx, source.Observe(part, source.support), Effort{Levels: levels, Progress: progress})
	if err != nil {
		return err
	}
	halo := n.Halo()
	bands := n.bands(source, levels, coarse)
	progress = progress.Part(n.coarseShare(levels), 1)
	for i := range bands {
		// Each band drops its part of the coarse estimate, so that memory is freed as the result grows.
		b := bands[i]
		bands[i].coarse = nil
		effort := Effort{Levels: levels[:1], Progress: progress.Step(i, len(bands))}
		if len(levels) > 1 { // The margins need only their coarse estimate.
			effort.within = source.Box.Grown(halo).Within(b.held).From(b.held)
		}
		estimate, err := n.refine(ctx, source.Observe(part, b.held), b.coarse, effort)
		if err == nil {
			err = visit(b.kept, b.held, estimate)
		}
		if err != nil {
			return err
		}
		imageops.ReleaseLarge(estimate)
	}
	return nil
}

// supportBand is a band of a source's support. Its held lines are the kept lines with their halos. Its coarse estimate may be nil.
type supportBand struct {
	kept, held imageops.Box
	coarse     *mrcio.Volume
}

func (n *Network) bands(source *Source, levels []Level, coarse *mrcio.Volume) (bands []supportBand) {
	height := source.Box.Size[1]
	halo := n.Halo()
	lines := n.bandLines(levels, height)
	for done := 0; done < height; {
		b := supportBand{held: source.support.Lines(max(0, done-halo), lines).Within(source.support)}
		end := b.held.Min[1] + b.held.Size[1]
		if end < height {
			end -= halo
		}
		if coarse != nil {
			b.coarse = imageops.Crop(coarse, imageops.BoxOf(coarse).Lines(b.held.Min[1]/2, b.held.Halved().Size[1]))
		}
		b.kept = b.held.Lines(done, end-done)
		bands = append(bands, b)
		done = end
	}
	return bands
}

// viewsLessMargins returns the views' kept lines, less the projection of the part of an estimate that lies outside the box.
func (s *Source) viewsLessMargins(ctx context.Context, kept, held imageops.Box, estimate *mrcio.Volume) (*mrcio.Volume, error) {
	views := s.views.Of(s.Box.Lines(kept.Min[1], kept.Size[1]))
	// The sides come first, and then the margins above and below the box.
	for _, axis := range []int{2, 0} {
		before, after := kept, kept
		before.Size[axis], after.Size[axis], after.Min[axis] = -kept.Min[axis], -kept.Min[axis], s.Box.Size[axis]
		kept.Min[axis], kept.Size[axis] = 0, s.Box.Size[axis]
		for _, margin := range []imageops.Box{before, after} {
			if margin.Voxels() == 0 {
				continue
			}
			own := views.Of(margin)
			left, err := tomo.NewProjector(s.pool, own.Geometry.WithAllRays()).Project(ctx, imageops.Crop(estimate, margin.From(held)))
			if err != nil {
				return nil, err
			}
			own.SubtractInto(s.pool, left)
			views.Stack = left
		}
	}
	return views.Stack, nil
}

// HalvesOf returns the views that the trials of a box's two halves were made from, for a cross-validated fit.
func (s *Source) HalvesOf(trials []Trial) *tomo.CrossValidation {
	var halves [2]tomo.Views
	for half, trial := range trials {
		halves[half] = s.Views(trial.Seen, trial.Box)
	}
	return tomo.NewCrossValidation(s.pool, halves)
}
