package main

import (
	"encoding/json"
	"fmt"
	"io"
	"math"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/locate"
	"github.com/unwedge/unwedge/recon/model"
)

// report is the description of a file, which info prints as text or as JSON.
type report interface{ print(w io.Writer) }

// describer reads a file of one kind.
type describer func(path string) (report, error)

func newInfoCommand() *cobra.Command {
	var asJSON, headerOnly bool
	cmd := &cobra.Command{
		Use:   "info FILE",
		Short: "Describe any file that Unwedge reads",
		Args:  takes("FILE"),
		RunE: func(cmd *cobra.Command, args []string) error {
			describe := describerOf(args[0])
			if describe == nil {
				describe = func(path string) (report, error) { return describeMRC(cmd, path, headerOnly) }
			}
			found, err := describe(args[0])
			if err != nil {
				return err
			}
			if !asJSON {
				found.print(cmd.OutOrStdout())
				return nil
			}
			encoder := json.NewEncoder(cmd.OutOrStdout())
			encoder.SetIndent("", "  ")
			return encoder.Encode(found)
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	cmd.Flags().BoolVar(&headerOnly, "header-only", false, "don't read the data for their statistics")
	return cmd
}

// describerOf chooses the describer for a file. It returns nil for an MRC file, which may have any name.
func describerOf(path string) describer {
	if model.IsCheckpoint(path) {
		return describeCheckpoint
	}
	name := strings.ToLower(filepath.Base(path))
	if strings.HasPrefix(name, "ctf") && strings.HasSuffix(name, ".com") {
		return describeCTFCom
	}
	if filepath.Ext(name) == ".star" && mrcio.IsProject(path) {
		return describeRelion
	}
	if describe := describersByEnding[filepath.Ext(name)]; describe != nil {
		return describe
	}
	return describersByKind[locate.KindOf(path)]
}

var describersByEnding = map[string]describer{
	".yaml": describeDDWConfig, ".yml": describeDDWConfig, ".model": describeModel, ".ckpt": describeModel,
	".json": describeRecord, ".unwedge": describeProject, ".star": describePoints, ".mod": describePoints,
	".eer": describeEER, ".gain": describeGain, ".dm4": describeGain,
	".zfac": describeZFactors, ".txt": describeText, ".csv": describeText, ".xml": describeWarp,
}

var describersByKind = map[locate.Kind]describer{
	locate.Angles: describeTilts, locate.XTilts: describeTilts, locate.Transforms: describeTransforms,
	locate.AreTomo: describeAreTomo, locate.Mdoc: describeMdoc, locate.TiltCom: describeTiltCom, locate.Defocus: describeDefocus,
}

// describeText tells a file's kind by its contents, since programs and people end many kinds of file in .txt.
// Tilt angles have both signs, whereas the positions in a list of points are positive.
func describeText(path string) (report, error) {
	if locate.IsDefocus(path) {
		return describeDefocus(path)
	}
	if locate.NamedDefects(path) {
		return describeDefects(path)
	}
	if mrcio.IsPointTable(path) {
		return describePoints(path)
	}
	isNegative := func(row mrcio.DefocusRow) bool { return row.Tilt() < 0 }
	defocus, defocusErr := mrcio.ReadDefocus(path)
	if defocusErr == nil && (defocus.IMODVersion != 1 || slices.ContainsFunc(defocus.Rows, isNegative)) {
		return describeDefocus(path)
	}
	angles, err := mrcio.ReadAngles(path)
	mayBeAngles := err == nil && !slices.ContainsFunc(angles, func(angle float64) bool { return math.Abs(angle) > 360 })
	if mayBeAngles && (slices.Min(angles) < 0 || locate.NamedAngles(path)) {
		return describeTilts(path)
	}
	if points, err := describePoints(path); err == nil {
		return points, nil
	}
	if err == nil && !mayBeAngles { // Its numbers are too large for angles, so it may be a damaged defocus file.
		return describeDefocus(path)
	}
	return describeTilts(path)
}

// pointsReport describes a file of points.
type pointsReport struct {
	Kind      string   `json:"kind"`
	Points    int      `json:"points"`
	Tomograms []string `json:"tomograms,omitempty"`
}

func describePoints(path string) (report, error) {
	survey, err := mrcio.SurveyPoints(path)
	return pointsReport{"points", survey.Points, survey.Tomograms}, err
}

func (r pointsReport) print(w io.Writer) {
	const mostNames = 6
	printField(w, "Kind", "%s", r.Kind)
	printField(w, "Points", "%d", r.Points)
	if r.Tomograms != nil {
		printField(w, "Tomograms", "%d: %q", len(r.Tomograms), r.Tomograms[:min(len(r.Tomograms), mostNames)])
	}
}

func printField(w io.Writer, name, format string, args ...any) {
	fmt.Fprintf(w, "%-17s%s\n", name, fmt.Sprintf(format, args...))
}

func printAngles(w io.Writer, angles []float64) {
	if len(angles) > 0 {
		printField(w, "Tilt angles", "%d, from %.4g° to %.4g°", len(angles), slices.Min(angles), slices.Max(angles))
	}
}
