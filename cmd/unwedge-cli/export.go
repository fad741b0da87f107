package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"image"
	"math"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/record"
	"github.com/unwedge/unwedge/recon/setting"
	"github.com/unwedge/unwedge/viewer/render"
)

type exportFlags struct {
	output     outputFlags
	ranges     [3]string
	conversion mrcio.Conversion
}

func newExportCommand() *cobra.Command {
	var f exportFlags
	cmd := &cobra.Command{
		Use:   "export VOLUME.mrc -o OUT.mrc|OUT.tif|OUT.zarr|OUT.gif",
		Short: "Write a volume for another program: cropped, binned, inverted or in fewer bits",
		Long: "Writes MRC, a TIFF stack, OME-Zarr, or a movie through z as GIF. It crops first, and then bins. An MRC file's\n" +
			"origin keeps each feature in its place. If values are rescaled, the file's label says how to get them back.",
		Example: "  unwedge-cli export refined.mrc -o small.mrc --bin 2 --type 8 --invert\n" +
			"  unwedge-cli export refined.mrc -o part.tif --x 101-300 --y 51-250",
		Args: takes("VOLUME.mrc"),
		RunE: f.run,
	}
	f.output.register(cmd, "the `FILE`, whose ending gives its format")
	for axis := range f.ranges {
		name := render.AxisName(axis)
		cmd.Flags().StringVar(&f.ranges[axis], name, "all", "the `RANGE` of "+name+" to keep, counted from 1, as 20-40")
	}
	addSettings(cmd,
		setting.Setting{Name: "bin", Value: setting.Whole(&f.conversion.Bin, 1, 64), Default: "1", Help: "average cubes of this side"},
		setting.Setting{Name: "invert", Value: setting.Switch(&f.conversion.Invert), Help: "make dark bright, and bright dark"},
		setting.Setting{
			Name: "type", Value: setting.Choice(&f.conversion.Type, mrcio.SampleTypes()...), Default: string(mrcio.Float32),
			Help: "floats, or integers of so many bits",
		},
	)
	return cmd
}

func (f *exportFlags) run(cmd *cobra.Command, args []string) error {
	path := args[0]
	output := f.output.path
	extension := strings.ToLower(filepath.Ext(output))
	switch {
	case !mrcio.IsTIFF(output) && !slices.Contains([]string{".mrc", ".rec", ".map", ".gif", ".zarr"}, extension):
		return fmt.Errorf("%s: its ending names no format; end it in .mrc, .tif, .zarr or .gif", output)
	case extension == ".gif" && f.conversion.Type != "":
		return errors.New("--type applies only to volumes; leave it out for a movie")
	}
	header, err := mrcio.ReadHeader(path)
	if err := cmp.Or(err, f.conversion.Check(output), f.output.check(args)); err != nil {
		return err
	}
	for axis, count := range [3]int{header.NX, header.NY, header.NZ} {
		first, last, err := parseSliceRange(f.ranges[axis], count)
		if err != nil {
			return naming(path, fmt.Errorf("--%s: %w", render.AxisName(axis), err))
		}
		f.conversion.Ranges[axis] = [2]int{first, last + 1}
	}
	const bytesAVoxel = 8 // for the volume, and its crop or its frames
	volume, err := readVolume(path, bytesAVoxel)
	if err != nil {
		return err
	}
	volume, err = f.conversion.Cut(volume)
	if err := cmp.Or(err, cmd.Context().Err()); err != nil {
		return naming(path, err)
	}
	if extension == ".gif" {
		err = writeMovie(cmd.Context(), output, volume, f.conversion.Invert)
	} else {
		encoding := mrcio.Conversion{Invert: f.conversion.Invert, Type: f.conversion.Type}
		err = record.SaveConverted(output, volume, "Unwedge: exported from "+filepath.Base(path), encoding)
	}
	if err == nil {
		sayWrote(cmd, output, volume)
	}
	return err
}

func writeMovie(ctx context.Context, path string, volume *mrcio.Volume, invert bool) error {
	contrast := render.NewHistogram(volume.Data).Auto
	scale := min(1, render.MaxMovieSide/float64(max(volume.NX, volume.NY)))
	contrast.Invert = invert
	size := image.Pt(int(math.Ceil(scale*float64(volume.NX))), int(math.Ceil(scale*float64(volume.NY))))
	frame := func(z int) (*image.RGBA, error) { return render.Whole(volume, z, contrast).Image(size), nil }
	return render.WriteMovie(ctx, path, volume.NZ, frame)
}
