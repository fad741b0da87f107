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

// specimen is one case of the suite.
type specimen struct {
	volume    string // madeUpCell, or the name of an MRC file
	inverted  bool
	snr       float64 // of variances, in the views, with no beads
	low, high float64 // degrees
	// beads adds gold. Near where they would lie nothing is scored, in a case with none too if scoredAsBeads.
	beads, scoredAsBeads bool
}

var specimens = []specimen{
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

func (s specimen) String() string {
	name := []string{s.volume}
	if s.inverted {
		name = append(name, "inverted")
	}
	if s.beads {
		name = append(name, "gold beads")
	}
	return fmt.Sprintf("%s | %.3g | %g to %g", strings.Join(name, ", "), s.snr, s.low, s.high)
}

// simulate returns the series, its truth, and the voxels to score.
func (s specimen) simulate(ctx context.Context, folder string) (series *recon.Series, truth *mrcio.Volume, scored []int, err error) {
	simulation := recon.DefaultSimulation()
	simulation.Angles, simulation.Noise = phantom.Angles(s.low, s.high, (s.high-s.low)/math.Round((s.high-s.low)/3)), 0
	if s.volume != madeUpCell {
		simulation.Volume, err = readMiddle(filepath.Join(folder, s.volume+".mrc"))
		if err != nil {
			return nil, nil, nil, err
		}
	}
	series, truth, err = recon.Simulate(ctx, simulation)
	if err != nil {
		return nil, nil, nil, err
	}
	deviation := series.Views.Stats().Deviation / math.Sqrt(s.snr)
	scored = s.placeBeads(truth)
	if s.beads {
		simulation.Volume = truth
		series, truth, err = recon.Simulate(ctx, simulation)
		if err != nil {
			return nil, nil, nil, err
		}
	}
	phantom.AddNoise(series.Views, deviation, 1)
	if s.inverted {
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

// placeBeads adds the case's beads, twenty times as dense as the densest hundredth of the volume.
func (s specimen) placeBeads(volume *mrcio.Volume) (scored []int) {
	const count, radius, margin = 3, 3, 3
	random, gold := rand.New(rand.NewPCG(1, 1)), 20*slices.Sorted(slices.Values(volume.Data))[len(volume.Data)*99/100]
	var centres [count][3]int
	for i := range 3 * count {
		centres[i/3][i%3] = side/4 + random.IntN(side/2)
	}
	for i := range volume.Data {
		distance := math.Inf(1)
		for _, c := range centres {
			distance = min(distance, math.Hypot(math.Hypot(float64(i%side-c[0]), float64(i/side%side-c[1])), float64(i/side/side-c[2])))
		}
		if s.beads {
			volume.Data[i] += gold * float32(min(max(radius+0.5-distance, 0), 1))
		}
		if !s.scoredAsBeads || distance > radius+margin {
			scored = append(scored, i)
		}
	}
	return scored
}
