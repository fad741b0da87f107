package prepare

import (
	"math"
	"slices"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/internal/imageops"
)

// kinship is the result of comparing two halves.
type kinship struct {
	identical bool    // except for scale and offset
	shift     float64 // pixels between them, if they plainly are shifted
	unrelated bool    // each shows a specimen, and not the same one
}

// leastShift is the least shift between halves that counts as a fault, in pixels.
const leastShift = 0.7

// sampledCorrelation estimates the correlation of two arrays of one size from a sample of their values.
func sampledCorrelation(a, b []float32) float64 {
	const samples = 1 << 18
	var first, second average
	product := 0.0
	for i := 0; i < len(a); i += len(a)/samples | 1 {
		x, y := float64(a[i]-a[0]), float64(b[i]-b[0])
		first.add(x)
		second.add(y)
		product += x * y
	}
	return (product/first.count - first.mean()*second.mean()) / (first.deviation() * second.deviation())
}

func areIdentical(even, odd *mrcio.Volume) bool {
	return slices.Equal(even.Data, odd.Data) || sampledCorrelation(even.Data, odd.Data) > 1-1e-9
}

// compareStacks compares the stacks from the even and the odd frames, in some views that are listed in order of angle.
func (r Runner) compareStacks(even, odd *mrcio.Volume, views []int) (k kinship, err error) {
	k.identical = areIdentical(even, odd)
	if k.identical || min(even.NX, even.NY) < leastProbeSide {
		return k, nil
	}
	count := len(views)
	stacks := [2]*mrcio.Volume{even, odd}
	coarse := copyFactor(even.NX, even.NY)
	// Whole views show large shifts, and their middles small ones.
	for _, factor := range slices.Compact([]int{coarse, 1}) {
		p, err := r.probeOf(2*count, func(i int) imageops.Image {
			if factor == 1 {
				return planeOf(stacks[i/count], xAxis, yAxis, views[i%count], 192)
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
		k.shift = p.plainShift(all, count) * float64(factor)
		if 4*len(shifts) > count {
			k.shift = median(shifts)
		}
		// At its best shift, a view resembles its other half at least as much as it resembles its neighbour.
		likeness := all.best
		if k.shift > 0 {
			likeness = median(peaksOf(across))
		}
		for half := 0; half < 2 && factor == coarse; half++ {
			along := p.matches(pairsApart(half*count, count-1, 1))
			if usual := median(peaksOf(along)); p.isPlain(usual) && likeness < usual/2 {
				return kinship{unrelated: true}, nil
			}
		}
		if k.shift > 0 {
			break
		}
	}
	return k, nil
}

// compareTomograms compares some planes through the middle of two half-set tomograms.
func (r Runner) compareTomograms(even, odd *mrcio.Volume) (k kinship, err error) {
	const planes, side = 12, 128
	k.identical = areIdentical(even, odd)
	if k.identical || min(even.NX, even.NY, even.NZ) < leastProbeSide {
		return k, nil
	}
	for _, up := range []int{yAxis, zAxis} {
		// There are three sets of planes: the even half's, the odd half's, and the even half's again, two voxels further on.
		// The detector measures each y with its own noise, so in XZ planes the first and third sets share the specimen and no noise.
		depth := [3]int{even.NX, even.NY, even.NZ}[yAxis+zAxis-up]
		p, err := r.probeOf(3*planes, func(i int) imageops.Image {
			place := depth/8 + i%planes*(3*depth/4)/planes + i/(2*planes)*2
			return planeOf([]*mrcio.Volume{even, odd, even}[i/planes], xAxis, up, place, side)
		})
		if err != nil {
			return k, err
		}
		// Features that all planes share, such as a slab's faces, prove nothing, so the matches of distant planes are subtracted.
		likeness := func(set int) match {
			alike, unlike := pairsApart(0, planes, set*planes), pairsApart(0, planes, set*planes)
			for i := range unlike {
				unlike[i][0] = (i + planes/2) % planes
			}
			matches := p.matches(slices.Concat(alike, unlike))
			return meanMatch(matches[:planes], matches[planes:])
		}
		across := likeness(1)
		k.shift = p.plainShift(across, planes/2)
		if k.shift > 0 {
			return k, nil
		}
		if up == yAxis {
			continue
		}
		own := likeness(2).atShift(0, 0)
		k.unrelated = p.isPlain(own*math.Sqrt(planes/2)) && across.atShift(0, 0) < own/4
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

// meanMatch returns the mean of some matches, minus the mean of the matches in less, of which there are none or as many.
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

// plainShift returns how far the peak of a mean of some matches lies from the centre, or 0 if that could be chance.
func (p *probe) plainShift(mean match, count int) float64 {
	shift := math.Hypot(mean.x, mean.y)
	gain := math.Sqrt(float64(count)) // by which averaging lowers the noise
	if shift < leastShift || !p.isPlain(gain*mean.best) || gain*(mean.best-mean.atShift(0, 0)) < 3*p.noise {
		return 0
	}
	return shift
}

// The axes of a volume, for [planeOf].
const xAxis, yAxis, zAxis = 0, 1, 2

// planeOf copies the middle of a plane, up to a side in pixels. The plane spans two axes, and lies at a place on the third.
func planeOf(volume *mrcio.Volume, across, up, place, side int) imageops.Image {
	sizes := [3]int{volume.NX, volume.NY, volume.NZ}
	strides := [3]int{1, volume.NX, volume.NX * volume.NY}
	plane := imageops.NewImage(min(side, sizes[across]), min(side, sizes[up]))
	corner := place*strides[3-across-up] + (sizes[across]-plane.Width)/2*strides[across] + (sizes[up]-plane.Height)/2*strides[up]
	for y := range plane.Height {
		for x := range plane.Width {
			plane.Pixels[y*plane.Width+x] = volume.Data[corner+x*strides[across]+y*strides[up]]
		}
	}
	return plane
}

// addUpTo reports whether two halves make a whole stack, but for scale and offset.
func addUpTo(even, odd, whole *mrcio.Volume) bool {
	sum := make([]float32, whole.NX*whole.NY)
	agreeing := 0
	for view := range whole.NZ {
		for i, value := range even.Section(view) {
			sum[i] = value + odd.Section(view)[i]
		}
		if sampledCorrelation(sum, whole.Section(view)) > 0.9 {
			agreeing++
		}
	}
	return 4*agreeing > 3*whole.NZ
}

// centreHalves changes two halves in place so that their mean is the whole stack. Their difference is kept, at the whole stack's scale.
func centreHalves(even, odd, whole *mrcio.Volume) {
	var means, wholes average
	for i := 0; i < len(whole.Data); i += len(whole.Data)>>18 | 1 {
		means.add(float64(even.Data[i]/2 + odd.Data[i]/2))
		wholes.add(float64(whole.Data[i]))
	}
	scale := float32(wholes.deviation() / max(means.deviation(), math.SmallestNonzeroFloat32))
	for i, value := range whole.Data {
		gap := scale * (even.Data[i]/2 - odd.Data[i]/2)
		even.Data[i], odd.Data[i] = value+gap, value-gap
	}
}
