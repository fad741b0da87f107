package session

import (
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/unwedge/unwedge/recon"
	"github.com/unwedge/unwedge/viewer/render"
)

const (
	maxKeptEpochs = 24
	maxKeptVoxels = 1 << 27 // 512 MiB of earlier epochs
)

// onScreen is the one thing that a worker reads from the session: where the user is looking.
type onScreen struct{ boxes atomic.Pointer[[]recon.Box] }

func (o *onScreen) get() []recon.Box {
	if boxes := o.boxes.Load(); boxes != nil {
		return *boxes
	}
	return nil
}

// LookAt says what the panes show, the most wanted first, so that a large volume's previews refine that.
func (s *Session) LookAt(boxes []recon.Box) { s.onScreen.boxes.Store(&boxes) }

// previewLayer is nil for an epoch with no preview. One of blocks has no volume yet.
func previewLayer(epoch recon.Epoch, made *recon.Provenance, measured render.TiltRange) *Layer {
	volume, blocks := epoch.Preview, render.Blocks(nil)
	for _, block := range epoch.PreviewBlocks {
		blocks = append(blocks, render.Block{Corner: [3]int{block.X, block.Y, block.Z}, Volume: block.Volume})
		// The spectrum needs an extent in both x and z.
		if volume == nil || min(block.Volume.NX, block.Volume.NZ) > min(volume.NX, volume.NZ) {
			volume = block.Volume
		}
	}
	if volume == nil {
		return nil
	}
	layer := newLayer(NameRefined, volume, fmt.Sprintf("Unwedge DeepDeWedge preview after %d steps", epoch.Step), measured)
	layer.Refined, layer.Epoch, layer.made = true, epoch.Number, made
	if blocks != nil {
		layer.Volume, layer.Blocks = nil, &blocks
	}
	return layer
}

func (s *Session) addEpoch(epoch recon.Epoch, preview *Layer) {
	s.Training.Epochs = append(s.Training.Epochs, epoch)
	if preview == nil {
		return
	}
	if preview.Blocks != nil {
		if baseline := s.Baseline(); baseline != nil && !s.projecting.Busy() {
			preview.Volume = baseline.Volume
			s.put(preview)
		}
		return
	}
	s.put(preview)
	kept := *preview
	kept.Name = fmt.Sprintf("Epoch %d", epoch.Number)
	s.put(&kept)
	s.thinEpochs(min(maxKeptEpochs, maxKeptVoxels/len(preview.Volume.Data)))
}

// thinEpochs drops the epochs that lie closest to the one before, so that
// those left span the run. It spares any that is shown.
func (s *Session) thinEpochs(limit int) {
	var victim *Layer
	count, previous, smallestGap := 0, -1<<30, 0
	for _, layer := range s.Layers {
		if layer.Epoch == 0 || layer.Name == NameRefined {
			continue
		}
		count++
		if gap := layer.Epoch - previous; !slices.Contains(s.Sides[:], layer.Name) && (victim == nil || gap < smallestGap) {
			victim, smallestGap = layer, gap
		}
		previous = layer.Epoch
	}
	if count > limit {
		s.remove(func(layer *Layer) bool { return layer == victim })
	}
}
