package pretrain

import (
	"context"
	"math"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/fft"
	"github.com/unwedge/unwedge/recon/internal/imageops"
	"github.com/unwedge/unwedge/recon/internal/parallel"
)

// imaging is the effect on the spectrum of a microscope, and of the steps before the network. Frequencies are in cycles a voxel.
type imaging struct {
	// signal acts alike in every direction, so the network can't know it, and the truth has it too.
	signal func(frequency float64) float64
	// restoring is the part of that filter that was applied after the noise was added, and so acts on the noise too.
	restoring  func(frequency float64) float64
	colour     func(frequency float64) float64 // of the noise as it was recorded
	unevenness float64                         // by this share the noise varies across a view
	growth     float64                         // the noise grows as this power of 1 / cos θ
}

func flat(float64) float64 { return 1 }

func gaussian(sigma, frequency float64) float64 {
	return math.Exp(-2 * math.Pi * math.Pi * sigma * sigma * frequency * frequency)
}

// idealImaging returns a simulator's imaging: white noise, and at most some blur.
func (d dice) idealImaging() imaging {
	blur := max(0, d.between(-0.4, 0.9))
	return imaging{signal: func(f float64) float64 { return gaussian(blur, f) }, restoring: flat, colour: flat}
}

// slabImaging returns imaging that removes the coarsest density, and mostly has a CTF and coloured noise.
// A scale of 0.5 stands for views binned by 2.
func (d dice) slabImaging(scale float64) imaging {
	m := d.idealImaging()
	background := scale * d.logBetween(30, 90)
	transfer := flat
	if d.chance(0.65) {
		firstZero := d.logBetween(0.2, 0.9) / scale
		phase := d.logBetween(0.07, 0.35)
		transfer = func(f float64) float64 { return math.Sin(phase + (math.Pi-phase)*f*f/(firstZero*firstZero)) }
		switch d.IntN(8) {
		case 0, 1, 2: // The CTF is left as it is.
		case 3:
			m.restoring = func(f float64) float64 { return math.Copysign(1, transfer(f)) }
		default:
			m.restoring = func(f float64) float64 {
				c := transfer(f)
				return c / (c*c + 0.002 + 0.1*min(1, math.Pow(f/firstZero, 4)))
			}
		}
	}
	if d.chance(0.65) {
		// A detector and resampling damp the fine noise, and unresolved matter adds coarse noise.
		excess := max(0, d.between(-4, 2))
		width := d.logBetween(0.05, 0.3)
		damping := max(0, d.between(-3, 6))
		m.colour = func(f float64) float64 { return (1 + excess*math.Exp(-f*f/(width*width))) * math.Exp(-damping*f*f) }
		m.unevenness = max(0, d.between(-0.1, 0.25))
		m.growth = d.between(-0.4, 0.8)
	}
	blur := m.signal
	restoring := m.restoring
	m.restoring = func(f float64) float64 { return restoring(f) * (1 - gaussian(background, f)) }
	m.signal = func(f float64) float64 { return blur(f) * transfer(f) * m.restoring(f) }
	return m
}

// spectrumSteps is how many gains a table has for each cycle a voxel.
const spectrumSteps = 2048

func tabulated(gain func(float64) float64) func(squared float64) float32 {
	table := make([]float32, 2*spectrumSteps)
	for i := range table {
		table[i] = float32(gain(float64(i) / spectrumSteps))
	}
	return func(squared float64) float32 { return table[int(spectrumSteps*math.Sqrt(squared)+0.5)] }
}

func squaredFrequency(index, length int) float64 {
	return float64(index*index) / float64(4*length*length)
}

// filter gives a specimen the spectrum in which it is seen, and a mean of 0.
func (m imaging) filter(ctx context.Context, pool *parallel.Pool, v *mrcio.Volume) error {
	if err := fft.CosineOfVolume(ctx, pool, v, false); err != nil {
		return err
	}
	gain := tabulated(m.signal)
	pool.For(v.NZ*v.NY, func(_, line int) {
		across := squaredFrequency(line/v.NY, v.NZ) + squaredFrequency(line%v.NY, v.NY)
		for x := range v.NX {
			v.Data[line*v.NX+x] *= gain(across + squaredFrequency(x, v.NX))
		}
	})
	v.Data[0] = 0
	return fft.CosineOfVolume(ctx, pool, v, true)
}

// addNoise adds noise whose deviation is level times that of the recorded views. Angles are in radians.
// It leaves a few series with nothing but noise, and reports whether this is one.
func (d dice) addNoise(ctx context.Context, pool *parallel.Pool, m imaging, views *mrcio.Volume, angles []float64, stretched bool,
	level float64) (empty bool, err error) {
	if err := fft.CosineOfViews(ctx, pool, views, false); err != nil {
		return false, err
	}
	restoring := tabulated(m.restoring)
	colour := tabulated(m.colour)
	// each visits the coefficients that a view's pixels can hold. A stretched view's values are cos θ of the recorded ones.
	each := func(visit func(at int, squared, cos, stretch float64)) {
		for view, angle := range angles {
			cos := math.Cos(angle)
			stretch := 1.0
			if stretched {
				stretch = cos
			}
			for i := range views.Section(view) {
				if along := squaredFrequency(i%views.NX, views.NX) / (stretch * stretch); along <= 0.25 {
					visit(view*views.NX*views.NY+i, along+squaredFrequency(i/views.NX, views.NY), cos, stretch)
				}
			}
		}
	}
	energy := 0.0
	each(func(at int, squared, _, stretch float64) {
		recorded := float64(views.Data[at]) / stretch / max(math.Abs(float64(restoring(squared))), 0.5)
		energy += recorded * recorded
	})
	deviation := level * math.Sqrt(max(energy/float64(len(views.Data)), 1e-12))
	if empty = d.chance(0.025); empty {
		clear(views.Data)
	}
	noise, err := d.whiteNoise(ctx, pool, imageops.BoxOf(views), m.unevenness)
	if err != nil {
		return false, err
	}
	lastCos, strength := 0.0, 0.0
	each(func(at int, squared, cos, stretch float64) {
		if cos != lastCos {
			lastCos = cos
			strength = deviation * math.Sqrt(stretch) * math.Pow(cos, -m.growth)
		}
		views.Data[at] += float32(strength) * noise.Data[at] * restoring(squared) * colour(squared)
	})
	return empty, fft.CosineOfViews(ctx, pool, views, true)
}

// whiteNoise returns the cosine transform of views of noise.
// The noise's deviation is 1, and varies by the share unevenness, as it does behind a specimen of uneven thickness.
func (d dice) whiteNoise(ctx context.Context, pool *parallel.Pool, box imageops.Box, unevenness float64) (*mrcio.Volume, error) {
	noise := box.NewVolume()
	levels := make([]float32, box.Size[1]*box.Size[2])
	alongY := 2 * math.Pi / d.logBetween(24, 128)
	phaseY := d.between(0, 2*math.Pi)
	phaseX := d.between(0, 2*math.Pi)
	for i := range levels {
		waves := math.Sin(alongY*float64(i/noise.NX)+phaseY) + math.Sin(2*math.Pi*float64(i)/float64(noise.NX)+phaseX)
		levels[i] = float32(1 + unevenness*waves/2)
	}
	for i := range noise.Data {
		noise.Data[i] = levels[i%len(levels)] * float32(d.NormFloat64())
	}
	return noise, fft.CosineOfViews(ctx, pool, noise, false)
}
