package ddw

import (
	"context"
	"math"
	"math/rand/v2"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/evidence"
	"github.com/unwedge/unwedge/recon/internal/imageops"
	"github.com/unwedge/unwedge/recon/internal/unet"
)

// priorMargin lets the pretrained network predict somewhat less than a fresh one. The test is blind to the wedge, which only it fills.
// A fresh one also gains from any filter that has damped the fine noise, such as dose weighting.
const priorMargin = 0.7

// Contrast is how dense matter looks in the data. The pretrained network serves for either.
type Contrast string

// The contrasts.
const (
	Bright Contrast = "bright"
	Dark   Contrast = "dark"
)

// pretrainedWeights returns the weights that the design starts from, for its contrast.
func (d Design) pretrainedWeights() (weights []float32) {
	stored := PriorWeights(d.Packed)
	if d.Pretrained != Dark {
		return stored
	}
	for _, a := range d.architectures() {
		weights, stored = append(weights, a.Negated(stored[:a.WeightCount()])...), stored[a.WeightCount():]
	}
	return weights
}

// Fresh is where training stands before it has begun, with nothing known.
func (p Plan) Fresh() Progress {
	return Progress{State: unet.NewState(p.InitialWeights(rand.New(rand.NewPCG(p.Training.Seed, math.MaxUint64))))}
}

// Start gives the pretrained network, in the data's contrast, unless a fresh one lets each
// half of the data predict the other clearly better. The plan keeps the choice.
func (p *Plan) Start(ctx context.Context, n *Network, source *Source) (Progress, *evidence.Prior, error) {
	var err error
	p.Pretrained, err = source.contrast(ctx)
	if err != nil {
		return Progress{}, nil, err
	}
	box := source.Sample.Centred([3]int{128, sampleHeight / 2, 192}).Within(source.Sample)
	fresh := *p
	fresh.Pretrained, fresh.Packed = "", false
	starts := [2]Progress{{State: unet.NewState(p.pretrainedWeights())}, fresh.Fresh()}
	var shown [2]*mrcio.Volume
	for half := range shown {
		shown[half], err = source.Observe(Part(half), box).Residual(ctx, nil)
		if err != nil {
			return Progress{}, nil, err
		}
	}
	// Each is given its best gain, as the result will be.
	var predicts [len(starts)]float64
	for i, start := range starts {
		n.Weights = start.State.Weights
		for half, image := range shown {
			estimate := box.NewVolume()
			if err := n.of(Level{}).forward(ctx, estimate, imageops.BoxOf(image), []*mrcio.Volume{image, nil}, 1, nil); err != nil {
				return Progress{}, nil, err
			}
			// The WBP of the estimate's own views is the other half's, less that of the residual.
			prediction, err := source.Observe(Part(1-half), box).Residual(ctx, estimate)
			if err != nil {
				return Progress{}, nil, err
			}
			imageops.Rescale(prediction, -1, 0)
			imageops.AddScaled(prediction.Data, 1, shown[1-half].Data)
			predicts[i] += math.Pow(max(0, imageops.Cosine(prediction.Data, shown[1-half].Data)), 2) / 2
		}
	}
	// A single tomogram is best predicted by keeping its noise, so it can't judge.
	found := &evidence.Prior{Used: predicts[0] >= priorMargin*predicts[1] || source.Single, DenseIsDark: p.Pretrained == Dark, Predicts: predicts[0], FreshPredicts: predicts[1]}
	if !found.Used {
		*p = fresh
		return starts[1], found, nil
	}
	return starts[0], found, nil
}

// contrast follows the skew of the sample's WBP: molecules and membranes fill less of a specimen than its ice does.
// The WBP is smoothed, for less noise, and loses its coarse density, where the specimen's outline would have a say.
func (s *Source) contrast(ctx context.Context) (Contrast, error) {
	image, err := s.Observe(All, s.Sample).Residual(ctx, nil)
	if err != nil {
		return "", err
	}
	imageops.Smooth(s.pool, image, 1)
	coarse := imageops.Halved(s.pool, image)
	imageops.Smooth(s.pool, coarse, 12)
	skew := 0.0
	for i, level := range imageops.Doubled(s.pool, coarse, s.Sample.Size).Data {
		detail := float64(image.Data[i] - level)
		skew += detail * detail * detail
	}
	if skew < 0 {
		return Dark, nil
	}
	return Bright, nil
}
