package main

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/spf13/cobra"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon"
	"github.com/unwedge/unwedge/recon/evidence"
)

// defocusReport is the output of ctf. Scripts rely on its JSON names.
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

type ctfFlags struct {
	choices
	output outputFlags
	asJSON bool
}

func newCTFCommand() *cobra.Command {
	var f ctfFlags
	cmd := &cobra.Command{
		Use:     "ctf STACK -o FILE",
		Short:   "Measure each view's defocus from its Thon rings",
		Example: "  unwedge-cli ctf TS_01.mrc -o TS_01.defocus",
		Args:    takes("STACK"),
		RunE:    f.run,
	}
	f.output.register(cmd, "the IMOD .defocus `FILE` to write")
	cmd.Flags().BoolVar(&f.asJSON, "json", false, "print JSON, with the rings and their fit")
	table := recon.Table(&f.options, &f.settings)
	for _, name := range []string{
		"voltage", "cs", "amplitude-contrast", "angles", "angle-unit", "mdoc", "pixel-size", "insist", "align-file", "tilt-axis",
		"gain", "defects", "threads",
	} {
		addSettings(cmd, table.Named(name))
	}
	return cmd
}

func (f *ctfFlags) run(cmd *cobra.Command, args []string) error {
	if err := f.settle(); err != nil {
		return err
	}
	path := args[0]
	if f.output.path != "" {
		f.options.SumsFolder = recon.SumsBeside(f.output.path)
	}
	raw, err := recon.OpenForCTF(path, f.options)
	if err != nil {
		return withFlagHint(err)
	}
	// A defocus file beside the stack is not read here, so --force may replace it.
	inputs := slices.DeleteFunc(raw.InputPaths(), func(input string) bool { return input == raw.Files.Defocus && input != path })
	if err := f.output.check(inputs); err != nil {
		return err
	}
	if raw, err = recon.SumMovies(cmd.Context(), raw, recon.Work{Threads: f.settings.Threads}); err != nil {
		return withFlagHint(err)
	}
	sources := slices.DeleteFunc(slices.Clone(raw.Sources), func(source recon.Source) bool { return source.Path == raw.Files.Defocus })
	describeInput(cmd, sources, nil, raw.Warnings)
	estimate, err := recon.MeasureCTF(cmd.Context(), raw, recon.Work{Threads: f.settings.Threads})
	if errors.Is(err, recon.ErrNoRings) {
		return fmt.Errorf("%w. Nothing was written; give the stack before binning, or reconstruct with --defocus", err)
	}
	if err != nil {
		return withFlagHint(err)
	}
	// Other programs expect a row for each view, so a view without rings gets the defocus of the nearest view with rings.
	defoci := estimate.Transfer(raw.Angles).Defoci
	if err := mrcio.WriteDefocus(f.output.path, defoci, raw.Angles, estimate.Hand); err != nil {
		return err
	}
	report := newDefocusReport(raw, estimate)
	if f.asJSON {
		return printJSON(cmd, report)
	}
	report.print(cmd, raw.Angles)
	say(cmd, "Wrote %s", f.output.path)
	return nil
}

func newDefocusReport(raw *recon.RawSeries, estimate *recon.CTFEstimate) defocusReport {
	tenths := func(value float64) float64 { return math.Round(10*value) / 10 }
	median := estimate.Transfer(raw.Angles).Median()
	report := defocusReport{
		MedianNm: tenths(median.Mean / 10), AstigmatismNm: tenths(median.Astigmatism / 10),
		Azimuth: tenths(median.Azimuth), PhaseShift: tenths(median.PhaseShift),
		Hand: estimate.Hand, Resolution: tenths(estimate.Resolution), Optics: estimate.Optics, Rings: estimate.Rings,
		Slope: evidence.SlopeOf(estimate.Hand, raw.NegatedAngles),
	}
	for _, view := range estimate.Views {
		var defocus *float64
		if view.Defocus != nil {
			defocus = new(tenths(view.Defocus.Mean / 10))
		}
		report.DefocusNm = append(report.DefocusNm, defocus)
		report.Scores = append(report.Scores, tenths(view.Score))
		report.Pooled = append(report.Pooled, view.Pooled)
	}
	return report
}

func (r defocusReport) print(cmd *cobra.Command, angles []float64) {
	say(cmd, "View   Tilt  Defocus (nm)  Score")
	for view, defocus := range r.DefocusNm {
		switch {
		case defocus == nil:
			say(cmd, "%4d %6.1f      no rings; its row has the nearest view's defocus", view+1, angles[view])
		case r.Pooled[view]:
			say(cmd, "%4d %6.1f %13.0f %6.1f  fitted with its neighbours", view+1, angles[view], *defocus, r.Scores[view])
		default:
			say(cmd, "%4d %6.1f %13.0f %6.1f", view+1, angles[view], *defocus, r.Scores[view])
		}
	}
	say(cmd, "The median defocus is %.0f nm, and the rings reach %.1f Å", r.MedianNm, r.Resolution)
	if r.AstigmatismNm > 0 {
		say(cmd, "The astigmatism is %.0f nm, with the greater defocus at %.0f° from x", r.AstigmatismNm, r.Azimuth)
	}
	if r.PhaseShift > 0 {
		say(cmd, "The phase shift is %.0f°", r.PhaseShift)
	}
	if r.Hand == 0 {
		say(cmd, "The hand is unknown, since the views show no slope of defocus about a known tilt axis")
	} else {
		say(cmd, "The hand is %s", handNames[r.Hand])
	}
	if r.Slope.IsClear() {
		say(cmd, "%s", r.Slope.Verdict())
	}
}
