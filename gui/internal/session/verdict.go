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

// Verdict is how good a result is, in the two figures that matter most.
type Verdict struct {
	// Result and Rival say how well unseen data are predicted: held-out views, with WBP as the rival,
	// or else the other half's unseen lines, with the best filtered WBP. They are NaN if the run didn't measure that.
	Result, Rival float64
	HeldOut       bool
	Strength      float64
	Wedge         *evidence.Wedge // nil if unknown
}

// VerdictOf reads a run's record, which may be nil.
func VerdictOf(record *recon.Record) Verdict {
	v := Verdict{Result: math.NaN(), Rival: math.NaN()}
	if record == nil {
		return v
	}
	v.Wedge, v.Strength = record.Wedge, strengthOf(record.Settings)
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

// Lead is by how much the result beats its rival.
func (v Verdict) Lead() float64 { return v.Result - v.Rival }

// Standing compares the result with its rival, or is empty if that wasn't measured.
func (v Verdict) Standing() string {
	const even = 0.005
	standing, rival := "As good as", "the best filtered WBP on unseen data"
	switch lead := v.Lead(); {
	case math.IsNaN(lead):
		return ""
	case lead > even:
		standing = "Better than"
	case lead < -even:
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

// String is empty if nothing was measured.
func (v Verdict) String() string {
	if v.Wedge == nil {
		return v.Standing()
	}
	return strings.TrimSpace(v.Standing() + " " + v.Wedge.Verdict() + ".")
}

// Judged returns the record of the volume on screen that has a verdict, the right side's first, and the words of that verdict.
// The record is nil if there is none, or if the panes show a volume that no record describes yet.
func (s *Session) Judged() (record *recon.Record, verdict string) {
	shown := s.Layers.Shown()
	for _, layer := range []*Layer{shown[1], shown[0]} {
		if layer == nil {
			continue
		}
		subject := ""
		switch {
		case layer == s.Parts.shown() && s.Training.Outcome != nil:
			layer, subject = s.Training.Outcome.layer, "For the whole volume: "
		case layer.ID != LayerRefined && (layer != shown[1] || s.Training.Outcome != nil):
			subject = "For " + layer.ID + ": "
		}
		words := VerdictOf(layer.Record).String()
		switch {
		case layer.Refined && !layer.Preview && (s.Training.Running() && s.Training.reapplies || s.Strengths.Blend(layer) != viewer.Blend{}):
			return nil, "The verdict follows when the volume has been made at this strength."
		case words != "":
			return layer.Record, subject + words
		case layer.Refined && !layer.Preview:
			return layer.Record, ""
		}
	}
	return nil, ""
}
