package render

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/spatial/r3"

	"github.com/unwedge/unwedge/mrcio"
)

// labelBodies remembers the surfaces of a scene's segmentations.
type labelBodies map[labelKey]*body

type labelKey struct {
	labels *Labels
	grid   Grid
	region r3.Box
	shown  [MaxLabel + 1]bool
}

// solidLabels yields each of a scene's segmentations that shows in its region, with its key.
func (s Scene) solidLabels(yield func(Segmentation, labelKey) bool) {
	for _, segmentation := range s.Segmentations.All() {
		key := labelKey{labels: segmentation.Labels, grid: segmentation.Grid, region: s.Solid.Region}
		for label, colour := range segmentation.Colours {
			key.shown[label] = colour.A > 0
		}
		if _, found := key.grid.crop(key.region); found && !segmentation.Flat && !yield(segmentation, key) {
			return
		}
	}
}

// of returns a body for each segmentation, which holds all its visible labels.
func (l *labelBodies) of(scene Scene) (bodies []*body) {
	before := *l
	*l = labelBodies{}
	for segmentation, key := range scene.solidLabels {
		kept := before[key]
		if kept == nil {
			cover, labels := key.bin()
			smoothCover(cover.Volume)
			kept = new(newBody(cover))
			kept.labels = labels
		}
		(*l)[key] = kept
		kept.colours = segmentation.Colours
		kept.colours[0] = Slate.colour() // Smoothing can fill a gap between labels.
		bodies = append(bodies, kept)
	}
	return bodies
}

// bin returns the share of each binned voxel that visible labels cover, and one of those labels.
func (k labelKey) bin() (cover Source, labels []uint8) {
	part, _ := k.grid.crop(k.region)
	volume := part.binned.newVolume()
	labels = make([]uint8, len(volume.Data))
	var cell [3]int
	for axis, size := range part.size {
		cell[axis] = min(part.bin, size)
	}
	share := 1 / float32(cell[0]*cell[1]*cell[2])
	inRows(volume.NY*volume.NZ, func(first, end int) {
		for line := first; line < end; line++ {
			y, z := part.corner[1]+line%volume.NY*part.bin, part.corner[2]+line/volume.NY*part.bin
			for i := range cell[1] * cell[2] {
				for _, run := range k.labels.Row(y+i%cell[1], z+i/cell[1]) {
					from, to := max(int(run.Start)-part.corner[0], 0), min(int(run.End)-part.corner[0], volume.NX*cell[0])
					for x := from; x < to && k.shown[run.Label]; x++ {
						at := line*volume.NX + x/part.bin
						volume.Data[at] += share
						labels[at] = run.Label
					}
				}
			}
		}
	})
	return Source{Volume: volume, Grid: part.binned}, labels
}

// smoothCover turns the shares that labels cover into a field without the voxels' steps. A blur alone would erase a thin membrane. So
// the level follows a wider blur, and falls where little lies around; at the flat face of a thick label it is still a half.
func smoothCover(cover *mrcio.Volume) {
	const wavelength, following = 6, 0.7
	for i, share := range cover.Data {
		cover.Data[i] = float32(math.Sqrt(float64(share))) - 0.5 // The root keeps a membrane that is thinner than a binned voxel.
	}
	lowPass(cover, lowPassKernel(wavelength))
	around := *cover
	around.Data = slices.Clone(cover.Data)
	lowPass(&around, lowPassKernel(1.5*wavelength))
	addScaled(cover.Data, around.Data, -following)
}

// each calls use with the field of every visible label by itself, cropped to that label.
func (k labelKey) each(use func(label uint8, field Source)) {
	cover, labels := k.bin()
	shape := cover.Grid.Shape
	var lows, highs [MaxLabel + 1][3]int // the box around each label, with a margin for the filter
	const margin = 7
	for index, label := range labels {
		if label == 0 {
			continue
		}
		if highs[label] == [3]int{} {
			lows[label] = shape
		}
		for axis, at := range [3]int{index % shape[0], index / shape[0] % shape[1], index / shape[0] / shape[1]} {
			lows[label][axis] = min(lows[label][axis], max(at-margin, 0))
			highs[label][axis] = max(highs[label][axis], min(at+margin+1, shape[axis]))
		}
	}
	for label, high := range highs {
		if high == [3]int{} {
			continue
		}
		low := lows[label]
		grid := cover.Grid
		grid.Origin = grid.Centre(low)
		grid.Shape = [3]int{high[0] - low[0], high[1] - low[1], high[2] - low[2]}
		own := grid.newVolume()
		for line := range own.NY * own.NZ {
			first := ((low[2]+line/own.NY)*shape[1]+low[1]+line%own.NY)*shape[0] + low[0]
			for x, other := range labels[first:][:own.NX] {
				if int(other) == label {
					own.Data[line*own.NX+x] = cover.Volume.Data[first+x]
				}
			}
		}
		smoothCover(own)
		use(uint8(label), Source{Volume: own, Grid: grid})
	}
}
