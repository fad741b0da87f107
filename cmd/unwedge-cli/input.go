package main

import (
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/unwedge/unwedge/recon"
)

// openSeries loads a series, and tells standard error what it used, did and warns of.
func (c *choices) openSeries(cmd *cobra.Command, path string) (*recon.Series, error) {
	raw, err := recon.Open(cmd.Context(), path, c.options)
	if err != nil {
		return nil, withFlagHint(err)
	}
	work, display, started := recon.Work{For: c.openFor, Threads: c.settings.Threads}, newProgressDisplay(cmd), time.Now()
	work.OnProgress = func(fraction float64) {
		if elapsed := time.Since(started); elapsed > time.Second && fraction > 0 {
			display.progress(recon.Progress{
				Stage: "preparing the views", Fraction: fraction, Remaining: time.Duration(float64(elapsed) * (1 - fraction) / fraction),
			})
		}
	}
	series, err := recon.Prepare(cmd.Context(), raw, work)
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

// withFlagHint names the flag that gets past a refusal of the input.
func withFlagHint(err error) error {
	for cause, hint := range map[error]string{
		recon.ErrNoAngles:      "; name the file with --angles",
		recon.ErrRadians:       ", with --angle-unit radians or --angle-unit degrees",
		recon.ErrAngleRange:    " (--tilt-offset or --angle-unit degrees)",
		recon.ErrNoTiltAxis:    "; give it with --tilt-axis",
		recon.ErrNoDose:        "; give each view's with --dose",
		recon.ErrAngleConflict: " (--angles)",
		recon.ErrPixelSize:     " with --pixel-size",
		recon.ErrNoVoltage:     " with --voltage",
		recon.ErrContradicted:  " (--insist)",
		recon.ErrNoWedge:       ", with --wedge or --angles",
	} {
		if errors.Is(err, cause) {
			return fmt.Errorf("%w%s", err, hint)
		}
	}
	return err
}
