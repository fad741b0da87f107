package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"

	"github.com/spf13/cobra"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon"
	"github.com/unwedge/unwedge/recon/evidence"
)

// defocusReport is what ctf prints. Its JSON names are kept for ever.
type defocusReport struct {
	DefocusNm     []*float64            `json:"defocusNm"` // null for a view with no rings
	MedianNm      float64               `json:"medianNm"`
	AstigmatismNm float64               `json:"astigmatismNm"`
	Azimuth       float64               `json:"azimuth"`
	PhaseShift    float64               `json:"phaseShift"`
	Hand          int                   `json:"hand"`
	Slope         evidence.DefocusSlope `json:"slope"`
	Resolution    float64               `json:"resolution"`
	Scores        []float64             `json:"scores"`
	Pooled        []bool                `json:"pooled"`
	recon.Optics
	Rings evidence.Rings `json:"rings"`
}

var handNames = map[int]string{1: "IMOD's", -1: "the opposite of IMOD's", 0: "unknown"}

func newCTFCommand() *cobra.Command {
	var (
		flags  choices
		output outputFlags
		asJSON bool
	)
	cmd := &cobra.Command{
		Use:     "ctf STACK -o FILE",
		Short:   "Measure each view's defocus from its Thon rings",
		Example: "  unwedge-cli ctf TS_01.mrc -o TS_01.defocus",
		Args:    takes("STACK"),
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := flags.settle(); err != nil {
				return err
			}
			return measureDefocus(cmd, args[0], flags, output, asJSON)
		},
	}
	output.register(cmd, "the IMOD .defocus `FILE` to write")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON, with the rings and their fit")
	table := recon.Table(&flags.options, &flags.settings)
	for _, name := range []string{
		"voltage", "cs", "amplitude-contrast", "angles", "angle-unit", "mdoc", "pixel-size", "insist", "align-file", "tilt-axis", "threads",
	} {
		addSettings(cmd, table.Named(name))
	}
	return cmd
}

func measureDefocus(cmd *cobra.Command, path string, flags choices, output outputFlags, asJSON bool) error {
	raw, err := recon.OpenForCTF(path, flags.options)
	if err != nil {
		return withFlagHint(err)
	}
	// An earlier estimate beside the stack is no input here, and --force may replace it.
	inputs := slices.DeleteFunc(raw.InputPaths(), func(input string) bool { return input == raw.Files.Defocus && input != path })
	if err := output.check(inputs); err != nil {
		return err
	}
	sources := slices.DeleteFunc(raw.Sources, func(source recon.Source) bool { return source.Path == raw.Files.Defocus })
	describeInput(cmd, sources, nil, raw.Warnings)
	estimate, err := recon.MeasureCTF(cmd.Context(), raw, recon.Work{Threads: flags.settings.Threads})
	if errors.Is(err, recon.ErrNoRings) {
		return fmt.Errorf("%w. Nothing was written; give the stack before binning, or reconstruct with --defocus", err)
	}
	if err != nil {
		return withFlagHint(err)
	}
	// Other programs count the rows, so a view with no rings gets one too, with the defocus of the nearest that has some.
	defoci := estimate.Transfer(raw.Angles).Defoci
	if err := mrcio.WriteDefocus(output.path, defoci, raw.Angles, estimate.Hand); err != nil {
		return err
	}
	report := newDefocusReport(raw, estimate)
	if asJSON {
		return json.NewEncoder(cmd.OutOrStdout()).Encode(report)
	}
	report.print(cmd.OutOrStdout(), raw.Angles)
	say(cmd.OutOrStdout(), "Wrote %s", output.path)
	return nil
}

func newDefocusReport(raw *recon.RawSeries, estimate *recon.CTFEstimate) defocusReport {
	tenths := func(value float64) float64 { return math.Round(10*value) / 10 }
	median := estimate.Transfer(raw.Angles).Median()
	report := defocusReport{
		MedianNm: tenths(median.Mean / 10), AstigmatismNm: tenths(median.Astigmatism / 10), Azimuth: tenths(median.Azimuth), PhaseShift: tenths(median.PhaseShift),
		Hand: estimate.Hand, Resolution: tenths(estimate.Resolution), Optics: estimate.Optics, Rings: estimate.Rings,
		Slope: evidence.SlopeOf(estimate.Hand, raw.Files.NegatedAngles),
	}
	for _, view := range estimate.Views {
		var defocus *float64
		if view.Defocus != nil {
			defocus = new(tenths(view.Defocus.Mean / 10))
		}
		report.DefocusNm, report.Scores, report.Pooled = append(report.DefocusNm, defocus), append(report.Scores, tenths(view.Score)), append(report.Pooled, view.Pooled)
	}
	return report
}

func (r defocusReport) print(w io.Writer, angles []float64) {
	say(w, "View   Tilt  Defocus (nm)  Score")
	for view, defocus := range r.DefocusNm {
		switch {
		case defocus == nil:
			say(w, "%4d %6.1f      no rings; its row has the nearest view's defocus", view+1, angles[view])
		case r.Pooled[view]:
			say(w, "%4d %6.1f %13.0f %6.1f  fitted with its neighbours", view+1, angles[view], *defocus, r.Scores[view])
		default:
			say(w, "%4d %6.1f %13.0f %6.1f", view+1, angles[view], *defocus, r.Scores[view])
		}
	}
	say(w, "The median defocus is %.0f nm, and the rings reach %.1f Å", r.MedianNm, r.Resolution)
	if r.AstigmatismNm > 0 {
		say(w, "The astigmatism is %.0f nm, with the greater defocus at %.0f° from x", r.AstigmatismNm, r.Azimuth)
	}
	if r.PhaseShift > 0 {
		say(w, "The phase shift is %.0f°", r.PhaseShift)
	}
	if r.Hand == 0 {
		say(w, "The hand is unknown, since the views show no slope of defocus about a known tilt axis")
	} else {
		say(w, "The hand is %s", handNames[r.Hand])
	}
	if r.Slope.IsClear() {
		say(w, "%s", r.Slope.Verdict())
	}
}
