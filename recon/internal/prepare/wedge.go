package prepare

import (
	"fmt"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/fft"
)

// directions is the count of sectors into which half a turn of a plane's spectrum is divided.
const directions = 36

// wedgeProfile holds the mean log power in each direction of a plane's spectrum, from
// -90° to 90°. In an XZ plane, each view fills the direction of its tilt angle.
type wedgeProfile [directions]float64

// The depth of a wedge is the log power by which it lies below the measured directions.
const (
	plainWedge = 0.7 // the missing part has half the power
	deepWedge  = 2.5 // as in any back-projection, and in no noisy stack
)

// wedgeFault says, for the user, why a tomogram's spectrum contradicts the measured range of tilts from
// low to high. It returns "" if it fits or can't be judged. A suspect file has a stack's header or name.
func wedgeFault(volume *mrcio.Volume, low, high float64, suspect bool) string {
	if min(volume.NX, volume.NY, volume.NZ) < 24 {
		return ""
	}
	inXZ := newWedgeProfile(volume, xAxis, zAxis)
	seenLow, seenHigh := inXZ.measuredRange()
	depth := inXZ.depth(seenLow, seenHigh)
	// The tracks of features through an aligned stack leave a shallow wedge too.
	// A series that is symmetric about 0° has an odd count of views, and few tomograms have an odd count of slices.
	if depth < deepWedge && isLikeStack(volume, low, high, suspect || volume.NZ%2 == 1 || depth < plainWedge/2) {
		return "it has the shape and the spectrum of a tilt series, with no clear missing wedge; if it is one, reconstruct it"
	}
	// The wedge leaves a fainter mark on the other planes too.
	deepest := max(2*plainWedge, 1.5*depth)
	doubt := ""
	for _, other := range []struct {
		across, beam int
		doubt        string
	}{
		{xAxis, yAxis, "its missing wedge lies along y, not z, as in IMOD's XZ orientation; " +
			"turn it first with 'trimvol -rx' or 'clip rotx'"},
		{yAxis, zAxis, "its missing wedge says that the tilt axis is x, not y; turn it by 90° about z first"},
		{zAxis, xAxis, "its missing wedge lies along x, not z, as if its axes were stored in reverse order; swap x and z first"},
	} {
		there := newWedgeProfile(volume, other.across, other.beam)
		if found := there.depth(there.measuredRange()); found > deepest {
			deepest, doubt = found, other.doubt
		}
	}
	if doubt != "" || depth < plainWedge || depth < deepWedge && depth < 1.5*inXZ.depth(low, high) {
		return doubt
	}
	// The window spreads the measured part a little, and more in a small plane.
	spread := min(max(3, 250/float64(min(volume.NX, volume.NZ))), 8)
	seenLow, seenHigh = seenLow+spread, seenHigh-spread
	if max(math.Abs(seenLow-low), math.Abs(seenHigh-high)) > 14 || math.Abs(seenHigh-seenLow-(high-low)) > 18 {
		return fmt.Sprintf("its spectrum shows tilts from about %.0f° to %.0f° (a missing wedge of %.0f°), not from %.0f° to %.0f°; "+
			"check the wedge or the angles", seenLow, seenHigh, 180-seenHigh+seenLow, low, high)
	}
	return ""
}

// isLikeStack reports whether a volume has few sections, and either is suspect or dims towards its ends as counts do with tilt.
func isLikeStack(volume *mrcio.Volume, low, high float64, suspect bool) bool {
	const mostViews = 181
	if volume.NZ > mostViews || volume.NZ >= min(volume.NX, volume.NY) || high-low > 160 {
		return false
	}
	levels := levelsOf(volume)
	return suspect || areBright(levels) && dimWithTilt(levels, floats.Span(make([]float64, volume.NZ), low, high))
}

// newWedgeProfile measures central squares of the planes that two axes span.
func newWedgeProfile(volume *mrcio.Volume, across, beam int) wedgeProfile {
	const maxSide, planes = 128, 24
	sizes := [3]int{volume.NX, volume.NY, volume.NZ}
	third := 3 - across - beam
	side := min(sizes[across], sizes[beam], maxSide)
	plan := fft.NewPlan(fft.GoodSize(side), fft.GoodSize(side), 1)
	power := make([]float64, plan.NY*plan.Columns)
	hann := func(i int) float32 { return float32(1 - math.Cos(2*math.Pi*(float64(i)+0.5)/float64(side))) }
	for plane := range planes {
		square := planeOf(volume, across, beam, (2*plane+1)*sizes[third]/(2*planes), side)
		mean := float32(square.Volume().Stats().Mean)
		for i, value := range plan.Forward(func(u, v, _ int) float64 {
			if u >= side || v >= side {
				return 0
			}
			return float64((square.Pixels[v*side+u] - mean) * hann(u) * hann(v))
		}) {
			power[i] += squared(value)
		}
	}
	// Sampling each direction at the same radii keeps the radial fall-off out of it.
	var p wedgeProfile
	for sector := range p {
		sin, cos := math.Sincos(sectorAngle(sector) * math.Pi / 180)
		const radii = 16
		for step := range radii {
			radius := float64(plan.NX) * (0.1 + 0.2*float64(step)/radii)
			kx, ky := int(math.Round(radius*cos)), (int(math.Round(radius*sin))+plan.NY)%plan.NY
			p[sector] += math.Log(power[ky*plan.Columns+kx]+math.SmallestNonzeroFloat64) / radii
		}
	}
	return p
}

func sectorAngle(sector int) float64 { return (float64(sector)+0.5)*180/directions - 90 }

// depth returns how far the log power outside a range of directions lies below that inside it.
func (p wedgeProfile) depth(low, high float64) float64 {
	var sums, counts [2]float64
	for sector, level := range p {
		side := 0
		if angle := sectorAngle(sector); angle < low || angle > high {
			side = 1
		}
		sums[side] += level
		counts[side]++
	}
	if counts[1] == 0 {
		return 0
	}
	return sums[0]/max(counts[0], 1) - sums[1]/counts[1]
}

// measuredRange returns the range that best splits the directions into strong and weak.
func (p wedgeProfile) measuredRange() (low, high float64) {
	const step = 180 / directions
	best := math.Inf(-1)
	for from := -90.0; from < 0; from += step {
		for to := 90.0; to > 0; to -= step {
			if score := p.depth(from, to) * math.Sqrt((to-from)*(180-to+from)); score > best {
				best = score
				low, high = from, to
			}
		}
	}
	return low, high
}
