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
	// Blocks is set for a large volume's preview or glimpse, of which only some blocks exist. Volume then gives only the grid.
	Blocks *render.Blocks

	Refined bool // made by DeepDeWedge: a result, one of its parts, or a preview
	Glimpse bool // its blocks stand in for a file that is yet to be read
	Preview bool // made while training goes on
	Epoch   int  // the epoch of a preview; 0 for the one before training

	Whole *Layer // for a measured or an inferred part, the result whose limits it shares

	FirstLook render.Smoothing // in voxels
	Histogram *render.Histogram
	Spectrum  *mrcio.Volume
	Measured  render.TiltRange
}

// NewLayer returns a layer with its histogram, spectrum and first look. It reads the volume, so it belongs on a worker.
func NewLayer(id string, volume *mrcio.Volume, measured render.TiltRange) Layer {
	return Layer{
		ID: id, Volume: volume, Measured: measured,
		Histogram: render.NewHistogram(volume.Data), Spectrum: render.Spectrum(volume), FirstLook: render.FirstLook(volume),
	}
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

// applied returns a picture that shows the blend, if there is one.
func (b Blend) applied(picture render.Picture) render.Picture {
	if b != (Blend{}) {
		picture.Volume = b.Between[0]
		picture.Mix = render.Mix{Volume: b.Between[1], Own: float32(1 - b.Share), Other: float32(b.Share)}
	}
	return picture
}

// Mask marks where to train. Its labels are nil if there is no mask.
type Mask struct {
	Labels *render.Labels
	Grid   render.Grid
}
