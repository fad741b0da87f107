package ddw

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/internal/imageops"
)

const (
	blockSide = 64 // A block is at least this wide, and at least two patches.
	// candidates is how many blocks of a large volume are weighed before training.
	candidates = 192
	// weighedVoxels bounds the binned halves in which they are weighed.
	weighedVoxels = 8 << 20
	// emptyShare is the chance of drawing an empty block, relative to a full one. The network must see some ice.
	emptyShare = 0.05
)

// drawnSide returns the side of the blocks that patches are cut from.
func drawnSide(patch int) int { return max(blockSide, 2*patch) }

// blockBox returns the size of the blocks that our recipe learns from, before their margins. They span the volume in z.
func blockBox(whole imageops.Box, patch int) imageops.Box {
	const leastWidth = 192
	return imageops.Box{Size: [3]int{whole.Size[0], drawnSide(patch), max(leastWidth, whole.Size[0])}}.Within(whole)
}

// blockDraw draws the boxes of a source that training learns from.
type blockDraw struct {
	source  *Source
	boxes   []imageops.Box
	weights []float64
}

// newBlockDraw weighs cubes by how much specimen they hold, or by the mask if there is one.
func newBlockDraw(ctx context.Context, source *Source, side int, random *rand.Rand) (*blockDraw, error) {
	d := &blockDraw{source: source}
	if source.Mask != nil {
		d.placeInMask(side, random)
		return d, nil
	}
	if slices.Max(source.Box.Size[:]) <= side {
		d.boxes = []imageops.Box{source.Box}
		d.weights = []float64{1}
		return d, nil
	}
	halves, binning, err := binnedHalves(ctx, source)
	if err != nil {
		return nil, err
	}
	for range min(candidates, 8*source.Box.Voxels()/imageops.Cube(side).Voxels()+4) {
		var centre [3]int
		for axis, length := range source.Box.Size {
			centre[axis] = random.IntN(length)
		}
		box := boxAround(centre, side, source.Box)
		d.boxes = append(d.boxes, box)
		for axis := range box.Size {
			box.Min[axis] /= binning
			box.Size[axis] = max(1, box.Size[axis]/binning)
		}
		covariances, _ := lineCovariances([2]*mrcio.Volume{imageops.Crop(halves[0], box), imageops.Crop(halves[1], box)})
		d.weights = append(d.weights, stat.Mean(covariances, nil))
	}
	// A block counts as full from the upper quartile up. Gold beads would otherwise take every draw.
	full := stat.Quantile(0.75, stat.Empirical, slices.Sorted(slices.Values(d.weights)), nil)
	full = max(full, floats.Max(d.weights)/20, math.SmallestNonzeroFloat32)
	for i, signal := range d.weights {
		d.weights[i] = min(max(signal/full, emptyShare), 1)
	}
	return d, nil
}

// binnedHalves returns the WBP of each half of a source, binned to at most weighedVoxels.
func binnedHalves(ctx context.Context, source *Source) (halves [2]*mrcio.Volume, binning int, err error) {
	for half := range halves {
		var observation Observation = source.Observe(Part(half), source.Box)
		for binning = 1; (imageops.Box{Size: observation.Size()}).Voxels() > weighedVoxels; binning *= 2 {
			observation = observation.Halved()
		}
		halves[half], err = observation.Residual(ctx, nil)
		if err != nil {
			break
		}
	}
	return halves, binning, err
}

// placeInMask centres blocks on voxels of the mask, each of which is as likely as any other.
func (d *blockDraw) placeInMask(side int, random *rand.Rand) {
	mask := d.source.Mask
	selected := 0
	for _, value := range mask.Data {
		if value != 0 {
			selected++
		}
	}
	picks := make([]int, candidates)
	for i := range picks {
		picks[i] = random.IntN(selected)
	}
	slices.Sort(picks)
	for index, seen := 0, 0; len(picks) > 0; index++ {
		if mask.Data[index] == 0 {
			continue
		}
		for ; len(picks) > 0 && picks[0] == seen; picks = picks[1:] {
			centre := [3]int{index / mask.NX / mask.NY, index / mask.NX % mask.NY, index % mask.NX}
			d.boxes = append(d.boxes, boxAround(centre, side, d.source.Box))
			d.weights = append(d.weights, 1)
		}
		seen++
	}
}

// boxAround returns a cube about a centre, moved and cut to lie within the whole.
func boxAround(centre [3]int, side int, whole imageops.Box) imageops.Box {
	box := imageops.Cube(side)
	for axis := range centre {
		box.Min[axis] = centre[axis] - side/2
	}
	return movedInto(box, whole).Within(whole)
}

// movedInto returns a box moved as little as it must be to lie within the whole.
func movedInto(box, whole imageops.Box) imageops.Box {
	for axis, length := range whole.Size {
		box.Min[axis] = max(0, min(box.Min[axis], length-box.Size[axis]))
	}
	return box
}

// sharedSignal returns the halves' covariance in each line of y of a box, and their variance. Noise adds nothing to the covariance.
func sharedSignal(ctx context.Context, source *Source, box imageops.Box) (covariances []float64, variance float64, err error) {
	var halves [2]*mrcio.Volume
	for half := range halves {
		halves[half], err = source.Observe(Part(half), box).Missed(ctx, nil)
		if err != nil {
			return nil, 0, err
		}
	}
	covariances, variance = lineCovariances(halves)
	return covariances, variance, nil
}

// lineCovariances returns two volumes' covariance in each line of y, and their variance. It subtracts their means in place.
func lineCovariances(halves [2]*mrcio.Volume) (covariances []float64, variance float64) {
	variance = 1
	for _, half := range halves {
		stats := half.Stats()
		imageops.Rescale(half, 1, -stats.Mean)
		variance *= stats.Deviation
	}
	nz, ny, nx := halves[0].NZ, halves[0].NY, halves[0].NX
	covariances = make([]float64, ny)
	for line := range nz * ny {
		covariances[line%ny] += imageops.Dot(halves[0].Data[line*nx:][:nx], halves[1].Data[line*nx:][:nx]) / float64(nz*nx)
	}
	return covariances, variance
}

func (d *blockDraw) next(random *rand.Rand) imageops.Box {
	left := random.Float64() * floats.Sum(d.weights)
	for i, weight := range d.weights {
		left -= weight
		if left < 0 {
			return d.boxes[i]
		}
	}
	return d.boxes[0]
}
