package project

import (
	"errors"

	"github.com/unwedge/unwedge/recon"
	"github.com/unwedge/unwedge/recon/measure"
)

// Result is a finished run. Its volumes and its network are in files of their own.
type Result struct {
	Volume       string `json:"volume"`
	Disagreement string `json:"disagreement,omitempty"`
	Model        string `json:"model,omitempty"`
	Mask         string `json:"mask,omitempty"` // the painted mask that it was trained with, if that is no longer the project's

	Name     string        `json:"name,omitempty"` // is set only for an earlier result
	Label    string        `json:"label"`
	Measured [2]float64    `json:"measuredDegrees"`
	Seconds  float64       `json:"seconds"`
	Applied  bool          `json:"applied,omitempty"`
	Record   *recon.Record `json:"record,omitempty"`

	// These say what made the result, which may differ from the project's present input and settings. Version 1 has only Settings.
	Provenance *recon.Provenance `json:"provenance,omitempty"`
	Input      *Input            `json:"input,omitempty"`
	Settings   recon.Settings    `json:"settings,omitzero"`

	Epochs    []Epoch `json:"epochs,omitempty"`
	HalvesFSC []Shell `json:"halvesFSC,omitempty"`
}

func (r *Result) check(input *Input) error {
	switch {
	case input == nil:
		return errors.New("it has a result and no input")
	case r.Provenance != nil && r.Provenance.Settings.Method != recon.MethodDeepDeWedge:
		return errors.New("its result is not DeepDeWedge's")
	}
	return nil
}

func (r *Result) renameFiles(rename func(path string) string) {
	if r.Provenance != nil {
		r.Provenance = new(r.Provenance.Renamed(rename))
	}
}

// Epoch is a point of the loss curves.
type Epoch struct {
	Number         int     `json:"number"`
	TrainingLoss   float64 `json:"trainingLoss"`
	ValidationLoss float64 `json:"validationLoss"`
}

// Shell is a point of a Fourier shell correlation.
type Shell struct {
	Frequency   float64 `json:"frequency"`
	Correlation float64 `json:"correlation"`
}

// Epochs converts epochs for storing.
func Epochs(epochs []recon.Epoch) (stored []Epoch) {
	for _, epoch := range epochs {
		stored = append(stored, Epoch{Number: epoch.Number, TrainingLoss: epoch.TrainingLoss, ValidationLoss: epoch.ValidationLoss})
	}
	return stored
}

// ReconEpochs undoes [Epochs].
func (r *Result) ReconEpochs() (epochs []recon.Epoch) {
	for _, epoch := range r.Epochs {
		epochs = append(epochs, recon.Epoch{
			Number: epoch.Number, Total: epoch.Number, TrainingLoss: epoch.TrainingLoss, ValidationLoss: epoch.ValidationLoss,
		})
	}
	return epochs
}

// Shells converts shells for storing.
func Shells(shells []measure.Shell) (stored []Shell) {
	for _, shell := range shells {
		stored = append(stored, Shell(shell))
	}
	return stored
}

// MeasureShells undoes [Shells].
func (r *Result) MeasureShells() (shells []measure.Shell) {
	for _, shell := range r.HalvesFSC {
		shells = append(shells, measure.Shell(shell))
	}
	return shells
}
