package prepare

import (
	"fmt"
	"math"

	"github.com/unwedge/unwedge/mrcio"
)

// directions is how many sectors share the half turn of a plane's spectrum.
const directions = 36

// profile holds the mean log power in each direction of a plane's spectrum, from
// -90° to 90°. An XZ plane's views lie at their tilt angles.
type profile [directions]float64

// DoubtWedge says, for the user, why a tomogram's spectrum doesn't fit the measured
// range of tilts from low to high. It returns "" if it fits or can't be judged.
func DoubtWedge(volume *mrcio.Volume, low, high float64) string {
	const plain = 0.7 // in log power: the missing part has half the power, or less
	if min(volume.NX, volume.NY, volume.NZ) < 24 || high-low > 160 {
		return ""
	}
	const x, y, z = 0, 1, 2
	asSet := newProfile(volume, x, z)
	depth := asSet.depth(low, high)
	for _, other := range []struct {
		across, beam int
		doubt        string
	}{
		{x, y, "its missing wedge lies along y, not z, as in IMOD's XZ orientation; turn it first with 'trimvol -rx' or 'clip rotx'"},
		{y, z, "its missing wedge says that the tilt axis is x, not y; turn it by 90° about z first"},
	} {
		if there := newProfile(volume, other.across, other.beam).depth(low, high); there > plain && there > 2*depth {
			return other.doubt
		}
	}
	if depth < plain/2 {
		return "its spectrum shows no missing wedge along z; check that it is an unrefined tomogram, with the tilt axis along y"
	}
	if seenLow, seenHigh := asSet.measuredRange(); max(math.Abs(seenLow-low), math.Abs(seenHigh-high)) > 12 {
		return fmt.Sprintf("its spectrum suggests tilts from about %.0f° to %.0f° (a missing wedge of %.0f°), not from %.0f° to %.0f°; check the wedge or the angles",
			seenLow, seenHigh, 180-seenHigh+seenLow, low, high)
	}
	return ""
}

// newProfile measures central squares of the planes that two axes span.
func newProfile(volume *mrcio.Volume, across, beam int) profile {
	const maxSide, planes = 128, 24
	sizes, strides := [3]int{volume.NX, volume.NY, volume.NZ}, [3]int{1, volume.NX, volume.NX * volume.NY}
	third, side := 3-across-beam, min(sizes[across], sizes[beam], maxSide)
	t, square := newTransformer(side, side), newImage(side, side)
	power := make([]float64, t.height*t.columns)
	hann := func(i int) float32 { return float32(1 - math.Cos(2*math.Pi*(float64(i)+0.5)/float64(side))) }
	for plane := range planes {
		corner := (2*plane+1)*sizes[third]/(2*planes)*strides[third] + (sizes[across]-side)/2*strides[across] + (sizes[beam]-side)/2*strides[beam]
		for i := range square.pixels {
			square.pixels[i] = volume.Data[corner+i%side*strides[across]+i/side*strides[beam]]
		}
		mean := float32(square.stats().Mean)
		for i, value := range t.forward(func(u, v int) float32 {
			if u >= side || v >= side {
				return 0
			}
			return (square.pixels[v*side+u] - mean) * hann(u) * hann(v)
		}) {
			power[i] += real(value)*real(value) + imag(value)*imag(value)
		}
	}
	// Sampling each direction at the same radii keeps the radial fall-off out of it.
	var p profile
	for sector := range p {
		sin, cos := math.Sincos(sectorAngle(sector) * math.Pi / 180)
		const radii = 16
		for step := range radii {
			radius := float64(t.width) * (0.1 + 0.2*float64(step)/radii)
			kx, ky := int(math.Round(radius*cos)), (int(math.Round(radius*sin))+t.height)%t.height
			p[sector] += math.Log(power[ky*t.columns+kx]+math.SmallestNonzeroFloat64) / radii
		}
	}
	return p
}

func sectorAngle(sector int) float64 { return (float64(sector)+0.5)*180/directions - 90 }

// depth is how far the log power outside a range of directions lies below that inside it.
func (p profile) depth(low, high float64) float64 {
	var sums, counts [2]float64
	for sector, level := range p {
		side := 0
		if angle := sectorAngle(sector); angle < low || angle > high {
			side = 1
		}
		sums[side] += level
		counts[side]++
	}
	return sums[0]/max(counts[0], 1) - sums[1]/max(counts[1], 1)
}

// measuredRange is the range that best splits the directions into strong and weak.
func (p profile) measuredRange() (low, high float64) {
	const step = 180 / directions
	best := math.Inf(-1)
	for from := -90.0; from < 0; from += step {
		for to := 90.0; to > 0; to -= step {
			if score := p.depth(from, to) * math.Sqrt((to-from)*(180-to+from)); score > best {
				best, low, high = score, from, to
			}
		}
	}
	return low, high
}
