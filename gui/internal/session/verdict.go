package session

import (
	"cmp"
	"fmt"
	"math"
	"strings"

	"github.com/unwedge/unwedge/recon"
	"github.com/unwedge/unwedge/recon/evidence"
	"github.com/unwedge/unwedge/viewer"
)

// Verdict says how good a result is: how well it predicts unseen data, and how far it fills the missing wedge.
type Verdict struct {
	// Result and Rival say how well unseen data are predicted. With held-out views, the rival is WBP. Otherwise the data are the other
	// half's unseen lines, and the rival is the best filtered WBP. Both are NaN if the run didn't measure them.
	Result, Rival float64
	HeldOut       bool
	Strength      float64
	Wedge         *evidence.Wedge // nil if unknown
}

// VerdictOf returns the verdict in a run's record, which may be nil.
func VerdictOf(record *recon.Record) Verdict {
	v := Verdict{Result: math.NaN(), Rival: math.NaN()}
	if record == nil {
		return v
	}
	v.Wedge = record.Wedge
	v.Strength = strengthOf(record.Settings)
	scoredStrength := *cmp.Or(record.ScoredStrength, new(recon.DefaultStrength))
	switch held := record.HeldOut; {
	case held != nil && held.Detail != (evidence.HeldOutDetail{}):
		v.Result, v.Rival, v.HeldOut = held.Detail.Result.All, held.Detail.WBP.All, true
	case held != nil:
		v.Result, v.Rival, v.HeldOut = held.Result, held.WBP, true
	case len(record.Scales) > 0 && scoredStrength == v.Strength:
		v.Result, v.Rival = 0, 0
		for _, scale := range record.Scales {
			v.Result += scale.ResultPredicts / float64(len(record.Scales))
			v.Rival += scale.FilterPredicts / float64(len(record.Scales))
		}
	}
	return v
}

// Advantage returns the result's score less its rival's.
func (v Verdict) Advantage() float64 { return v.Result - v.Rival }

// Standing returns a sentence that compares the result with its rival, or is empty if they weren't scored.
func (v Verdict) Standing() string {
	const even = 0.005
	standing := "As good as"
	rival := "the best filtered WBP on unseen data"
	switch advantage := v.Advantage(); {
	case math.IsNaN(advantage):
		return ""
	case advantage > even:
		standing = "Better than"
	case advantage < -even:
		standing = "Worse than"
	}
	if v.HeldOut {
		rival = "WBP on held-out views"
	}
	if v.Strength != recon.DefaultStrength {
		standing = fmt.Sprintf("At a strength of %g, %s", v.Strength, strings.ToLower(standing))
	}
	return fmt.Sprintf("%s %s: %.2f against %.2f.", standing, rival, v.Result, v.Rival)
}

// String returns the whole verdict in words, or is empty if nothing was measured.
func (v Verdict) String() string {
	if v.Wedge == nil {
		return v.Standing()
	}
	return strings.TrimSpace(v.Standing() + " " + v.Wedge.Verdict() + ".")
}

// Judged returns the record and the verdict of a volume on screen, preferring the right side. The record is nil if
// neither side has one, or if the result is being made again at another strength.
func (s *Session) Judged() (record *recon.Record, verdict string) {
	shown := s.Layers.Shown()
	for _, layer := range []*Layer{shown[1], shown[0]} {
		if layer == nil {
			continue
		}
		subject := ""
		switch {
		case layer == s.Parts.shown() && s.Training.Outcome != nil:
			layer = s.Training.Outcome.layer
			subject = "For the whole volume: "
		case layer.ID != LayerRefined && (layer != shown[1] || s.Training.Outcome != nil):
			subject = "For " + layer.ID + ": "
		}
		words := VerdictOf(layer.Record).String()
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
