package session

import (
	"fmt"

	"github.com/unwedge/unwedge/recon"
	"github.com/unwedge/unwedge/viewer/render"
)

const (
	maxKeptEpochs = 24
	maxKeptVoxels = 1 << 27 // 512 MiB of earlier epochs
)

// LookAt says what the panes show, the most wanted first, so that a large volume's previews refine that.
func (t *Training) LookAt(boxes []recon.Box) { t.onScreen.Store(&boxes) }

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
	layer := newLayer(LayerRefined, volume, fmt.Sprintf("Unwedge DeepDeWedge preview after %d steps", epoch.Step), measured)
	layer.Refined, layer.Preview, layer.Epoch, layer.made = true, true, epoch.Number, made
	if blocks != nil {
		layer.Volume, layer.Blocks = nil, &blocks
	}
	return layer
}

func (t *Training) addEpoch(epoch recon.Epoch, preview *Layer) {
	if epoch.Number > 0 {
		t.Epochs = append(t.Epochs, epoch)
	}
	if preview == nil {
		return
	}
	if preview.Blocks != nil {
		if baseline := t.layers.Baseline(); baseline != nil && !t.baselines.projecting.Busy() {
			preview.Volume = baseline.Volume
			t.layers.put(preview)
		}
		return
	}
	t.layers.put(preview)
	if epoch.Number == 0 {
		return
	}
	kept := *preview
	kept.ID = fmt.Sprintf("Epoch %d", epoch.Number)
	t.layers.put(&kept)
	t.layers.thinEpochs(min(maxKeptEpochs, maxKeptVoxels/len(preview.Volume.Data)))
}
