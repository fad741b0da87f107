package reconcile

import (
	"testing"

	"github.com/unwedge/unwedge/recon/internal/clean"
	"github.com/unwedge/unwedge/recon/internal/ddw"
	"github.com/unwedge/unwedge/recon/internal/imageops"
	"github.com/unwedge/unwedge/recon/internal/phantom"
)

func TestApplyScalesTheEstimateByItsGain(t *testing.T) {
	k := newKnownHalves(t, 1)
	doubled := imageops.Copy(k.truth)
	imageops.Rescale(doubled, 2, 0)
	c, _ := k.correct(t, doubled)
	if _, err := c.Apply(t.Context(), nil, &clean.Specimen{Source: k.source}, ddw.Estimate{Volume: doubled}, nil); err != nil {
		t.Fatal(err)
	}
	if off := phantom.Error(doubled, k.truth); off > 0.05 {
		t.Errorf("an estimate of twice the truth ends off by %g", off)
	}
}
