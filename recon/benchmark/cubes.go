package benchmark

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon"
	"github.com/unwedge/unwedge/recon/internal/imageops"
	"github.com/unwedge/unwedge/recon/internal/phantom"
)

const (
	side       = 64
	madeUpCell = "phantom"
)

// cube is a case of the suite whose specimen is a cube of 64 voxels.
type cube struct {
	volume    string // madeUpCell, or the name of an MRC file
	inverted  bool
	snr       float64 // the ratio of the views' variance, without beads, to that of the noise
	low, high float64 // degrees
	// beads adds gold beads. scoredAsBeads leaves the voxels near their places out of the score, even in a case without them.
	beads, scoredAsBeads bool
}

var cubes = []cube{
	{volume: madeUpCell, snr: 1. / 6, low: -60, high: 60},
	{volume: madeUpCell, inverted: true, snr: 100, low: -45, high: 45},
	{volume: "beta-galactosidase", snr: 1, low: -70, high: 70},
	{volume: "fatty-acid-synthase", inverted: true, snr: 4, low: -45, high: 63},
	{volume: "microtubule", snr: 0.5, low: -60, high: 48},
	{volume: "proteasome", snr: 100, low: -60, high: 60},
	{volume: "ribosome", inverted: true, snr: 1. / 6, low: -51, high: 51},
	{volume: "tomogram-crop", snr: 10, low: -45, high: 45},
	{volume: madeUpCell, snr: 4, low: -60, high: 60, scoredAsBeads: true},
	{volume: madeUpCell, snr: 4, low: -60, high: 60, scoredAsBeads: true, beads: true},
}

func (c cube) String() string {
	name := []string{c.volume}
	if c.inverted {
		name = append(name, "inverted")
	}
	if c.beads {
		name = append(name, "gold beads")
	}
	return fmt.Sprintf("%s | %.3g | %g to %g", strings.Join(name, ", "), c.snr, c.low, c.high)
}

// simulate returns the series, its truth, and the voxels to score.
func (c cube) simulate(ctx context.Context, folder string) (series *recon.Series, truth *mrcio.Volume, scored []int, err error) {
	simulation := recon.DefaultSimulation()
	simulation.Angles = phantom.Angles(c.low, c.high, (c.high-c.low)/math.Round((c.high-c.low)/3))
	simulation.Noise = 0
	if c.volume != madeUpCell {
		simulation.Volume, err = readMiddle(filepath.Join(folder, c.volume+".mrc"))
		if err != nil {
			return nil, nil, nil, err
		}
	}
	series, truth, err = recon.Simulate(ctx, simulation)
	if err != nil {
		return nil, nil, nil, err
	}
	deviation := series.Views.Stats().Deviation / math.Sqrt(c.snr)
	scored = c.placeBeads(truth)
	if c.beads {
		simulation.Volume = truth
		series, truth, err = recon.Simulate(ctx, simulation)
		if err != nil {
			return nil, nil, nil, err
		}
	}
	phantom.AddNoise(series.Views, deviation, 1)
	if c.inverted {
		imageops.Rescale(series.Views, -1, 0)
		imageops.Rescale(truth, -1, 0)
	}
	return series, truth, scored, nil
}

func readMiddle(path string) (*mrcio.Volume, error) {
	volume, err := mrcio.Read(path)
	if err != nil {
		return nil, err
	}
	whole := imageops.BoxOf(volume)
	return imageops.Crop(volume, whole.Centred(imageops.Cube(side).Size).Within(whole)), nil
}

// placeBeads adds the case's beads, which are twenty times as dense as the volume's 99th percentile. It returns the voxels to score.
func (c cube) placeBeads(volume *mrcio.Volume) (scored []int) {
	const count, radius, margin = 3, 3, 3
	random := rand.New(rand.NewPCG(1, 1))
	gold := 20 * slices.Sorted(slices.Values(volume.Data))[len(volume.Data)*99/100]
	var centres [count][3]int
	for i := range 3 * count {
		centres[i/3][i%3] = side/4 + random.IntN(side/2)
	}
	for i := range volume.Data {
		distance := math.Inf(1)
		for _, at := range centres {
			distance = min(distance, math.Hypot(math.Hypot(float64(i%side-at[0]), float64(i/side%side-at[1])), float64(i/side/side-at[2])))
		}
		if c.beads {
			volume.Data[i] += gold * float32(min(max(radius+0.5-distance, 0), 1))
		}
		if !c.scoredAsBeads || distance > radius+margin {
			scored = append(scored, i)
		}
	}
	return scored
}
