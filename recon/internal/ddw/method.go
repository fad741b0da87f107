package ddw

import (
	"context"
	"math/rand/v2"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/internal/imageops"
	"github.com/unwedge/unwedge/recon/internal/unet"
)

// Method is everything in which our recipe and the published one differ. They are in ours.go and published.go.
type Method interface {
	// ModelsViews reports whether the method knows more of the data than their WBP. It then removes a slab's
	// background, estimates the margins around the box, and corrects its estimate against the data.
	ModelsViews() bool
	// Optimiser returns the settings of the optimiser.
	Optimiser() unet.Optimiser

	// parts returns the parts of the data whose estimates are averaged into the result.
	parts() []Part
	// input returns the network's first channel, for the pass that follows an estimate. The first pass follows nil.
	input(ctx context.Context, observation Observation, estimate *mrcio.Volume) (*mrcio.Volume, error)
	// newTeacher returns the teacher of a run, and may adapt the run's recipe to its data.
	newTeacher(ctx context.Context, t *Training) (teacher, error)
}

// teacher decides what a run of training learns from, and how fast.
type teacher interface {
	// block returns the box that is reconstructed to learn from, near the centre of another box.
	block(source *Source, near imageops.Box) imageops.Box
	// prepare makes the examples of a round.
	prepare(ctx context.Context, round int, random *rand.Rand) error
	// fill cuts a learner's next batch from the examples, and reports whether there were any.
	fill(l *learner, random *rand.Rand) bool
	// schedule returns a learner's rate at a step, and the share by which the running average of its weights follows them.
	schedule(learner, step int) (rate, follow float64)
	// heldOutLines returns the lines of y in the first source that no step learns from.
	heldOutLines() []int
}

// Method returns the method by which a network of this design is trained and applied.
func (d Design) Method() Method {
	if d.Published {
		return published{}
	}
	return Ours
}
