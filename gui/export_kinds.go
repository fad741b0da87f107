package gui

import (
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"fyne.io/fyne/v2"

	"github.com/unwedge/unwedge/gui/internal/chart"
	"github.com/unwedge/unwedge/gui/internal/session"
	"github.com/unwedge/unwedge/viewer"
	"github.com/unwedge/unwedge/viewer/render"
)

var notInNames = regexp.MustCompile(`[^\pL\pN.+-]+`)

// slug is a layer's name as part of a file's.
func slug(name string) string {
	if name == session.LayerRefined {
		return "ddw"
	}
	return strings.ToLower(strings.Trim(notInNames.ReplaceAllString(strings.TrimSuffix(name, filepath.Ext(name)), "_"), "_"))
}

// layerChoice lists some layers, with the refined volume or else the first chosen.
func layerChoice(names []string) *choice {
	return newChoice(max(slices.Index(names, session.LayerRefined), 0), names...)
}

func (w *window) exportSlices() {
	var names []string
	sides := map[string]int{}
	for side, layer := range w.session.Shown() {
		if layer != nil && !slices.Contains(names, layer.ID) {
			names, sides[layer.ID] = append(names, layer.ID), side
		}
	}
	d, source := w.newExportDialog(), layerChoice(names)
	planes := newChoice(int(min(w.stage.current.aspect, viewer.Fourier)%viewer.Fourier), render.XY.String(), render.XZ.String(), render.YZ.String())
	depth := newChoice(0, "8 bits", "16 bits")
	first, last, extent := newField(), newField(), newText("", mutedText)
	sectionShown := func() (section render.Section, count int) {
		plane := render.Plane(planes.SelectedIndex())
		_, _, through := plane.Axes()
		picture := w.view.Source(sides[source.Selected])
		return picture.Section(w.view.Through(plane)), picture.Grid.Shape[through]
	}
	update := func(string) {
		current, count := sectionShown()
		number := strconv.Itoa(max(min(current.Index+1, count), 1))
		first.SetText(number)
		last.SetText(number)
		extent.set(fmt.Sprintf("of %d", count))
		d.suggest("_" + slug(source.Selected) + "_" + strings.ToLower(planes.Selected) + ".png")
	}
	source.OnChanged, planes.OnChanged = update, update
	update("")
	options := []fyne.CanvasObject{
		labelled("Volume", source), labelled("Plane", planes),
		labelled("Slices", rangeRow(first, last, extent)),
		labelled("Depth", depth),
	}
	d.show("Export slices", "Grey PNG, one pixel a voxel, with the contrast and slab on screen.", options, func() (session.Export, error) {
		chosen, count := sectionShown()
		from, to, err := typedRange("slices", first, last, count)
		if err != nil {
			return session.Export{}, err
		}
		chosen.Index = from - 1
		path, err := d.path(".png")
		return session.SlicesExport(path, chosen, to-1, w.view.Contrast(sides[source.Selected]), depth.SelectedIndex() == 1), err
	})
}

func (w *window) exportPlots() {
	d, format := w.newExportDialog(), newChoice(0, "PNG", "SVG")
	d.suggest("_plot")
	help := "Each plot that has data, with its numbers beside it as CSV."
	d.show("Export the plots", help, []fyne.CanvasObject{labelled("Format", format)}, func() (session.Export, error) {
		stem, err := d.path()
		extension := "." + strings.ToLower(format.Selected)
		var export session.Export
		charts := w.charts()
		all := append(charts[:], chart.Profile(w.view.Profile()))
		for _, pair := range w.seriesCharts() {
			all = append(all, pair[:]...)
		}
		for _, plot := range all {
			if len(plot.Curves) > 0 {
				base := strings.TrimSuffix(stem, extension) + "_" + plot.Slug
				export.Add(base+extension, plot.Write)
				export.Add(base+".csv", plot.Write)
			}
		}
		return export, err
	})
}

func (w *window) exportModel() {
	d := w.newExportDialog()
	d.suggest(session.ModelExtension)
	d.show("Save the model", "It refines other series of like content and pixel size, with no training.", nil, func() (session.Export, error) {
		path, err := d.path(session.ModelExtension)
		return w.session.Training.ModelExport(path), err
	})
}
