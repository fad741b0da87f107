package fft

import (
	"math"
	"math/cmplx"
	"math/rand/v2"
	"testing"
)

func TestAnyShapeAgreesWithTheDefinitionAndComesBack(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for range 30 {
		p := NewPlan(1+random.IntN(7), 1+random.IntN(6), 1+random.IntN(5))
		values, energy := make([]float64, p.NX*p.NY*p.NZ), 0.0
		for i := range values {
			values[i] = random.NormFloat64()
			energy += values[i] * values[i]
		}
		spectrum := p.Forward(func(x, y, z int) float64 { return values[(z*p.NY+y)*p.NX+x] })
		for index, got := range spectrum {
			kx, ky, kz := p.Frequency(index)
			for i, value := range values {
				got -= cmplx.Rect(value, -2*math.Pi*(kx*float64(i%p.NX)+ky*float64(i/p.NX%p.NY)+kz*float64(i/p.NX/p.NY)))
			}
			if cmplx.Abs(got) > 1e-9 {
				t.Fatalf("coefficient %d of %d x %d x %d is off by %g", index, p.NX, p.NY, p.NZ, got)
			}
			energy -= p.Multiplicity(index) * math.Pow(cmplx.Abs(spectrum[index]), 2) / float64(len(values))
		}
		for line, samples := range p.Inverse(spectrum) {
			for x, sample := range samples {
				energy = max(math.Abs(energy), math.Abs(sample-values[line*p.NX+x]))
			}
		}
		if energy > 1e-9 {
			t.Fatalf("the energy or the inverse of %d x %d x %d is off by %g", p.NX, p.NY, p.NZ, energy)
		}
	}
}
