// Package model reads and writes every file that holds a network: Unwedge's models and checkpoints of training,
// and the checkpoints of the Python tool ddw. It also reads ddw's config.yaml.
package model

import (
	"errors"
	"fmt"

	"github.com/unwedge/unwedge/recon/internal/ddw"
)

var format = Container[Header]{Name: "model", Magic: "UNWMODEL", Version: 2}

// Header describes a model, apart from its weights.
type Header struct {
	Network ddw.Design `json:"network"`
	Steps   int        `json:"steps"`
	Epochs  int        `json:"epochs"`
	// The remaining fields describe the first volume that the model was trained on.
	VoxelSize float64    `json:"voxelSize"` // Å; 0 if unknown
	Measured  [2]float64 `json:"measured"`  // degrees; both 0 if unknown
	Mean      float64    `json:"mean"`
	Deviation float64    `json:"deviation"`
	// CTFRestored says that the CTF of that volume had been undone.
	CTFRestored bool `json:"ctfRestored,omitempty"`
}

// Write replaces the file whole, or not at all.
func Write(path string, header Header, weights []float32) error {
	return format.Write(path, header, weights)
}

// Read reads a model that [Write] wrote, or a checkpoint of the Python tool ddw.
func Read(path string) (Header, []float32, error) {
	if IsDDWCheckpoint(path) {
		c, err := ReadDDWCheckpoint(path)
		if err != nil {
			return Header{}, nil, err
		}
		// A checkpoint doesn't say what size it was trained on. This is the size of ddw's tutorial.
		network := ddw.Design{Architecture: c.Architecture, Passes: 1, Patch: 96, Published: true}
		return Header{Network: network, Mean: c.Mean, Deviation: c.Deviation}, c.Weights, nil
	}
	header, weights, err := format.Read(path)
	if err == nil && (header.Network.Check() != nil || len(weights) != header.Network.WeightCount() ||
		min(header.Steps, header.Epochs) < 0 || header.Deviation <= 0) {
		err = fmt.Errorf("%s: %w", path, ErrDamaged)
	}
	switch {
	case errors.Is(err, ErrDamaged):
		err = fmt.Errorf("%w; copy the model again, or train a new one", err)
	case errors.Is(err, errForeign):
		err = fmt.Errorf("%w; give a model that Unwedge saved, or a .ckpt file of ddw", err)
	}
	return header, weights, err
}
