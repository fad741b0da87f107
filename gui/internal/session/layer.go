package session

import (
	"github.com/unwedge/unwedge/gui/internal/picks"
	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon"
	"github.com/unwedge/unwedge/recon/measure"
	"github.com/unwedge/unwedge/viewer"
	"github.com/unwedge/unwedge/viewer/render"
)

// The IDs of the layers that a session makes.
const (
	LayerWBP          = "WBP"
	LayerSIRT         = "SIRT"
	LayerInput        = "Input" // the mean of half-set tomograms
	LayerRefined      = "DeepDeWedge"
	LayerDisagreement = "Disagreement"
	LayerTruth        = "Truth"
)

// Layer is a volume to show, and where it came from.
type Layer struct {
	viewer.Layer
	Label string // how it was made, for an MRC header

	Earlier bool // it is a result that a later one has replaced

	Path      string // for a file opened for viewing
	NotSeries error  // why that file wasn't taken for a tilt series

	// These are for finished runs, and each is optional.
	Record       *recon.Record
	Disagreement *Layer
	HalvesFSC    []measure.Shell

	placement *recon.Placement  // where a WBP, a SIRT or a stored result lies in the specimen
	alignment *recon.Sightlines // the alignment that it was made with
	pickedIn  picks.Source      // the file that keeps the points of a volume that is open without an input
	isStored  bool              // It is the result that the queue made of the open series.
	made      *recon.Provenance // nil if it isn't known to come from the session's input
}

// newLayer returns a layer with its histogram and its spectrum. It reads the volume, so it belongs on a worker.
func newLayer(id string, volume *mrcio.Volume, label string, measured render.TiltRange) *Layer {
	return &Layer{Layer: viewer.NewLayer(id, volume, measured), Label: label}
}

// Viewed returns the layer as the viewer takes it, or nil for none.
func (l *Layer) Viewed() *viewer.Layer {
	if l == nil {
		return nil
	}
	return &l.Layer
}

func resultLayer(name string, result *recon.Result, made *recon.Provenance, measured render.TiltRange) *Layer {
	layer := newLayer(name, result.Volume, result.Label, measured)
	layer.Record = result.Record
	layer.made = made
	return layer
}

func refinedLayer(result *recon.Result, made *recon.Provenance, measured render.TiltRange) *Layer {
	layer := resultLayer(LayerRefined, result, made, measured)
	layer.Refined = true
	if result.Disagreement != nil {
		layer.setDisagreement(result.Disagreement)
	}
	if halves := result.Halves; halves[0] != nil {
		layer.HalvesFSC, _ = measure.FSC(halves[0], halves[1]) // An FSC that is undefined isn't plotted.
	}
	return layer
}

func (l *Layer) setDisagreement(volume *mrcio.Volume) {
	if render.Shape(volume) == render.Shape(l.Volume) {
		l.Disagreement = newLayer(LayerDisagreement, volume, "Unwedge DeepDeWedge: disagreement among parts of the data", l.Measured)
		l.Disagreement.made = l.made
	}
}

// isOwnRefined reports whether a layer was made by a run of this session, and not by the queue.
func isOwnRefined(layer *Layer) bool { return layer.Refined && !layer.isStored }

func named(name string) func(*Layer) bool {
	return func(layer *Layer) bool { return layer.ID == name }
}
