package consistency

import (
	"context"
	"math"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/internal/grid"
	"github.com/unwedge/unwedge/recon/internal/parallel"
	"github.com/unwedge/unwedge/recon/internal/projection"
	"github.com/unwedge/unwedge/recon/internal/scales"
)

// Verdict compares the corrected estimate with the Wiener filter at one scale.
type Verdict struct {
	// Corrected and Filter are the shares of the other half's views that each predicts.
	Corrected, Filter float64
	// UseFilter says that the filter is clearly better. The estimate must then be cleared at this scale.
	UseFilter bool
}

// trial holds sums over one scale of the other half's views. The miss is what the estimate leaves of
// them. The change is what the whole correction adds to its prediction, and the swap what the filter in its place would.
type trial struct {
	views, miss              float64 // energies
	change, swap, changeSwap float64 // energies, and the product
	changeMiss, swapMiss     float64 // products, in unseen lines
	chance                   float64 // the variance of those, for unit energy
}

// gain is how much less is missed with a share of the correction.
func (t trial) gain(share float64) float64 { return 2*share*t.changeMiss - share*share*t.change }

// filterLead is how much better the filter does than a share of the correction, in standard errors.
func (t trial) filterLead(share float64) float64 {
	apart := max(0, t.swap-2*share*t.changeSwap+share*share*t.change)
	return (2*t.swapMiss - t.swap - t.gain(share)) / (2 * math.Sqrt(t.chance*apart))
}

// ChooseShares sets how much of the correction is made, by how well each half's estimate then predicts the other
// half's views. It judges by the given lines of y, and by rays that stay in the box.
func (c *Correction) ChooseShares(ctx context.Context, pool *parallel.Pool, halves [2]projection.Views, estimates [2]*mrcio.Volume, lines []int) (verdicts [scales.Count]Verdict, err error) {
	const standardErrors, doubt = 3, 0.3
	var trials [scales.Count]trial
	slabs := c.slabsOf(pool, halves)
	for half, estimate := range estimates {
		if err := c.try(ctx, &trials, [2]*slab{slabs[half], slabs[1-half]}, halves[half], halves[1-half], estimate, lines); err != nil {
			return verdicts, err
		}
	}
	for shell, t := range trials {
		// Where the evidence is weak, the best share is taken to be near a half.
		weight := t.chance/(doubt*doubt) + math.SmallestNonzeroFloat32
		best, filter := min(max((t.changeMiss+weight/2)/(t.change+weight), 0), 1), 2*t.swapMiss-t.swap
		// Where views are mostly noise, the correction is mostly grain, and a part of it brings most of its gain.
		// So it is cut to the signal's share, as far as that keeps up with the filter.
		share := best * c.signal[shell]
		for share < best && t.filterLead(share) > 1 {
			share = min(best, share+0.02)
		}
		gain := t.gain(share)
		if t.filterLead(share) > standardErrors {
			share, gain, verdicts[shell].UseFilter = 1, filter, true
		}
		c.Shares[shell] = share
		if t.views > 0 {
			verdicts[shell].Corrected, verdicts[shell].Filter = 1-(t.miss-gain)/t.views, 1-(t.miss-filter)/t.views
		}
	}
	return verdicts, nil
}

// try adds what one half's estimate shows of the other half. The slabs are those of own and other.
func (c *Correction) try(ctx context.Context, trials *[scales.Count]trial, slabs [2]*slab, own, other projection.Views, estimate *mrcio.Volume, lines []int) error {
	pool := slabs[0].pool
	left, err := residual(ctx, pool, own, estimate)
	if err != nil {
		return err
	}
	miss, err := residual(ctx, pool, other, estimate)
	if err != nil {
		return err
	}
	var predictions [2]*mrcio.Volume
	for i, input := range []*mrcio.Volume{left, grid.Copy(own.Stack)} {
		solution, err := slabs[0].solve(ctx, input, c.dampings, func(float64) {})
		if err != nil {
			return err
		}
		predictions[i], err = slabs[0].reproject(ctx, solution, slabs[1])
		if err != nil {
			return err
		}
	}
	change, swap, views := predictions[0], predictions[1], grid.Copy(other.Stack)
	grid.AddScaled(swap.Data, 1, miss.Data)
	grid.AddScaled(swap.Data, -1, views.Data)
	other.Geometry.KeepUsed(change, swap, miss, views)
	unseen := grid.Copy(miss)
	factor := scales.KeepLines(unseen, lines)
	if err := toCosines(ctx, pool, change, swap, miss, unseen, views); err != nil {
		return err
	}
	var weights [scales.Count]float64
	shells := scales.OfCosines(miss.NX, miss.NY, 0)
	var chances [scales.Count]float64
	for i, missed := range miss.Data {
		shell, ramp := shells[i%len(shells)], scales.Ramp(float64(i%miss.NX)/float64(2*miss.NX))
		t, m, d, s, u := &trials[shell], float64(missed), float64(change.Data[i]), float64(swap.Data[i]), float64(unseen.Data[i])
		t.views, t.miss = t.views+ramp*float64(views.Data[i]*views.Data[i]), t.miss+ramp*m*m
		t.change, t.swap, t.changeSwap = t.change+ramp*d*d, t.swap+ramp*s*s, t.changeSwap+ramp*d*s
		t.changeMiss, t.swapMiss = t.changeMiss+ramp*d*u, t.swapMiss+ramp*s*u
		chances[shell], weights[shell] = chances[shell]+factor*ramp*m*m*ramp*s*s, weights[shell]+ramp*s*s
	}
	for shell, weight := range weights {
		trials[shell].chance += chances[shell] / (weight + math.SmallestNonzeroFloat32) / 2
	}
	return nil
}
