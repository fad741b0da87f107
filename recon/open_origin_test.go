package recon

import (
	"math"
	"testing"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/internal/testvolume"
)

// pick finds a lone particle's centre, in Å.
func pick(volume *mrcio.Volume) (position [3]float64) {
	floor, total := volume.Stats().Max/4, 0.0
	for i, value := range volume.Data {
		weight := max(0, float64(value)-floor)
		total += weight
		for axis, index := range []int{i % volume.NX, i / volume.NX % volume.NY, i / volume.NX / volume.NY} {
			position[axis] += weight * float64(index)
		}
	}
	for axis := range position {
		position[axis] = volume.Origin[axis] + position[axis]/total*volume.VoxelSize
	}
	return position
}

func TestPickedCoordinatesMapBack(t *testing.T) {
	const width, height, thickness, pixel = 73, 62, 48, 5
	f := enterSeriesFolder(t)
	particle, angles := testvolume.Blob{X: 7, Y: -6, Z: 3, Sigma: 4, Peak: 1}, testvolume.Angles(-88, 88, 4)
	views := testvolume.Views([]testvolume.Blob{particle}, width, height, angles, 0)
	views.VoxelSize, views.Origin = pixel, [3]float64{100, -200}
	f.saveStack("TS.mrc", views, "")
	f.must(mrcio.WriteAngles("TS.tlt", angles))
	want := [3]float64{100 + pixel*(particle.X+(width-1)/2.0), -200 + pixel*(particle.Y+(height-1)/2.0), pixel * (particle.Z + (thickness-1)/2.0)}
	for _, test := range []struct {
		bin    int
		zShift float64
		region Region
	}{{bin: 1}, {bin: 2}, {bin: 3}, {2, 3, Region{X: 9, Y: 4, Width: 24, Height: 20}}} {
		series := f.open(".", OpenOptions{Bin: test.bin, ZShift: &test.zShift})
		f.must(mrcio.Write("result", backProject(t, series, Settings{Thickness: thickness / test.bin, Region: test.region}), ""))
		volume, err := mrcio.Read("result")
		f.must(err)
		for axis, got := range pick(volume) {
			if !(math.Abs(got-want[axis]) < 0.2*pixel) {
				t.Errorf("%+v: axis %d is at %.1f Å, want %.1f", test, axis, got, want[axis])
			}
		}
	}
}
