package gui

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/theme"
	"fyne.io/fyne/v2/widget"

	"github.com/unwedge/unwedge/gui/internal/session"
	"github.com/unwedge/unwedge/mrcio"
)

// dataSection says what is open.
type dataSection struct {
	w                *window
	content          *fyne.Container
	name             *text
	shape, sampling  *text
	reopen, warnings *widget.Button
	files            *fyne.Container
	listed           []string
}

func newDataSection(w *window) *dataSection {
	d := &dataSection{w: w, name: newText("", nameText), shape: newText("", helpText), sampling: newText("", helpText), files: container.NewVBox()}
	d.reopen = w.newButton("", nil, d.openOtherwise)
	d.warnings = w.newButton("", nil, w.showDetails)
	details := w.newButton("", theme.InfoIcon(), w.showDetails)
	details.Importance = widget.LowImportance
	summary := container.NewBorder(nil, nil, nil, container.NewVBox(details), container.New(tight(), d.name, d.shape, d.sampling))
	buttons := container.NewBorder(nil, nil, w.newButton("Open…", theme.FolderOpenIcon(), w.chooseData), nil, d.reopen)
	d.content = newSection("Data", summary, d.warnings, buttons, d.files)
	return d
}

// openOtherwise takes a tilt series for a volume, or a volume for a tilt series.
func (d *dataSection) openOtherwise() {
	if s := d.w.session; s.Input != nil {
		s.OpenVolume(s.CurrentFile())
	} else {
		d.w.chooseAngles(s.CurrentFile())
	}
}

func (d *dataSection) sync() (resized bool) {
	s := d.w.session
	switch {
	case s.Input != nil:
		views, angles := s.Input.Series.Views, s.UsedAngles()
		count := fmt.Sprint(views.NZ)
		if len(angles) < views.NZ {
			count = fmt.Sprintf("%d of %d", len(angles), views.NZ)
		}
		d.name.set(s.Input.Name())
		d.shape.set(fmt.Sprintf("%s views of %d × %d", count, views.NX, views.NY))
		d.sampling.set(angleRange(angles) + voxelWords(views, "pixel"))
		setButton(d.reopen, "View as a volume", nil, widget.MediumImportance)
	case len(s.Layers) > 0:
		latest := s.Layers[len(s.Layers)-1]
		d.name.set(latest.Name)
		d.shape.set(fmt.Sprintf("A volume of %d × %d × %d", latest.Volume.NX, latest.Volume.NY, latest.Volume.NZ))
		d.sampling.set(voxelWords(latest.Volume, "voxel"))
		setButton(d.reopen, "Use as a tilt series…", nil, widget.MediumImportance)
	}
	setEnabled(s.CurrentFile() != "", d.reopen)
	label := "1 warning"
	if len(s.Warnings) > 1 {
		label = fmt.Sprintf("%d warnings", len(s.Warnings))
	}
	setButton(d.warnings, label, theme.WarningIcon(), widget.WarningImportance)
	resized = setVisible(d.warnings, len(s.Warnings) > 0)
	return d.listFiles() || resized
}

func angleRange(angles []float64) string {
	if len(angles) == 0 {
		return ""
	}
	return degrees(slices.Min(angles)) + " to " + degrees(slices.Max(angles)) + ", "
}

func degrees(angle float64) string {
	return strings.NewReplacer("-0.0°", "0°", "-", "−", ".0°", "°").Replace(fmt.Sprintf("%.1f°", angle))
}

func voxelWords(volume *mrcio.Volume, noun string) string {
	if volume.VoxelSize <= 0 {
		return noun + " size unknown"
	}
	return fmt.Sprintf("%.4g Å a %s", volume.VoxelSize, noun)
}

// listFiles lists the volumes that were opened for viewing, unless the summary says it all.
func (d *dataSection) listFiles() (changed bool) {
	s := d.w.session
	var layers []*session.Layer
	var labels []string
	for _, layer := range s.Layers {
		if layer.Path == "" || s.Input == nil && len(s.Layers) == 1 {
			continue
		}
		label := filepath.Base(layer.Path)
		if layer.Name == s.Truth {
			label = "Truth: " + label
		}
		layers, labels = append(layers, layer), append(labels, label)
	}
	if changed = setVisible(d.files, len(labels) > 0); slices.Equal(labels, d.listed) {
		return changed
	}
	d.listed, d.files.Objects = labels, nil
	for i, layer := range layers {
		more := &widget.Button{Icon: theme.MoreHorizontalIcon(), Importance: widget.LowImportance}
		name := layer.Name
		more.OnTapped = func() { d.w.popUp(more, d.fileMenu(name)...) }
		d.files.Add(container.NewBorder(nil, nil, nil, more, newText(labels[i], valueText)))
	}
	return true
}

func (d *dataSection) fileMenu(name string) []*fyne.MenuItem {
	w, s := d.w, d.w.session
	truth := fyne.NewMenuItem("Use as the truth", w.act(func() { s.SetTruth(name) }))
	if s.Truth == name {
		truth.Checked, truth.Action = true, w.act(func() { s.SetTruth("") })
	}
	path := s.Layer(name).Path
	return []*fyne.MenuItem{
		truth,
		fyne.NewMenuItem("Use as a tilt series…", w.act(func() { w.chooseAngles(path) })),
		fyne.NewMenuItem("Close", w.act(func() { s.CloseLayer(name) })),
	}
}

// showDetails lists the warnings, the files that were used, and what was done to them.
func (w *window) showDetails() {
	s := w.session
	var lines []string
	for _, warning := range s.Warnings {
		lines = append(lines, "Warning: "+warning)
	}
	if s.Input != nil {
		if s.Input.Series.StackPath == "" {
			lines = append(lines, "The demo is a simulated cell, so its truth is known.")
		}
		for _, source := range s.Input.Series.Sources {
			lines = append(lines, source.String())
		}
		lines = append(lines, s.Input.Series.Steps...)
	}
	for _, layer := range s.Layers {
		if layer.NotSeries != "" {
			lines = append(lines, layer.Name+" was opened as a volume, because "+layer.NotSeries)
		} else if layer.Path != "" {
			lines = append(lines, layer.Path+": opened as a volume")
		}
	}
	w.showMessage("About the data", strings.Join(lines, "\n\n"))
}
