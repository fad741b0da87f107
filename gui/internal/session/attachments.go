package session

import (
	"context"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon"
)

// ModelExtension ends the names of the models that the window saves.
const ModelExtension = ".model"

// Mask is a file that marks where to train.
type Mask struct {
	Path   string
	volume *mrcio.Volume
	digest string
}

// Model is a file with a trained network, to apply or to start from.
type Model struct {
	Path    string
	network *recon.Model
	digest  string
}

// String names the file, and says what it holds.
func (m *Model) String() string { return m.Path + ": " + m.network.String() }

// addMask does nothing if there is no path.
func (got *loaded) addMask(path string) error {
	if path == "" {
		return nil
	}
	volume, err := recon.OpenMask(path)
	got.mask = &Mask{Path: path, volume: volume, digest: recon.Job{Mask: volume}.Provenance().Mask}
	return err
}

// addModel does nothing if there is no path.
func (got *loaded) addModel(path string) error {
	if path == "" {
		return nil
	}
	network, err := recon.LoadModel(path)
	got.model = &Model{Path: path, network: network, digest: network.Digest()}
	return err
}

// Mask takes a mask for the next run.
func (o *Opener) Mask(path string) {
	o.load(path, func(_ context.Context, got *loaded) error { return got.addMask(path) })
}

// Model takes a model for the next runs.
func (o *Opener) Model(path string) {
	o.load(path, func(_ context.Context, got *loaded) error { return got.addModel(path) })
}
