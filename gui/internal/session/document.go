package session

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/unwedge/unwedge/gui/internal/picks"
	"github.com/unwedge/unwedge/gui/internal/project"
	"github.com/unwedge/unwedge/viewer"
)

const runLoss = "DeepDeWedge is still running, and its work will be lost."

// Document saves the session as a project file, and knows which work is not yet saved.
type Document struct {
	Path string // the project that was last opened or saved, if any

	setup         *Setup
	layers        *Layers
	training      *Training
	points        *picks.Points
	exports       *Exports
	masks         *MaskEditor
	segmentations *Segmentations
	opened        func(path string)
	kept          snapshot

	view          *viewer.State // the view that the session feeds, if any
	viewToRestore *viewer.Saved // a project's view, which is restored once its volumes are ready
}

// snapshot is a session as it was opened or last saved.
type snapshot struct {
	project project.Project
	outcome *Outcome
}

func (d *Document) snapshot() snapshot { return snapshot{d.describe(), d.training.Outcome} }

// AtRisk returns a sentence about the work that closing the session would lose, or is empty if there is none.
func (d *Document) AtRisk() string {
	d.points.Flush()
	switch loss := d.training.resultAtRisk(); {
	case d.exports.Saving():
		return "An export is still being written."
	case d.training.replacing():
		return runLoss
	case loss != "":
		return loss
	case d.setup.Mask.Unsaved():
		return d.setup.Mask.loss()
	case d.Path != "" && (d.edited() || d.points.Edited() || d.training.Outcome != d.kept.outcome):
		return "The project has changes that have not been saved, and will be lost."
	case d.points.Count() > 0 && !d.points.AreKept() && d.points.Edited():
		return "The picked points have not been saved or exported, and will be lost."
	case d.setup.Input != nil && d.edited():
		return "The settings for " + d.setup.Input.Origin.Name() + " have not been saved in a project, and will be lost."
	}
	return ""
}

// edited reports whether the settings or the files have changed since they were opened or saved. Without a project,
// it ignores the settings that the preferences keep, and files that were only opened.
func (d *Document) edited() bool {
	text := func(p project.Project) []byte {
		p.Settings = onThisMachine(p.Settings, d.setup.Settings)
		p.Saved = picks.Saved{}
		if d.Path == "" {
			p.Settings.Filter, p.Settings.Preset, p.Model, p.Volumes = "", "", "", nil
			p.Segmentations = nil
		}
		text, _ := json.Marshal(p) // Only NaN can fail here, and the settings' checks refuse NaN.
		return text
	}
	return !bytes.Equal(text(d.kept.project), text(d.describe()))
}

// describe returns the session as a project, without its results and its view.
func (d *Document) describe() project.Project {
	p := project.Project{Settings: d.setup.Settings, Saved: d.points.Saved(), Segmentations: d.segmentations.describe()}
	if d.setup.Input != nil {
		p.Input = new(project.Input(d.setup.Input.Origin))
	}
	if d.setup.Mask != nil {
		p.Mask = d.setup.Mask.Path
	}
	if d.setup.Model != nil {
		p.Model = d.setup.Model.Path
	}
	for _, layer := range d.layers.All {
		if layer.Path != "" {
			p.Volumes = append(p.Volumes, project.Volume{Path: layer.Path, Truth: layer.ID == d.layers.Truth})
		}
	}
	return p
}

// Export returns the export of a project, with its results in files beside it. No old file is replaced until all new ones are complete.
func (d *Document) Export(path string) Export {
	kept := d.snapshot()
	edits := d.points.Edits
	mask := d.setup.Mask
	if mask.isProjects() {
		kept.project.Mask = path + maskEnding
	}
	p := kept.project
	export := Export{together: true, saved: func() {
		open, saved := d.setup.Input, kept.project.Input
		if (open == nil) == (saved == nil) && (open == nil || open.Origin.Path == saved.Path) {
			d.Path, d.kept = path, kept
			d.points.NoteProject(path, kept.project.Sets, edits)
		}
		d.opened(path)
	}}
	if outcome := kept.outcome; outcome != nil {
		layer := outcome.layer
		export.layer = layer
		export.model = outcome.model
		p.Result = new(storedResult(layer, path+".mrc"))
		p.Result.Input = new(project.Input(outcome.origin))
		p.Result.Epochs = project.Epochs(outcome.epochs)
		p.Result.Seconds = outcome.Took.Seconds()
		p.Result.Applied = outcome.Applied
		export.addVolume(p.Result.Volume, layer)
		if layer.Disagreement != nil {
			p.Result.Disagreement = path + ".disagreement.mrc"
			export.addVolume(p.Result.Disagreement, layer.Disagreement)
		}
		if own := outcome.mask; own != mask && own.isProjects() {
			p.Result.Mask = path + ".result" + maskEnding
			d.masks.addTo(&export, p.Result.Mask, own)
		}
		if outcome.model != nil {
			p.Result.Model = path + ModelExtension
			export.Add(p.Result.Model, outcome.model.Save)
		}
	}
	if mask.isProjects() {
		d.masks.addTo(&export, p.Mask, mask)
	}
	for i, layer := range d.layers.earlier() {
		p.Earlier = append(p.Earlier, storedResult(layer, fmt.Sprintf("%s.earlier%d.mrc", path, i+1)))
		p.Earlier[i].Name = layer.ID
		export.addVolume(p.Earlier[i].Volume, layer)
	}
	if d.view != nil {
		p.View = &project.View{Sides: d.layers.Sides, Saved: *cmp.Or(d.viewToRestore, new(d.view.Save()))}
	}
	export.Add(path, func(temporary string) error { return p.SaveFor(temporary, filepath.Dir(path)) })
	export.ownFiles = path == d.Path
	return export
}

func storedResult(layer *Layer, volumePath string) project.Result {
	return project.Result{
		Volume: volumePath, Label: layer.Label, Record: layer.Record, Provenance: layer.made,
		Measured: [2]float64{layer.Measured.Low, layer.Measured.High}, HalvesFSC: project.Shells(layer.HalvesFSC),
	}
}

func (d *Document) restoreView(view *project.View) {
	if view == nil {
		return
	}
	d.viewToRestore = &view.Saved
	for side, name := range view.Sides {
		if slices.Contains(d.layers.Choices(), name) {
			d.layers.Sides[side] = name
		}
	}
}
