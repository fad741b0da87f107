// Suite scores WBP, SIRT and DeepDeWedge on simulated series, and prints a row of a
// Markdown table for each. Every method runs with the same few views held out.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"math"
	"slices"
	"strconv"
	"sync"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon"
	"github.com/unwedge/unwedge/recon/evidence"
	"github.com/unwedge/unwedge/recon/measure"
)

func main() {
	folder := flag.String("volumes", ".", "the `folder` of the specimens' MRC files")
	preset := flag.String("preset", "standard", "instant, quick, standard or best")
	steps := flag.Int("steps", 0, "of training; default: the preset's")
	threads := flag.Int("threads", 0, "default: all cores")
	flag.Usage = func() {
		fmt.Printf("usage: suite [flags] [case number, 1 to %d]...\n", len(specimens)+len(slabs))
		flag.PrintDefaults()
	}
	flag.Parse()
	settings := recon.Settings{Preset: recon.Preset(*preset), Steps: *steps, Threads: *threads, Filter: recon.FilterHamming, HoldOut: true}
	wanted := func(number int) bool { return flag.NArg() == 0 || slices.Contains(flag.Args(), strconv.Itoa(number)) }
	order := new(ranking)
	err := printCubes(context.Background(), *folder, settings, wanted, order)
	if err == nil {
		err = printSlabs(context.Background(), settings, wanted, order)
	}
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("\n%v\n", order)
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
