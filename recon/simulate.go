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
	"github.com/unwedge/unwedge/recon/internal/imageops"
	"github.com/unwedge/unwedge/recon/internal/phantom"
	"github.com/unwedge/unwedge/recon/internal/prepare"
	"github.com/unwedge/unwedge/recon/internal/tomo"
)

const (
	maxSimulatedSamples = 1 << 30 // in the specimen, and in the stack
	minPhantomSide      = 4
	maxSimulatedNoise   = 1000
	maxSimulatedDose    = 1000 // e/Å²
	maxSimulatedDefocus = 50   // µm
	maxSimulatedPixel   = 1000 // Å
)

// Simulation describes a simulated tilt series. Start from [DefaultSimulation].
type Simulation struct {
	NX, NY, NZ int           // the size of the cell-like phantom
	Volume     *mrcio.Volume // a specimen to use in place of the phantom

	// Field is the views' width, or 0 for the specimen's. A narrower field makes
	// the specimen a slab that reaches past it, and the truth is cropped to match.
	Field  int
	Angles []float64 // degrees
	Noise  float64   // the deviation of white noise, as a share of the clean views'; unused with a Dose
	Seed   uint64

	// Slab cuts the specimen flat above and below, and continues it at its sides as far as any ray reaches.
	Slab      bool
	PixelSize float64 // Å; default: the specimen's
	Defocus   float64 // µm of underfocus, for a CTF at 300 kV; 0 for no CTF
	// Dose, in e/Å² a view, makes the views of a Slab counts with Poisson noise. Dense is then dark.
	Dose float64
	// Flaws adds to counts: frost above the box, uneven illumination, each view's own
	// background and gain, and a grid bar over part of the three steepest views on one side.
	Flaws bool
}

// DefaultSimulation returns the demo: a 64-cube seen from -60° to 60° in steps of 3°,
// with noise of half the views' deviation.
func DefaultSimulation() Simulation {
	return Simulation{NX: 64, NY: 64, NZ: 64, Angles: phantom.Angles(-60, 60, 3), Noise: 0.5}
}

// LamellaSimulation returns a small lamella as a microscope records it: 128 x 64 x 40 voxels
// of 10 Å, in counts, at a defocus of 4 µm.
func LamellaSimulation() Simulation {
	return Simulation{NX: 128, NY: 64, NZ: 40, Angles: DefaultSimulation().Angles, Slab: true, PixelSize: 10, Defocus: 4, Dose: 3}
}

// Demo simulates [DefaultSimulation].
func Demo() (series *Series, truth *mrcio.Volume, err error) {
	return Simulate(context.Background(), DefaultSimulation())
}

// Simulated holds a simulated tilt series and its truth.
type Simulated struct {
	Series *Series       // ready to [Run]
	Stack  *mrcio.Volume // the views as recorded: counts, if there was a dose
	// Truth is what a perfect reconstruction would give, with no CTF, on a result's scale and with its sign.
	Truth *mrcio.Volume
	// Occluded has the stack's size, and is 1 behind the grid bar and 0 elsewhere. It is nil with no flaws.
	Occluded *mrcio.Volume
}

// Simulate returns the series and the truth of [Simulation.Make].
func Simulate(ctx context.Context, simulation Simulation) (series *Series, truth *mrcio.Volume, err error) {
	simulated, err := simulation.Make(ctx)
	return simulated.Series, simulated.Truth, err
}

// Make simulates the series. The views are ray sums through a cubic spline, by other
// code than the projector that reconstruction uses.
func (s Simulation) Make(ctx context.Context) (Simulated, error) {
	if s.Volume != nil {
		s.NX, s.NY, s.NZ = s.Volume.NX, s.Volume.NY, s.Volume.NZ
	}
	s.Field = cmp.Or(s.Field, s.NX)
	if err := s.check(); err != nil {
		return Simulated{}, err
	}
	specimen, err := s.specimen(ctx)
	if err != nil {
		return Simulated{}, err
	}
	left := (specimen.NX - s.Field) / 2
	views, err := phantom.RaySums(ctx, specimen, s.Angles, left, s.Field)
	if err == nil && s.Defocus > 0 {
		err = phantom.ApplyCTF(ctx, views, 1e4*s.Defocus)
	}
	if err != nil {
		return Simulated{}, err
	}
	made := Simulated{Series: &Series{Views: views, Angles: slices.Clone(s.Angles)}, Stack: views, Truth: specimen}
	if s.Field < specimen.NX {
		made.Truth = imageops.Crop(specimen, imageops.Box{Min: [3]int{0, 0, left}, Size: [3]int{specimen.NZ, specimen.NY, s.Field}})
		made.Truth.VoxelSize = specimen.VoxelSize
	}
	if s.Slab {
		made.Series.Thickness = s.NZ
	}
	if s.Dose > 0 {
		return s.expose(made)
	}
	random := rand.New(rand.NewPCG(s.Seed, 1))
	deviation := s.Noise * views.Stats().Deviation
	for i := range views.Data {
		views.Data[i] += float32(deviation * random.NormFloat64())
	}
	return made, nil
}

// specimen returns the volume that the rays pass through. With a dose, its values are each voxel's loss.
func (s Simulation) specimen(ctx context.Context) (specimen *mrcio.Volume, err error) {
	if s.Volume != nil {
		specimen = new(*s.Volume) // The copy shares its data.
	} else {
		specimen, err = phantom.Cell(ctx, s.width(), s.NY, s.NZ, s.Seed)
		if err != nil {
			return nil, err
		}
	}
	specimen.VoxelSize = cmp.Or(s.PixelSize, specimen.VoxelSize)
	if !s.Slab {
		return specimen, nil
	}
	slab := phantom.Slab(specimen, s.width())
	if s.Dose > 0 {
		imageops.Rescale(slab, phantom.LossPerDeviation*slab.VoxelSize/specimen.Stats().Deviation, 0)
	}
	return slab, nil
}

// expose turns views of the loss of electrons into counts, and prepares the series as [Open] would.
func (s Simulation) expose(made Simulated) (Simulated, error) {
	if s.Flaws {
		made.Occluded = phantom.AddFlaws(made.Stack, s.Angles, s.NZ, s.Seed)
	}
	phantom.Expose(made.Stack, s.Angles, s.NZ, s.Dose, s.Seed)
	imageops.Rescale(made.Truth, -1, 0)
	logarithms := *made.Stack
	logarithms.Data = slices.Clone(made.Stack.Data)
	made.Series.Views = &logarithms
	made.Series.FromCounts = true
	return made, prepare.Runner{}.Logarithm(&logarithms, 0)
}

func (s Simulation) check() error {
	switch {
	case s.Volume == nil && (min(s.NX, s.NY, s.NZ) < minPhantomSide || max(s.NX, s.NY, s.NZ) > tomo.MaxSide):
		return fmt.Errorf("a size of %d x %d x %d is out of range; give %d to %d voxels a side",
			s.NX, s.NY, s.NZ, minPhantomSide, tomo.MaxSide)
	case s.Field < 1 || s.Field > s.NX:
		return fmt.Errorf("a field of %d is out of range; give 1 to the specimen's width, %d", s.Field, s.NX)
	case len(s.Angles) == 0:
		return errors.New("there are no angles to simulate; give some")
	case max(s.width()*s.NZ, s.Field*len(s.Angles))*s.NY > maxSimulatedSamples:
		return fmt.Errorf("%d views of %d x %d x %d voxels are too much to simulate; keep the volume and the stack under 2³⁰ samples each",
			len(s.Angles), s.NX, s.NY, s.NZ)
	case s.bytes() > memoryLimit(Settings{}):
		return fmt.Errorf("the simulation needs about %s of memory, and the limit is %s; give a smaller size or fewer angles",
			gibibytes(s.bytes()), gibibytes(memoryLimit(Settings{})))
	case slices.ContainsFunc(s.Angles, func(angle float64) bool { return math.IsNaN(angle) || math.Abs(angle) > 90 }):
		return errors.New("an angle is out of range; give -90 to 90 degrees")
	case math.IsNaN(s.Noise) || s.Noise < 0 || s.Noise > maxSimulatedNoise:
		return fmt.Errorf("a noise of %g is out of range; give 0 to %d times the views' deviation", s.Noise, maxSimulatedNoise)
	case s.Volume != nil && s.Volume.Stats().NonFinite > 0:
		return errors.New("the volume holds NaN or infinite values; replace them first")
	}
	return s.checkMicroscope()
}

func (s Simulation) checkMicroscope() error {
	within := func(value, most float64) bool { return value >= 0 && value <= most }
	switch {
	case !within(s.PixelSize, maxSimulatedPixel):
		return fmt.Errorf("a pixel size of %g is out of range; give up to %d Å", s.PixelSize, maxSimulatedPixel)
	case !within(s.Defocus, maxSimulatedDefocus):
		return fmt.Errorf("a defocus of %g is out of range; give 0 to %d µm of underfocus", s.Defocus, maxSimulatedDefocus)
	case !within(s.Dose, maxSimulatedDose):
		return fmt.Errorf("a dose of %g is out of range; give 0 to %d e/Å² a view", s.Dose, maxSimulatedDose)
	case s.Dose > 0 && !s.Slab:
		return errors.New("only a slab is simulated in counts; ask for one, or give no dose")
	case s.Flaws && s.Dose == 0:
		return errors.New("flaws are simulated only in counts; give a dose")
	case s.Volume == nil:
	case s.Dose+s.Defocus > 0 && !within(cmp.Or(s.PixelSize, s.Volume.VoxelSize, -1), maxSimulatedPixel):
		return errors.New("the volume has no usable voxel size, which counts and a CTF depend on; give a pixel size")
	case s.Dose > 0 && s.Volume.Stats().Deviation == 0:
		return errors.New("the volume has one value throughout, so its views would show nothing; give another")
	}
	return nil
}

// bytes returns the peak of memory: the specimen with the phantom's map of occupied voxels, its slab, the cropped truth, and the views.
func (s Simulation) bytes() int64 {
	columns := 5 * s.width() // bytes in a line along x
	stacks := 1
	if s.Slab {
		columns += 4 * s.width()
	}
	if s.Field < s.width() {
		columns += 4 * s.Field
	}
	if s.Dose > 0 {
		stacks = 3 // the counts, their logarithms and the grid bar
	}
	return programBytes + int64(s.NY)*int64(columns*s.NZ+4*stacks*s.Field*len(s.Angles))
}

// width returns the width of the whole specimen.
func (s Simulation) width() int {
	if !s.Slab {
		return s.NX
	}
	return s.NX + 2*max(0, (phantom.SlabWidth(s.Field, s.NZ, s.Angles)-s.NX+1)/2)
}
