package recon

import (
	"errors"
	"fmt"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/internal/ddw"
	"github.com/unwedge/unwedge/recon/internal/engine"
	"github.com/unwedge/unwedge/recon/internal/imageops"
	"github.com/unwedge/unwedge/recon/internal/parallel"
	"github.com/unwedge/unwedge/recon/locate"
	"github.com/unwedge/unwedge/recon/model"
)

// Model is a trained DeepDeWedge network. It never changes, so jobs may share one.
type Model struct {
	header  model.Header
	weights []float32
}

// LoadModel reads a model that [Model.Save] wrote, or a checkpoint of the Python
// tool ddw. It runs nothing that a file names.
func LoadModel(path string) (*Model, error) {
	header, weights, err := model.Read(path)
	if err != nil {
		return nil, err
	}
	return &Model{header, weights}, nil
}

// Save writes the model. It replaces the file whole, or not at all.
func (m *Model) Save(path string) error { return model.Write(path, m.header, m.weights) }

// Digest returns a hash of the network and its weights, or "" for a nil model.
func (m *Model) Digest() string {
	if m == nil {
		return ""
	}
	d := m.header.Network
	return locate.DigestOfText(fmt.Sprintln(d.Kind, d.Channels, d.Depth, d.Passes, d.Patch, d.Published), m.weights...)
}

// Relabelled returns the model with the right voxel size, if it was trained with the one that proved wrong.
// Sizes are in Å, and 0 if unknown.
func (m *Model) Relabelled(wrong, right float64) *Model {
	if m == nil || m.header.VoxelSize != wrong {
		return m
	}
	relabelled := *m
	relabelled.header.VoxelSize = right
	return &relabelled
}

// Steps returns how many training steps the model has had. It is 0 for a checkpoint of ddw.
func (m *Model) Steps() int { return m.header.Steps }

// isInstant reports whether the model is the pretrained network, with no training.
func (m *Model) isInstant() bool { return m.Steps() == 0 && m.header.Network.Pretrained != "" }

// knowsRestoredCTF reports whether the model has learnt from data whose CTF was undone, as the pretrained network has.
func (m *Model) knowsRestoredCTF() bool { return m.header.CTFRestored || m.isInstant() }

// Wedge returns the ends of the measured range of tilts that the model was trained
// for, in degrees. Both are 0 if that is unknown.
func (m *Model) Wedge() (low, high float64) { return m.header.Measured[0], m.header.Measured[1] }

// String describes the network in a few words.
func (m *Model) String() string {
	d := m.header.Network
	return fmt.Sprintf("%s network of %d channels and depth %d, trained by the %s recipe", d.Kind, d.Channels, d.Depth, recipeOf(d))
}

// Forward makes one bare pass of the network over a whole volume, with the model's
// stored normalisation: no wedge mask, tiles, flips or fit. Of the settings it takes
// Threads, Memory and Device.
func (m *Model) Forward(volume *mrcio.Volume, settings Settings) (output *mrcio.Volume, err error) {
	defer engine.Recover(&err)
	if err := settings.Check(); err != nil {
		return nil, err
	}
	need := int64(len(volume.Data)) * (16 + m.header.Network.ForwardBytes())
	if limit := memoryLimit(settings); need > limit {
		return nil, fmt.Errorf("one bare pass over this volume needs about %s of memory, and the limit is %s; "+
			"crop it, or apply the model in the usual way", gibibytes(need), gibibytes(limit))
	}
	pool := parallel.New(settings.Threads)
	defer pool.Close()
	backend, err := engine.OpenDevice(settings.Device, pool)
	if err != nil {
		return nil, err
	}
	defer backend.Finalize()
	input := imageops.Copy(volume)
	imageops.Rescale(input, 1/m.header.Deviation, -m.header.Mean/m.header.Deviation)
	output = ddw.Network{Design: m.header.Network, Weights: m.weights}.Bind(backend, pool).Bare(input)
	imageops.Rescale(output, m.header.Deviation, m.header.Mean)
	if !imageops.IsFinite(output) {
		return nil, errors.New("the network's output isn't finite; apply the model in the usual way, which rescales the volume first")
	}
	output.VoxelSize, output.Origin = volume.VoxelSize, volume.Origin
	return output, nil
}
