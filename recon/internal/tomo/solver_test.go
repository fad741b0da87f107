package tomo

import (
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/internal/imageops"
	"github.com/unwedge/unwedge/recon/internal/phantom"
)

// denseProjector returns the projector of a volume of the given height as a matrix, with a column for each voxel.
func denseProjector(t *testing.T, g Geometry, ny int) *mat.Dense {
	projector := NewProjector(nil, g)
	p := mat.NewDense(g.Width*ny*len(g.Angles), g.NX*ny*g.NZ, nil)
	for voxel := range g.NX * ny * g.NZ {
		unit := mrcio.NewVolume(g.NX, ny, g.NZ)
		unit.Data[voxel] = 1
		p.SetCol(voxel, vector(must(projector.Project(t.Context(), unit))).RawVector().Data)
	}
	return p
}

// distance returns the norm of a volume's difference from a vector, over the vector's norm.
func distance(got *mrcio.Volume, want *mat.VecDense) float64 {
	var difference mat.VecDense
	difference.SubVec(vector(got), want)
	return difference.Norm(2) / want.Norm(2)
}

func TestSolveAgreesWithADenseSolveFromAnyStart(t *testing.T) {
	const ny = 2
	g := Geometry{NX: 7, NZ: 5, Width: 8, Angles: []float64{-55, -20, 10, 40}, ShiftX: 0.4}
	operator := NewOperator(nil, g)
	views := phantom.AddNoise(mrcio.NewVolume(g.Width, ny, len(g.Angles)), 1, 1)
	damping := func(voxel int) float32 { return float32(int(1) << (voxel % 12)) }

	p := denseProjector(t, g, ny)
	var normal mat.Dense
	normal.Mul(p.T(), p)
	for voxel := range g.NX * ny * g.NZ {
		normal.Set(voxel, voxel, normal.At(voxel, voxel)+float64(damping(voxel)))
	}
	var right, want mat.VecDense
	right.MulVec(p.T(), vector(views))
	must(0, want.SolveVec(&normal, &right))

	matrix := func(dst, src *mrcio.Volume) error {
		for voxel, value := range src.Data {
			dst.Data[voxel] = damping(voxel) * value
		}
		return operator.AddBackProjection(t.Context(), dst, must(operator.Project(t.Context(), src)))
	}
	diagonal := func(dst, src *mrcio.Volume) error {
		for voxel, value := range src.Data {
			dst.Data[voxel] = value / float32(normal.At(voxel, voxel))
		}
		return nil
	}
	// With no preconditioner, 15 steps are far too few.
	for steps, system := range map[int]System{200: {Matrix: matrix}, 15: {Matrix: matrix, Preconditioner: diagonal}} {
		for _, start := range []float64{0, 0.001} {
			solution := phantom.AddNoise(mrcio.NewVolume(g.NX, ny, g.NZ), start, 2)
			residual := imageops.Copy(solution)
			must(0, matrix(residual, solution))
			imageops.Rescale(residual, -1, 0)
			must(0, operator.AddBackProjection(t.Context(), residual, views))
			must(0, system.Solve(t.Context(), solution, residual, steps))
			if off := distance(solution, &want); !(off < 1e-3) {
				t.Errorf("%d steps from a start of %g are off by %g", steps, start, off)
			}
		}
	}
}

func TestSolveLeavesAnExactSolutionAsItIs(t *testing.T) {
	identity := func(dst, src *mrcio.Volume) error {
		copy(dst.Data, src.Data)
		return nil
	}
	solution := &mrcio.Volume{NX: 2, NY: 1, NZ: 1, Data: []float32{3, -1}}
	must(0, System{Matrix: identity}.Solve(t.Context(), solution, mrcio.NewVolume(2, 1, 1), 5))
	if solution.Data[0] != 3 || solution.Data[1] != -1 {
		t.Errorf("the solution became %v", solution.Data)
	}
}
