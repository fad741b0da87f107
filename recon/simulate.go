package recon

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/internal/phantom"
)

const (
	maxSimulatedSamples = 1 << 30 // in the specimen, and in the stack
	minPhantomSide      = 4
	maxSimulatedNoise   = 1000
)

// Simulation describes a made-up tilt series. Start from [DefaultSimulation].
type Simulation struct {
	NX, NY, NZ int           // the size of the cell-like phantom
	Volume     *mrcio.Volume // a specimen to use in place of the phantom

	// Field is the views' width, or 0 for the specimen's. A narrower field makes
	// the specimen a slab that reaches past it, and the truth is cropped to match.
	Field  int
	Angles []float64 // degrees
	Noise  float64   // the deviation of white noise, as a share of the clean views'
	Seed   uint64
}

// DefaultSimulation is the demo: a 64-cube seen from -60° to 60° in steps of 3°,
// with noise of half the views' deviation.
func DefaultSimulation() Simulation {
	simulation := Simulation{NX: 64, NY: 64, NZ: 64, Noise: 0.5}
	for angle := -60.0; angle <= 60; angle += 3 {
		simulation.Angles = append(simulation.Angles, angle)
	}
	return simulation
}

// Demo simulates [DefaultSimulation].
func Demo() (series *Series, truth *mrcio.Volume, err error) {
	return Simulate(context.Background(), DefaultSimulation())
}

// Simulate makes a tilt series, and the volume that a perfect reconstruction
// would give. The views are ray sums through a cubic spline, by other code than
// the projector that reconstruction uses.
func Simulate(ctx context.Context, simulation Simulation) (series *Series, truth *mrcio.Volume, err error) {
	specimen := simulation.Volume
	if specimen != nil {
		simulation.NX, simulation.NY, simulation.NZ = specimen.NX, specimen.NY, specimen.NZ
	}
	simulation.Field = cmp.Or(simulation.Field, simulation.NX)
	if err := simulation.check(); err != nil {
		return nil, nil, err
	}
	if specimen == nil {
		if specimen, err = phantom.Cell(ctx, simulation.NX, simulation.NY, simulation.NZ, simulation.Seed); err != nil {
			return nil, nil, err
		}
	}
	left := (specimen.NX - simulation.Field) / 2
	views, err := phantom.RaySums(ctx, specimen, simulation.Angles, left, simulation.Field)
	if err != nil {
		return nil, nil, err
	}
	random := rand.New(rand.NewPCG(simulation.Seed, 1))
	deviation := simulation.Noise * views.Stats().Deviation
	for i := range views.Data {
		views.Data[i] += float32(deviation * random.NormFloat64())
	}
	return &Series{Views: views, Angles: slices.Clone(simulation.Angles)}, keepColumns(specimen, left, simulation.Field), nil
}

func (s Simulation) check() error {
	switch {
	case s.Volume == nil && (min(s.NX, s.NY, s.NZ) < minPhantomSide || max(s.NX, s.NY, s.NZ) > maxSide):
		return fmt.Errorf("a size of %d x %d x %d is out of range; give %d to %d voxels a side", s.NX, s.NY, s.NZ, minPhantomSide, maxSide)
	case s.Field < 1 || s.Field > s.NX:
		return fmt.Errorf("a field of %d is out of range; give 1 to the specimen's width, %d", s.Field, s.NX)
	case len(s.Angles) == 0:
		return errors.New("there are no angles to simulate; give some")
	case max(s.NX*s.NZ, s.Field*len(s.Angles))*s.NY > maxSimulatedSamples:
		return fmt.Errorf("%d views of %d x %d x %d voxels are too much to simulate; keep the volume and the stack under 2³⁰ samples each",
			len(s.Angles), s.NX, s.NY, s.NZ)
	case slices.ContainsFunc(s.Angles, func(angle float64) bool { return math.IsNaN(angle) || math.Abs(angle) > 90 }):
		return errors.New("an angle is out of range; give -90 to 90 degrees")
	case math.IsNaN(s.Noise) || s.Noise < 0 || s.Noise > maxSimulatedNoise:
		return fmt.Errorf("a noise of %g is out of range; give 0 to %d times the views' deviation", s.Noise, maxSimulatedNoise)
	case s.Volume != nil && s.Volume.Stats().NonFinite > 0:
		return errors.New("the volume holds NaN or infinite values; replace them first")
	}
	return nil
}

// keepColumns returns the part of a volume from x = left to left+width.
func keepColumns(volume *mrcio.Volume, left, width int) *mrcio.Volume {
	if width == volume.NX {
		return volume
	}
	kept := mrcio.NewVolume(width, volume.NY, volume.NZ)
	kept.VoxelSize = volume.VoxelSize
	for row := range volume.NY * volume.NZ {
		copy(kept.Data[row*width:][:width], volume.Data[row*volume.NX+left:])
	}
	return kept
}
