package main

import (
	"cmp"
	"errors"
	"fmt"
	"image"
	"math"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/unwedge/unwedge/recon"
	"github.com/unwedge/unwedge/recon/setting"
	"github.com/unwedge/unwedge/viewer/render"
)

var planesByName = map[string]render.Plane{"xy": render.XY, "xz": render.XZ, "yz": render.YZ}

type slicesFlags struct {
	output       outputFlags
	plane, which string
	slab, bits   int
	contrast     render.Contrast
	figure       figureFlags
}

func newSlicesCommand() *cobra.Command {
	var f slicesFlags
	cmd := &cobra.Command{
		Use:   "slices VOLUME.mrc [OTHER.mrc...] -o OUT.png",
		Short: "Write slices of a volume, or a figure that compares volumes",
		Long: "Writes the pictures that the window exports. One volume gives grey PNG slices, one pixel a voxel, with y up.\n" +
			"Several volumes, --figure, or an output in .svg or .pdf give a labelled figure with a row for each.",
		Example: "  unwedge-cli slices refined.mrc -o slice.png --plane xz --slices 20-40\n" +
			"  unwedge-cli slices wbp.mrc refined.mrc -o comparison.png",
		Args: takes("VOLUME.mrc..."),
		RunE: f.run,
	}
	f.output.register(cmd, "the PNG, SVG or PDF `FILE`; a range of slices adds their numbers to its name")
	addSettings(cmd, setting.Setting{
		Name: "plane", Value: setting.Choice(&f.plane, "xy", "xz", "yz"), Default: "xy", Help: "the slices' plane",
	})
	flags := cmd.Flags()
	flags.StringVar(&f.which, "slices", "", "a `RANGE` counted from 1, as 7, 20-40 or all (default: the middle one)")
	flags.IntVar(&f.slab, "slab", 1, "average `N` slices about each")
	flags.IntVar(&f.bits, "bits", 8, "8 or 16 `BITS` a pixel")
	flags.Float64Var(&f.contrast.Black, "black", 0, "the `VALUE` shown as black (default: automatic)")
	flags.Float64Var(&f.contrast.White, "white", 0, "the `VALUE` shown as white (default: automatic)")
	flags.BoolVar(&f.contrast.Invert, "invert", false, "swap black and white")
	f.figure.register(cmd)
	return cmd
}

func (f *slicesFlags) run(cmd *cobra.Command, paths []string) error {
	extension := strings.ToLower(filepath.Ext(f.output.path))
	if !slices.Contains(render.FigureExtensions(), extension) {
		return fmt.Errorf("%s: the output is a picture; give a name that ends in .png, or for a figure in .svg or .pdf", f.output.path)
	}
	asFigure := f.figure.wanted || len(paths) > 1 || extension != ".png"
	if err := f.check(cmd, asFigure); err != nil {
		return err
	}
	if asFigure {
		return f.writeFigure(cmd, paths)
	}
	return f.writeSlices(cmd, paths[0])
}

// writeSlices reads the file once for each group of slices, and holds only that group in memory.
func (f *slicesFlags) writeSlices(cmd *cobra.Command, path string) error {
	const groupVoxels = 32 << 20
	excerpt, err := render.NewExcerpt(path)
	if err != nil {
		return err
	}
	plane := planesByName[cmp.Or(f.plane, "xy")]
	shape := excerpt.Shape()
	across, up, through := plane.Axes()
	first, last, err := parseSliceRange(f.which, shape[through])
	if err != nil {
		return naming(path, err)
	}
	outputs := render.SlicePaths(f.output.path, first, last)
	// One lock covers the whole range, which may have more files than a process can hold open.
	if err := cmp.Or(f.output.claim(f.output.path), checkOutputs(outputs, []string{path}, f.output.force)); err != nil {
		return err
	}
	histogram := excerpt.Histogram()
	group := max(1, groupVoxels/(shape[across]*shape[up]))
	for start := first; start <= last; start += group {
		end := min(start+group-1, last)
		block := excerpt.Slices(plane, start, end, f.slab)
		if err := readExcerpt(cmd, path, excerpt); err != nil {
			return err
		}
		contrast, err := f.contrastOf(cmd, histogram())
		for index := start; index <= end && err == nil; index++ {
			output := outputs[index-first]
			picture := render.SliceImage(block.Section(plane, index, f.slab), contrast, f.bits == 16)
			err = writePicture(cmd, output, picture.Bounds().Size(), func() error { return render.WritePNG(output, picture) })
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func readExcerpt(cmd *cobra.Command, path string, excerpt *render.Excerpt) error {
	if err := recon.CheckMemory(path, excerpt.Bytes()); err != nil {
		return err
	}
	return excerpt.Read(cmd.Context())
}

func (f *slicesFlags) check(cmd *cobra.Command, asFigure bool) error {
	misplaced, remedy := []string{"point", "label", "angles", "separate-limits"}, "only to a figure; add --figure"
	if asFigure {
		misplaced, remedy = []string{"plane", "slices", "bits"}, "only to plain slices, as PNG; a figure takes --point"
	}
	for _, name := range misplaced {
		if cmd.Flags().Changed(name) {
			return fmt.Errorf("--%s applies %s", name, remedy)
		}
	}
	switch {
	case f.bits != 8 && f.bits != 16:
		return fmt.Errorf("--bits is %d; give 8 or 16", f.bits)
	case f.slab < 1:
		return fmt.Errorf("--slab is %d; give 1 or more", f.slab)
	}
	return nil
}

// contrastOf returns a volume's automatic black and white levels, except where the flags give others.
func (f *slicesFlags) contrastOf(cmd *cobra.Command, histogram *render.Histogram) (render.Contrast, error) {
	contrast := f.contrast
	if !cmd.Flags().Changed("black") {
		contrast.Black = histogram.Auto.Black
	}
	if !cmd.Flags().Changed("white") {
		contrast.White = histogram.Auto.White
	}
	if span := contrast.White - contrast.Black; span > 0 && !math.IsInf(span, 0) {
		return contrast, nil
	}
	return contrast, fmt.Errorf("black is %.4g and white %.4g; give a finite --black below --white", contrast.Black, contrast.White)
}

// parseSliceRange returns the ends of a range among count slices, counted from 0.
func parseSliceRange(text string, count int) (first, last int, err error) {
	switch text {
	case "":
		return count / 2, count / 2, nil
	case "all":
		return 0, count - 1, nil
	}
	from, to, isRange := strings.Cut(text, "-")
	if !isRange {
		to = from
	}
	first, firstErr := strconv.Atoi(from)
	last, lastErr := strconv.Atoi(to)
	if errors.Join(firstErr, lastErr) != nil || first < 1 || last < first || last > count {
		return 0, 0, fmt.Errorf("there are no slices %q; give a number or a rising range within 1-%d, or all", text, count)
	}
	return first - 1, last - 1, nil
}

// writePicture calls write, unless the command has been interrupted, and reports the file.
func writePicture(cmd *cobra.Command, path string, size image.Point, write func() error) error {
	if err := cmd.Context().Err(); err != nil {
		return err
	}
	if err := write(); err != nil {
		return err
	}
	say(cmd, "Wrote %s (%d x %d)", path, size.X, size.Y)
	return nil
}
