package ddw

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/internal/imageops"
)

const (
	sampleHeight = 64
	// wholeSampleVoxels is the largest volume that is its own sample.
	wholeSampleVoxels = 3 << 19
)

// Sample returns a band across a volume's middle, of a bounded size, that stands for the whole.
func Sample(whole imageops.Box) imageops.Box {
	const width = 512
	if whole.Voxels() <= wholeSampleVoxels {
		return whole
	}
	return whole.Centred([3]int{whole.Size[0], sampleHeight, max(width, 2*whole.Size[0])}).Within(whole)
}

// chooseSample sets the sample and its held-out lines. They depend on the data alone, so that
// applying a model gives the same volume as the run that trained it.
func (s *Source) chooseSample(ctx context.Context) error {
	s.Sample = Sample(s.Box)
	if s.Sample == s.Box || s.Box.Size[1] < 2*sampleHeight {
		covariances, _, err := sharedSignal(ctx, s, s.Sample)
		s.Unseen = heldLines(s.Sample, covariances)
		return err
	}
	// The specimen may miss the middle. The fullest band may hold gold or an edge, so it is passed over.
	const count = 5
	signals := map[int]float64{}
	var tops []int
	for i := range count {
		box := s.Sample
		box.Min[1] = (2*i + 1) * (s.Box.Size[1] - sampleHeight) / (2 * count)
		covariances, _, err := sharedSignal(ctx, s, box)
		if err != nil {
			return err
		}
		tops = append(tops, box.Min[1])
		signals[box.Min[1]] = floats.Sum(covariances)
	}
	slices.SortStableFunc(tops, func(a, b int) int { return cmp.Compare(signals[b], signals[a]) })
	s.Sample.Min[1] = tops[1]
	if signals[tops[1]] < signals[tops[0]]/4 {
		s.Sample.Min[1] = tops[0]
	}
	// An eighth of a volume's lines can be spared from training, up to half of the sample.
	unseen := min(sampleHeight/2, s.Box.Size[1]/8)
	for y := range unseen {
		s.Unseen = append(s.Unseen, s.Sample.Min[1]+(sampleHeight-unseen)/2+y)
	}
	return nil
}

// CheckedLines returns the held-out lines, counted within the sample. If there are none, it returns all of the sample's lines.
func (s *Source) CheckedLines() (lines []int) {
	for y := range s.Sample.Size[1] {
		if len(s.Unseen) == 0 || slices.Contains(s.Unseen, s.Sample.Min[1]+y) {
			lines = append(lines, y)
		}
	}
	return lines
}

// SharesSignal reports whether the halves have more in common than chance gives, anywhere and at any scale.
// A volume too small to tell passes, unless it is blank.
func (s *Source) SharesSignal(ctx context.Context) (bool, error) {
	const clearSignal, leastVoxels = 4, 4096 // standard errors; voxels
	boxes := []imageops.Box{s.Sample}
	for y := 0; s.Sample != s.Box && y < s.Box.Size[1]; y += sampleHeight {
		boxes = append(boxes, s.Box.Lines(y, sampleHeight).Within(s.Box))
	}
	for _, box := range boxes {
		var halves [2]*mrcio.Volume
		for half := range halves {
			var err error
			halves[half], err = s.Observe(Part(half), box).Residual(ctx, nil)
			if err != nil {
				return false, err
			}
		}
		if box.Voxels() < leastVoxels && box == s.Box {
			return imageops.Energy(halves[0].Data) > 0, nil
		}
		for _, passes := range []int{0, 2, 8} {
			for _, half := range halves {
				imageops.Smooth(s.pool, half, passes)
			}
			if significance(halves) > clearSignal {
				return true, nil
			}
		}
	}
	return false, nil
}

// significance returns the halves' covariance, in standard errors. Their difference holds only noise,
// so the scatter of its energy from cell to cell gives the standard error.
func significance(halves [2]*mrcio.Volume) float64 {
	const cuts = 4
	size := imageops.BoxOf(halves[0]).Size
	shared := 0.0
	var noises, counts [cuts * cuts * cuts]float64
	for i, even := range halves[0].Data {
		odd := halves[1].Data[i]
		cell := (i/size[2]/size[1]*cuts/size[0]*cuts+i/size[2]%size[1]*cuts/size[1])*cuts + i%size[2]*cuts/size[2]
		shared += float64(even * odd)
		noises[cell] += float64((even-odd)*(even-odd)) / 4
		counts[cell]++
	}
	floats.AddScaled(noises[:], -floats.Sum(noises[:])/floats.Sum(counts[:]), counts[:])
	return shared / math.Sqrt(2*float64(len(noises))*stat.Variance(noises[:], nil))
}
