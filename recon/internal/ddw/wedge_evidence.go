package ddw

import (
	"context"
	"math"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/internal/cost"
	"github.com/unwedge/unwedge/recon/internal/fft"
	"github.com/unwedge/unwedge/recon/internal/grid"
	"github.com/unwedge/unwedge/recon/internal/parallel"
	"github.com/unwedge/unwedge/recon/internal/scales"
	"github.com/unwedge/unwedge/recon/internal/wbp"
)

// isDetail tells the frequencies across the tilt axis that are too fine for any background, and too coarse to be all noise.
func isDetail(kz, kx float64) bool {
	radius := math.Hypot(kz, kx)
	return radius > 0.03 && radius < 0.25
}

func widened(measured wbp.Range, degrees float64) wedge {
	return newWedge(wbp.Range{Low: measured.Low - degrees, High: measured.High + degrees})
}

// WedgeGain is how much of what the network puts in a wedge is borne out, from 0 to 1. The rim of
// the measured range is hidden from each half of the sample, and the network's filling of it is
// compared with the other half's detail there. The network has the benefit of three standard errors.
func (s *Source) WedgeGain(ctx context.Context, n *Network) (float64, error) {
	const standardErrors = 3
	width := min(12, (s.Measured.High-s.Measured.Low)/8) // degrees on each side
	box := s.Sample.Centred([3]int{s.Sample.Size[0], sampleHeight, 256}).Within(s.Sample)
	if s.Sample.Size[1] > sampleHeight {
		box.Min[1], box.Size[1] = s.Sample.Min[1], s.Sample.Size[1]
	}
	whole, narrow := newWedge(s.Measured), widened(s.Measured, -width)
	rim := fft.NewMask(box.Size[2], box.Size[0], maskPadding, func(kz, kx float64) float64 {
		if !isDetail(kz, kx) {
			return 0
		}
		return whole.measured(kz, kx) - narrow.measured(kz, kx)
	})
	var shared, filled, chance float64
	var images [2]*mrcio.Volume
	for half := range images {
		var err error
		images[half], err = s.Observe(Part(half), box).plain(ctx)
		if err != nil {
			return 0, err
		}
	}
	for half, image := range images {
		hidden := newMasks(s.pool, narrow, box).observe(func() *mrcio.Volume { return grid.Copy(image) })
		estimate, err := n.Estimate(ctx, hidden, Effort{Flips: 1, Passes: 1})
		if err == nil && n.refills(box) {
			err = n.refill(ctx, hidden, narrow, estimate, 1, cost.Unreported)
		}
		if err != nil {
			return 0, err
		}
		miss := grid.Copy(images[1-half])
		grid.AddScaled(miss.Data, -1, estimate.Data)
		rim.Apply(s.pool, estimate, estimate)
		rim.Apply(s.pool, miss, miss)
		filled += grid.Energy(estimate.Data)
		scales.KeepLines(miss, s.CheckedLines())
		// Runs of a few voxels' depth in x, through all lines, are taken to be independent.
		for _, product := range cellProducts(estimate, miss) {
			shared, chance = shared+product, chance+product*product
		}
	}
	if filled == 0 {
		return 1, nil
	}
	return min(max(1+(shared+standardErrors*math.Sqrt(chance))/filled, 0), 1), nil
}

// cellProducts sums the product of two volumes over columns along y, 16 voxels a side.
func cellProducts(a, b *mrcio.Volume) []float64 {
	const side = 16
	columns := (a.NX + side - 1) / side
	cells := make([]float64, (a.NZ+side-1)/side*columns)
	for i, value := range a.Data {
		cells[i/a.NX/a.NY/side*columns+i%a.NX/side] += float64(value * b.Data[i])
	}
	return cells
}

// Fullness is the amplitude of a volume's detail in the wedge, over that in the measured directions.
// The wedge's edges, which any window blurs, count for neither. It is 0 if there is no wedge to speak of.
func Fullness(pool *parallel.Pool, volume *mrcio.Volume, measured wbp.Range) float64 {
	const edge = 5 // degrees
	span := measured.High - measured.Low
	if span < 3*edge || span > 180-3*edge {
		return 0
	}
	windowed, mean := grid.Copy(volume), float32(volume.Stats().Mean)
	taper := func(i, n int) float32 { return float32(math.Sin(math.Pi * (float64(i) + 0.5) / float64(n))) }
	alongX := make([]float32, volume.NX)
	for x := range alongX {
		alongX[x] = taper(x, volume.NX)
	}
	for line := range volume.NZ * volume.NY {
		alongZ, values := taper(line/volume.NY, volume.NZ), windowed.Data[line*volume.NX:]
		for x, weight := range alongX {
			values[x] = (values[x] - mean) * weight * alongZ
		}
	}
	part := grid.BoxOf(volume).NewVolume()
	energy := func(w wedge, wanted float64) float64 {
		fft.NewMask(volume.NX, volume.NZ, 1, func(kz, kx float64) float64 {
			if isDetail(kz, kx) && w.measured(kz, kx) == wanted {
				return 1
			}
			return 0
		}).Apply(pool, part, windowed)
		return grid.Energy(part.Data)
	}
	inRange := energy(widened(measured, -edge), 1) / (span - 2*edge)
	if inRange == 0 {
		return 0
	}
	return math.Sqrt(energy(widened(measured, edge), 0) / (180 - span - 2*edge) / inRange)
}
