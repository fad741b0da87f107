package clean

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/internal/imageops"
	"github.com/unwedge/unwedge/recon/internal/phantom"
	"github.com/unwedge/unwedge/recon/internal/tomo"
)

const width, height, thickness = 128, 96, 24

var angles = phantom.Angles(-60, 60, 4)

// slabViews are noisy views of a slab wider than the field, and of any further blobs.
func slabViews(further ...phantom.Blob) tomo.Views {
	blobs := append(phantom.Scatter(2500, 2.5*width, height, thickness-6, 1), further...)
	return tomo.Views{
		Geometry: tomo.Geometry{NX: width, NZ: thickness, Width: width, Angles: angles, Rays: tomo.Slab},
		Stack:    phantom.AddNoise(phantom.Views(blobs, width, height, angles, 0), 2, 1),
	}
}

// addShading gives each view a level, a slope and a bow of its own, far above the specimen's contrast.
func addShading(stack *mrcio.Volume) {
	for i := range stack.Data {
		x, y, view := float64(i%width)/width, float64(i/width%height)/height, float64(i/width/height)
		stack.Data[i] += float32(50*math.Sin(view) + 20*math.Cos(view)*x + 30*(y-0.5)*(y-0.5))
	}
}

func fitted(t *testing.T, views tomo.Views) *Background {
	t.Helper()
	model, err := FindBackground(t.Context(), nil, views, nil)
	if err != nil {
		t.Fatal(err)
	}
	return model
}

func TestAGridBarIsFoundAndShadingIsNot(t *testing.T) {
	stack := slabViews().Stack
	addShading(stack)
	if found := FindOcclusions(nil, stack, angles); found != nil {
		t.Fatal("shading is taken for an occlusion")
	}
	clean, hidden := imageops.Copy(stack), []float64{0.6, 0.25}
	behindBar := phantom.AddNoise(mrcio.NewVolume(width, height, 1), 20, 2) // It has few counts.
	for view, share := range hidden {
		for i := range stack.Section(view) {
			if float64(i%width) < share*width {
				stack.Section(view)[i] = 500 + behindBar.Data[i]
			}
		}
	}
	found := FindOcclusions(nil, stack, angles)
	for view := range angles {
		want := 0.0
		if view < len(hidden) {
			want = hidden[view]
		}
		if got := found.Share(view); got < want || got > 1.3*want {
			t.Errorf("%.2f of view %d is found occluded, and %.2f is", got, view, want)
		}
	}
	if off := phantom.Error(found.Filled(nil, stack), clean); off > 0.1 {
		t.Errorf("the filled views are off by %g", off)
	}
}

func TestShadingAndFrostLeaveTheDetailAsItWas(t *testing.T) {
	clean := slabViews()
	model := fitted(t, clean)
	flawed := slabViews(phantom.Blob{X: -20, Y: 10, Z: 34, Sigma: 5, Peak: 3}, phantom.Blob{X: 25, Y: -20, Z: -30, Sigma: 4, Peak: 4})
	frost := phantom.Error(model.Detail(flawed.Stack), model.Detail(clean.Stack))
	addShading(flawed.Stack)
	frosted := fitted(t, flawed)
	if left := phantom.Error(frosted.Detail(flawed.Stack), model.Detail(clean.Stack)); left > frost/2 {
		t.Errorf("the frost moves the detail by %g, and by %g once it is modelled", frost, left)
	}
	if model.OutsideShare > 0.15 || frosted.OutsideShare < 0.5 || frosted.Margin != 0 {
		t.Errorf("the share from outside is %g with no frost and %g with it, and the margin %d",
			model.OutsideShare, frosted.OutsideShare, frosted.Margin)
	}
}

func TestAViewOfAnotherGainIsScaledBack(t *testing.T) {
	const odd = 9
	views := slabViews()
	imageops.Rescale(&mrcio.Volume{Data: views.Stack.Section(odd)}, 1.6, 0)
	for view, factor := range fitted(t, views).Factors {
		if view == odd && math.Abs(1.6*factor-1) > 0.12 || view != odd && factor != 1 {
			t.Errorf("view %d gets a factor of %g", view, factor)
		}
	}
}

// denseProjector returns the projector of a volume of the given height as a matrix, with a column for each voxel.
func denseProjector(t *testing.T, g tomo.Geometry, ny int) *mat.Dense {
	projector := tomo.NewProjector(nil, g)
	p := mat.NewDense(g.Width*ny*len(g.Angles), g.NX*ny*g.NZ, nil)
	for voxel := range g.NX * ny * g.NZ {
		unit := mrcio.NewVolume(g.NX, ny, g.NZ)
		unit.Data[voxel] = 1
		views, err := projector.Project(t.Context(), unit)
		if err != nil {
			t.Fatal(err)
		}
		p.SetCol(voxel, vector(views).RawVector().Data)
	}
	return p
}

func vector(volume *mrcio.Volume) *mat.VecDense {
	v := mat.NewVecDense(len(volume.Data), nil)
	for i, value := range volume.Data {
		v.SetVec(i, float64(value))
	}
	return v
}

func matrix(rows, columns int, at func(i, j int) float64) *mat.Dense {
	m := mat.NewDense(rows, columns, nil)
	m.Apply(func(i, j int, _ float64) float64 { return at(i, j) }, m)
	return m
}

func identity(n int) *mat.Dense {
	return matrix(n, n, func(i, j int) float64 { return float64(oneIf(i == j)) })
}

// errorAgainstDenseSolve returns the relative distance of got from the x with (P' W P + penalty) x = P' W views.
func errorAgainstDenseSolve(t *testing.T, got *mat.VecDense, p, weights, penalty *mat.Dense, views *mrcio.Volume) float64 {
	var weighted, normal mat.Dense
	weighted.Mul(p.T(), weights)
	normal.Mul(&weighted, p)
	normal.Add(&normal, penalty)
	var right, want mat.VecDense
	right.MulVec(&weighted, vector(views))
	if err := want.SolveVec(&normal, &right); err != nil {
		t.Fatal(err)
	}
	got.SubVec(got, &want)
	return got.Norm(2) / want.Norm(2)
}

func TestTheVolumeFitAgreesWithADenseSolve(t *testing.T) {
	const nx, ny, noise = 8, 4, 0.5
	g := tomo.Geometry{NX: nx, NZ: 3, Width: nx, Angles: []float64{-50, -10, 25, 55}}
	views := phantom.AddNoise(mrcio.NewVolume(nx, ny, len(g.Angles)), 1, 1)
	visible := imageops.NewImage(nx, ny).Tabulate(func(bin int) float32 { return oneIf(bin != 11) })
	fit := newVolumeFit(nil, g, slices.Repeat(shadings{newShading(visible)}, len(g.Angles)), noise)
	variances := fit.uniform(0)
	for i := range variances.Data {
		variances.Data[i] = float32(1+i%7) / 4
	}
	volume := phantom.AddNoise(fit.uniform(0), 0.1, 2)
	if err := fit.improve(t.Context(), volume, variances, views, 60); err != nil {
		t.Fatal(err)
	}

	// A view's weights are S R S, where S projects out quadratic surfaces and the hidden bin, and R is a ramp along x.
	powers := [][2]float64{{0, 0}, {1, 0}, {0, 1}, {2, 0}, {1, 1}, {0, 2}}
	ignored := matrix(nx*ny, len(powers)+1, func(bin, term int) float64 {
		if term == len(powers) {
			return float64(1 - visible.Pixels[bin])
		}
		return math.Pow(float64(bin%nx), powers[term][0]) * math.Pow(float64(bin/nx), powers[term][1])
	})
	var inverse, s, ramp, ofView, weights mat.Dense
	if err := inverse.Solve(ignored, identity(nx*ny)); err != nil {
		t.Fatal(err)
	}
	s.Mul(ignored, &inverse)
	s.Sub(identity(nx*ny), &s)
	ramp.Kronecker(identity(ny), matrix(nx, nx, func(u, v int) (sum float64) {
		for k := range nx {
			cosine := func(x int) float64 { return math.Cos(math.Pi * float64(k) * (float64(x) + 0.5) / nx) }
			sum += float64(1+min(k, 1)) / nx * cosine(u) * cosine(v) * min(1, (float64(k)/(2*nx)+0.02)/0.25) / noise
		}
		return sum
	}))
	ofView.Product(&s, &ramp, &s)
	weights.Kronecker(identity(len(g.Angles)), &ofView)
	penalty := matrix(len(volume.Data), len(volume.Data), func(i, j int) float64 { return float64(oneIf(i == j) / variances.Data[i]) })
	if off := errorAgainstDenseSolve(t, vector(volume), denseProjector(t, g, ny), &weights, penalty, views); !(off < 1e-3) {
		t.Errorf("the fit is off by %g", off)
	}
}
