package main

import (
	"fmt"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/measure"
	"github.com/unwedge/unwedge/viewer/render"
)

const maxFigureRows = 8

// figureFlags holds the flags of the slices command that shape a figure.
type figureFlags struct {
	wanted, separate bool
	point            []int
	labels           []string
	anglesPath       string
}

func (f *figureFlags) register(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.BoolVar(&f.wanted, "figure", false, "write a labelled figure, even of one volume")
	flags.IntSliceVar(&f.point, "point", nil, "where a figure's slices cross, as `X,Y,Z` from 1 (default: the centre)")
	flags.StringArrayVar(&f.labels, "label", nil, "a row's `TITLE`, once for each volume (default: its file's name)")
	flags.StringVar(&f.anglesPath, "angles", "", "`FILE` of tilt angles, to draw the measured range in a figure")
	flags.BoolVar(&f.separate, "separate-limits", false, "give each row its own automatic contrast, not the first's")
}

func (f *slicesFlags) writeFigure(cmd *cobra.Command, paths []string) error {
	if len(paths) > maxFigureRows || len(f.figure.labels) > len(paths) {
		return fmt.Errorf("%d volumes and %d labels; give up to %d volumes, and a label for each at most",
			len(paths), len(f.figure.labels), maxFigureRows)
	}
	if err := f.output.check(append([]string{f.figure.anglesPath}, paths...)); err != nil {
		return err
	}
	var measured render.TiltRange
	if f.figure.anglesPath != "" {
		angles, err := mrcio.ReadAngles(f.figure.anglesPath)
		if err != nil {
			return err
		}
		measured.Low, measured.High = measure.TiltRange(angles)
	}
	figure := render.Figure{}
	var first render.Grid
	for i, path := range paths {
		excerpt, err := render.NewExcerpt(path)
		if err != nil {
			return err
		}
		if i == 0 {
			first = excerpt.Grid()
			voxel, err := f.figure.pointIn(first.Shape)
			if err != nil {
				return naming(path, err)
			}
			figure.Point = first.Centre(voxel)
			figure.Thickness = float64(f.slab) * first.VoxelSize
		}
		readRow := excerpt.Row(excerpt.Grid().Beside(first), figure.Point, figure.Thickness)
		histogram := excerpt.Histogram()
		if err := readExcerpt(cmd, path, excerpt); err != nil {
			return err
		}
		row := readRow()
		row.Label = filepath.Base(path)
		row.Measured = measured
		if i < len(f.figure.labels) {
			row.Label = f.figure.labels[i]
		}
		if i > 0 && !f.figure.separate {
			row.Contrast = figure.Rows[0].Contrast
		} else {
			row.Contrast, err = f.contrastOf(cmd, histogram())
		}
		if err != nil {
			return err
		}
		figure.Rows = append(figure.Rows, row)
	}
	page := figure.Page()
	return writePicture(cmd, f.output.path, page.Size, func() error { return page.Write(f.output.path, page.DPI()) })
}

// pointIn returns --point counted from 0, or the centre of a shape if the flag isn't given.
func (f *figureFlags) pointIn(shape [3]int) (point [3]int, err error) {
	for axis, size := range shape {
		switch {
		case f.point == nil:
			point[axis] = size / 2
		case len(f.point) == len(shape) && f.point[axis] >= 1 && f.point[axis] <= size:
			point[axis] = f.point[axis] - 1
		default:
			return point, fmt.Errorf("--point %v is not in the volume; give X,Y,Z from 1,1,1 to %d,%d,%d",
				f.point, shape[0], shape[1], shape[2])
		}
	}
	return point, nil
}
