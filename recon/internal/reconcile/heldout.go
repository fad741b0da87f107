package reconcile

import (
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/evidence"
	"github.com/unwedge/unwedge/recon/internal/clean"
	"github.com/unwedge/unwedge/recon/internal/imageops"
	"github.com/unwedge/unwedge/recon/internal/parallel"
	"github.com/unwedge/unwedge/recon/internal/tomo"
)

const (
	leastViews = 12
	mostHeld   = 5
	mostLines  = 256 // the most lines of each view that are scored
)

// Split names the held-out views, which only the score may see.
type Split struct {
	all  tomo.Layout
	held []int // indices into the views of all
}

// ChooseHeldOut holds out a tenth of the views, evenly spread and starting with the steepest. It returns the layout of the rest.
func ChooseHeldOut(all tomo.Layout) (*Split, tomo.Layout, error) {
	if len(all.Kept) < leastViews {
		return nil, all, fmt.Errorf("%d views are too few to hold some out; that takes %d", len(all.Kept), leastViews)
	}
	angles := all.Geometry.Angles
	order := tomo.ByAngle(angles)
	if math.Abs(angles[order[len(order)-1]]) > math.Abs(angles[order[0]]) {
		slices.Reverse(order)
	}
	var held, used []int
	count := min(max(len(order)/10, 2), mostHeld)
	for i := range count {
		held = append(held, order[i*len(order)/count])
	}
	for view := range order {
		if !slices.Contains(held, view) {
			used = append(used, view)
		}
	}
	return &Split{all, held}, all.Only(used), nil
}

// Scorer scores working volumes, in a band across their middle. A nil Scorer does nothing.
type Scorer struct {
	found evidence.HeldOut
	pool  *parallel.Pool
	used  *clean.Views
	held  tomo.Views // of the band
	band  imageops.Box
}

// NewScorer returns the scorer of volumes that are made from the used views. It returns nil for a nil split.
func NewScorer(pool *parallel.Pool, split *Split, used *clean.Views) *Scorer {
	if split == nil {
		return nil
	}
	all := used.Others(pool, split.all)
	band := split.all.Working()
	held := split.all.Only(split.held)
	band = band.Centred([3]int{band.Size[0], min(band.Size[1], mostLines), band.Size[2]})
	return &Scorer{
		found: evidence.HeldOut{Views: held.Kept, Angles: held.Geometry.Angles}, pool: pool, used: used, band: band,
		held: tomo.Views{Geometry: all.Geometry.Select(split.held), Stack: tomo.SelectViews(all.Stack, split.held)}.Of(band),
	}
}

// ScoreResult scores the chosen method's volume. If the CTF was corrected, it is applied to the projections, so that all scores compare.
func (s *Scorer) ScoreResult(ctx context.Context, volume *mrcio.Volume) (err error) {
	if s != nil {
		s.found.Result, s.found.Detail.Result, err = s.score(ctx, volume, func(projections *mrcio.Volume) error {
			return s.used.Image(ctx, s.pool, projections, s.found.Views)
		})
	}
	return err
}

// Compare scores the WBP and the best linear filter, and returns all the scores. If no result was scored, the WBP stands for it.
func (s *Scorer) Compare(ctx context.Context, wbp *mrcio.Volume) (_ *evidence.HeldOut, err error) {
	if s == nil {
		return nil, nil
	}
	found := s.found
	found.WBP, found.Detail.WBP, err = s.score(ctx, wbp, func(projections *mrcio.Volume) error {
		return s.used.Flipping.Flip(ctx, s.pool, projections, found.Views)
	})
	if err != nil {
		return nil, err
	}
	if found.Detail.Result == (evidence.DetailScore{}) {
		found.Result = found.WBP
		found.Detail.Result = found.Detail.WBP
	}
	filtered, err := Wiener(ctx, s.pool, s.used.Of(s.band))
	if err != nil {
		return nil, err
	}
	_, wiener, err := s.score(ctx, filtered, asProjected)
	plain := found.Detail.WBP // It is a linear filter too.
	found.Detail.Filter = evidence.DetailScore{
		All: max(wiener.All, plain.All), Within: max(wiener.Within, plain.Within), Beyond: max(wiener.Beyond, plain.Beyond),
	}
	return &found, err
}

// score returns the scores of a working volume, or of its band.
func (s *Scorer) score(ctx context.Context, volume *mrcio.Volume, image imaging) (float64, evidence.DetailScore, error) {
	if imageops.BoxOf(volume).Size != s.band.Size {
		volume = imageops.Crop(volume, s.band)
	}
	variance, correlations, err := scoreImaged(ctx, s.pool, s.held, volume, image)
	var within, beyond []float64
	for view, angle := range s.held.Geometry.Angles {
		if used := s.used.Geometry.Angles; angle > slices.Min(used) && angle < slices.Max(used) {
			within = append(within, correlations[view])
		} else {
			beyond = append(beyond, correlations[view])
		}
	}
	mean := func(values []float64) float64 { return floats.Sum(values) / float64(max(1, len(values))) }
	return variance, evidence.DetailScore{All: mean(correlations), Within: mean(within), Beyond: mean(beyond)}, err
}
