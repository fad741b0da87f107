package viewer

import (
	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/viewer/render"
)

// Layer is a volume that either side can show. It never changes once it is shown, so workers may read it.
type Layer struct {
	// ID identifies the layer, and is the name that the user sees. A newer version of a layer has the same ID.
	ID string
	// Volume has the voxels, their size and their origin.
	Volume *mrcio.Volume
	// Blocks is set for a large volume's preview, of which only some blocks exist. Volume then gives only the grid.
	Blocks *render.Blocks

	Refined bool // made by DeepDeWedge: a result, one of its parts, or a preview
	Preview bool // made while training goes on
	Epoch   int  // the epoch of a preview; 0 for the one before training

	Histogram *render.Histogram
	Spectrum  *mrcio.Volume
	Measured  render.TiltRange
}

// NewLayer returns a layer with its histogram and its spectrum. It reads the volume, so it belongs on a worker.
func NewLayer(id string, volume *mrcio.Volume, measured render.TiltRange) Layer {
	return Layer{ID: id, Volume: volume, Measured: measured, Histogram: render.NewHistogram(volume.Data), Spectrum: render.Spectrum(volume)}
}

// Comparable reports whether there are two different, whole layers of one shape.
func Comparable(a, b *Layer) bool {
	return a != nil && b != nil && a != b && a.Blocks == nil && b.Blocks == nil && render.Shape(a.Volume) == render.Shape(b.Volume)
}

// Extra holds what a side shows besides its layer, on that layer's grid. Each field is optional.
type Extra struct {
	Disagreement *Layer
	Blend        Blend
}

// Blend is a mixture of two volumes, which is shown in a layer's place.
type Blend struct {
	Between [2]*mrcio.Volume
	Share   float64 // the weight of the second volume
}

// Mask marks where to train, in voxels of the anchor's size. Its volume is nil if there is no mask.
type Mask struct {
	Volume *mrcio.Volume
	Corner [3]int // the anchor's voxel at which the mask starts
}
