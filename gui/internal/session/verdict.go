package session

import (
	"github.com/unwedge/unwedge/recon"
	"github.com/unwedge/unwedge/recon/record"
	"github.com/unwedge/unwedge/viewer"
)

// Judged returns the record and the verdict of a volume on screen, preferring the right side. The record is nil if
// neither side has one, or if the result is being made again at another strength.
func (s *Session) Judged() (_ *recon.Record, verdict string) {
	shown := s.Layers.Shown()
	for _, layer := range []*Layer{shown[1], shown[0]} {
		if layer == nil {
			continue
		}
		subject := ""
		switch {
		case layer == s.Parts.shown():
			layer = s.Parts.Result
			subject = "For the whole volume: "
		case layer.ID != LayerRefined && (layer != shown[1] || s.Training.Outcome != nil):
			subject = "For " + layer.ID + ": "
		}
		words := record.VerdictOf(layer.Record).String()
		beingRemade := s.Training.Running() && s.Training.reapplies || s.Strengths.Blend(layer) != viewer.Blend{}
		switch {
		case layer.Refined && !layer.Preview && beingRemade:
			return nil, "The verdict follows when the volume has been made at this strength."
		case words != "":
			return layer.Record, subject + words
		case layer.Refined && !layer.Preview:
			return layer.Record, ""
		}
	}
	return nil, ""
}
