package main

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/mrcio/safefile"
	"github.com/unwedge/unwedge/recon"
	"github.com/unwedge/unwedge/recon/record"
)

type simulateFlags struct {
	simulation               recon.Simulation
	size, angles, volumePath string
	lamella                  bool
	output                   outputFlags
}

func newSimulateCommand() *cobra.Command {
	f := simulateFlags{simulation: recon.DefaultSimulation()}
	cmd := &cobra.Command{
		Use:   "simulate -o DIR",
		Short: "Make a tilt series whose truth is known",
		Long: "Write tilt_series.mrc, tilt_angles.txt and truth.mrc, for a cell-like phantom or for a volume of yours.\n" +
			"A slab also gets a tilt.com, which tells reconstruct its thickness and whether it is in counts.",
		Example: `  unwedge-cli simulate -o demo
  unwedge-cli simulate -o slab --size 320x128x48 --field 128 --angles=-51:60:3 --noise 1
  unwedge-cli simulate -o lamella --size 256x128x60 --lamella --flaws`,
		Args: takes(),
		RunE: func(cmd *cobra.Command, _ []string) error { return f.run(cmd) },
	}
	f.output.register(cmd, "the `DIR` to write to")
	flags := cmd.Flags()
	s := &f.simulation
	flags.StringVar(&f.size, "size", strconv.Itoa(s.NX), "the phantom's `SIZE` in voxels: one side of a cube, or as in 256x256x100")
	flags.StringVar(&f.volumePath, "volume", "", "an MRC `FILE` to use in place of the phantom")
	flags.StringVar(&f.angles, "angles", "", "`ANGLES` in degrees: FIRST:LAST:STEP, or a file of them (default -60:60:3)")
	flags.IntVar(&s.Field, "field", 0, "make the views only `N` pixels wide, so that the specimen is a slab that reaches past them")
	flags.Float64Var(&s.Noise, "noise", s.Noise, "the noise's deviation, as a `SHARE` of the clean views'")
	flags.Uint64Var(&s.Seed, "seed", s.Seed, "the seed `N` of the phantom and the noise")
	flags.BoolVar(&s.Slab, "slab", false, "cut the specimen flat above and below, and continue it at its sides as far as any ray reaches")
	flags.Float64Var(&s.PixelSize, "pixel-size", 0, "the pixel size in `Å` (default: the volume's, or 25 for the phantom)")
	flags.Float64Var(&s.Defocus, "defocus", 0, "apply the CTF of 300 kV at this underfocus in `µm`")
	flags.Float64Var(&s.Dose, "dose", 0, "record a slab as counts with Poisson noise, at this `DOSE` in e/Å² a view")
	flags.BoolVar(&f.lamella, "lamella", false, "short for --dose 3 --defocus 4, and --pixel-size 10 for the phantom")
	flags.BoolVar(&s.Flaws, "flaws", false,
		"add to counts: frost, uneven illumination, each view's own background and gain, and a grid bar")
	cmd.MarkFlagsMutuallyExclusive("size", "volume")
	cmd.MarkFlagsMutuallyExclusive("noise", "dose")
	cmd.MarkFlagsMutuallyExclusive("noise", "lamella")
	return cmd
}

func (f *simulateFlags) run(cmd *cobra.Command) (err error) {
	simulation := f.withShorthands(cmd)
	simulation.NX, simulation.NY, simulation.NZ, err = parseSize(f.size)
	if err != nil {
		return err
	}
	if f.angles != "" {
		simulation.Angles, err = parseAngles(f.angles)
		if err != nil {
			return err
		}
	}
	if f.volumePath != "" {
		simulation.Volume, err = readVolume(f.volumePath, 4)
		if err != nil {
			return err
		}
	}
	if err := f.output.makeFolder(); err != nil {
		return err
	}
	stackPath := filepath.Join(f.output.path, "tilt_series.mrc")
	anglesPath := filepath.Join(f.output.path, "tilt_angles.txt")
	truthPath := filepath.Join(f.output.path, "truth.mrc")
	tiltComPath := filepath.Join(f.output.path, "tilt.com")
	outputs := []string{stackPath, anglesPath, truthPath}
	if simulation.Slab {
		outputs = append(outputs, tiltComPath)
	}
	if err := f.output.checkAll(outputs, []string{f.volumePath, f.angles}); err != nil {
		return err
	}
	made, err := simulation.Make(cmd.Context())
	if err != nil {
		return naming(f.volumePath, err)
	}
	label := fmt.Sprintf("Unwedge %s: simulated with noise %g, seed %d", recon.Version, simulation.Noise, simulation.Seed)
	if simulation.Dose > 0 {
		label = fmt.Sprintf("Unwedge %s: simulated with dose %g, seed %d", recon.Version, simulation.Dose, simulation.Seed)
	}
	series := made.Series
	if err := mrcio.WriteStack(stackPath, made.Stack, label); err != nil {
		return err
	}
	if err := mrcio.WriteAngles(anglesPath, series.Angles); err != nil {
		return err
	}
	say(cmd, "Wrote %s (%d views of %d x %d)", stackPath, series.Views.NZ, series.Views.NX, series.Views.NY)
	say(cmd, "Wrote %s", anglesPath)
	if err := replaceTiltCom(cmd, tiltComPath, series); err != nil {
		return err
	}
	if err := record.SaveTomogram(truthPath, made.Truth, label, nil); err != nil {
		return err
	}
	sayWrote(cmd, truthPath, made.Truth)
	return nil
}

// withShorthands returns the simulation with the values that --lamella and --dose imply.
func (f *simulateFlags) withShorthands(cmd *cobra.Command) recon.Simulation {
	simulation := f.simulation
	lamella := recon.LamellaSimulation()
	if f.lamella {
		simulation.Dose = cmp.Or(simulation.Dose, lamella.Dose)
		if !cmd.Flags().Changed("defocus") {
			simulation.Defocus = lamella.Defocus
		}
		if f.volumePath == "" {
			simulation.PixelSize = cmp.Or(simulation.PixelSize, lamella.PixelSize)
		}
	}
	simulation.Slab = simulation.Slab || simulation.Dose > 0
	return simulation
}

// replaceTiltCom describes a slab in IMOD's terms. For any other specimen it removes
// the file of an earlier simulation, which would describe the new stack wrongly.
func replaceTiltCom(cmd *cobra.Command, path string, series *recon.Series) error {
	const heading = "# Written by unwedge-cli simulate\n"
	if series.Thickness == 0 {
		if earlier, err := os.ReadFile(path); err == nil && strings.HasPrefix(string(earlier), heading) {
			return os.Remove(path)
		}
		return nil
	}
	text := heading + "$tilt -StandardInput\nInputProjections tilt_series.mrc\nOutputFile tilt_series_rec.mrc\nTILTFILE tilt_angles.txt\n"
	text += fmt.Sprintf("THICKNESS %d\n", series.Thickness)
	if series.FromCounts {
		text += "LOG 0\n"
	}
	err := safefile.WriteBytes(path, text)
	if err == nil {
		say(cmd, "Wrote %s", path)
	}
	return err
}

func parseSize(text string) (nx, ny, nz int, err error) {
	parts := strings.Split(strings.ReplaceAll(strings.ToLower(text), ",", "x"), "x")
	sides := make([]int, len(parts))
	for i, part := range parts {
		side, partErr := strconv.Atoi(strings.TrimSpace(part))
		sides[i] = side
		err = errors.Join(err, partErr)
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
