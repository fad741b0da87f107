package clean

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/internal/imageops"
	"github.com/unwedge/unwedge/recon/internal/parallel"
	"github.com/unwedge/unwedge/recon/internal/phantom"
	"github.com/unwedge/unwedge/recon/internal/tomo"
)

func TestBeadsOfEitherSignLeaveTheViewsAndComeBack(t *testing.T) {
	const nx, ny, nz = 64, 80, 40
	pool := parallel.New(0)
	defer pool.Close()
	g := tomo.Geometry{NX: nx, NZ: nz, Width: nx, Angles: phantom.Angles(-51, 60, 3)}
	specimen := phantom.Scatter(400, 50, ny, 30, 1)
	find := func(blobs []phantom.Blob) (*Beads, *mrcio.Volume) {
		views := phantom.AddNoise(phantom.Views(blobs, nx, ny, g.Angles, 0), 1, 1)
		beads, err := FindBeads(t.Context(), pool, tomo.Views{Geometry: g, Stack: views}, tomo.MeasuredRange(g.Angles), false)
		if err != nil {
			t.Fatal(err)
		}
		return beads, views
	}
	none, clean := find(specimen)
	if none != nil {
		t.Fatalf("a plain specimen has %d voxels of beads", none.Voxels())
	}
	for _, peak := range []float64{80, -80} {
		gold := []phantom.Blob{{X: 9, Y: -20, Z: 6, Sigma: 1.2, Peak: peak}, {X: -14, Y: 1, Z: -9, Sigma: 1.2, Peak: peak}}
		beads, views := find(append(gold, specimen...))
		before := phantom.Error(views, clean)
		if views = beads.Erased(views); phantom.Error(views, clean) > 0.15*before {
			t.Errorf("erasing leaves the views off by %g, from %g", phantom.Error(views, clean), before)
		}
		box := imageops.Box{Min: [3]int{3, 10, 5}, Size: [3]int{30, 40, 50}}
		restored := mrcio.NewVolume(50, 40, 30)
		beads.Restore(restored, box)
		if off := phantom.Error(restored, imageops.Crop(phantom.Render(gold, nx, ny, nz), box)); off > 0.3 {
			t.Errorf("the restored beads are off by %g", off)
		}
	}
}

func TestBeadsRoundASlabAreErasedButNotPutBack(t *testing.T) {
	const nx, ny, nz = 64, 32, 32
	g := tomo.Geometry{NX: nx, NZ: nz, Width: nx, Angles: phantom.Angles(-60, 60, 3), Rays: tomo.Slab}
	specimen := phantom.Scatter(400, 120, ny, 28, 1)
	clean := phantom.AddNoise(phantom.Views(specimen, nx, ny, g.Angles, 0), 1, 1)
	for name, bead := range map[string]phantom.Blob{
		"above":  {X: 5, Z: 20, Sigma: 1.2, Peak: 80},
		"beside": {X: 36, Y: 4, Sigma: 1.2, Peak: 80},
	} {
		views := phantom.Views([]phantom.Blob{bead}, nx, ny, g.Angles, 0)
		imageops.AddScaled(views.Data, 1, clean.Data)
		beads, err := FindBeads(t.Context(), nil, tomo.Views{Geometry: g, Stack: views}, tomo.MeasuredRange(g.Angles), true)
		if err != nil {
			t.Fatal(err)
		}
		if left := phantom.Error(beads.Erased(views), clean) / phantom.Error(views, clean); left > 0.25 {
			t.Errorf("%g of a bead %s the box is left", left, name)
		}
		restored := mrcio.NewVolume(nx, ny, nz)
		beads.Restore(restored, imageops.BoxOf(restored))
		if peak := restored.Stats().Max; peak > 20 {
			t.Errorf("a bead %s the box puts %g into it", name, peak)
		}
	}
}

func TestTheFitOfBeadsAgreesWithADenseSolve(t *testing.T) {
	const side, damping, radians = 3, 0.05, 0.4
	g := tomo.Geometry{NX: side, NZ: side, Width: 9, Angles: []float64{-55, -20, 5, 30, 60}, ShiftX: 0.7}
	views := phantom.AddNoise(mrcio.NewVolume(g.Width, 1, len(g.Angles)), 1, 1)
	beads := &Beads{geometry: g, lines: make([][]voxel, 1)}
	for i := range side * side {
		beads.lines[0] = append(beads.lines[0], voxel{x: i % side, z: i / side, damping: damping})
	}
	beads.solveLine(t.Context(), 0, views, radians)
	got := mrcio.NewVolume(side, 1, side)
	beads.Restore(got, imageops.BoxOf(got))

	var weights mat.Dense
	weights.Kronecker(identity(len(g.Angles)), matrix(g.Width, g.Width, func(u, v int) float64 {
		return radians * (sinc(math.Pi*float64(u-v))/2 - math.Pow(sinc(math.Pi*float64(u-v)/2), 2)/4) // the band-limited ramp
	}))
	laplacian := matrix(side*side, side*side, func(i, j int) float64 {
		distance := math.Hypot(float64(i%side-j%side), float64(i/side-j/side))
		return damping * float64(4*oneIf(distance == 0)-oneIf(distance == 1))
	})
	if off := errorAgainstDenseSolve(t, vector(got), denseProjector(t, g, 1), &weights, laplacian, views); !(off < 1e-3) {
		t.Errorf("the beads are off by %g", off)
	}
}
