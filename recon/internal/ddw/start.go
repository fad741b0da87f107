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

// priorMargin is the share of a fresh network's score that the pretrained network must reach. The score is blind to the wedge,
// which only the pretrained network fills. A fresh one also gains from any filter that has damped the fine noise, such as dose weighting.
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
		weights = append(weights, a.Negated(stored[:a.WeightCount()])...)
		stored = stored[a.WeightCount():]
	}
	return weights
}

// Fresh returns the start of training from random weights.
func (p Plan) Fresh() Progress {
	return Progress{State: unet.NewState(p.InitialWeights(rand.New(rand.NewPCG(p.Training.Seed, math.MaxUint64))))}
}

// Start returns the start of training from the pretrained network, in the data's contrast. If a fresh network predicts
// each half of the data from the other clearly better, it returns that instead. It records the choice in the plan.
func (p *Plan) Start(ctx context.Context, n *Network, source *Source) (Progress, *evidence.Prior, error) {
	var err error
	p.Pretrained, err = source.contrast(ctx)
	if err != nil {
		return Progress{}, nil, err
	}
	box := source.Sample.Centred([3]int{128, sampleHeight / 2, 192}).Within(source.Sample)
	fresh := *p
	fresh.Pretrained = ""
	fresh.Packed = false
	starts := [2]Progress{{State: unet.NewState(p.pretrainedWeights())}, fresh.Fresh()}
	var shown [2]*mrcio.Volume
	for half := range shown {
		shown[half], err = source.Observe(Part(half), box).Residual(ctx, nil)
		if err != nil {
			return Progress{}, nil, err
		}
	}
	// The score is a squared correlation, so each network gets its best gain, as the result will.
	var predicts [len(starts)]float64
	for i, start := range starts {
		n.Weights = start.State.Weights
		for half, image := range shown {
			estimate := box.NewVolume()
			inputs := []*mrcio.Volume{image, nil}
			if err := n.of(Level{}).forward(ctx, estimate, imageops.BoxOf(image), inputs, Level{Flips: 1}, nil); err != nil {
				return Progress{}, nil, err
			}
			prediction, err := Prediction(ctx, source.Observe(Part(1-half), box), shown[1-half], estimate)
			if err != nil {
				return Progress{}, nil, err
			}
			predicts[i] += math.Pow(max(0, imageops.Cosine(prediction.Data, shown[1-half].Data)), 2) / 2
		}
	}
	// A single tomogram is best predicted by keeping its noise, so it can't judge.
	found := &evidence.Prior{DenseIsDark: p.Pretrained == Dark, Predicts: predicts[0], FreshPredicts: predicts[1]}
	found.Used = predicts[0] >= priorMargin*predicts[1] || source.Single
	if !found.Used {
		*p = fresh
		return starts[1], found, nil
	}
	return starts[0], found, nil
}

// contrast returns the data's contrast, from the skew of the sample's WBP:
// molecules and membranes fill less of a specimen than its ice does.
// The WBP is smoothed to lessen the noise. Its coarse density is removed, so that the specimen's shape doesn't count.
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
