package recon

import (
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/spatial/r3"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/evidence"
	"github.com/unwedge/unwedge/recon/internal/tomo"
)

// Sightlines say where an alignment finds each place of the specimen in the raw views. No alignment changes those
// views, so they tie one alignment's coordinates to another's. Sightlines can be stored as JSON.
type Sightlines struct {
	Lattice
	// Views holds x and y for each node, in unbinned pixels from the raw view's centre. A view that isn't used has none.
	Views [][]float32 `json:"views"`
}

// Lattice is a grid of Across by Across nodes at each of two heights, in the specimen's coordinates of [Placement].
// Values at the nodes are interpolated linearly between them, and extrapolated beyond them.
type Lattice struct {
	Across int     `json:"across"`
	Reach  float64 `json:"reach"` // from the centre to the outermost nodes in x and y
}

// An alignment of whole views is linear, so its lattice needs only corners.
const linearNodes, localNodes = 2, 9

// flatness is a lattice's width over its thickness. Its nodes lie within a lamella, where local alignments are known best.
const flatness = 8

func (l Lattice) count() int { return 2 * l.Across * l.Across }

// node returns a node's place. Indices run along x first.
func (l Lattice) node(index int) r3.Vec {
	at := func(step, steps int) float64 { return l.Reach * (2*float64(step)/float64(steps-1) - 1) }
	return r3.Vec{X: at(index%l.Across, l.Across), Y: at(index/l.Across%l.Across, l.Across), Z: at(index/l.Across/l.Across, 2) / flatness}
}

// interpolate blends the values of the eight nodes about a place.
func (l Lattice) interpolate(place r3.Vec, valueOf func(node int) r3.Vec) (value r3.Vec) {
	cell := func(position float64, steps int) (first int, shares [2]float64) {
		at := (position/l.Reach + 1) / 2 * float64(steps-1)
		first = int(tomo.Clamp(at, 0, float64(steps-2)))
		return first, [2]float64{1 - (at - float64(first)), at - float64(first)}
	}
	column, alongX := cell(place.X, l.Across)
	row, alongY := cell(place.Y, l.Across)
	_, alongZ := cell(place.Z*flatness, 2)
	for corner := range 8 {
		x, y, z := corner&1, corner>>1&1, corner>>2
		value = r3.Add(value, r3.Scale(alongX[x]*alongY[y]*alongZ[z], valueOf((z*l.Across+row+y)*l.Across+column+x)))
	}
	return value
}

// Sightlines returns the sightlines of the job's series. They are nil for tomograms, which have no views.
func (j Job) Sightlines() (*Sightlines, error) {
	series := j.Series
	if series == nil {
		return nil, nil
	}
	placement, err := j.Placement()
	if err != nil {
		return nil, err
	}
	bin := float64(placement.Bin)
	s := &Sightlines{Lattice: Lattice{Across: linearNodes, Reach: bin * float64(max(series.Views.NX, series.Views.NY)) / 2}}
	if series.local != nil || series.frame.Corrections.Patches != nil {
		s.Across = localNodes
	}
	mapping := tomo.NewMapping(series.Angles, series.XAxisTilt, &series.frame.Corrections, false)
	s.Views = make([][]float32, len(series.Angles))
	for view := range s.Views {
		if slices.Contains(series.Excluded, view) || slices.Contains(j.Settings.Exclude, view) {
			continue
		}
		for node := range s.count() {
			level := placement.levelled(s.node(node))
			u, v := mapping.Land(view, level.X, level.Y, level.Z)
			x, y := series.unaligned(view, u, v)
			s.Views[view] = append(s.Views[view], float32(bin*x), float32(bin*y))
		}
	}
	return s, nil
}

// unaligned returns where a raw view holds a place of the aligned one. Both are in binned pixels from the centre.
func (s *Series) unaligned(view int, u, v float64) (x, y float64) {
	if s.Transforms == nil {
		return u, v
	}
	t := s.Transforms[view]
	raw := tomo.Unturned(t, u-t.D[0], v-t.D[1])
	if s.local == nil {
		return raw[0], raw[1]
	}
	unshifted := tomo.Unturned(t, u, v)
	dx, dy := s.local(view, unshifted[0], unshifted[1])
	return raw[0] + dx, raw[1] + dy
}

// RecordedSightlines returns the sightlines of an alignment that was once found for a series, at its present binning.
// A record holds no local alignment, and no refined angles.
func RecordedSightlines(series *Series, found evidence.Alignment) (*Sightlines, error) {
	if len(found.Views) != len(series.Angles) {
		return nil, errors.New("the recorded alignment is of another number of views")
	}
	then := *series
	then.Transforms = nil
	then.Excluded = nil
	then.local = nil
	for view, aligned := range found.Views {
		t := mrcio.AxisTransform(aligned.Axis)
		for row := range t.A {
			t.A[row] = [2]float64{t.A[row][0] / aligned.Magnification, t.A[row][1] / aligned.Magnification}
		}
		t.D = aligned.Shift
		then.Transforms = append(then.Transforms, t)
		if !aligned.Used {
			then.Excluded = append(then.Excluded, view)
		}
	}
	return Job{Series: &then, Settings: Settings{Method: MethodWBP}}.Sightlines()
}

// Check refuses stored sightlines that are damaged.
func (s *Sightlines) Check() error {
	isDamaged := func(view []float32) bool { return view != nil && len(view) != 2*s.count() }
	if s.Across < linearNodes || s.Across > localNodes || !(s.Reach >= 0.5) || slices.ContainsFunc(s.Views, isDamaged) {
		return errors.New("the alignment that some points were picked in is incomplete")
	}
	return nil
}

// Sighting returns where a raw view holds a place, as x and y.
func (s *Sightlines) Sighting(view int, place r3.Vec) r3.Vec {
	values := s.Views[view]
	return s.interpolate(place, func(node int) r3.Vec { return r3.Vec{X: float64(values[2*node]), Y: float64(values[2*node+1])} })
}

// To returns the function that takes a feature's coordinates under this alignment to those under another alignment of the
// same stack. The function returns the place that the raw views show closest to where they show the feature.
func (s *Sightlines) To(other *Sightlines) func(r3.Vec) r3.Vec {
	const rounds = 8
	weights := map[int]float64{} // by view
	for view := 0; view < len(s.Views) && len(s.Views) == len(other.Views); view++ {
		if s.Views[view] != nil && other.Views[view] != nil {
			weights[view] = 1
		}
	}
	lattice := Lattice{Across: max(s.Across, other.Across), Reach: s.Reach}
	places := make([]r3.Vec, lattice.count())
	for node := range places {
		places[node] = lattice.node(node)
	}
	for round := 0; round < rounds && len(weights) > 1; round++ {
		residuals := make([]float64, len(s.Views)) // squared, and summed over the nodes
		for node, place := range places {
			places[node] = other.nearer(place, weights, func(view int) r3.Vec { return s.Sighting(view, lattice.node(node)) })
			for view := range weights {
				residuals[view] += r3.Norm2(r3.Sub(other.Sighting(view, places[node]), s.Sighting(view, lattice.node(node))))
			}
		}
		discountStrays(weights, residuals)
	}
	return func(place r3.Vec) r3.Vec {
		return lattice.interpolate(place, func(node int) r3.Vec { return places[node] })
	}
}

// nearer returns a place after one step of weighted least squares towards the wanted sightings.
func (s *Sightlines) nearer(place r3.Vec, weights map[int]float64, wanted func(view int) r3.Vec) r3.Vec {
	const damping = 1e-6 // Damping keeps the place from moving in a direction that no view sees.
	normal := mat.NewSymDense(3, []float64{damping, 0, 0, 0, damping, 0, 0, 0, damping})
	sums := mat.NewVecDense(3, nil)
	for view := range s.Views {
		weight, isShared := weights[view]
		if !isShared {
			continue
		}
		seen := s.Sighting(view, place)
		residual := r3.Sub(wanted(view), seen)
		var slopes [3]r3.Vec
		for a, step := range [3]r3.Vec{{X: 1}, {Y: 1}, {Z: 1}} {
			slopes[a] = r3.Sub(s.Sighting(view, r3.Add(place, step)), seen)
			sums.SetVec(a, sums.AtVec(a)+weight*r3.Dot(slopes[a], residual))
			for b := range a + 1 {
				normal.SetSym(a, b, normal.At(a, b)+weight*r3.Dot(slopes[a], slopes[b]))
			}
		}
	}
	if sums.SolveVec(normal, sums) != nil {
		return place
	}
	return r3.Add(place, r3.Vec{X: sums.AtVec(0), Y: sums.AtVec(1), Z: sums.AtVec(2)})
}

// discountStrays lowers the weight of each view whose residual is far above the median. One of the alignments
// has that view wrong, and a feature shows where the other views put it.
func discountStrays(weights map[int]float64, residuals []float64) {
	const tolerance = 9 // A squared residual of this many medians halves a view's weight.
	var shared []float64
	for view := range weights {
		shared = append(shared, residuals[view])
	}
	slices.Sort(shared)
	usual := math.Max(shared[len(shared)/2], 1e-3)
	for view := range weights {
		weights[view] = 1 / (1 + residuals[view]/usual/tolerance)
	}
}
