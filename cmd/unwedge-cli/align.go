package main

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/mrcio/safefile"
	"github.com/unwedge/unwedge/recon"
	"github.com/unwedge/unwedge/recon/evidence"
	"github.com/unwedge/unwedge/recon/exchange"
	"github.com/unwedge/unwedge/recon/locate"
	"github.com/unwedge/unwedge/recon/setting"
)

type alignFlags struct {
	choices
	output outputFlags
	asJSON bool
}

func newAlignCommand() *cobra.Command {
	var f alignFlags
	cmd := &cobra.Command{
		Use:   "align STACK -o DIR",
		Short: "Align and position a tilt series, and write IMOD's files",
		Long: `STACK is a tilt series or its folder. DIR gets NAME.xf, NAME.tlt, newst.com and tilt.com, which IMOD can
use as they are, and NAME_residuals.csv. If the views are distorted, it gets NAMElocal.xf too.`,
		Example: `  unwedge-cli align TS_01.mrc -o aligned
  unwedge-cli align TS_01.mrc -o better --align refine`,
		Args: takes("STACK"),
		RunE: f.run,
	}
	f.output.register(cmd, "the `DIR` to write in")
	cmd.Flags().BoolVar(&f.asJSON, "json", false, "print the alignment and the positioning as JSON")
	table := f.within(setting.Series)
	for _, name := range []string{
		"align", "align-file", "tilt-axis", "position", "thickness", "z-shift", "tilt-offset", "x-axis-tilt",
		"angles", "angle-unit", "mdoc", "tilt-com", "gain", "defects", "pixel-size", "insist",
		"bin", "counts", "hot-pixels", "dark-views", "threads", "memory",
	} {
		row := table.Named(name)
		switch name {
		case "align":
			row.Default = string(recon.AlignmentFine)
		case "position":
			row.Default = string(recon.PositionAuto)
		case "thickness":
			row.Unset = "from tilt.com or the positioning"
		}
		addSettings(cmd, row)
	}
	return cmd
}

// alignmentPaths are the files that the command writes.
type alignmentPaths struct {
	folder, name string
	stack        string // relative to the output folder

	transforms, angles, newstCom, tiltCom, residuals, local string
}

func newAlignmentPaths(folder, stack string) alignmentPaths {
	name := mrcio.PlainName(locate.NameOf(stack))
	stem := filepath.Join(folder, name)
	return alignmentPaths{
		folder: folder, name: name,
		transforms: stem + ".xf", angles: stem + ".tlt", residuals: stem + "_residuals.csv", local: stem + "local.xf",
		newstCom: filepath.Join(folder, "newst.com"), tiltCom: filepath.Join(folder, "tilt.com"),
	}
}

func (f *alignFlags) run(cmd *cobra.Command, args []string) error {
	f.options.Alignment = cmp.Or(f.options.Alignment, recon.AlignmentFine)
	f.options.Position = cmp.Or(f.options.Position, recon.PositionAuto)
	if err := f.settle(); err != nil {
		return err
	}
	inputs, err := recon.InputFiles(args[0], f.options)
	if err != nil {
		return err
	}
	if err := f.output.makeFolder(); err != nil {
		return err
	}
	paths := newAlignmentPaths(f.output.path, inputs[0])
	outputs := []string{paths.transforms, paths.angles, paths.newstCom, paths.tiltCom, paths.residuals, paths.local}
	if err := f.output.checkAll(outputs, inputs); err != nil {
		return err
	}
	f.openFor = &recon.Reservation{Job: recon.Job{Settings: f.settings}, OnlyPrepares: true}
	series, err := f.openSeries(cmd, args[0], paths.transforms)
	if err != nil {
		return err
	}
	paths.stack = safefile.Relative(f.output.path, series.Raw.StackPaths()[0]) // IMOD needs the sums of movies.
	written, err := saveAlignment(paths, series, f.settings)
	if err != nil {
		return err
	}
	if plain := mrcio.PlainName(paths.stack); plain != paths.stack {
		warn(cmd, fmt.Sprintf("%s: IMOD would obey a character in the stack's path, so this file calls it %s; "+
			"link or move the stack there", paths.newstCom, plain))
	}
	if f.asJSON {
		return printJSON(cmd, struct {
			Bin       int                 `json:"bin"`
			Alignment *evidence.Alignment `json:"alignment,omitempty"`
			Position  *evidence.Position  `json:"position,omitempty"`
		}{series.Raw.Bin, series.Alignment, series.Position})
	}
	for _, path := range written {
		say(cmd, "Wrote %s", path)
	}
	return nil
}

// saveAlignment writes all the files under temporary names before it renames any, since they are only valid together.
func saveAlignment(paths alignmentPaths, series *recon.Series, settings recon.Settings) (written []string, err error) {
	a, err := series.ForIMOD(settings)
	if err != nil {
		return nil, err
	}
	writers := exchange.IMODFiles(*a, series, paths.folder, paths.name)
	writers[filepath.Base(paths.residuals)] = func(path string) error { return safefile.WriteCSV(path, residualRows(series, a)) }
	var files []safefile.Staged
	for _, name := range slices.Sorted(maps.Keys(writers)) {
		path := filepath.Join(paths.folder, name)
		written = append(written, path)
		file, err := safefile.Stage(path, writers[name])
		if err != nil {
			for _, earlier := range files {
				earlier.Discard()
			}
			return nil, err
		}
		files = append(files, file)
	}
	for _, file := range files {
		err = errors.Join(err, file.Commit())
	}
	return written, err
}

// residualRows returns the table of shifts and residuals, in the stack's pixels like the .xf file. An unknown residual is empty.
func residualRows(series *recon.Series, a *recon.IMODAlignment) [][]string {
	rows := [][]string{{"view", "angle", "used", "shift_x", "shift_y", "residual"}}
	for view, t := range a.Transforms {
		residual := ""
		if found := series.Alignment; found != nil && found.Views[view].Residual > 0 {
			residual = fmt.Sprintf("%.3f", found.Views[view].Residual*float64(series.Raw.Bin))
		}
		rows = append(rows, []string{
			fmt.Sprint(view + 1), fmt.Sprintf("%.2f", a.Angles[view]), fmt.Sprint(!slices.Contains(series.Excluded, view)),
			fmt.Sprintf("%.3f", t.D[0]), fmt.Sprintf("%.3f", t.D[1]), residual,
		})
	}
	return rows
}
