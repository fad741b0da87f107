package main

import (
	"errors"
	"fmt"
	"math"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon"
)

type simulateFlags struct {
	simulation               recon.Simulation
	size, angles, volumePath string
	output                   outputFlags
}

func newSimulateCommand() *cobra.Command {
	f := simulateFlags{simulation: recon.DefaultSimulation()}
	cmd := &cobra.Command{
		Use:   "simulate -o DIR",
		Short: "Make a tilt series whose truth is known",
		Long:  "Write tilt_series.mrc, tilt_angles.txt and truth.mrc, for a cell-like phantom or for a volume of yours.",
		Example: `  unwedge-cli simulate -o demo
  unwedge-cli simulate -o slab --size 320x128x48 --field 128 --angles=-51:60:3 --noise 1`,
		Args: takes(),
		RunE: func(cmd *cobra.Command, _ []string) error { return f.run(cmd) },
	}
	f.output.register(cmd, "the `DIR` to write to")
	flags := cmd.Flags()
	flags.StringVar(&f.size, "size", strconv.Itoa(f.simulation.NX), "the phantom's `SIZE` in voxels: one side of a cube, or as in 256x256x100")
	flags.StringVar(&f.volumePath, "volume", "", "an MRC `FILE` to use in place of the phantom")
	flags.StringVar(&f.angles, "angles", "", "`ANGLES` in degrees: FIRST:LAST:STEP, or a file of them (default -60:60:3)")
	flags.IntVar(&f.simulation.Field, "field", 0, "make the views only `N` pixels wide, so that the specimen is a slab that reaches past them")
	flags.Float64Var(&f.simulation.Noise, "noise", f.simulation.Noise, "the noise's deviation, as a `SHARE` of the clean views'")
	flags.Uint64Var(&f.simulation.Seed, "seed", f.simulation.Seed, "the seed `N` of the phantom and the noise")
	cmd.MarkFlagsMutuallyExclusive("size", "volume")
	return cmd
}

func (f *simulateFlags) run(cmd *cobra.Command) (err error) {
	simulation := f.simulation
	if simulation.NX, simulation.NY, simulation.NZ, err = parseSize(f.size); err != nil {
		return err
	}
	if f.angles != "" {
		if simulation.Angles, err = parseAngles(f.angles); err != nil {
			return err
		}
	}
	if f.volumePath != "" {
		if simulation.Volume, err = mrcio.Read(f.volumePath); err != nil {
			return err
		}
	}
	if err := f.output.makeFolder(); err != nil {
		return err
	}
	stackPath := filepath.Join(f.output.path, "tilt_series.mrc")
	anglesPath := filepath.Join(f.output.path, "tilt_angles.txt")
	truthPath := filepath.Join(f.output.path, "truth.mrc")
	if err := checkOutputs([]string{stackPath, anglesPath, truthPath}, []string{f.volumePath, f.angles}, f.output.force); err != nil {
		return err
	}
	series, truth, err := recon.Simulate(cmd.Context(), simulation)
	if err != nil {
		return naming(f.volumePath, err)
	}
	label := fmt.Sprintf("Unwedge %s: simulated with noise %g, seed %d", recon.Version, simulation.Noise, simulation.Seed)
	if err := mrcio.WriteStack(stackPath, series.Views, label); err != nil {
		return err
	}
	if err := mrcio.WriteAngles(anglesPath, series.Angles); err != nil {
		return err
	}
	fmt.Fprintf(cmd.OutOrStdout(), "Wrote %s (%d views of %d x %d)\nWrote %s\n", stackPath, series.Views.NZ, series.Views.NX, series.Views.NY, anglesPath)
	return writeVolume(cmd, truthPath, truth, label)
}

func parseSize(text string) (nx, ny, nz int, err error) {
	parts := strings.Split(strings.ReplaceAll(strings.ToLower(text), ",", "x"), "x")
	sides := make([]int, len(parts))
	for i, part := range parts {
		side, partErr := strconv.Atoi(strings.TrimSpace(part))
		sides[i], err = side, errors.Join(err, partErr)
	}
	switch {
	case err == nil && len(sides) == 1:
		return sides[0], sides[0], sides[0], nil
	case err == nil && len(sides) == 3:
		return sides[0], sides[1], sides[2], nil
	}
	return 0, 0, 0, fmt.Errorf("--size %q is not a size; give one side, or three as in 256x256x100", text)
}

// parseAngles reads FIRST:LAST:STEP, or else the file of that name.
func parseAngles(text string) ([]float64, error) {
	const maxViews = 3600
	parts := strings.Split(text, ":")
	if _, err := strconv.ParseFloat(parts[0], 64); err != nil || len(parts) == 1 {
		return mrcio.ReadAngles(text)
	}
	var first, last, step float64
	_, err := fmt.Sscanf(text+"\n", "%g:%g:%g\n", &first, &last, &step)
	step = math.Copysign(step, last-first)
	steps := math.Floor((last-first)/step + 1e-9)
	if err != nil || math.IsNaN(steps) || steps >= maxViews {
		return nil, fmt.Errorf("--angles %q is not a range of at most %d views; give FIRST:LAST:STEP, as in -60:60:3", text, maxViews)
	}
	angles := make([]float64, int(steps)+1)
	for i := range angles {
		angles[i] = math.Round((first+float64(i)*step)*1e6) / 1e6
	}
	return angles, nil
}
