package gui

import (
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"

	"github.com/unwedge/unwedge/gui/internal/pane"
	"github.com/unwedge/unwedge/gui/internal/picks"
	"github.com/unwedge/unwedge/gui/internal/session"
	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/viewer/render"
)

// meanStrip shows the mean of the boxes about the current set, under each side. It takes the plots' place.
type meanStrip struct {
	w       *window
	content *fyne.Container
	wanted  bool
	summary *text
	angles  *check
	save    *button
	panes   [2][3]*pane.Pane
}

func newMeanStrip(w *window) *meanStrip {
	m := &meanStrip{w: w, summary: newText("", valueText)}
	m.angles = w.ui.check("Use angles", func(bool) {})
	m.angles.Checked = true
	m.save = w.ui.button("Save…", nil, w.exports.means)
	sides := container.NewGridWithRows(1)
	for side := range m.panes {
		sections := container.NewGridWithRows(1)
		for plane := range m.panes[side] {
			m.panes[side][plane] = pane.New(w.pool, pane.Events{})
			sections.Add(m.panes[side][plane])
		}
		sides.Add(container.NewBorder(sized(newPlate(sideColours[side], 0), 0, 2), nil, nil, nil, sections))
	}
	help := newText("A real particle shows in the WBP's mean too: distrust what only the refined one has. "+
		"Noise that matched a template mimics it in both.", helpText)
	words := container.New(tight(), m.summary, help)
	m.content = container.NewBorder(container.NewBorder(nil, nil, nil, container.NewHBox(m.angles, m.save), words), nil, nil, nil, sides)
	return m
}

func (m *meanStrip) toggle() { m.wanted = !m.wanted }

// request returns what the strip is to show. It takes the volumes' own values, with no slab or filter.
func (m *meanStrip) request() (request picks.MeanRequest) {
	if !m.content.Visible() {
		return request
	}
	request = picks.MeanRequest{Set: m.w.points.current(), UseAngles: m.angles.Checked}
	for side := range request.Sources {
		if source := m.w.view.Source(side); source.Blocks == nil {
			request.Sources[side] = source
		}
	}
	return request
}

func (m *meanStrip) sync() {
	averager := m.w.session.Averager
	request := m.request()
	averager.Follow(request)
	mean := averager.Mean
	switch {
	case request.Set == nil:
		m.summary.set("Place or import some points to see their mean.")
	case averager.Current():
		m.summary.set(mean.String())
	default:
		m.summary.set(fmt.Sprintf("Averaging %d boxes…", len(request.Set.Kept)))
	}
	setVisible(m.angles, mean != nil && mean.HasAngles)
	setEnabled(averager.Current() && mean.Sections != [2]*mrcio.Volume{}, m.save)
	for side, panes := range m.panes {
		for plane, shown := range panes {
			shown.Set(m.section(mean, side, render.Plane(plane)))
		}
	}
}

func (m *meanStrip) section(mean *picks.Mean, side int, plane render.Plane) (render.Scene, pane.Marks) {
	if mean == nil || mean.Sections[side] == nil {
		var marks pane.Marks
		if m.w.view.Source(side).Blocks != nil && plane == render.XZ {
			marks.Message = "Waits for the result"
		}
		return render.Scene{}, marks
	}
	contrast := mean.Contrasts[side]
	contrast.Invert = m.w.view.Shading.Invert
	scene := render.Whole(mean.Sections[side], int(plane), contrast)
	scene.Smooth = true
	marks := pane.Marks{Title: plane.String(), ScaleBar: plane == render.YZ}
	if layer := m.w.session.Layers.Shown()[side]; layer != nil && plane == render.XY {
		marks.Footers[0] = layer.ID
	}
	return scene, marks
}

// means saves the whole of each side's mean.
func (e *exporter) means() {
	w := e.w
	mean := w.session.Averager.Mean
	var names [2]string
	for side, layer := range w.session.Layers.Shown() {
		if mean.Sections[side] != nil && layer.ID != names[0] {
			names[side] = layer.ID
		}
	}
	d := e.newDialog()
	d.suggest("_" + slug(mean.Set.Name) + "_mean")
	help := fmt.Sprintf("An MRC file of %d³ voxels for each side, with its volume's name added.", mean.Boxes.Side)
	d.show("Save the means", help, nil, func() (session.Export, error) {
		path, err := d.path(".mrc")
		var paths [2]string
		for side, name := range names {
			if name != "" {
				paths[side] = strings.TrimSuffix(path, filepath.Ext(path)) + "_" + slug(name) + ".mrc"
			}
		}
		if paths[0] == paths[1] && err == nil {
			err = errors.New("both sides' volumes would give one name; show another volume on one side")
		}
		return session.MeansExport(mean, paths, names), err
	})
}
