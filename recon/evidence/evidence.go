// Package evidence holds what a run found in its data and what it chose, as its record keeps them.
package evidence

import "fmt"

// Evidence holds the findings by which a result can be judged without a truth.
type Evidence struct {
	// BeadVoxels counts the voxels that were taken for gold. They are fitted to the views separately, and not refined.
	BeadVoxels  int      `json:"beadVoxels,omitempty"`
	BeadsErased bool     `json:"beadsErased,omitempty"` // The beads were left out of the result.
	Steps       int      `json:"steps,omitempty"`       // the training steps that the model has had
	Epochs      []Epoch  `json:"epochs,omitempty"`      // only those of this run
	KeptEpoch   int      `json:"keptEpoch,omitempty"`   // the epoch whose network made the result
	HeldOut     *HeldOut `json:"heldOut,omitempty"`
	Prior       *Prior   `json:"prior,omitempty"` // if this run tried the pretrained network
	// Pretrained says that the model, whenever it was trained, started from the pretrained network.
	Pretrained bool `json:"pretrained,omitempty"`

	// Alignment and Position are there if they were found, and not read from files.
	Alignment *Alignment `json:"alignment,omitempty"`
	Position  *Position  `json:"position,omitempty"`

	CTF        *CTF           `json:"ctf,omitempty"` // if it was corrected
	Occluded   []OccludedView `json:"occluded,omitempty"`
	Background *Background    `json:"background,omitempty"` // of a slab
	Corrections
}

// Prior says how the pretrained network did before any training. It gives the share of each half's WBP
// that it predicts from the other half, beside that of an untrained network.
type Prior struct {
	Used          bool    `json:"used"`
	DenseIsDark   bool    `json:"denseIsDark"`
	Predicts      float64 `json:"predicts"`
	FreshPredicts float64 `json:"freshPredicts"`
}

// Corrections say how the network's estimate became the result.
type Corrections struct {
	Gain   float64 `json:"gain,omitempty"` // the factor by which the estimate was scaled
	Scales []Scale `json:"scales,omitempty"`
	Fit    *Fit    `json:"fit,omitempty"`
	Wedge  *Wedge  `json:"wedge,omitempty"` // Records of format 1 lack it.
	// ScoredStrength is the strength at which ResultPredicts was measured. A record without it was scored at the default.
	ScoredStrength *float64 `json:"scoredStrength,omitempty"`
}

// OccludedView is a view of which a grid bar or ice hides a part. That part has no weight.
type OccludedView struct {
	View  int     `json:"view"` // counted from 0
	Share float64 `json:"share"`
}

// Background describes the part of a slab's views that didn't come from the specimen in the volume.
type Background struct {
	// OutsideShare is how much of the binned views' variance came from above and below the box.
	OutsideShare float64 `json:"outsideShare"`
	// Margin is how many voxels the specimen seems to reach past each face.
	Margin int `json:"margin"`
	// Agreement is the correlation of the binned views' detail with what the other views predict.
	Agreement float64      `json:"agreement"`
	Factors   []ViewFactor `json:"factors,omitempty"`
}

// ViewFactor is the factor by which a view of unusual contrast was multiplied.
type ViewFactor struct {
	View   int     `json:"view"` // counted from 0
	Factor float64 `json:"factor"`
}

// Scale says what the result is made of between two frequencies, in cycles a voxel.
type Scale struct {
	From float64 `json:"from"`
	To   float64 `json:"to"`
	// Network is the weight of the network's estimate. Linear and Smooth are how much of its residual
	// is added, through the sharp filter and the smooth one. A low strength then moves the result towards the data.
	Network  float64 `json:"network"`
	Linear   float64 `json:"linear"`
	Smooth   float64 `json:"smooth,omitempty"`
	Adaptive float64 `json:"adaptive,omitempty"` // the weight of a filter that only stored records have
	// The share of the held-out data, in unseen lines, that the network, the best linear filter and the result predict.
	NetworkPredicts float64 `json:"networkPredicts"`
	FilterPredicts  float64 `json:"filterPredicts"`
	ResultPredicts  float64 `json:"resultPredicts"`
}

// Epoch holds the losses at the end of an epoch of training.
type Epoch struct {
	Step           int     `json:"step"`
	TrainingLoss   float64 `json:"trainingLoss"`
	ValidationLoss float64 `json:"validationLoss"`
}

// Fit holds the values that cross-validation chose for data consistency.
type Fit struct {
	Rays    string  `json:"rays"`
	Blur    float64 `json:"blur"` // voxels
	Damping float64 `json:"damping"`
	// WedgeGain is the share of the network's filling of the wedge that was kept.
	WedgeGain float64 `json:"wedgeGain"`
}

// HeldOut says how well views that were kept out of everything are predicted.
// A score is the share of their variance that is explained, after a fitted gain.
// Their own noise keeps it below 1.
type HeldOut struct {
	Views  []int         `json:"views"` // counted from 0
	Angles []float64     `json:"angles"`
	WBP    float64       `json:"wbp"`
	Result float64       `json:"result"`
	Detail HeldOutDetail `json:"detail,omitzero"`
}

// HeldOutDetail scores the views' band-passed detail, which shading can't swamp.
type HeldOutDetail struct {
	Result DetailScore `json:"result"`
	WBP    DetailScore `json:"wbp"`
	Filter DetailScore `json:"filter"` // the best linear filter
}

// DetailScore is the mean correlation of predicted and real detail.
type DetailScore struct {
	All    float64 `json:"all"`
	Within float64 `json:"within"` // in views among those in use: it shows denoising
	Beyond float64 `json:"beyond"` // in views past the last in use: it shows the wedge
}

// String returns the scores as a line for the user.
func (h *HeldOut) String() string {
	text := fmt.Sprintf("of the variance in %d held-out views, the result predicts %.1f%% and WBP %.1f%%",
		len(h.Views), 100*h.Result, 100*h.WBP)
	if d := h.Detail; d != (HeldOutDetail{}) {
		text += fmt.Sprintf("; it correlates with their detail at %.3f within the measured range and %.3f beyond it, "+
			"the best linear filter at %.3f and %.3f, and WBP at %.3f and %.3f",
			d.Result.Within, d.Result.Beyond, d.Filter.Within, d.Filter.Beyond, d.WBP.Within, d.WBP.Beyond)
	}
	return text
}

// Wedge follows the missing wedge through the steps. A figure is the wedge's amplitude over
// that of the measured directions, at the same frequencies: 1 is as full as they are.
type Wedge struct {
	WBP     float64 `json:"wbp"`     // with no filling, where only leakage shows
	Network float64 `json:"network"` // as the network left it
	Gain    float64 `json:"gain"`    // the share of the network's filling that held-out data supported
	Result  float64 `json:"result"`  // after the gain and the fit to the views
}

// Filling says in a word or two how far a wedge is filled.
type Filling string

// These are the fillings, from the least.
const (
	NearlyEmpty  Filling = "nearly empty"
	PartlyFilled Filling = "partly filled"
	Filled       Filling = "filled"
	Overfilled   Filling = "perhaps overfilled"
)

// Filling returns how far the result's wedge is filled.
func (w *Wedge) Filling() Filling {
	// Specimens have preferred directions, so a figure near 1 is as good as 1.
	const hardly, full, excess = 0.15, 0.85, 1.15
	switch {
	case w.Result < hardly:
		return NearlyEmpty
	case w.Result < full:
		return PartlyFilled
	case w.Result <= excess:
		return Filled
	}
	return Overfilled
}

// Verdict says how far the wedge is filled, and what that means.
func (w *Wedge) Verdict() string {
	return fmt.Sprintf("The missing wedge is %s: the detail inferred there is %s the measured detail", w.Filling(), comparison(w.Result))
}

// comparison describes a ratio of amplitudes in words.
func comparison(ratio float64) string {
	switch {
	case ratio < 0.95:
		return fmt.Sprintf("%.0f%% as strong as", 100*ratio)
	case ratio <= 1.1:
		return "about as strong as"
	}
	return fmt.Sprintf("%.1f times as strong as", ratio)
}

// Origin says how the wedge came to be filled. Its text follows that of [Wedge.Verdict].
func (w *Wedge) Origin() string {
	return fmt.Sprintf("In WBP, detail in the wedge is %s measured detail. "+
		"Of the detail that the network inferred there, %.0f%% was kept",
		comparison(w.WBP), 100*w.Gain)
}

// String returns the figures as a line for the user.
func (w *Wedge) String() string { return w.Verdict() + ". " + w.Origin() }
