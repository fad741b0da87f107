package recon_test

import (
	"context"
	"fmt"
	"log"

	"github.com/unwedge/unwedge/recon"
	"github.com/unwedge/unwedge/recon/measure"
)

// A short run on a small made-up series. For real data, take the series from [recon.Open].
func ExampleRun() {
	ctx, simulation := context.Background(), recon.DefaultSimulation()
	simulation.NX, simulation.NY, simulation.NZ = 32, 32, 32
	series, truth, err := recon.Simulate(ctx, simulation)
	if err != nil {
		log.Fatal(err)
	}
	result, err := recon.Run(ctx, recon.Job{Series: series, Settings: recon.Settings{Steps: 100}})
	if err != nil {
		log.Fatal(err)
	}
	refined, _ := measure.PSNR(result.Volume, truth)
	wbp, _ := measure.PSNR(result.WBP, truth)
	fmt.Println(result.Volume.NZ, "sections; better than WBP:", refined > wbp)
	// Output: 32 sections; better than WBP: true
}
