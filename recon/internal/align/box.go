package align

import "math"

// The margin on each face: a share of the specimen's thickness, and pixels.
const marginShare, marginPixels = 0.05, 2

// GivenPosition is what is settled of a [Box]. The rest, which is nil, follows the slab.
type GivenPosition struct{ Offset, XAxisTilt, ZShift *float64 }

// Box is where a tomogram lies. Its lengths are in the views' pixels.
type Box struct {
	Offset    float64 // degrees to add to each angle
	XAxisTilt float64 // degrees
	ZShift    float64 // from the tilt axis up to its centre
	Thickness int
}

// Enclose gives the thinnest box that holds the slab and a margin, all over a field of so many pixels.
func (s Slab) Enclose(given GivenPosition, width, height int) Box {
	box := Box{Offset: follow(given.Offset, s.Offset, width), XAxisTilt: follow(given.XAxisTilt, s.XAxisTilt, height)}
	sinX, cosX := sincos(s.Offset - box.Offset)
	sinY, cosY := sincos(s.XAxisTilt - box.XAxisTilt)
	steepness := 1 / max(cosX*cosY, 0.1)
	middle := s.Middle * steepness
	box.ZShift = float64(int(math.Round(middle)))
	if given.ZShift != nil {
		box.ZShift = *given.ZShift
	}
	rise := (math.Abs(sinX)*float64(width) + math.Abs(sinY)*float64(height)) / 2
	half := math.Abs(middle-box.ZShift) + (rise+s.Thickness*(0.5+marginShare))*steepness + marginPixels
	box.Thickness = 2 * int(math.Ceil(half))
	return box
}

// follow gives a slope as a user would type it. One that lifts a side's ends by under half a pixel isn't worth resampling for.
func follow(given *float64, degrees float64, side int) float64 {
	if given != nil {
		return *given
	}
	if sin, _ := sincos(degrees); math.Abs(sin)*float64(side) < 1 {
		return 0
	}
	return math.Round(100*degrees) / 100
}
