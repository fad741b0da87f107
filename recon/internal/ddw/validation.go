package ddw

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/unwedge/unwedge/recon/internal/imageops"
)

const (
	heldPairs    = 2
	linesPerPair = 32 // A box has a held-out pair for every so many lines, up to heldPairs.
	// cellSide is the side, in z and x, of squares whose errors are taken to be independent.
	cellSide = 4
	// To be kept, an earlier epoch must beat the last by clearGainErrors standard errors, and by the share leastGain, about 0.1 dB.
	// That share is of its loss or, where the loss is mostly noise, of the energy that it explains.
	clearGainErrors = 2
	leastGain       = 0.02
)

// Candidate is the network as it stood after an epoch.
type Candidate struct {
	Weights []float32 `json:"-"`
	Passes  int       `json:"passes"`
	Epoch   int       `json:"epoch"` // 0 if there is no candidate
	Loss    float64   `json:"loss"`  // the validation loss
}

// heldLines returns the lines of y in a box that training won't learn from, given the halves' covariance in each line.
// Each line has noise of its own, so these lines show overfitting. They divide the signal into thirds, and so lie in
// the specimen. They come in pairs, since aligning a view mixes the noise of neighbouring lines a little.
func heldLines(box imageops.Box, covariances []float64) (lines []int) {
	sums := make([]float64, len(covariances))
	sum := 0.0
	for y, covariance := range covariances {
		sum += max(covariance, math.SmallestNonzeroFloat32)
		sums[y] = sum
	}
	pairs := min(heldPairs, (len(sums)+linesPerPair/2)/linesPerPair)
	for pair := range pairs {
		y, _ := slices.BinarySearch(sums, sum*float64(pair+1)/float64(pairs+1))
		y = box.Min[1] + min(y, len(sums)-2)
		lines = append(lines, y, y+1)
	}
	return lines
}

// Validate returns the share of the held-out data's WBP that an estimate from the other data fails to predict.
// It measures that in the sample's held-out lines, or in the whole sample if it has none. It keeps the best network so far.
func (t *Training) Validate(ctx context.Context) (float64, error) {
	left, whole, err := t.validationErrors(ctx)
	if err != nil || whole == 0 {
		return 1, err
	}
	loss := floats.Sum(left) / whole
	// A further pass fills more of the wedge, which this loss hardly sees. So only networks with equal passes compete.
	if len(t.teacher.heldOutLines()) > 0 && (t.Best.Passes != t.Network.Passes || loss <= t.Best.Loss) {
		t.Best = Candidate{t.Network.Weights, t.Network.Passes, t.Epoch, loss}
	}
	return loss, nil
}

// validationErrors returns the energy that is not predicted in each cell, and the total energy of the held-out data.
func (t *Training) validationErrors(ctx context.Context) (left []float64, whole float64, err error) {
	source := t.draws[0].source
	block := t.teacher.block(source, source.Sample)
	if len(t.teacher.heldOutLines()) > 2*heldPairs && !isSmall(source.Box) { // The lines are then adjacent.
		block = block.Centred([3]int{block.Size[0], sampleHeight / 2, block.Size[2]})
	}
	lessons, err := t.observe(ctx, source, block, 0)
	if err != nil {
		return nil, 0, err
	}
	if t.toExplain == nil {
		blank := slices.Clone(lessons)
		for i := range blank {
			blank[i].Volume = nil
		}
		t.toExplain, err = t.residualCells(ctx, blank)
		if err != nil {
			return nil, 0, err
		}
	}
	left, err = t.residualCells(ctx, lessons)
	return left, floats.Sum(t.toExplain), err
}

func (t *Training) residualCells(ctx context.Context, lessons []lesson) ([]float64, error) {
	box := lessons[0].Box
	unseen := t.teacher.heldOutLines()
	rows, columns := (box.Size[0]+cellSide-1)/cellSide, (box.Size[2]+cellSide-1)/cellSide
	cells := make([]float64, rows*columns)
	for _, l := range lessons {
		image, err := l.source.Observe(l.Held, box).Missed(ctx, l.Volume)
		if err != nil {
			return nil, err
		}
		for line := range image.NZ * image.NY {
			if len(unseen) > 0 && !slices.Contains(unseen, box.Min[1]+line%image.NY) {
				continue
			}
			for x, value := range image.Data[line*image.NX:][:image.NX] {
				cells[line/image.NY/cellSide*columns+x/cellSide] += float64(value) * float64(value)
			}
		}
	}
	return cells, nil
}

// Choose ends training, and returns the network to keep. That is the last one, unless the best one
// is clearly better, because the held-out lines say little of the wedge, which goes on improving.
func (t *Training) Choose(ctx context.Context) (Candidate, error) {
	last := t.withResultPasses(Candidate{Weights: t.State.Average, Passes: t.Network.Passes, Epoch: t.Epoch})
	if t.Best.Epoch == 0 || t.Best.Epoch == t.Epoch {
		return last, nil
	}
	gain, _, err := t.validationErrors(ctx)
	if err != nil {
		return last, err
	}
	t.Network.Weights = t.Best.Weights
	t.Network.Passes = t.Best.Passes
	t.latest = nil
	best, whole, err := t.validationErrors(ctx)
	if err != nil {
		return last, err
	}
	floats.Sub(gain, best)
	standardError := stat.StdDev(gain, nil) * math.Sqrt(float64(len(gain)))
	if floats.Sum(gain) > max(clearGainErrors*standardError, leastGain*whole*min(t.Best.Loss, 1-t.Best.Loss)) {
		return t.withResultPasses(t.Best), nil
	}
	return last, nil
}

// withResultPasses returns the network that ends a run. After a long run from the pretrained network on a small volume,
// it gains from more passes than training could afford.
func (t *Training) withResultPasses(c Candidate) Candidate {
	const morePasses = 2
	if t.Network.Pretrained != "" && isSmall(t.whole()) && t.State.Steps >= longRunSteps {
		c.Passes += min(morePasses, c.Passes/2)
	}
	return c
}
