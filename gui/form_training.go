package gui

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/unwedge/unwedge/gui/internal/session"
	"github.com/unwedge/unwedge/recon"
)

// trialSide is the size of the region that is suggested while the whole field is in view.
const trialSide = 256

// showAdvanced asks for the settings that few need.
func (w *window) showAdvanced(settings recon.Settings, store func(recon.Settings)) {
	memory := float64(settings.Memory) / (1 << 30)
	run := page{"Run", []option{
		wholeOption("Seed", "The same seed gives the same volume.", "0", &settings.Seed),
		wholeOption("Steps", "How long to train, in place of the preset.", "From the preset", &settings.Steps),
		choiceOption("Origin", "Where the header puts the first voxel.", &settings.Origin, []recon.Origin{"", recon.OriginIMOD}, "The stack's", "As IMOD does"),
		wholeOption("Threads", "Fewer leave room for other programs.", "All cores", &settings.Threads),
		numberOption("Memory", "In GiB. A job that can't fit is refused at the start.", automatic, &memory),
	}}
	method := page{"Method", []option{
		choiceOption("Recipe", "As published is slower, and has no fit to the views.", &settings.Recipe, []recon.Recipe{"", recon.RecipePaper}, "Unwedge's", "As published"),
		choiceOption("Network", "The published one is far larger.", &settings.Network, []recon.Network{"", recon.NetworkPaper}, "The recipe's", "As published"),
		wholeOption("Channels", "Of the network's first level.", automatic, &settings.Channels),
		wholeOption("Depth", "How often the network halves the resolution.", automatic, &settings.Depth),
		wholeOption("Patch", "The side of a training cube, in voxels.", automatic, &settings.Patch),
	}}
	w.showForm("Advanced settings", "The defaults suit nearly all data.", "Apply", func() error {
		if memory < 0 || memory > 1<<20 {
			return errors.New("the memory is out of range; give it in GiB, or nothing for the default")
		}
		settings.Memory = int64(memory * (1 << 30))
		err := settings.Check()
		if err == nil {
			store(settings)
		}
		return err
	}, run, method)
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
		wholeOption("First x", "Counted from 1, as in the status bar.", "1", &left), wholeOption("First y", "", "1", &bottom),
		wholeOption("Width", "In voxels.", "To the edge", &region.Width), wholeOption("Height", "", "To the edge", &region.Height),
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
