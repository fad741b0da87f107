package session

import (
	"context"

	"github.com/unwedge/unwedge/gui/internal/worker"
	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/measure"
)

// Part is a region of the refined volume's Fourier space.
type Part int

// The parts.
const (
	Whole    Part = iota
	Measured      // the directions that the views measured
	Inferred      // the missing wedge, which the network filled in
)

var partNames = [...]string{Whole: LayerRefined, Measured: "Measured part", Inferred: "Inferred part"}

// Parts splits the result into its measured and its inferred part.
type Parts struct {
	Chosen Part   // the part to show
	Result *Layer // the result that can be split, if any: the session's own, or else the queue's

	lane   *worker.NamedLane
	of     *Layer
	layers [2]*Layer // measured and inferred
}

// follow makes both parts of a result when one is first asked for.
func (p *Parts) follow(whole *Layer) {
	p.Result = whole
	if whole == p.of {
		return
	}
	p.lane.Cancel()
	p.of, p.layers = nil, [2]*Layer{}
	if whole == nil || whole.Glimpse || p.Chosen == Whole {
		return
	}
	p.of = whole
	p.lane.Start("Separating the wedge", func(context.Context, func(float64)) (func(), error) {
		parts := partsOf(whole)
		return func() { p.layers = parts }, nil
	})
}

// partsOf returns a volume's measured and inferred parts. Both have the volume's mean, so that one contrast suits all three.
func partsOf(whole *Layer) (parts [2]*Layer) {
	measured := measure.MeasuredPart(whole.Volume, whole.Measured.Low, whole.Measured.High)
	inferred := *measured
	mean := float32(measured.Stats().Mean)
	inferred.Data = make([]float32, len(measured.Data))
	for i, value := range whole.Volume.Data {
		inferred.Data[i] = value - measured.Data[i] + mean
	}
	for i, volume := range []*mrcio.Volume{measured, &inferred} {
		name := partNames[Measured+Part(i)]
		parts[i] = newLayer(name, volume, "Unwedge DeepDeWedge: "+name, whole.Measured)
		parts[i].Refined = true
		parts[i].Whole = whole.Viewed()
		parts[i].Disagreement = whole.Disagreement
		parts[i].made = whole.made
		parts[i].Path = whole.Path
	}
	return parts
}

// shown returns the layer that stands in for the refined volume, or nil.
func (p *Parts) shown() *Layer {
	if p.Chosen == Whole {
		return nil
	}
	return p.layers[p.Chosen-Measured]
}
