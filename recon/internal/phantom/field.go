package phantom

import (
	"math"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/fft"
)

// Filter multiplies a volume's spectrum, in place, by a gain that depends on the frequency in cycles a voxel.
// The volume is mirrored at its faces, so that opposite ones stay apart.
func Filter(volume *mrcio.Volume, gain func(frequency float64) float64) {
	const margin, steps = 8, 512
	plan := fft.NewPlan(volume.NX+2*margin, volume.NY+2*margin, volume.NZ+2*margin)
	spectrum := plan.Forward(func(x, y, z int) float64 {
		return float64(volume.At(mirror(x-margin, volume.NX), mirror(y-margin, volume.NY), mirror(z-margin, volume.NZ)))
	})
	var gains [steps]complex128
	for i := range gains {
		gains[i] = complex(gain(float64(i)/steps), 0)
	}
	for i := range spectrum {
		kx, ky, kz := plan.Frequency(i)
		spectrum[i] *= gains[int(steps*math.Sqrt(kx*kx+ky*ky+kz*kz)+0.5)]
	}
	for line, samples := range plan.Inverse(spectrum) {
		y, z := line%plan.NY-margin, line/plan.NY-margin
		for x := 0; y >= 0 && y < volume.NY && z >= 0 && z < volume.NZ && x < volume.NX; x++ {
			volume.Data[(z*volume.NY+y)*volume.NX+x] = float32(samples[margin+x])
		}
	}
}

// field returns Gaussian noise of deviation 1, whose amplitude falls as a power of the frequency and fades past a cut-off.
func (s *scene) field(power, cutOff float64) *mrcio.Volume {
	field := mrcio.NewVolume(s.NX, s.NY, s.NZ)
	for i := range field.Data {
		field.Data[i] = float32(s.random.NormFloat64())
	}
	Filter(field, func(f float64) float64 { return math.Pow(f+0.02, -power) * math.Exp(-f*f/(cutOff*cutOff)) })
	stats := field.Stats()
	for i, value := range field.Data {
		field.Data[i] = float32((float64(value) - stats.Mean) / stats.Deviation)
	}
	return field
}

// addTexture adds shapeless density: unresolved molecules, or the ice itself.
func (s *scene) addTexture(deviation float64) {
	for i, value := range s.field(s.between(0, 1.8), s.logBetween(0.15, 0.8)).Data {
		s.Data[i] += float32(deviation) * value
	}
}

// sponge draws two phases that wind through each other.
func (s *scene) sponge() {
	level := s.between(-0.3, 1.5)
	steepness := s.logBetween(1, 6)
	for i, value := range s.field(s.between(0, 1.5), s.logBetween(0.05, 0.25)).Data {
		s.Data[i] += float32(math.Tanh(steepness * (float64(value) - level)))
	}
}

// sheets draws membranes along a level of a smooth field, like a reticulum.
func (s *scene) sheets(membrane func(lumen float64) profile, scale float64) {
	field := s.field(0, s.logBetween(0.025, 0.06)/math.Sqrt(scale))
	level := s.between(0, 1.2)
	p := membrane(s.between(0, 0.25))
	for i, value := range field.Data {
		x, y, z := i%s.NX, i/s.NX%s.NY, i/s.NX/s.NY
		rise := func(dx, dy, dz int) float64 {
			ahead := field.At(mirror(x+dx, s.NX), mirror(y+dy, s.NY), mirror(z+dz, s.NZ))
			behind := field.At(mirror(x-dx, s.NX), mirror(y-dy, s.NY), mirror(z-dz, s.NZ))
			return float64(ahead-behind) / 2
		}
		s.draw(i, p, (level-float64(value))/(math.Hypot(math.Hypot(rise(1, 0, 0), rise(0, 1, 0)), rise(0, 0, 1))+0.02))
	}
}
