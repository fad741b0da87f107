package tomo

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/internal/imageops"
	"github.com/unwedge/unwedge/recon/internal/parallel"
	"github.com/unwedge/unwedge/recon/internal/phantom"
	"github.com/unwedge/unwedge/recon/internal/simd"
)

func randomGeometry(seed uint64) (g Geometry, ny int) {
	random := rand.New(rand.NewPCG(seed, 2))
	g = Geometry{
		NX: 1 + random.IntN(40), NZ: 1 + random.IntN(20), Width: 2 + random.IntN(40),
		ShiftX: 3 * random.NormFloat64(), ShiftZ: 3 * random.NormFloat64(), Rays: Rays(seed % 3),
	}
	for range 1 + random.IntN(9) {
		g.Angles = append(g.Angles, 45*random.NormFloat64())
	}
	return g, 1 + random.IntN(80)
}

func project(t *testing.T, p *Projector, volume *mrcio.Volume) *mrcio.Volume {
	views, err := p.Project(t.Context(), volume)
	if err != nil {
		t.Fatal(err)
	}
	return views
}

func transpose(p *Projector, views *mrcio.Volume) *mrcio.Volume {
	volume := mrcio.NewVolume(p.geometry.NX, views.NY, p.geometry.NZ)
	volumeBand, viewsBand := p.NewBands()
	for y := 0; y < views.NY; y += imageops.BandHeight {
		imageops.LoadBand(p.pool, viewsBand, views, y)
		p.Backward(volumeBand, viewsBand)
		imageops.StoreBand(p.pool, volume, y, volumeBand)
	}
	return volume
}

func TestBackwardIsTheTransposeOnAnyThreadsWithOrWithoutATable(t *testing.T) {
	pool := parallel.New(3)
	defer pool.Close()
	for seed := range uint64(40) {
		g, ny := randomGeometry(seed)
		volume := phantom.AddNoise(mrcio.NewVolume(g.NX, ny, g.NZ), 1, seed)
		views := phantom.AddNoise(mrcio.NewVolume(g.Width, ny, len(g.Angles)), 1, seed+100)
		serial, threaded := NewProjector(nil, g), NewProjector(pool, g)
		if seed%2 == 0 {
			threaded.table = nil
			for range pool.Workers() {
				threaded.scratch = append(threaded.scratch, make([]simd.Tap, tileWidth*len(g.Angles)))
			}
		}
		forward, backward := project(t, serial, volume), transpose(serial, views)
		left, right := phantom.Dot(forward, views), phantom.Dot(volume, backward)
		if !(math.Abs(left-right) <= 1e-5*math.Sqrt(phantom.Dot(forward, forward))) {
			t.Errorf("%+v: <Pv, w> = %g, but <v, P'w> = %g", g, left, right)
		}
		if !slices.Equal(forward.Data, project(t, threaded, volume).Data) || !slices.Equal(backward.Data, transpose(threaded, views).Data) {
			t.Errorf("%+v: the result depends on the threads or the table", g)
		}
	}
}

func TestProjectionMatchesTheFormula(t *testing.T) {
	g := Geometry{NX: 41, NZ: 30, Width: 56, Angles: []float64{50, -70, 0, 13, 90, 45, 170}, ShiftX: 4, ShiftZ: -2.5}
	volume := phantom.Render([]phantom.Blob{{X: 5, Y: 1, Z: -3, Sigma: 3, Peak: 1}}, g.NX, 9, g.NZ)
	want := phantom.Views([]phantom.Blob{{X: 9, Y: 1, Z: -5.5, Sigma: 3, Peak: 1}}, g.Width, 9, g.Angles, 0)
	if off := phantom.Error(project(t, NewProjector(nil, g), volume), want); off > 0.01 {
		t.Errorf("the views are off by %g", off)
	}
}

func TestPathLengths(t *testing.T) {
	ones := mrcio.NewVolume(61, 1, 20)
	for i := range ones.Data {
		ones.Data[i] = 1
	}
	slanted := 20 / math.Cos(40*math.Pi/180)
	for rays, want := range map[Rays]float64{Box: slanted, RotatedBox: 20, Slab: slanted} {
		g := Geometry{NX: 61, NZ: 20, Width: 61, Angles: []float64{40}, Rays: rays}
		path := project(t, NewProjector(nil, g), ones).Data
		if math.Abs(float64(path[30])-want) > 0.2 {
			t.Errorf("%v: the central ray is %g long, want %g", rays, path[30], want)
		}
		start, end := g.Used(0)
		for u, length := range path {
			if used := u >= start && u < end; rays == Slab && (used && math.Abs(float64(length)-want) > 1e-3 || !used && length != 0) {
				t.Errorf("a slab's ray %d is %g long, and rays %d to %d are used", u, length, start, end)
			}
		}
	}
}

func TestHalvesAlternateByAngle(t *testing.T) {
	halves := Geometry{Angles: []float64{0, 3, -3, 6, -6}}.Halves()
	if !slices.Equal(halves[0], []int{4, 0, 3}) || !slices.Equal(halves[1], []int{2, 1}) {
		t.Errorf("got %v", halves)
	}
}
