package benchmark

import (
	"context"
	"fmt"
	"math"
	"sync"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon"
	"github.com/unwedge/unwedge/recon/evidence"
	"github.com/unwedge/unwedge/recon/measure"
)

// SuiteSize is the number of cases in the suite. They are numbered from 1.
var SuiteSize = len(specimens) + len(slabs)

// PrintSuite scores WBP, SIRT and DeepDeWedge on the wanted cases, and prints a row of a Markdown table for each.
// Every method runs with the same few views held out. The folder holds the specimens' MRC files.
func PrintSuite(ctx context.Context, folder string, settings recon.Settings, wanted func(number int) bool) error {
	settings.Filter = recon.FilterHamming
	settings.HoldOut = true
	order := new(ranking)
	if err := printCubes(ctx, folder, settings, wanted, order); err != nil {
		return err
	}
	if err := printSlabs(ctx, settings, wanted, order); err != nil {
		return err
	}
	fmt.Printf("\n%v\n", order)
	return nil
}

func printCubes(ctx context.Context, folder string, settings recon.Settings, wanted func(number int) bool, order *ranking) error {
	printHeading := sync.OnceFunc(func() {
		fmt.Println("| | Specimen | SNR | Tilts, ° | PSNR: WBP | SIRT | Unwedge | Held out: WBP | SIRT | Unwedge | Disagreement |")
	})
	for i, s := range specimens {
		if !wanted(i + 1) {
			continue
		}
		printHeading()
		figures, model, err := score(ctx, s, folder, settings, nil, order)
		if err != nil {
			return err
		}
		fmt.Printf("| %d | %s | %s |\n", i+1, s, figures)
		if s.beads { // Their streaks harm any method. This shows what they do to training alone.
			s.beads = false
			figures, _, err = score(ctx, s, folder, settings, model, new(ranking))
			if err != nil {
				return err
			}
			fmt.Printf("| | that model on the %s | %s |\n", s, figures)
		}
	}
	return nil
}

// score trains a model, unless it is given one.
func score(ctx context.Context, s specimen, folder string, settings recon.Settings, model *recon.Model, order *ranking) (string, *recon.Model, error) {
	series, truth, scored, err := s.simulate(ctx, folder)
	if err != nil {
		return "", nil, err
	}
	pick := func(v *mrcio.Volume) *mrcio.Volume {
		picked := mrcio.NewVolume(len(scored), 1, 1)
		for i, index := range scored {
			picked.Data[i] = v.Data[index]
		}
		return picked
	}
	var psnr [3]float64
	var heldOut [3]*evidence.HeldOut
	var result *recon.Result
	for i, method := range []recon.Method{recon.MethodWBP, recon.MethodSIRT, recon.MethodDeepDeWedge} {
		settings.Method, settings.Thickness = method, truth.NZ
		job := recon.Job{Series: series, Settings: settings, Disagreement: true}
		if method == recon.MethodDeepDeWedge {
			job.Model = model
		}
		result, err = recon.Run(ctx, job)
		if err != nil {
			return "", nil, err
		}
		heldOut[i] = result.Record.HeldOut
		psnr[i], err = measure.PSNR(pick(result.Volume), pick(truth))
		if err != nil {
			return "", nil, err
		}
	}
	for i, value := range result.Volume.Data {
		truth.Data[i] = float32(math.Abs(float64(value - truth.Data[i])))
	}
	correlation, err := measure.Correlation(pick(result.Disagreement), pick(truth))
	return fmt.Sprintf("%.2f | %.2f | %.2f%s | %.2f", psnr[0], psnr[1], psnr[2], order.add(psnr, heldOut), correlation), result.Model, err
}
