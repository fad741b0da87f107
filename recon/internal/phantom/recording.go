package phantom

import (
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/mat"

	"github.com/unwedge/unwedge/mrcio"
)

// Microscope describes a made-up raw series, by default of a slab of blobs that is wider than the field.
// Lengths are in pixels, and angles in degrees.
type Microscope struct {
	Side      int
	Thickness float64
	Height    float64 // of the slab's middle above the tilt axis
	Offset    float64 // to add to the listed angles, to make the slab level
	XAxisTilt float64
	Specimen  []Blob // if there are any, they take the slab's place

	Axis  float64
	Jump  float64 // the most that a view is shifted, along each axis
	Bend  float64 // the deviation of each view's quadratic distortions, at its edges
	Noise float64 // as a share of the views' deviation
}

// Recording is a raw series and its true alignment.
type Recording struct {
	Microscope
	Stack      *mrcio.Volume
	Angles     []float64 // as listed
	Transforms []mrcio.Transform
}

// Record returns a series of 25 views. Each blob is drawn where it lands, so nothing is interpolated.
func (m Microscope) Record(seed uint64) Recording {
	const voxelsABlob = 150
	side := float64(m.Side)
	random := rand.New(rand.NewPCG(seed, 7))
	r := Recording{Microscope: m, Angles: Angles(-48, 48, 4)}
	r.Stack = mrcio.NewVolume(m.Side, m.Side, len(r.Angles))
	blobs := make([]Blob, int(8*side*side*m.Thickness/voxelsABlob))
	for i := range blobs {
		within := func(size float64) float64 { return size * (random.Float64() - 0.5) }
		blobs[i] = Blob{within(4 * side), within(2 * side), m.Height + within(m.Thickness), 1 + random.Float64(), random.NormFloat64()}
	}
	if m.Specimen != nil {
		blobs = m.Specimen
	}
	sinX, cosX := math.Sincos(m.XAxisTilt * math.Pi / 180)
	for view, angle := range r.Angles {
		t := mrcio.AxisTransform(m.Axis)
		bendU := m.Bend * random.NormFloat64()
		bendV := m.Bend * random.NormFloat64()
		t.D = [2]float64{m.Jump * (2*random.Float64() - 1), m.Jump * (2*random.Float64() - 1)}
		r.Transforms = append(r.Transforms, t)
		sin, cos := math.Sincos((angle + m.Offset) * math.Pi / 180)
		for _, b := range blobs {
			u, v := b.X*cos+(b.Y*sinX+b.Z*cosX)*sin-t.D[0], b.Y*cosX-b.Z*sinX-t.D[1]
			u, v = u+bendU*4*u*v/(side*side), v+bendV*(4*u*u/(side*side)-1.0/3)
			if max(math.Abs(u), math.Abs(v)) < 0.8*side {
				addSpot(r.Stack, view, t.A[0][0]*u+t.A[1][0]*v, t.A[0][1]*u+t.A[1][1]*v, b.Sigma, b.Peak)
			}
		}
	}
	AddNoise(r.Stack, m.Noise*r.Stack.Stats().Deviation, seed)
	return r
}

// Misfit returns the root mean square by which perfect markers would miss under some transforms, in
// all views but the skipped one. A rigid motion of the specimen costs nothing.
func (r Recording) Misfit(transforms []mrcio.Transform, skipped int) float64 {
	return r.misfit(transforms, skipped, 1)
}

// MisfitAcross returns the part of the misfit that lies across the tilt axis.
func (r Recording) MisfitAcross(transforms []mrcio.Transform) float64 {
	return r.misfit(transforms, -1, 0)
}

func (r Recording) misfit(transforms []mrcio.Transform, skipped int, weightAlong float64) float64 {
	const markers = 8
	rows := 2 * len(r.Angles)
	rays := mat.NewDense(rows, 3, nil)
	seen := mat.NewDense(rows, markers, nil)
	for view, truth := range r.Transforms {
		if view == skipped {
			continue
		}
		sin, cos := math.Sincos((r.Angles[view] + r.Offset) * math.Pi / 180)
		rays.SetRow(2*view, []float64{cos, 0, sin})
		rays.SetRow(2*view+1, []float64{0, 1, 0})
		for marker := range markers {
			corner := func(bit int, size float64) float64 { return size * (float64(marker>>bit&1) - 0.5) / 2 }
			u, v := corner(0, float64(r.Side))*cos+corner(2, r.Thickness)*sin-truth.D[0], corner(1, float64(r.Side))-truth.D[1]
			x := truth.A[0][0]*u + truth.A[1][0]*v
			y := truth.A[0][1]*u + truth.A[1][1]*v
			t := transforms[view]
			seen.Set(2*view, marker, t.A[0][0]*x+t.A[0][1]*y+t.D[0])
			seen.Set(2*view+1, marker, weightAlong*(t.A[1][0]*x+t.A[1][1]*y+t.D[1]))
		}
	}
	var places, misses mat.Dense
	if places.Solve(rays, seen) != nil {
		return math.Inf(1)
	}
	misses.Mul(rays, &places)
	misses.Sub(&misses, seen)
	return misses.Norm(2) / math.Sqrt(float64(markers*len(r.Angles)))
}
