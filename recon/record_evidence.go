package recon

import "fmt"

// Evidence is the part of a [Record] that says what a run found in its data, and what it chose.
type Evidence struct {
	// BeadVoxels were taken for gold: fitted to the views by themselves, and not refined.
	BeadVoxels int            `json:"beadVoxels,omitempty"`
	Steps      int            `json:"steps,omitempty"`     // that the model has had
	Epochs     []EpochRecord  `json:"epochs,omitempty"`    // of this run
	KeptEpoch  int            `json:"keptEpoch,omitempty"` // whose network made the result
	Gain       float64        `json:"gain,omitempty"`      // by which the network's estimate was scaled
	Fit        *FitRecord     `json:"fit,omitempty"`
	HeldOut    *HeldOutRecord `json:"heldOut,omitempty"`
	// Wedge says how much of the missing wedge was filled. Records of format 1 may lack it.
	Wedge *WedgeRecord `json:"wedge,omitempty"`
}

// EpochRecord is what a [Record] keeps of an [Epoch].
type EpochRecord struct {
	Step           int     `json:"step"`
	TrainingLoss   float64 `json:"trainingLoss"`
	ValidationLoss float64 `json:"validationLoss"`
}

// FitRecord is what cross-validation chose for the fit to the views.
type FitRecord struct {
	Rays    string  `json:"rays"`
	Blur    float64 `json:"blur"` // voxels
	Damping float64 `json:"damping"`
	// WedgeGain is the share of what the network put in the wedge that was kept.
	WedgeGain float64 `json:"wedgeGain"`
}

// HeldOutRecord says how well views that were kept out of everything are predicted.
// A score is the share of their variance that is explained, after a fitted gain.
// Their own noise keeps it below 1.
type HeldOutRecord struct {
	Views  []int     `json:"views"` // counted from 0
	Angles []float64 `json:"angles"`
	WBP    float64   `json:"wbp"`
	Result float64   `json:"result"`
}

// String gives the scores as a line for the user.
func (h *HeldOutRecord) String() string {
	return fmt.Sprintf("of the variance in %d held-out views, the result predicts %.1f%% and WBP %.1f%%", len(h.Views), 100*h.Result, 100*h.WBP)
}

// WedgeRecord follows the missing wedge through the steps. A figure is the wedge's amplitude over
// that of the measured directions, at the same frequencies: 1 is as full as they are.
type WedgeRecord struct {
	WBP     float64 `json:"wbp"`     // what leaks in with no filling
	Network float64 `json:"network"` // as the network left it
	Gain    float64 `json:"gain"`    // the share of that which the evidence bore out
	Result  float64 `json:"result"`  // after the gain and the fit to the views
}

// String gives the figures as a line for the user.
func (w *WedgeRecord) String() string {
	return fmt.Sprintf("The wedge is %.0f%% full, and WBP's %.0f%%: the network filled it to %.0f%%, of which %.0f%% was kept",
		100*w.Result, 100*w.WBP, 100*w.Network, 100*w.Gain)
}

// Summary gives what the run found, as lines for the user. The held-out views have their own.
func (e Evidence) Summary() (lines []string) {
	if e.Wedge != nil {
		lines = append(lines, e.Wedge.String())
	}
	return lines
}
