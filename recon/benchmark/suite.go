package benchmark

import (
	"context"
	"fmt"
	"math"
	"slices"
	"sync"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon"
	"github.com/unwedge/unwedge/recon/measure"
)

// slabs are the cases whose specimen is wider than the field of view. Each changes [recon.LamellaSimulation].
var slabs = []struct {
	name   string
	change func(*recon.Simulation)
}{
	{"slab of ray sums", func(s *recon.Simulation) { s.Dose, s.Defocus, s.Noise = 0, 0, 0.5 }},
	{"lamella", func(*recon.Simulation) {}},
	{"flawed lamella", func(s *recon.Simulation) { s.Flaws = true }},
}

// SuiteSize is the number of cases in the suite. They are numbered from 1, with the cubes first and then the slabs.
var SuiteSize = len(cubes) + len(slabs)

// suite runs the cases. It also counts the pairs of methods that each held-out score ranks as the truth does.
type suite struct {
	folder                      string
	settings                    recon.Settings
	pairs, byDetail, byVariance int
}

// PrintSuite scores WBP, SIRT and DeepDeWedge on the wanted cases, and prints a row of a Markdown table for each.
// Every method runs with the same few views held out. The folder holds the specimens' MRC files.
func PrintSuite(ctx context.Context, folder string, settings recon.Settings, wanted func(number int) bool) error {
	settings.Filter = recon.FilterHamming
	settings.HoldOut = true
	s := &suite{folder: folder, settings: settings}
	cubeHeading := sync.OnceFunc(func() {
		fmt.Println("| | Specimen | SNR | Tilts, ° | PSNR: WBP | SIRT | Unwedge | Held out: WBP | SIRT | Unwedge | Disagreement |")
	})
	slabHeading := sync.OnceFunc(func() {
		fmt.Println("\n| | Specimen | Correlation: WBP | SIRT | Unwedge | In the wedge: WBP | SIRT | Unwedge |",
			"Held out: WBP | SIRT | Unwedge |")
	})
	for number := 1; number <= SuiteSize; number++ {
		var err error
		switch {
		case !wanted(number):
		case number <= len(cubes):
			cubeHeading()
			err = s.printCube(ctx, fmt.Sprint(number), cubes[number-1], nil)
		default:
			slabHeading()
			err = s.printSlab(ctx, number)
		}
		if err != nil {
			return err
		}
	}
	fmt.Printf("\nOf %d pairs of results, held-out detail orders %d as the truth does, and held-out variance %d.\n",
		s.pairs, s.byDetail, s.byVariance)
	return nil
}

// runMethods returns the results of WBP, SIRT and DeepDeWedge. The last trains a model, unless it is given one.
func runMethods(ctx context.Context, job recon.Job, model *recon.Model) (results [3]*recon.Result, err error) {
	for i, method := range []recon.Method{recon.MethodWBP, recon.MethodSIRT, recon.MethodDeepDeWedge} {
		job.Settings.Method = method
		if method == recon.MethodDeepDeWedge {
			job.Model = model
		}
		if results[i], err = recon.Run(ctx, job); err != nil {
			break
		}
	}
	return results, err
}

// rank counts the methods' results on one case, given their true scores. It returns their held-out detail as cells of a row.
func (s *suite) rank(results [3]*recon.Result, truths [3]float64) (cells string) {
	for i, result := range results {
		one := result.Record.HeldOut
		cells += fmt.Sprintf(" | %.3f", one.Detail.Result.All)
		for j := range i {
			other := results[j].Record.HeldOut
			s.pairs++
			if (one.Detail.Result.All > other.Detail.Result.All) == (truths[i] > truths[j]) {
				s.byDetail++
			}
			if (one.Result > other.Result) == (truths[i] > truths[j]) {
				s.byVariance++
			}
		}
	}
	return cells
}

// printCube scores a cube by PSNR, and the disagreement by its correlation with the true error. The model may be nil.
func (s *suite) printCube(ctx context.Context, title string, c cube, model *recon.Model) error {
	series, truth, scored, err := c.simulate(ctx, s.folder)
	if err != nil {
		return err
	}
	job := recon.Job{Series: series, Settings: s.settings, Disagreement: true}
	job.Settings.Thickness = truth.NZ
	results, err := runMethods(ctx, job, model)
	if err != nil {
		return err
	}
	pick := func(v *mrcio.Volume) *mrcio.Volume {
		picked := mrcio.NewVolume(len(scored), 1, 1)
		for i, index := range scored {
			picked.Data[i] = v.Data[index]
		}
		return picked
	}
	var psnr [3]float64
	for i, result := range results {
		if psnr[i], err = measure.PSNR(pick(result.Volume), pick(truth)); err != nil {
			return err
		}
	}
	refined := results[2]
	trueError := pick(truth)
	for i, value := range pick(refined.Volume).Data {
		trueError.Data[i] = float32(math.Abs(float64(value - trueError.Data[i])))
	}
	correlation, err := measure.Correlation(pick(refined.Disagreement), trueError)
	if err != nil {
		return err
	}
	fmt.Printf("| %s | %s | %.2f | %.2f | %.2f%s | %.2f |\n", title, c, psnr[0], psnr[1], psnr[2], s.rank(results, psnr), correlation)
	if !c.beads {
		return nil
	}
	// The beads' streaks harm every method. Applying their model to the specimen without them shows the harm to training alone.
	// That row repeats a specimen, so a suite of its own keeps it out of the counts.
	c.beads = false
	return (&suite{folder: s.folder, settings: s.settings}).printCube(ctx, "that model", c, refined.Model)
}

// printSlab scores a slab by correlation, since a CTF leaves no true scale for a PSNR.
func (s *suite) printSlab(ctx context.Context, number int) error {
	slab := slabs[number-len(cubes)-1]
	simulation := recon.LamellaSimulation()
	slab.change(&simulation)
	series, truth, err := recon.Simulate(ctx, simulation)
	if err != nil {
		return err
	}
	results, err := runMethods(ctx, recon.Job{Series: series, Settings: s.settings}, nil)
	if err != nil {
		return err
	}
	var all, wedge string
	var correlations [3]float64
	for i, result := range results {
		scores, err := measure.ScoreSlab(result.Volume, truth, slices.Min(series.Angles), slices.Max(series.Angles))
		if err != nil {
			return err
		}
		all += fmt.Sprintf(" | %.3f", scores.All)
		wedge += fmt.Sprintf(" | %.3f", scores.Wedge)
		correlations[i] = scores.All
	}
	fmt.Printf("| %d | %s%s%s%s |\n", number, slab.name, all, wedge, s.rank(results, correlations))
	return nil
}
