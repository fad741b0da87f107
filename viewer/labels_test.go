package viewer

import (
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/spatial/r3"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/viewer/render"
)

func TestASegmentationIsToldByItsValues(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	// Each volume is a function of the distance from a voxel, and has its first label, if any, within 4 voxels of it.
	inside := func(in, out float64) func(float64) float64 {
		return func(r float64) float64 { return map[bool]float64{true: in, false: out}[r < 4] }
	}
	chance := func(r float64) float64 { return 1 / (1 + math.Exp(2*(r-3.9))) }
	for name, test := range map[string]struct {
		value   func(r float64) float64
		certain bool
		names   []string
	}{
		"binary":           {inside(1, 0), true, []string{"Label 1"}},
		"IMOD's bytes":     {inside(-127, -128), true, []string{"Label -127"}},
		"255 read as -1":   {inside(-1, 0), true, []string{"Label -1"}},
		"NaN outside":      {inside(2, math.NaN()), true, []string{"Label 2"}},
		"several":          {func(r float64) float64 { return inside(3, inside(700, 0)(r-2))(r) }, true, []string{"Label 3", "Label 700"}},
		"probabilities":    {chance, true, []string{"Above 0.5"}},
		"those as bytes":   {func(r float64) float64 { return math.Round(255 * chance(r)) }, true, []string{"Above 128"}},
		"raw scores":       {func(r float64) float64 { return 3.9 - r }, false, []string{"Above 0"}},
		"a tomogram":       {func(float64) float64 { return random.NormFloat64() }, false, nil},
		"one from 0 to 1":  {func(float64) float64 { return random.Float64() }, false, nil},
		"one of a few":     {func(float64) float64 { return float64(random.IntN(8)) }, false, nil},
		"nothing but zero": {inside(0, 0), false, nil},
	} {
		volume := mrcio.NewVolume(24, 20, 18)
		distance := func(i int) float64 {
			return r3.Norm(r3.Vec{X: float64(i%24 - 9), Y: float64(i/24%20 - 8), Z: float64(i/480 - 7)})
		}
		for i := range volume.Data {
			volume.Data[i] = float32(test.value(distance(i)))
		}
		labelling, certain, err := LabellingOf(volume)
		if certain != test.certain || (err != nil) != (test.names == nil) {
			t.Errorf("%s: certain is %v, with the error %v", name, certain, err)
		}
		if err != nil {
			continue
		}
		labels, names := labelling.Labels(volume)
		if !slices.Equal(names, test.names) {
			t.Errorf("%s: the labels are %q", name, names)
		}
		for i := range volume.Data {
			if label := labels.At([3]int{i % 24, i / 24 % 20, i / 480}); (label == 1) != (distance(i) < 4) {
				t.Fatalf("%s: the label at a distance of %g is %d", name, distance(i), label)
			}
		}
	}
}

func TestManyInstancesAreLabelsButAMaskedTomogramIsNot(t *testing.T) {
	instances, masked := mrcio.NewVolume(40, 40, 20), mrcio.NewVolume(40, 40, 20)
	for i := range 3000 {
		instances.Data[i] = float32(1 + i/10)
		masked.Data[i] = float32(i * 7919 % 100)
	}
	labelling, certain, _ := LabellingOf(instances)
	labels, names := labelling.Labels(instances)
	if !certain || len(names) != 255 || names[0] != "Label 1 and others" || labels.At([3]int{39, 34, 1}) != 300-255 {
		t.Errorf("certain is %v, with %d names", certain, len(names))
	}
	if _, certain, _ := LabellingOf(masked); certain {
		t.Error("a masked tomogram is taken for a segmentation")
	}
}

func TestASegmentationIsPlacedOrRefused(t *testing.T) {
	tomogram := render.Grid{Origin: r3.Vec{X: 100}, VoxelSize: 10, Shape: [3]int{103, 80, 40}, Calibrated: true}
	header := func(nx, ny, nz int, voxelSize, originX float64) render.Grid {
		return render.GridOf(&mrcio.Volume{NX: nx, NY: ny, NZ: nz, VoxelSize: voxelSize, Origin: [3]float64{originX}})
	}
	for name, test := range map[string]struct {
		own       render.Grid
		voxelSize float64
		origin    r3.Vec
		refusal   string
	}{
		"no header":           {own: header(103, 80, 40, 0, 0), voxelSize: 10, origin: r3.Vec{X: 100}},
		"another size in it":  {own: header(103, 80, 40, 13.3, 0), voxelSize: 10, origin: r3.Vec{X: 100}},
		"binned, size 1":      {own: header(25, 20, 10, 1, 0), voxelSize: 40, origin: r3.Vec{X: 115, Y: 15, Z: 15}},
		"binned, size right":  {own: header(52, 40, 20, 20, 0), voxelSize: 20, origin: r3.Vec{X: 105, Y: 5, Z: 5}},
		"finer":               {own: header(206, 160, 80, 0, 0), voxelSize: 5, origin: r3.Vec{X: 97.5, Y: -2.5, Z: -2.5}},
		"thinner":             {own: header(103, 80, 20, 1, 0), voxelSize: 10, origin: r3.Vec{X: 100, Z: 100}},
		"a part":              {own: header(30, 50, 40, 10, 400), voxelSize: 10, origin: r3.Vec{X: 400}},
		"a part, in its form": {own: header(51, 40, 20, 10, 400), voxelSize: 10, origin: r3.Vec{X: 400, Z: 100}},
		"a part, no header":   {own: header(30, 50, 40, 1, 0), refusal: "without the voxel sizes"},
		"wide, but not thick": {own: header(51, 40, 5, 0, 0), refusal: "without the voxel sizes"},
		"not turned":          {own: header(103, 40, 80, 10, 100), refusal: "y and z are swapped"},
		"elsewhere":           {own: header(30, 50, 40, 10, 4000), refusal: "neither lies within"},
		"another tomogram":    {own: header(80, 103, 40, 10, 100), refusal: "neither lies within"},
	} {
		got, err := Place(test.own, tomogram)
		if test.refusal != "" {
			if err == nil || !strings.Contains(err.Error(), test.refusal) {
				t.Errorf("%s: the error is %v", name, err)
			}
		} else if err != nil || got.VoxelSize != test.voxelSize || got.Origin != test.origin {
			t.Errorf("%s: got %+v and %v", name, got, err)
		}
	}
}
