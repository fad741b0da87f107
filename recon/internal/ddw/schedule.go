package ddw

import "math"

const (
	// passCorrelation is the correlation of the halves that each pass needs, since every pass takes in the noise again.
	passCorrelation = 0.02
	// steadySignal is a batch's voxels times the halves' correlation. With less, gradients are mostly noise, and the rate is cut.
	steadySignal = 2500
	// A run of fewer than longRunSteps needs a high rate, and has little time to forget what the pretrained network knew.
	longRunSteps = 1000
	warmUpSteps  = 30
	decayShare   = 0.4 // The rate falls over this last share of the steps.
)

// adaptToNoise lowers the recipe's passes and rate where the halves correlate poorly.
func (t ourTeacher) adaptToNoise() {
	t.Passes = min(t.Passes, max(2, int(math.Ceil(t.correlation/passCorrelation))))
	if t.Steps >= longRunSteps {
		t.Rate *= min(max(t.correlation*float64(t.batchVoxels())/steadySignal, 0.5), 1)
	}
}

func (t ourTeacher) schedule(learner, step int) (rate, follow float64) {
	rate = t.Rate
	follow = t.followFromScratch(step)
	if t.Network.Pretrained != "" { // It has less to learn, and its average need not soon forget the start.
		rate /= 2
		follow = math.Max(0.01, 4/float64(t.Steps+20))
	}
	decay := (1-float64(step)/float64(t.Steps))/decayShare + 0.02
	return rate * min(float64(step+1)/warmUpSteps, 1, decay) * t.rateShare(learner), follow
}

// rateShare returns the share of the rate at which one of the networks learns. The pretrained pair has much to lose.
// In noisy data the held-out views say little of a patch, and its main network would forget how to fill the wedge.
// In faint data that network isn't trained at all: it would learn mostly from its own guesses, and strengthen them.
func (t ourTeacher) rateShare(learner int) float64 {
	const faintCorrelation, clearCorrelation, pairShare = 0.02, 0.1, 0.6
	switch {
	case t.isPaired() && learner == 0:
		return pairShare * min(max((t.correlation-faintCorrelation)/(clearCorrelation-faintCorrelation), 0), 1)
	case t.isPaired():
		return pairShare
	case t.Network.Pretrained != "" && t.Steps < longRunSteps:
		return 1.5
	}
	return 1
}

// followFromScratch returns the share by which the running average follows a new network. It starts high, to forget the random start.
func (t *Training) followFromScratch(step int) float64 {
	return math.Max(0.01, 9/float64(10+t.Step-t.State.Steps+step))
}
