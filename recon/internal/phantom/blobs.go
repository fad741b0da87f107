package phantom

import (
	"math"
	"math/rand/v2"

	"github.com/unwedge/unwedge/mrcio"
)

// Angles returns angles from low to high in equal steps.
func Angles(low, high, step float64) []float64 {
	var angles []float64
	for angle := low; angle <= high; angle += step {
		angles = append(angles, angle)
	}
	return angles
}

// AddNoise adds Gaussian noise to a volume, and returns it.
func AddNoise(volume *mrcio.Volume, deviation float64, seed uint64) *mrcio.Volume {
	random := rand.New(rand.NewPCG(seed, 0))
	for i := range volume.Data {
		volume.Data[i] += float32(deviation * random.NormFloat64())
	}
	return volume
}

// Blob is a Gaussian, placed about the volume's centre.
type Blob struct{ X, Y, Z, Sigma, Peak float64 }

// Scatter spreads blobs of both signs through a box.
func Scatter(count int, width, height, thickness float64, seed uint64) []Blob {
	random := rand.New(rand.NewPCG(seed, 1))
	within := func(size float64) float64 { return size * (random.Float64() - 0.5) }
	blobs := make([]Blob, count)
	for i := range blobs {
		blobs[i] = Blob{within(width), within(height), within(thickness), 1.7 + within(1), random.NormFloat64()}
	}
	return blobs
}

// Render returns a volume that holds the blobs.
func Render(blobs []Blob, nx, ny, nz int) *mrcio.Volume {
	volume := mrcio.NewVolume(nx, ny, nz)
	for z := range nz {
		for _, b := range blobs {
			if distance := (float64(z) - float64(nz-1)/2 - b.Z) / b.Sigma; math.Abs(distance) < 5 {
				addSpot(volume, z, b.X, b.Y, b.Sigma, b.Peak*math.Exp(-distance*distance/2))
			}
		}
	}
	return volume
}

// Views returns the blobs' ray sums from the formula, with no projector. Angles are in degrees.
func Views(blobs []Blob, width, height int, angles []float64, xAxisTilt float64) *mrcio.Volume {
	views := mrcio.NewVolume(width, height, len(angles))
	sinX, cosX := math.Sincos(xAxisTilt * math.Pi / 180)
	for view, angle := range angles {
		sin, cos := math.Sincos(angle * math.Pi / 180)
		for _, b := range blobs {
			addSpot(views, view, b.X*cos+(b.Y*sinX+b.Z*cosX)*sin, b.Y*cosX-b.Z*sinX, b.Sigma, b.Peak*b.Sigma*math.Sqrt(2*math.Pi))
		}
	}
	return views
}

func addSpot(volume *mrcio.Volume, z int, atX, atY, sigma, peak float64) {
	atX, atY = atX+float64(volume.NX-1)/2, atY+float64(volume.NY-1)/2
	for y := max(0, int(atY-5*sigma)); y < min(volume.NY, int(atY+5*sigma)+1); y++ {
		for x := max(0, int(atX-5*sigma)); x < min(volume.NX, int(atX+5*sigma)+1); x++ {
			dx, dy := float64(x)-atX, float64(y)-atY
			volume.Section(z)[y*volume.NX+x] += float32(peak * math.Exp(-(dx*dx+dy*dy)/(2*sigma*sigma)))
		}
	}
}

// Dot returns the inner product of two volumes.
func Dot(a, b *mrcio.Volume) (sum float64) {
	for i, value := range a.Data {
		sum += float64(value) * float64(b.Data[i])
	}
	return sum
}

// Error returns |got - want| / |want|. It is infinite if the shapes differ or a value is NaN.
func Error(got, want *mrcio.Volume) float64 {
	if got.NX != want.NX || got.NY != want.NY || got.NZ != want.NZ {
		return math.Inf(1)
	}
	sum := 0.0
	for i, value := range got.Data {
		difference := float64(value) - float64(want.Data[i])
		sum += difference * difference
	}
	if math.IsNaN(sum) {
		return math.Inf(1)
	}
	return math.Sqrt(sum / max(Dot(want, want), math.SmallestNonzeroFloat64))
}
