package gui

import (
	"cmp"
	"fmt"

	"github.com/unwedge/unwedge/gui/internal/session"
	"github.com/unwedge/unwedge/recon"
)

// trialSide is the size of the region that is suggested while the whole field is in view.
const trialSide = 256

// showAdvanced asks for the settings that few need.
func (w *window) showAdvanced(settings recon.Settings, store func(recon.Settings)) {
	f := settingsForm{w: w, table: recon.Table(nil, &settings)}
	var training []string
	for _, row := range f.table {
		if row.Group == "Training" && row.Name != "preset" {
			training = append(training, row.Name)
		}
	}
	w.showForm("Advanced settings", "The defaults suit nearly all data.", "Apply", func() error {
		err := settings.Check()
		if err == nil {
			store(settings)
		}
		return err
	}, f.page("Run", append(training, "origin", "threads", "memory")...), f.page("Method", "recipe", "network", "channels", "depth", "patch", "batch-size", "learning-rate"),
		f.page("CTF and gold", "ctf", "deconv-strength", "deconv-falloff", "deconv-highpass", "erase-gold"))
}

// showRegion asks for a part of the field, and suggests the part in view.
func (w *window) showRegion() {
	s := w.session
	width, height := s.Input.Series.FieldSize()
	region := w.regionInView()
	left, bottom := region.X+1, region.Y+1
	w.showForm("Try a region", "A part of the field refines sooner. Zoom in first, and the part in view is filled in here.", "Apply", func() error {
		region.X, region.Y = cmp.Or(left, 1)-1, cmp.Or(bottom, 1)-1
		if max(region.Width, 1) > width-region.X || max(region.Height, 1) > height-region.Y {
			return fmt.Errorf("the region reaches outside the field of %d × %d; give one within it", width, height)
		}
		w.setRegion(region)
		return nil
	}, page{options: []option{
		wholeOption("First x", "counted from 1, as in the status bar", "1", &left), wholeOption("First y", "likewise", "1", &bottom),
		wholeOption("Width", "in voxels", "To the edge", &region.Width), wholeOption("Height", "in voxels", "To the edge", &region.Height),
	}})
}

func (w *window) setRegion(region recon.Region) {
	w.view.ShowAll()
	w.session.Configure(func(settings *recon.Settings) { settings.Region = region })
}

func (w *window) regionInView() recon.Region {
	current, wbp := w.session.Settings.Region, w.session.Layer(session.LayerWBP)
	if wbp == nil || w.view.Zoom <= 1 && current != (recon.Region{}) {
		return current
	}
	grid := w.view.GridOf(wbp.Viewed())
	shape, point := grid.Shape, grid.Voxel(w.view.Point)
	var start, size [2]int
	for axis := range 2 {
		size[axis] = min(trialSide, shape[axis]/2)
		if w.view.Zoom > 1 {
			size[axis] = min(int(float64(max(shape[0], shape[1]))/w.view.Zoom), shape[axis])
			point[axis] = grid.Voxel(w.view.Centre)[axis]
		}
		start[axis] = max(min(point[axis]-size[axis]/2, shape[axis]-size[axis]), 0)
	}
	return recon.Region{X: current.X + start[0], Y: current.Y + start[1], Width: size[0], Height: size[1]}
}
