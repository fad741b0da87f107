package session

import (
	"fmt"
	"math"
	"strings"

	"github.com/unwedge/unwedge/recon"
	"github.com/unwedge/unwedge/recon/evidence"
)

// Verdict is how good a result is, in the two figures that matter most. Each is NaN if the run didn't measure it.
type Verdict struct {
	// Result and Rival say how well unseen data are predicted: held-out views, with WBP as the rival,
	// or else the other half's unseen lines, with the best filtered WBP.
	Result, Rival float64
	HeldOut       bool
	Wedge         float64 // how full it is; 1 is as the measured directions
}

// VerdictOf reads a run's record, which may be nil.
func VerdictOf(record *recon.Record) Verdict {
	v := Verdict{Result: math.NaN(), Rival: math.NaN(), Wedge: math.NaN()}
	if record == nil {
		return v
	}
	if record.Wedge != nil {
		v.Wedge = record.Wedge.Result
	}
	switch held := record.HeldOut; {
	case held != nil && held.Detail != (evidence.HeldOutDetail{}):
		v.Result, v.Rival, v.HeldOut = held.Detail.Result.All, held.Detail.WBP.All, true
	case held != nil:
		v.Result, v.Rival, v.HeldOut = held.Result, held.WBP, true
	case len(record.Scales) > 0:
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

// String is empty if nothing was measured.
func (v Verdict) String() string {
	const even = 0.005
	var sentences []string
	if lead := v.Lead(); !math.IsNaN(lead) {
		standing, rival := "As good as", "the best filtered WBP on unseen data"
		if lead > even {
			standing = "Better than"
		} else if lead < -even {
			standing = "Worse than"
		}
		if v.HeldOut {
			rival = "WBP on held-out views"
		}
		sentences = append(sentences, fmt.Sprintf("%s %s: %.2f against %.2f.", standing, rival, v.Result, v.Rival))
	}
	if !math.IsNaN(v.Wedge) {
		sentences = append(sentences, fmt.Sprintf("The wedge is %.0f%% full.", 100*v.Wedge))
	}
	return strings.Join(sentences, " ")
}
