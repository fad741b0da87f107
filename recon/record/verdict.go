package record

import (
	"cmp"
	"fmt"
	"math"
	"strings"

	"github.com/unwedge/unwedge/recon"
	"github.com/unwedge/unwedge/recon/evidence"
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
	v.Strength = *cmp.Or(record.Settings.Strength, new(recon.DefaultStrength))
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

// Thickness returns that of the specimen if it was positioned, and otherwise the tomogram's, in voxels.
func Thickness(record *recon.Record) float64 {
	if record.Position != nil {
		return record.Position.Specimen
	}
	return float64(record.Size[2])
}
