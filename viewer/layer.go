package viewer

import (
	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/viewer/render"
)

// Layer is a volume that either side can show. It never changes once it is shown, so workers may read it.
type Layer struct {
	// ID tells it from the other layers, for the user too. A newer form of it has the same.
	ID string
	// Volume has the voxels, their size and their origin.
	Volume *mrcio.Volume
	// Blocks are all there is of a large volume's preview. Volume then only says where they lie.
	Blocks *render.Blocks

	Refined bool // by DeepDeWedge, in whole or in part, finished or not
	Preview bool // made while training goes on
	Epoch   int  // of a preview; 0 for the one before training

	Histogram *render.Histogram
	Spectrum  *mrcio.Volume
	Measured  render.TiltRange
}

// NewLayer measures a volume, so it belongs on a worker.
func NewLayer(id string, volume *mrcio.Volume, measured render.TiltRange) Layer {
	return Layer{ID: id, Volume: volume, Measured: measured, Histogram: render.NewHistogram(volume.Data), Spectrum: render.Spectrum(volume)}
}

// Comparable tells whether there are two different, whole layers of one shape.
func Comparable(a, b *Layer) bool {
	return a != nil && b != nil && a != b && a.Blocks == nil && b.Blocks == nil && render.Shape(a.Volume) == render.Shape(b.Volume)
}

// Extra is what a side shows besides its layer, on that layer's grid. Each part is optional.
type Extra struct {
	Disagreement *Layer
	Blend        Blend
}

// Blend stands in for a layer with a mixture of two volumes.
type Blend struct {
	Between [2]*mrcio.Volume
	Share   float64 // of the second
}

// Mask marks where to train, in voxels like the anchor's. It has no volume if there is none.
type Mask struct {
	Volume *mrcio.Volume
	Corner [3]int // its first voxel, among the anchor's
}
