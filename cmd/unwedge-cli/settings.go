package main

import (
	"errors"
	"fmt"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/unwedge/unwedge/recon"
)

// settingsFlags holds the flags that become [recon.Settings]. A command registers
// the groups that it has a use for.
type settingsFlags struct {
	values recon.Settings
}

func (f *settingsFlags) registerMethod(cmd *cobra.Command) {
	choiceFlag(cmd, &f.values.Method, "method", recon.MethodDeepDeWedge, recon.Methods(), "how to reconstruct")
	f.registerFilter(cmd)
}

func (f *settingsFlags) registerFilter(cmd *cobra.Command) {
	choiceFlag(cmd, &f.values.Filter, "filter", recon.FilterIMOD, recon.Filters(), "the WBP's filter")
}

func (f *settingsFlags) registerGeometry(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.IntVar(&f.values.Thickness, "thickness", 0, "`N` voxels in z (default: from tilt.com, or the stack's width up to 300)")
	flags.BoolVar(&f.values.FlipAngles, "flip-angles", false, "negate the angles, which mirrors the volume in z")
	flags.Var((*viewList)(&f.values.Exclude), "exclude", "views to leave out, counted from 1, as in 1,5-7")
	choiceFlag(cmd, &f.values.Origin, "origin", "", recon.Origins(), "whose origin the header gets, the stack's by default")
	f.registerRegion(cmd)
}

func (f *settingsFlags) registerRegion(cmd *cobra.Command) {
	cmd.Flags().Var((*regionValue)(&f.values.Region), "region", "work on only this part of the field, in binned voxels counted from 0")
}

func (f *settingsFlags) registerHoldOut(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&f.values.HoldOut, "hold-out", false, "leave a few views out, and report how well the result and the WBP predict them")
}

func (f *settingsFlags) registerPreset(cmd *cobra.Command, usage string) {
	choiceFlag(cmd, &f.values.Preset, "preset", recon.PresetStandard, recon.Presets(), usage)
}

func (f *settingsFlags) registerStrength(cmd *cobra.Command) {
	cmd.Flags().Var(optionalNumber{&f.values.Strength}, "strength",
		fmt.Sprintf("the `SHARE` of denoising, from 0 (the measured data as they are) to 1 (the smoothest) (default %g)", recon.DefaultStrength))
}

func (f *settingsFlags) registerTraining(cmd *cobra.Command) {
	flags, values := cmd.Flags(), &f.values
	f.registerPreset(cmd, "how long to train")
	flags.IntVar(&values.Steps, "steps", 0, "train for `N` steps (default: by the preset)")
	flags.Uint64Var(&values.Seed, "seed", 0, "the same seed `N` gives the same volume on the same machine")
}

func (f *settingsFlags) registerNetwork(cmd *cobra.Command) {
	flags, values := cmd.Flags(), &f.values
	choiceFlag(cmd, &values.Recipe, "recipe", "", []recon.Recipe{recon.RecipeUnwedge, recon.RecipePaper}, "how to train and apply, our way by default")
	choiceFlag(cmd, &values.Network, "network", "", []recon.Network{recon.NetworkLight, recon.NetworkPaper}, "the network, by default the recipe's")
	flags.IntVar(&values.Channels, "channels", 0, "`N` channels at the network's first level (default: by the network)")
	flags.IntVar(&values.Depth, "depth", 0, "halve the resolution `N` times in the network (default: by the network)")
	flags.IntVar(&values.Patch, "patch", 0, "train on cubes with sides of `N` voxels (default: by the recipe)")
	flags.IntVar(&values.Batch, "batch-size", 0, "`N` cubes in each step (default: by the recipe)")
	flags.Float64Var(&values.LearningRate, "learning-rate", 0, "the optimiser's `RATE` (default: by the recipe)")
}

func (f *settingsFlags) registerTiles(cmd *cobra.Command) {
	cmd.Flags().IntVar(&f.values.Patch, "patch", 0, "the side of the tiles in `VOXELS`, for a checkpoint of ddw: its subtomo_size (default 96)")
}

func (f *settingsFlags) registerMachine(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.IntVar(&f.values.Threads, "threads", 0, "use `N` threads (default: all cores)")
	flags.Var((*byteSize)(&f.values.Memory), "memory", "use at most this much memory, as in 8G (default: what the machine has)")
	flags.StringVar((*string)(&f.values.Device), "device", string(recon.DeviceCPU), "the `DEVICE` for the network: cpu, or xla:cuda in a build with XLA")
}

// settings returns what the flags say, once it is checked.
func (f *settingsFlags) settings() (recon.Settings, error) {
	if err := f.values.Check(); err != nil {
		return f.values, err
	}
	keepUnder(f.values.Memory)
	return f.values, nil
}

// keepUnder makes the collector keep the garbage under a cap too, or for 0 under the machine's memory.
func keepUnder(memory int64) {
	debug.SetMemoryLimit(min(debug.SetMemoryLimit(-1), recon.CollectorLimit(memory)))
}

// choiceFlag adds a flag whose choices the help lists and the shell completes.
func choiceFlag[T ~string](cmd *cobra.Command, target *T, name string, initial T, choices []T, usage string) {
	names := make([]string, len(choices))
	for i, choice := range choices {
		names[i] = string(choice)
	}
	*target = initial
	cmd.Flags().Var(nameValue[T]{target}, name, usage+": "+strings.Join(names, ", "))
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc(name, cobra.FixedCompletions(names, cobra.ShellCompDirectiveNoFileComp)))
}

// nameValue is a flag's value of a named string type.
type nameValue[T ~string] struct{ target *T }

func (v nameValue[T]) Type() string   { return "NAME" }
func (v nameValue[T]) String() string { return string(*v.target) }

func (v nameValue[T]) Set(text string) error {
	*v.target = T(strings.ToLower(text))
	return nil
}

// viewList is a flag's list of views. They count from 1 in text, and from 0 here.
type viewList []int

func (l *viewList) Type() string { return "LIST" }

func (l *viewList) String() string {
	numbers := make([]string, len(*l))
	for i, view := range *l {
		numbers[i] = strconv.Itoa(view + 1)
	}
	return strings.Join(numbers, ",")
}

func (l *viewList) Set(text string) error {
	const lastView = 1 << 16
	if strings.TrimSpace(text) == "" {
		return nil
	}
	for part := range strings.SplitSeq(text, ",") {
		from, to, isRange := strings.Cut(part, "-")
		if !isRange {
			to = from
		}
		first, firstErr := strconv.Atoi(strings.TrimSpace(from))
		last, lastErr := strconv.Atoi(strings.TrimSpace(to))
		if errors.Join(firstErr, lastErr) != nil || first < 1 || last < first || last > lastView {
			return fmt.Errorf("%q is not a view or a rising range of views; count from 1, as in 1,5-7", part)
		}
		for view := first; view <= last; view++ {
			*l = append(*l, view-1)
		}
	}
	slices.Sort(*l)
	*l = slices.Compact(*l)
	return nil
}

// regionValue is a flag's part of the field.
type regionValue recon.Region

func (r *regionValue) Type() string { return "X,Y,WIDTH,HEIGHT" }

func (r *regionValue) String() string {
	if *r == (regionValue{}) {
		return ""
	}
	return fmt.Sprintf("%d,%d,%d,%d", r.X, r.Y, r.Width, r.Height)
}

func (r *regionValue) Set(text string) error {
	if _, err := fmt.Sscanf(text+"\n", "%d,%d,%d,%d\n", &r.X, &r.Y, &r.Width, &r.Height); err != nil {
		return errors.New("give four whole numbers, as in 100,200,256,256")
	}
	return nil
}
