package ddw

import (
	"testing"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/internal/engine"
	"github.com/unwedge/unwedge/recon/internal/imageops"
	"github.com/unwedge/unwedge/recon/internal/phantom"
	"github.com/unwedge/unwedge/recon/internal/tomo"
)

func TestBandsGiveWhatOnePieceDoes(t *testing.T) {
	const width, height, thickness = 160, 120, 64
	pool, angles := newPool(t), phantom.Angles(-60, 60, 3)
	views := tomo.Views{
		Geometry: tomo.Geometry{NX: width, NZ: thickness, Width: width, Angles: angles, Rays: tomo.Slab},
		Stack:    phantom.AddNoise(phantom.Views(phantom.Scatter(1500, 260, height, 50, 1), width, height, angles, 0), 2, 1),
	}
	source, err := FromViews(t.Context(), pool, views, [2]*mrcio.Volume{}, tomo.MeasuredRange(angles), 0, Ours)
	if err != nil {
		t.Fatal(err)
	}
	design := Design{Architecture: PriorArchitecture, Passes: 3, Pretrained: Bright, Packed: true}
	network := Network{Design: design, Weights: PriorWeights(true), TileVoxels: DefaultTileVoxels}.Bind(engine.New(pool), pool)
	levels := design.Levels(source.Box)
	if bands := network.bands(source, levels, nil); len(bands) < 3 {
		t.Fatalf("there are %d bands", len(bands))
	}
	got, _, err := network.Whole(t.Context(), source, levels, nil)
	if err != nil {
		t.Fatal(err)
	}
	want, err := network.Estimate(t.Context(), source.Observe(All, source.support), Effort{Levels: levels})
	if err != nil {
		t.Fatal(err)
	}
	for y := range height {
		line := source.Box.Lines(y, 1)
		if off := phantom.Error(imageops.Crop(got, line), imageops.Crop(want, line.From(source.support))); off > 0.02 {
			t.Errorf("line %d is off by %.3f", y, off)
		}
	}
}

func TestNoPassOvershootsBesideAGapOrAtWideSteps(t *testing.T) {
	const width, thickness = 256, 160
	pool := newPool(t)
	for name, angles := range map[string][]float64{
		"a gap":      append(phantom.Angles(-60, -30, 3), phantom.Angles(0, 60, 3)...),
		"wide steps": phantom.Angles(-60, 60, 12),
	} {
		g := tomo.Geometry{NX: width, NZ: thickness, Width: width, Angles: angles, Rays: tomo.Slab}
		faint := phantom.AddNoise(mrcio.NewVolume(width, 1, len(angles)), 1e-6, 1) // Zeros would be no data.
		blank := ObserveViews(pool, tomo.Views{Geometry: g, Stack: faint}, tomo.MeasuredRange(angles))
		// With blank views a pass should only shrink an estimate. The network takes about half of the residual.
		estimate := noise(width, 1, thickness, 1)
		start := imageops.Energy(estimate.Data)
		for range 20 {
			residual, err := blank.Residual(t.Context(), estimate)
			if err != nil {
				t.Fatal(err)
			}
			imageops.AddScaled(estimate.Data, 0.5, residual.Data)
		}
		if growth := imageops.Energy(estimate.Data) / start; !(growth < 1) {
			t.Errorf("with %s the estimate's energy grew %g times", name, growth)
		}
	}
}
