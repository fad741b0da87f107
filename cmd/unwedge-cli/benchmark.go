package main

import (
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/unwedge/unwedge/recon"
	"github.com/unwedge/unwedge/recon/benchmark"
)

func newBenchmarkCommand() *cobra.Command {
	var asJSON bool
	var settings recon.Settings
	cmd := &cobra.Command{
		Use:   "benchmark",
		Short: "Time training, the network and WBP on this machine, in about ten seconds",
		Args:  takes(),
		RunE: func(cmd *cobra.Command, _ []string) error {
			speed, err := benchmark.MeasureSpeed(cmd.Context(), settings.Threads, settings.Device)
			if err != nil {
				return err
			}
			if asJSON {
				return printJSON(cmd, speed)
			}
			printSpeed(cmd.OutOrStdout(), speed)
			return nil
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	table := recon.Table(nil, &settings)
	addSettings(cmd, table.Named("threads"), table.Named("device"))
	return cmd
}

func printSpeed(out io.Writer, speed benchmark.Speed) {
	fmt.Fprintf(out, "Kernels  %s\nThreads  %d\nDevice   %s\n\n", speed.Kernels, speed.Threads, speed.Device)
	row := func(what string, seconds float64) { fmt.Fprintf(out, "%8.3f s  %s\n", seconds, what) }
	row("a training step on two 32-cubes", speed.Step)
	row("the same for the published network", speed.PaperStep)
	row("a forward pass over a 128-cube", speed.Forward)
	row("WBP of 41 views into 1024 x 1024 x 300", speed.WBP)
	row("projection of that volume", speed.Projection)
}
