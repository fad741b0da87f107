package session

import (
	"context"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon"
)

// Part is a share of the refined volume's Fourier space.
type Part int

// The parts.
const (
	Whole    Part = iota
	Measured      // what the views measured
	Inferred      // what the network filled in
)

var partNames = [...]string{Whole: NameRefined, Measured: "Measured part", Inferred: "Inferred part"}

// ShowPart chooses what the refined volume's side shows of it, once it is finished.
func (s *Session) ShowPart(part Part) {
	s.Part = part
	s.showRefined()
	s.changed()
}

// separate makes both parts of the result when one is first asked for.
func (s *Session) separate() {
	whole := s.Result()
	if whole == s.parted {
		return
	}
	s.parting.Cancel()
	s.parted, s.Training.parts = nil, [2]*Layer{}
	if whole == nil || s.Part == Whole {
		return
	}
	s.parted = whole
	s.parting.start("Separating the wedge", func(ctx context.Context, _ func(float64)) func() {
		parts := partsOf(whole)
		return func() {
			if ctx.Err() == nil {
				s.Training.parts = parts
			}
			s.changed()
		}
	})
}

// partsOf gives the inferred part the whole's mean, so that one contrast suits all three.
func partsOf(whole *Layer) (parts [2]*Layer) {
	measured := recon.MeasuredPart(whole.Volume, whole.Measured.Low, whole.Measured.High)
	inferred, mean := *measured, float32(measured.Stats().Mean)
	inferred.Data = make([]float32, len(measured.Data))
	for i, value := range whole.Volume.Data {
		inferred.Data[i] = value - measured.Data[i] + mean
	}
	for i, volume := range []*mrcio.Volume{measured, &inferred} {
		name := partNames[Measured+Part(i)]
		parts[i] = newLayer(name, volume, "Unwedge DeepDeWedge: "+name, whole.Measured)
		parts[i].Refined, parts[i].Disagreement, parts[i].made = true, whole.Disagreement, whole.made
	}
	return parts
}

// shownPart is the layer that stands in for the refined volume, or nil.
func (s *Session) shownPart() *Layer {
	if s.Part == Whole {
		return nil
	}
	return s.Training.parts[s.Part-Measured]
}
