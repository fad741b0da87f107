package benchmark

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/unwedge/unwedge/recon"
	"github.com/unwedge/unwedge/recon/evidence"
	"github.com/unwedge/unwedge/recon/measure"
)

// slabs are the cases that reach past the field. Each changes [recon.LamellaSimulation].
// Their numbers follow the cubes'.
var slabs = []struct {
	name   string
	change func(*recon.Simulation)
}{
	{"slab of ray sums", func(s *recon.Simulation) { s.Dose, s.Defocus, s.Noise = 0, 0, 0.5 }},
	{"lamella", func(*recon.Simulation) {}},
	{"flawed lamella", func(s *recon.Simulation) { s.Flaws = true }},
}

// printSlabs scores by correlation, since a CTF leaves no true scale for a PSNR.
func printSlabs(ctx context.Context, settings recon.Settings, wanted func(number int) bool, order *ranking) error {
	printHeading := sync.OnceFunc(func() {
		fmt.Println("\n| | Specimen | Correlation: WBP | SIRT | Unwedge | In the wedge: WBP | SIRT | Unwedge | Held out: WBP | SIRT | Unwedge |")
	})
	for i, slab := range slabs {
		number := len(specimens) + i + 1
		if !wanted(number) {
			continue
		}
		printHeading()
		simulation := recon.LamellaSimulation()
		slab.change(&simulation)
		figures, err := scoreSlab(ctx, simulation, settings, order)
		if err != nil {
			return err
		}
		fmt.Printf("| %d | %s%s |\n", number, slab.name, figures)
	}
	return nil
}

func scoreSlab(ctx context.Context, simulation recon.Simulation, settings recon.Settings, order *ranking) (string, error) {
	series, truth, err := recon.Simulate(ctx, simulation)
	if err != nil {
		return "", err
	}
	var all, wedge string
	var correlations [3]float64
	var heldOut [3]*evidence.HeldOut
	for i, method := range []recon.Method{recon.MethodWBP, recon.MethodSIRT, recon.MethodDeepDeWedge} {
		settings.Method = method
		result, err := recon.Run(ctx, recon.Job{Series: series, Settings: settings})
		if err != nil {
			return "", err
		}
		scores, err := measure.ScoreSlab(result.Volume, truth, slices.Min(series.Angles), slices.Max(series.Angles))
		if err != nil {
			return "", err
		}
		all += fmt.Sprintf(" | %.3f", scores.All)
		wedge += fmt.Sprintf(" | %.3f", scores.Wedge)
		correlations[i], heldOut[i] = scores.All, result.Record.HeldOut
	}
	return all + wedge + order.add(correlations, heldOut), nil
}
