package main

import (
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"github.com/unwedge/unwedge/recon"
)

// inputFlags holds the flags that say how to open and prepare a tilt series.
type inputFlags struct {
	options recon.OpenOptions
}

// register adds the flags that name files, and those of registerPreparation.
func (f *inputFlags) register(cmd *cobra.Command) {
	flags, options := cmd.Flags(), &f.options
	flags.StringVar(&options.AnglesPath, "angles", "", "`FILE` of tilt angles: a list, an .mdoc or an .aln (default: found beside the stack)")
	flags.StringVar(&options.AlignmentPath, "align-file", "", "the .xf or .aln `FILE` (default: found beside the stack)")
	flags.StringVar(&options.MdocPath, "mdoc", "", "the .mdoc `FILE` (default: found beside the stack)")
	flags.StringVar(&options.TiltComPath, "tilt-com", "", "IMOD's tilt.com `FILE` (default: found beside the stack)")
	flags.StringVar(&options.OddPath, "odd", "", "a `STACK` from the odd movie frames; the main one is then from the even frames")
	f.registerPreparation(cmd)
}

// registerPreparation adds the flags that can serve many series at once.
func (f *inputFlags) registerPreparation(cmd *cobra.Command) {
	flags, options := cmd.Flags(), &f.options
	choiceFlag(cmd, &options.AngleUnit, "angle-unit", "", []recon.AngleUnit{recon.Degrees, recon.Radians}, "take the angles as written, in this unit")
	choiceFlag(cmd, &options.Alignment, "align", recon.AlignmentAuto,
		[]recon.Alignment{recon.AlignmentAuto, recon.AlignmentNone, recon.AlignmentFile, recon.AlignmentCoarse}, "how to align the views")
	flags.Var(optionalNumber{&options.TiltAxis}, "tilt-axis", "the axis's angle from y in `DEGREES`, for a raw stack with no alignment file (default: from the .mdoc)")
	flags.Var(optionalNumber{&options.TiltOffset}, "tilt-offset", "`DEGREES` to add to each angle (default: from tilt.com)")
	flags.Var(optionalNumber{&options.XAxisTilt}, "x-axis-tilt", "the specimen's tilt about x in `DEGREES` (default: minus tilt.com's XAXISTILT)")
	flags.Var(optionalNumber{&options.ZShift}, "z-shift", "`VOXELS` from the tilt axis up to the volume's centre (default: from tilt.com)")
	flags.IntVar(&options.Bin, "bin", 0, "bin the views by `N` (default: 1, or 10 to 15 Å a pixel for a large raw stack)")
	flags.Float64Var(&options.PixelSize, "pixel-size", 0, "the pixel size before binning, in `ANGSTROMS` (default: from the header or the .mdoc)")
	guesses := []recon.Guess{recon.GuessAuto, recon.GuessYes, recon.GuessNo}
	choiceFlag(cmd, &options.Counts, "counts", recon.GuessAuto, guesses, "take the logarithm, as for detector counts")
	choiceFlag(cmd, &options.HotPixels, "hot-pixels", recon.GuessAuto, guesses, "replace hot and dead pixels")
	choiceFlag(cmd, &options.DarkViews, "dark-views", recon.GuessAuto, guesses, "leave out dark views")
	registerInsist(cmd, &options.Insist)
	flags.BoolVar(&options.DoseWeight, "dose-weight", false, "weight the views by their accumulated dose")
	flags.Float64Var(&options.DosePerView, "dose", 0, "each view's `DOSE` in e/Å², which turns on --dose-weight (default: from the .mdoc or _TLT.txt)")
}

func registerInsist(cmd *cobra.Command, insist *bool) {
	cmd.Flags().BoolVar(insist, "insist", false, "take the files and the flags at their word, even where the data contradict them")
}

// openOptions returns what the flags say, for a command that may be interrupted.
func (f *inputFlags) openOptions(cmd *cobra.Command) recon.OpenOptions {
	options := f.options
	options.DoseWeight = options.DoseWeight || options.DosePerView != 0
	options.Threads, _ = cmd.Flags().GetInt("threads") // A command without the flag uses all cores.
	options.Interrupted = cmd.Context().Err
	return options
}

// open loads the series, and tells standard error what it used, did and warns of.
func (f *inputFlags) open(cmd *cobra.Command, path string) (*recon.Series, error) {
	options, display, started := f.openOptions(cmd), newProgressDisplay(cmd), time.Now()
	options.OnProgress = func(fraction float64) {
		if elapsed := time.Since(started); elapsed > time.Second && fraction > 0 {
			display.progress(recon.Progress{
				Stage: "preparing the views", Fraction: fraction, Remaining: time.Duration(float64(elapsed) * (1 - fraction) / fraction),
			})
		}
	}
	series, err := recon.Open(path, options)
	display.clear()
	if err != nil {
		return nil, withFlagHint(err)
	}
	describeInput(cmd, series.Sources, series.Steps, series.Warnings)
	return series, nil
}

func describeInput(cmd *cobra.Command, sources []recon.Source, steps, warnings []string) {
	for _, source := range sources {
		fmt.Fprintln(cmd.ErrOrStderr(), "Using", source)
	}
	for _, step := range steps {
		fmt.Fprintln(cmd.ErrOrStderr(), "Prepared:", step)
	}
	for _, warning := range warnings {
		warn(cmd, warning)
	}
}

// withFlagHint names the flag that gets past an error of opening.
func withFlagHint(err error) error {
	for cause, hint := range map[error]string{
		recon.ErrNoAngles:      "; name the file with --angles",
		recon.ErrRadians:       ", with --angle-unit radians or --angle-unit degrees",
		recon.ErrAngleRange:    " (--tilt-offset or --angle-unit degrees)",
		recon.ErrNoTiltAxis:    "; give it with --tilt-axis",
		recon.ErrNoDose:        "; give each view's with --dose",
		recon.ErrAngleConflict: " (--angles)",
		recon.ErrPixelSize:     " with --pixel-size",
		recon.ErrContradicted:  " (--insist)",
		recon.ErrNoWedge:       ", with --wedge or --angles",
	} {
		if errors.Is(err, cause) {
			return fmt.Errorf("%w%s", err, hint)
		}
	}
	return err
}

// optionalNumber is a flag's value for which 0 isn't the same as none.
type optionalNumber struct{ target **float64 }

func (n optionalNumber) Type() string { return "NUMBER" }

func (n optionalNumber) String() string {
	if *n.target == nil {
		return ""
	}
	return strconv.FormatFloat(**n.target, 'g', -1, 64)
}

func (n optionalNumber) Set(text string) error {
	value, err := strconv.ParseFloat(text, 64)
	if err != nil {
		return errors.New("it is not a number")
	}
	*n.target = &value
	return nil
}
