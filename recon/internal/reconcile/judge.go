package reconcile

import (
	"context"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/evidence"
	"github.com/unwedge/unwedge/recon/internal/ddw"
	"github.com/unwedge/unwedge/recon/internal/imageops"
	"github.com/unwedge/unwedge/recon/internal/parallel"
	"github.com/unwedge/unwedge/recon/internal/tomo"
)

// judge chooses a correction by how well the trials then predict their held-out data.
type judge struct {
	pool   *parallel.Pool
	source *ddw.Source
	trials []trial
	lines  []int // the lines of y in which the trials are judged
}

type trial struct {
	ddw.Trial
	seen, held dataset
}

func newJudge(pool *parallel.Pool, source *ddw.Source, trials []ddw.Trial) *judge {
	j := &judge{pool: pool, source: source, lines: source.CheckedLines()}
	for _, t := range trials {
		j.trials = append(j.trials, trial{t, datasetOf(pool, source, t.Seen, t.Box), datasetOf(pool, source, t.Held, t.Box)})
	}
	return j
}

// choose fills in a correction, and returns the findings for the record.
// The trials go through the same steps as the result will, so that their scores hold for the result.
func (j *judge) choose(ctx context.Context, c *Correction) (found evidence.Corrections, err error) {
	found.Gain, err = j.gain(ctx)
	if err != nil || j.source.Single { // A single tomogram is best predicted by keeping its noise.
		return found, err
	}
	for _, t := range j.trials {
		imageops.Rescale(t.Volume, found.Gain, 0)
	}
	before, err := j.regress(ctx, true)
	if err != nil {
		return found, err
	}
	// No residual can remove a useless network's errors from the wedge, so the filters then take the estimate's place.
	c.filtersAlone = before.prefersFilters()
	if c.filtersAlone {
		j.lines = nil
		for y := range j.source.Sample.Size[1] { // The filters weren't trained, so every line can judge them.
			j.lines = append(j.lines, y)
		}
		before, err = j.regress(ctx, true)
		if err != nil {
			return found, err
		}
	}
	c.setChanges(before)
	if j.isBox() && !c.filtersAlone { // A box's least-squares fit adds the residual instead.
		clear(c.changes[:])
	}
	for _, t := range j.trials {
		if err := c.addResidual(ctx, t.seen, t.Volume); err != nil {
			return found, err
		}
	}
	if j.source.HasViews() {
		found.Fit = &evidence.Fit{Rays: j.source.Rays().String(), WedgeGain: found.Gain * c.keptOfEstimate()}
		if j.isBox() {
			c.fit, err = j.chooseFit(ctx, c.residualShare())
			if err != nil {
				return found, err
			}
			found.Fit.Blur = c.fit.prior.Blur
			found.Fit.Damping = c.fit.prior.Damping
			found.Fit.WedgeGain = c.fit.wedgeGain
		}
	}
	for _, t := range j.trials {
		if err := c.finish(ctx, t.seen, t.Volume, nil); err != nil {
			return found, err
		}
	}
	after, err := j.regress(ctx, false)
	if err != nil {
		return found, err
	}
	for shell, applied := range c.changes {
		found.Scales = append(found.Scales, evidence.Scale{
			From: ScaleEdges[shell], To: ScaleEdges[shell+1],
			Network: c.keptOfEstimate(), Linear: applied[sharpResidual], Smooth: applied[smoothResidual],
			NetworkPredicts: before[shell].predicted(change{}),
			FilterPredicts:  before[shell].predicted(c.filters[shell]),
			ResultPredicts:  after[shell].predicted(change{}),
		})
	}
	return found, nil
}

// isBox reports whether the views show nothing but the volume.
func (j *judge) isBox() bool { return j.source.HasViews() && j.source.Rays() != tomo.Slab }

// gain returns the factor, from 0 to 1, by which the trials best predict the WBP of their held-out data.
// It is below 1 where the network lets noise through, as on data noisier than it was trained on.
func (j *judge) gain(ctx context.Context) (float64, error) {
	var shared, energy float64
	for _, t := range j.trials {
		data, err := t.held.measurement().Residual(ctx, nil)
		if err != nil {
			return 0, err
		}
		prediction, err := ddw.Prediction(ctx, t.held.measurement(), data, t.Volume)
		if err != nil {
			return 0, err
		}
		sample := j.source.Sample.From(t.Box)
		data = imageops.Crop(data, sample)
		prediction = imageops.Crop(prediction, sample)
		shared += imageops.Dot(prediction.Data, data.Data)
		energy += imageops.Energy(prediction.Data)
	}
	if energy == 0 {
		return 1, nil
	}
	return min(max(shared/energy, 0), 1), nil
}

// regress compares the trials, as they now stand, with their held-out data. With allTerms false, it only scores the estimate.
func (j *judge) regress(ctx context.Context, allTerms bool) (*regression, error) {
	r := new(regression)
	for _, t := range j.trials {
		var terms [termCount]*mrcio.Volume
		missed, predicted, err := residualAndPrediction(ctx, t.held, t.Volume)
		if err == nil && allTerms {
			terms, err = t.terms(ctx)
		}
		if err != nil {
			return nil, err
		}
		terms[estimateTerm] = predicted
		if err := r.add(ctx, j.pool, t.held, terms, missed, j.lines); err != nil {
			return nil, err
		}
	}
	return r, nil
}

// terms returns each filtered term's prediction of the held-out data.
func (t trial) terms(ctx context.Context) (terms [termCount]*mrcio.Volume, err error) {
	residual, prediction, err := residualAndPrediction(ctx, t.seen, t.Volume)
	if err != nil {
		return terms, err
	}
	all := UniformCurve(1)
	none := Curve{}
	for _, term := range []struct {
		index         int
		values        *mrcio.Volume
		sharp, smooth Curve
	}{
		{sharpResidual, residual, all, none}, {smoothResidual, residual, none, all},
		{sharpPrediction, prediction, all, none}, {smoothPrediction, prediction, none, all},
	} {
		filtered := imageops.Copy(term.values)
		volume := imageops.BoxOf(t.Volume).NewVolume()
		if err := t.seen.filter(ctx, filtered, term.sharp, term.smooth); err != nil {
			return terms, err
		}
		if err := t.seen.addBackProjection(ctx, volume, filtered); err != nil {
			return terms, err
		}
		_, terms[term.index], err = residualAndPrediction(ctx, t.held, volume)
		if err != nil {
			return terms, err
		}
	}
	return terms, nil
}
