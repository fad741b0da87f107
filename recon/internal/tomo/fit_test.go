package tomo

import (
	"context"
	"errors"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/internal/imageops"
	"github.com/unwedge/unwedge/recon/internal/parallel"
	"github.com/unwedge/unwedge/recon/internal/phantom"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// blurMatrix convolves a line with mirrored ends.
func blurMatrix(kernel []float64, n int) *mat.Dense {
	m := mat.NewDense(n, n, nil)
	for row := range n {
		for i, weight := range kernel {
			column := row + i - len(kernel)/2
			for column < 0 || column >= n {
				column = min(max(column, -1-column), 2*n-1-column)
			}
			m.Set(row, column, m.At(row, column)+weight)
		}
	}
	return m
}

// The volume is higher than a band, and the reference knows nothing of bands or
// cosines: so this also shows that there is no seam.
func TestFitSolvesTheWholeLeastSquaresProblem(t *testing.T) {
	const ny = imageops.BandHeight + 3
	g := Geometry{NX: 4, NZ: 3, Width: 5, Angles: []float64{-50, 5, 35}, ShiftZ: 0.3}
	prior := Prior{Blur: 0.8, Damping: 0.3}
	views := phantom.AddNoise(mrcio.NewVolume(g.Width, ny, len(g.Angles)), 1, 1)
	volume := phantom.AddNoise(mrcio.NewVolume(g.NX, ny, g.NZ), 1, 2)

	p := denseProjector(t, g, ny)
	var plane, covariance, gain, system mat.Dense
	kernel := newBlur(nil, g, prior.Blur).kernel
	plane.Kronecker(blurMatrix(kernel, ny), blurMatrix(kernel, g.NX))
	covariance.Kronecker(blurMatrix(kernel, g.NZ), &plane)
	gain.Mul(&covariance, p.T())
	system.Mul(p, &gain)
	for i := range len(views.Data) {
		system.Set(i, i, system.At(i, i)+prior.Damping)
	}
	var residual, solution, correction mat.VecDense
	residual.MulVec(p, vector(volume))
	residual.SubVec(vector(views), &residual)
	if err := solution.SolveVec(&system, &residual); err != nil {
		t.Fatal(err)
	}
	correction.MulVec(&gain, &solution)
	want := mrcio.NewVolume(g.NX, ny, g.NZ)
	for i, value := range volume.Data {
		want.Data[i] = value + float32(correction.AtVec(i))
	}

	if err := NewOperator(nil, g).Fit(t.Context(), volume, views, prior, SolverSteps, nil); err != nil {
		t.Fatal(err)
	}
	if off := phantom.Error(volume, want); off > 1e-4 {
		t.Errorf("the fit is off by %g", off)
	}
}

func vector(volume *mrcio.Volume) *mat.VecDense {
	v := mat.NewVecDense(len(volume.Data), nil)
	for i, value := range volume.Data {
		v.SetVec(i, float64(value))
	}
	return v
}

// scene fills a box of 32 x 24 x 20 with blobs, or a slab that is wider, and projects it.
func scene(rays Rays, mean float32, noise float64) (g Geometry, truth, views *mrcio.Volume) {
	g = Geometry{NX: 32, NZ: 20, Width: 32, Angles: phantom.Angles(-60, 60, 5), Rays: rays}
	specimen := g
	if rays == Slab {
		specimen = g.Widened()
	}
	blobs := phantom.Scatter(12*specimen.NX, float64(specimen.NX), 24, 20, 1)
	whole := phantom.Render(blobs, specimen.NX, 24, 20)
	for i := range whole.Data {
		whole.Data[i] += mean
	}
	views = must(NewProjector(nil, specimen).Project(context.Background(), whole))
	return g, phantom.Render(blobs, 32, 24, 20), phantom.AddNoise(views, noise, 1)
}

func TestCrossValidationChoosesNearlyTheBestPrior(t *testing.T) {
	pool := parallel.New(3)
	defer pool.Close()
	for _, noise := range []float64{1, 10} {
		g, truth, views := scene(Box, 0, noise)
		fitted := func(pool *parallel.Pool, prior Prior) *mrcio.Volume {
			volume := mrcio.NewVolume(truth.NX, truth.NY, truth.NZ)
			return must(volume, NewOperator(pool, g).Fit(t.Context(), volume, views, prior, SolverSteps, nil))
		}
		least := math.Inf(1)
		for _, damping := range []float64{0.1, 1, 10, 100} {
			least = min(least, phantom.Error(fitted(nil, Prior{Blur: 1.5, Damping: damping}), truth))
		}
		chosen := must(NewCrossValidation(nil, Views{g, views}.Halves()).Choose(t.Context(), [2]*mrcio.Volume{}, SolverSteps))
		volume := fitted(nil, chosen)
		if off := phantom.Error(volume, truth); off > 1.05*least {
			t.Errorf("at noise %g, %+v is off by %g, and the best by %g", noise, chosen, off, least)
		}
		if !slices.Equal(fitted(pool, chosen).Data, volume.Data) {
			t.Error("the fit depends on the threads")
		}
	}
}

func TestOneRunSolvesForEveryDamping(t *testing.T) {
	g, _, views := scene(Box, 0, 2)
	h := NewCrossValidation(nil, Views{g, views}.Halves())
	several := priorGrid{blurs: []float64{1}, dampings: []float64{0.5, 20, 5000}, steps: 12}
	together := make([]float64, len(several.dampings))
	must(0, h.addErrors(t.Context(), together, 0, nil, several))
	for i, damping := range several.dampings {
		alone := []float64{0}
		one := priorGrid{blurs: several.blurs, dampings: []float64{damping}, steps: several.steps}
		must(0, h.addErrors(t.Context(), alone, 0, nil, one))
		if !(math.Abs(alone[0]/together[i]-1) < 5e-3) {
			t.Errorf("a damping of %g leaves %g alone, and %g among others", damping, alone[0], together[i])
		}
	}
}

func TestASlabIgnoresSideRaysAndOffsets(t *testing.T) {
	g, truth, views := scene(Slab, 3, 0)
	residual := must(NewOperator(nil, g).residual(t.Context(), truth, views))
	if left := residual.Stats().Deviation; !(left < 0.03) {
		t.Errorf("the truth leaves a residual of %g", left)
	}
}

func TestSurveyFindsTheShape(t *testing.T) {
	for _, rays := range []Rays{Box, RotatedBox, Slab} {
		for _, mean := range []float32{0, 2} {
			g, _, views := scene(rays, mean, 2)
			g.Rays = Box
			if found := must(Survey(t.Context(), nil, g, views)); found.Rays != rays || found.CutOff {
				t.Errorf("a %v of mean %g gives %+v", rays, mean, found)
			}
			g.NZ = 12
			if !must(Survey(t.Context(), nil, g, views)).CutOff {
				t.Errorf("a %v of mean %g isn't seen to be cut off", rays, mean)
			}
		}
	}
}

func TestCentreTellsAnOffsetFromAMean(t *testing.T) {
	g, truth, views := scene(Box, 2, 1)
	want, mean, err := Centre(t.Context(), nil, g, views)
	if err != nil || !(math.Abs(mean-2-truth.Stats().Mean) < 0.03) {
		t.Fatalf("the mean is %g, error %v", mean, err)
	}
	for i := range views.Data {
		views.Data[i] -= 500
	}
	got, moved, err := Centre(t.Context(), nil, g, views)
	if off := phantom.Error(got, want); err != nil || off > 1e-3 || math.Abs(moved-mean) > 1e-3 {
		t.Errorf("an offset moves the views by %g and the mean to %g, error %v", off, moved, err)
	}
}

func TestFitStopsWithItsContext(t *testing.T) {
	g, truth, views := scene(Box, 0, 1)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	err := NewOperator(nil, g).Fit(ctx, truth, views, Prior{Blur: 1, Damping: 1}, SolverSteps, func(float64) { cancel() })
	if !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

// BenchmarkReferenceJob times the survey, centring and fit of one job.
func BenchmarkReferenceJob(b *testing.B) {
	pool := parallel.New(0)
	defer pool.Close()
	g := Geometry{NX: 64, NZ: 64, Width: 64, Angles: phantom.Angles(-60, 60, 3)}
	noise := phantom.AddNoise(mrcio.NewVolume(64, 64, 41), 1, 1)
	for b.Loop() {
		must(Survey(b.Context(), pool, g, noise))
		views, _, err := Centre(b.Context(), pool, g, noise)
		halves := Views{g, must(views, err)}.Halves()
		prior := must(NewCrossValidation(pool, halves).Choose(b.Context(), [2]*mrcio.Volume{}, SolverSteps))
		must(0, NewOperator(pool, g).Fit(b.Context(), mrcio.NewVolume(64, 64, 64), views, prior, SolverSteps, nil))
	}
}

func BenchmarkFullSize(b *testing.B) {
	pool := parallel.New(0)
	defer pool.Close()
	g := Geometry{NX: 1024, NZ: 300, Width: 1024, Angles: phantom.Angles(-60, 60, 3), Rays: Slab}
	views, volume := phantom.AddNoise(mrcio.NewVolume(1024, 1024, 41), 1, 1), mrcio.NewVolume(1024, 1024, 300)
	for b.Loop() {
		must(0, NewOperator(pool, g).Fit(b.Context(), volume, views, Prior{Blur: 1, Damping: 100}, SolverSteps, nil))
	}
}
