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
func (h *haul) addMask(path string) error {
	if path == "" {
		return nil
	}
	volume, err := recon.OpenMask(path)
	h.mask = &Mask{Path: path, volume: volume, digest: recon.Job{Mask: volume}.Provenance().Mask}
	return err
}

// addModel does nothing if there is no path.
func (h *haul) addModel(path string) error {
	if path == "" {
		return nil
	}
	network, err := recon.LoadModel(path)
	h.model = &Model{Path: path, network: network, digest: network.Digest()}
	return err
}

// OpenMask takes a mask for the next run.
func (s *Session) OpenMask(path string) {
	s.load(path, func(_ context.Context, h *haul) error { return h.addMask(path) })
}

// OpenModel takes a model for the next runs.
func (s *Session) OpenModel(path string) {
	s.load(path, func(_ context.Context, h *haul) error { return h.addModel(path) })
}

// CloseMask lets training choose its own places again.
func (s *Session) CloseMask() {
	s.Mask = nil
	s.changed()
}

// CloseModel lets training start afresh again.
func (s *Session) CloseModel() {
	s.Model = nil
	s.changed()
}
