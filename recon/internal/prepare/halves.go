package prepare

import (
	"math"
	"slices"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/internal/imageops"
)

// Kinship is how two halves stand to each other.
type Kinship struct {
	Identical bool    // but for scale and offset
	Apart     float64 // by how many pixels they plainly are shifted, or 0
	Unrelated bool    // each shows a specimen, and not the same one
}

// leastShift is the least that counts as apart, in pixels.
const leastShift = 0.7

// Correlation is that of two volumes of one size, from a sample of their values.
func Correlation(a, b []float32) float64 {
	const samples = 1 << 18
	var first, second average
	product := 0.0
	for i := 0; i < len(a); i += len(a)/samples | 1 {
		x, y := a[i]-a[0], b[i]-b[0]
		first.add(x)
		second.add(y)
		product += float64(x) * float64(y)
	}
	return (product/first.count - first.mean()*second.mean()) / (first.deviation() * second.deviation())
}

func areIdentical(even, odd *mrcio.Volume) bool {
	return slices.Equal(even.Data, odd.Data) || Correlation(even.Data, odd.Data) > 1-1e-9
}

// CompareStacks compares the views of a list, of stacks from the even and from the odd frames. The list is in order of angle.
func (r Runner) CompareStacks(even, odd *mrcio.Volume, views []int) (k Kinship, err error) {
	k.Identical = areIdentical(even, odd)
	if k.Identical || min(even.NX, even.NY) < leastProbeSide {
		return k, nil
	}
	count, stacks := len(views), [2]*mrcio.Volume{even, odd}
	// Whole views show large shifts, and their middles small ones.
	for _, factor := range slices.Compact([]int{probeFactor(even), 1}) {
		p, err := r.probeOf(2*count, func(i int) imageops.Image {
			if factor == 1 {
				return middleOf(imageops.ViewOf(stacks[i/count], views[i%count]))
			}
			return imageops.ViewOf(stacks[i/count], views[i%count]).Binned(factor)
		})
		if err != nil {
			return k, err
		}
		across := p.matches(pairsApart(0, count, count))
		var shifts []float64
		for _, m := range across {
			if shift := math.Hypot(m.x, m.y) * float64(factor); p.isPlain(m.best) && shift > leastShift && m.atShift(0, 0) < 0.95*m.best {
				shifts = append(shifts, shift)
			}
		}
		all := meanMatch(across, nil)
		k.Apart = p.plainShift(all, count) * float64(factor)
		if 4*len(shifts) > count {
			k.Apart = median(shifts)
		}
		// A view is at least as like its other half as it is like its neighbour, at some shift.
		likeness := all.best
		if k.Apart > 0 {
			likeness = median(peaksOf(across))
		}
		for half := 0; half < 2 && factor == probeFactor(even); half++ {
			along := p.matches(pairsApart(half*count, count-1, 1))
			if usual := median(peaksOf(along)); p.isPlain(usual) && likeness < usual/2 {
				return Kinship{Unrelated: true}, nil
			}
		}
		if k.Apart > 0 {
			break
		}
	}
	return k, nil
}

// CompareTomograms compares some planes through the middle of two half-set tomograms.
func (r Runner) CompareTomograms(even, odd *mrcio.Volume) (k Kinship, err error) {
	const planes, x, y, z = 12, 0, 1, 2
	k.Identical = areIdentical(even, odd)
	if k.Identical || min(even.NX, even.NY, even.NZ) < leastProbeSide {
		return k, nil
	}
	for _, up := range []int{y, z} {
		// The third set lies a little further along y than the first. Noise doesn't reach that far, since each row is measured apart.
		depth := [3]int{even.NX, even.NY, even.NZ}[y+z-up]
		p, err := r.probeOf(3*planes, func(i int) imageops.Image {
			return planeOf([]*mrcio.Volume{even, odd, even}[i/planes], x, up, depth/8+i%planes*(3*depth/4)/planes+i/(2*planes)*2, 128, 128)
		})
		if err != nil {
			return k, err
		}
		// What planes share wherever they lie, such as a slab's faces, says nothing.
		likeness := func(set int) match {
			alike, unlike := pairsApart(0, planes, set*planes), pairsApart(0, planes, set*planes)
			for i := range unlike {
				unlike[i][0] = (i + planes/2) % planes
			}
			matches := p.matches(slices.Concat(alike, unlike))
			return meanMatch(matches[:planes], matches[planes:])
		}
		across := likeness(1)
		k.Apart = p.plainShift(across, planes/2)
		if k.Apart > 0 {
			return k, nil
		}
		if up == y {
			continue
		}
		along := likeness(2)
		own := along.atShift(0, 0)
		k.Unrelated = p.isPlain(own*math.Sqrt(planes/2)) && across.atShift(0, 0) < own/4
	}
	return k, nil
}

// pairsApart pairs each of count items, from the first on, with the one that lies a gap after it.
func pairsApart(first, count, gap int) [][2]int {
	pairs := make([][2]int, count)
	for i := range pairs {
		pairs[i] = [2]int{first + i, first + i + gap}
	}
	return pairs
}

// meanMatch is the mean of some matches, less that of as many others if there are any.
func meanMatch(matches, less []match) match {
	mean := imageops.NewImage(matches[0].Width, matches[0].Height)
	for i, m := range slices.Concat(matches, less) {
		weight := 1 / float32(len(matches))
		if i >= len(matches) {
			weight = -weight
		}
		imageops.AddScaled(mean.Pixels, weight, m.Pixels)
	}
	return newMatch([2]int{}, mean)
}

// plainShift is how far the peak of a mean of some matches lies from the centre, or 0 if that could be chance.
func (p *Probe) plainShift(mean match, count int) float64 {
	shift, gain := math.Hypot(mean.x, mean.y), math.Sqrt(float64(count))
	if shift < leastShift || !p.isPlain(gain*mean.best) || gain*(mean.best-mean.atShift(0, 0)) < 3*p.noise {
		return 0
	}
	return shift
}

// middleOf copies the central part of a view, at the size of a probe's copy or a little more.
func middleOf(m imageops.Image) imageops.Image {
	return planeOf(m.Volume(), 0, 1, 0, 192, 192)
}

// planeOf copies the middle of a plane, no larger than a size. It spans two axes, 0 being x, and lies at a place on the third.
func planeOf(volume *mrcio.Volume, across, up, place, width, height int) imageops.Image {
	sizes, strides := [3]int{volume.NX, volume.NY, volume.NZ}, [3]int{1, volume.NX, volume.NX * volume.NY}
	plane := imageops.NewImage(min(width, sizes[across]), min(height, sizes[up]))
	corner := place*strides[3-across-up] + (sizes[across]-plane.Width)/2*strides[across] + (sizes[up]-plane.Height)/2*strides[up]
	for y := range plane.Height {
		for x := range plane.Width {
			plane.Pixels[y*plane.Width+x] = volume.Data[corner+x*strides[across]+y*strides[up]]
		}
	}
	return plane
}

// AddUpTo tells whether two halves make a whole stack, but for scale and offset.
func AddUpTo(even, odd, whole *mrcio.Volume) bool {
	sum, agreeing := make([]float32, whole.NX*whole.NY), 0
	for view := range whole.NZ {
		for i, value := range even.Section(view) {
			sum[i] = value + odd.Section(view)[i]
		}
		if Correlation(sum, whole.Section(view)) > 0.9 {
			agreeing++
		}
	}
	return 4*agreeing > 3*whole.NZ
}

// CentreHalves scales two halves as their whole is, and makes it their mean.
func CentreHalves(even, odd, whole *mrcio.Volume) {
	var means, wholes average
	for i := 0; i < len(whole.Data); i += len(whole.Data)>>18 | 1 {
		means.add(even.Data[i]/2 + odd.Data[i]/2)
		wholes.add(whole.Data[i])
	}
	scale := float32(wholes.deviation() / max(means.deviation(), math.SmallestNonzeroFloat32))
	for i, value := range whole.Data {
		gap := scale * (even.Data[i]/2 - odd.Data[i]/2)
		even.Data[i], odd.Data[i] = value+gap, value-gap
	}
}
