package recon

import (
	"slices"
	"testing"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/internal/imageops"
	"github.com/unwedge/unwedge/recon/internal/phantom"
)

// The volume is too wide to be refined at its full resolution alone.
const iceWidth, iceHeight, iceThickness = 192, 64, 64

func iceSeries(blobs []phantom.Blob) *Series {
	angles := phantom.Angles(-60, 60, 3)
	return &Series{Views: phantom.AddNoise(phantom.Views(blobs, iceWidth, iceHeight, angles, 0), 1.5, 1), Angles: angles,
		Thickness: iceThickness}
}

// inIce returns the result of a noisy series of some membranes.
func inIce(t *testing.T, blobs []phantom.Blob) *Result {
	result := mustRun(t, Job{Series: iceSeries(blobs), Settings: instant})
	if !result.Model.header.Network.Packed {
		t.Fatalf("the network is %+v", result.Model.header.Network)
	}
	return result
}

// parted returns the blobs of which something holds, and the others.
func parted(blobs []phantom.Blob, holds func(phantom.Blob) bool) (those, others []phantom.Blob) {
	return slices.DeleteFunc(slices.Clone(blobs), func(b phantom.Blob) bool { return !holds(b) }),
		slices.DeleteFunc(slices.Clone(blobs), holds)
}

// membraneAt is how far the density at some blobs stands out from that 4 voxels farther from a centre, and 4 nearer to it.
func membraneAt(v *mrcio.Volume, blobs []phantom.Blob, centre phantom.Blob, radius float64) (mean float64) {
	for _, b := range blobs {
		at := func(height float64) float64 {
			scale := 1 + height/radius
			index := func(middle, place float64, size int) int {
				return min(max(int(middle+scale*(place-middle)+float64(size)/2), 0), size-1)
			}
			return float64(v.At(index(centre.X, b.X, v.NX), index(centre.Y, b.Y, v.NY), index(centre.Z, b.Z, v.NZ)))
		}
		mean += (at(0) - (at(-4)+at(4))/2) / float64(len(blobs))
	}
	return mean
}

func TestAVesicleIsClosedAndACupStaysOpen(t *testing.T) {
	const radius = 24
	whole, cup := phantom.Blob{X: -45}, phantom.Blob{X: 45}
	vesicle := phantom.Vesicle(whole.X, 0, 0, radius)
	// The cup opens towards x, where every low tilt would show a membrane.
	bowl, opening := parted(phantom.Vesicle(cup.X, 0, 0, radius), func(b phantom.Blob) bool { return b.X-cup.X < 0.6*radius })
	opening, _ = parted(opening, func(b phantom.Blob) bool { return b.X-cup.X > 0.75*radius })
	poles, _ := parted(vesicle, func(b phantom.Blob) bool { return b.Z*b.Z > 0.9*radius*radius })
	equator, _ := parted(vesicle, func(b phantom.Blob) bool { return b.Z*b.Z < 0.1*radius*radius })

	result := inIce(t, slices.Concat(vesicle, bowl))
	closure := func(v *mrcio.Volume) float64 {
		return membraneAt(v, poles, whole, radius) / membraneAt(v, equator, whole, radius)
	}
	if got, wbp := closure(result.Volume), closure(result.WBP); got < 0.5 || wbp > 0.2 {
		t.Errorf("the poles have %.2f of the equator's contrast, and %.2f in the WBP", got, wbp)
	}
	if share := membraneAt(result.Volume, opening, cup, radius) / membraneAt(result.Volume, equator, whole, radius); share > 0.1 {
		t.Errorf("the cup's opening has %.2f of a membrane's contrast", share)
	}
}

func TestAVesicleThatAFaceCutsIsNotWrappedShut(t *testing.T) {
	const radius, face = 26, 12
	var centre phantom.Blob
	band, lost := parted(phantom.Vesicle(0, 0, 0, radius), func(b phantom.Blob) bool { return b.Z*b.Z < face*face })
	lost, _ = parted(lost, func(b phantom.Blob) bool { return b.Z*b.Z > (face+5)*(face+5) })
	volume := inIce(t, band).Volume
	contrast := membraneAt(volume, band, centre, radius)
	if share := membraneAt(volume, lost, centre, radius) / contrast; share > 0.1 {
		t.Errorf("the lost caps have %.2f of the membrane's contrast", share)
	}
	// A flat lid could lie at any height.
	layer := func(z int) float64 {
		return imageops.Crop(volume, imageops.Box{Min: [3]int{z, iceHeight/2 - 8, iceWidth/2 - 8}, Size: [3]int{1, 16, 16}}).Stats().Mean
	}
	for z := 4; z < iceThickness-4; z++ {
		if share := (layer(z) - (layer(z-4)+layer(z+4))/2) / contrast; share > 0.2 {
			t.Errorf("section %d has a lid with %.2f of the membrane's contrast", z, share)
		}
	}
}

func TestIceBesideAVesicleStaysEmpty(t *testing.T) {
	result := inIce(t, phantom.Vesicle(-55, 0, 0, 24))
	empty := func(v *mrcio.Volume) float64 {
		return imageops.Crop(v, imageops.Box{Min: [3]int{0, 0, iceWidth / 2}, Size: [3]int{iceThickness, iceHeight, iceWidth /
			2}}).Stats().Deviation
	}
	if share := empty(result.Volume) / empty(result.WBP); share > 0.13 {
		t.Errorf("empty ice has %.2f of WBP's deviation", share)
	}
}

func TestNeitherFaceGathersNoiseAtAnyThickness(t *testing.T) {
	// Halved once and twice, this thickness is no multiple of four.
	const thickness, layer = 108, 12
	series := iceSeries(phantom.Vesicle(0, 0, 0, 24))
	series.Thickness = thickness
	volume := mustRun(t, Job{Series: series, Settings: instant}).Volume
	noise := func(z int) float64 {
		return imageops.Crop(volume, imageops.Box{Min: [3]int{z, 0, 0}, Size: [3]int{layer, iceHeight, iceWidth}}).Stats().Deviation
	}
	if ratio := noise(thickness-layer) / noise(0); ratio > 1.5 || ratio < 1/1.5 {
		t.Errorf("the upper face has %.2f times the lower one's deviation", ratio)
	}
}

func TestAModelOfOnePassStillClosesAVesicle(t *testing.T) {
	const radius = 24
	// Such is a model that 0.2.0 made of any large volume.
	angles := phantom.Angles(-60, 60, 4)
	small := &Series{Views: phantom.AddNoise(phantom.Views(phantom.Vesicle(0, 0, 0, 10), 32, 32, angles, 0), 0.5, 1), Angles: angles}
	model := mustRun(t, Job{Series: small, Settings: instant}).Model
	model.header.Network.Passes = 1
	vesicle := phantom.Vesicle(0, 0, 0, radius)
	poles, others := parted(vesicle, func(b phantom.Blob) bool { return b.Z*b.Z > 0.9*radius*radius })
	for name, job := range map[string]Job{"applied": {Model: model, Settings: instant},
		"trained further": {Continue: model, Settings: Settings{Preset: PresetQuick, Steps: 5}}} {
		job.Series = iceSeries(vesicle)
		volume := mustRun(t, job).Volume
		if share := membraneAt(volume, poles, phantom.Blob{}, radius) / membraneAt(volume, others, phantom.Blob{}, radius); share < 0.5 {
			t.Errorf("%s, the poles have %.2f of the membrane's contrast", name, share)
		}
	}
}
