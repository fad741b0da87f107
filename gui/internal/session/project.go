package session

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/unwedge/unwedge/gui/internal/picks"
	"github.com/unwedge/unwedge/gui/internal/project"
	"github.com/unwedge/unwedge/recon"
	"github.com/unwedge/unwedge/recon/locate"
	"github.com/unwedge/unwedge/viewer/render"
)

// describe is the session as a project, less its results and its view.
func (d *Document) describe() project.Project {
	s := d.session
	p := project.Project{Settings: s.Settings, Saved: s.Points.saved()}
	if s.Input != nil {
		p.Input = new(project.Input(s.Input.Origin))
	}
	if s.Mask != nil {
		p.Mask = s.Mask.Path
	}
	if s.Model != nil {
		p.Model = s.Model.Path
	}
	for _, layer := range s.Layers.All {
		if layer.Path != "" {
			p.Volumes = append(p.Volumes, project.Volume{Path: layer.Path, Truth: layer.ID == s.Layers.Truth})
		}
	}
	return p
}

// Export writes a project, and its result in files beside it. None replaces
// its forerunner until all are whole.
func (d *Document) Export(path string) Export {
	s := d.session
	kept, edits := d.snapshot(), s.Points.Edits
	p, export := kept.project, Export{together: true, saved: func() {
		if (s.Input == nil) == (kept.project.Input == nil) && (s.Input == nil || s.Input.Origin.Path == kept.project.Input.Path) {
			d.Path, d.kept = path, kept
			s.Points.keepForProject(path, edits)
		}
		s.hooks.Opened(path)
	}}
	if outcome := kept.outcome; outcome != nil {
		layer := outcome.layer
		export.layer, export.model = layer, outcome.model
		p.Result = new(storedResult(layer, path+".mrc"))
		p.Result.Input, p.Result.Epochs = new(project.Input(outcome.origin)), project.Epochs(outcome.epochs)
		p.Result.Seconds, p.Result.Applied = outcome.Took.Seconds(), outcome.Applied
		export.addVolume(p.Result.Volume, layer)
		if layer.Disagreement != nil {
			p.Result.Disagreement = path + ".disagreement.mrc"
			export.addVolume(p.Result.Disagreement, layer.Disagreement)
		}
		if outcome.model != nil {
			p.Result.Model = path + ModelExtension
			export.Add(p.Result.Model, outcome.model.Save)
		}
	}
	for i, layer := range s.Layers.earlier() {
		p.Earlier = append(p.Earlier, storedResult(layer, fmt.Sprintf("%s.earlier%d.mrc", path, i+1)))
		p.Earlier[i].Name = layer.ID
		export.addVolume(p.Earlier[i].Volume, layer)
	}
	if d.view != nil {
		p.View = &project.View{Sides: s.Layers.Sides, Saved: *cmp.Or(d.viewToRestore, new(d.view.Save()))}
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

// Project reopens the data, settings, model and result that a project names.
func (o *Opener) Project(path string) {
	o.load(path, func(ctx context.Context, got *loaded) error {
		p, err := project.Load(path)
		if err != nil {
			return err
		}
		return o.readProject(ctx, got, p, func() {
			o.session.Document.Path = path
			o.session.hooks.Opened(path)
		})
	})
}

// readProject runs on a worker. Then is called once the project is in the session.
func (o *Opener) readProject(ctx context.Context, got *loaded, p project.Project, then func()) error {
	s := o.session
	if p.Input != nil {
		if err := got.addInput(ctx, Origin(*p.Input)); err != nil {
			return errors.Unwrap(err) // To get past an obstacle would leave the rest behind.
		}
	}
	// Only the data are vital: a side file that has gone mustn't keep the result locked up.
	var missing []error
	if err := got.addMask(p.Mask); err != nil {
		got.mask, missing = nil, append(missing, err)
	}
	if err := got.addModel(p.Model); err != nil {
		got.model, missing = nil, append(missing, err)
	}
	var truth *Layer
	for _, volume := range p.Volumes {
		if err := got.addVolume(volume.Path, nil); err != nil {
			missing = append(missing, err)
		} else if volume.Truth {
			truth = got.volumes[len(got.volumes)-1]
		}
	}
	var earlier []*Layer
	for _, result := range p.Earlier {
		outcome, err := readOutcome(&result)
		if err != nil {
			missing = append(missing, err)
			continue
		}
		layer := outcome.layer
		layer.ID, layer.Refined, layer.Earlier, layer.made = "Earlier"+strings.TrimPrefix(result.Name, "Earlier"), false, true, result.Provenance
		earlier = append(earlier, layer)
	}
	got.picked = pointsOf(p, got.input)
	outcome, err := readOutcome(p.Result)
	got.restore = func() {
		s.Settings, s.Model = withDefaults(onThisMachine(p.Settings, s.Settings)), got.model
		if truth != nil {
			s.Layers.Truth = truth.ID
		}
		if s.Input != nil {
			s.Layers.offer(s.Input)
		}
		if outcome != nil {
			s.Training.adopt(outcome, p.Result)
		}
		for _, layer := range earlier {
			s.Layers.put(layer)
		}
		s.Document.restoreView(p.View)
		then()
		if problem := errors.Join(slices.Concat(missing, []error{err})...); problem != nil {
			s.hooks.Failed(errors.Join(errors.New("the project opened without some of its files"), problem))
		}
	}
	return nil
}

// pointsOf returns a project's points. Version 2 didn't store the alignment that they were picked in. If Unwedge found
// that, it may since have found another: a result's record then tells the old one, and without it they are in doubt.
func pointsOf(p project.Project, input *Input) storedPoints {
	if p.Frames != nil || (picks.State{Sets: p.Sets}).Count() == 0 || input == nil || input.Series == nil || input.Series.Alignment == nil {
		return storedPoints{Saved: p.Saved}
	}
	if result := p.Result; result != nil && result.Record != nil && result.Record.Alignment != nil && reflect.DeepEqual(result.Input, p.Input) {
		if alignment, err := recon.RecordedSightlines(input.Series, *result.Record.Alignment); err == nil {
			return storedPoints{Saved: picks.Saved{Sets: p.Sets, Frames: []picks.Frame{{Alignment: alignment}}}}
		}
	}
	return storedPoints{p.Saved, errors.New("an earlier Unwedge saved this project without the alignment that its points were picked in, " +
		"and the series has been aligned anew; if you show them, check in the gallery that they still lie on their features")}
}

func (d *Document) restoreView(view *project.View) {
	if view == nil {
		return
	}
	d.viewToRestore = &view.Saved
	for side, name := range view.Sides {
		if slices.Contains(d.session.Layers.Choices(), name) {
			d.session.Layers.Sides[side] = name
		}
	}
}

// adopt makes a project's result the session's, which has that project's input and settings.
func (t *Training) adopt(outcome *Outcome, result *project.Result) {
	s := t.session
	made := result.Provenance
	if made == nil {
		made = new(s.guessProvenance(result))
	}
	outcome.origin = s.Input.Origin
	if result.Input != nil {
		outcome.origin = Origin(*result.Input)
	}
	if made.Mask != "" {
		outcome.mask = s.Mask
	}
	if made.Model != "" || made.Continue != "" {
		outcome.opened = s.Model
	}
	outcome.layer.made = made
	if spread := outcome.layer.Disagreement; spread != nil {
		spread.made = made
	}
	t.Outcome, t.Epochs = outcome, outcome.epochs
	s.Layers.put(outcome.layer)
}

// guessProvenance is for version 1, which kept only a result's settings. A file counts as changed if
// it is newer than the run, unless all are: then they were copied.
func (s *Setup) guessProvenance(result *project.Result) recon.Provenance {
	made := s.refining(result.Applied)
	made.Settings = result.Settings
	made.Settings.Method = recon.MethodDeepDeWedge
	if result.Record == nil {
		return made
	}
	// The record has whole seconds, and a file server's clock may run ahead.
	isOlder := func(file locate.Stamp) bool { return file.Modified.Before(result.Record.Started.Add(2 * time.Second)) }
	if slices.ContainsFunc(made.Inputs.Files, isOlder) {
		made.Inputs.Files = slices.Clone(made.Inputs.Files)
		for i, file := range made.Inputs.Files {
			if !isOlder(file) {
				made.Inputs.Files[i].Digest = ""
			}
		}
	}
	return made
}

// readOutcome returns what it can read of a result, which may be nil.
func readOutcome(result *project.Result) (*Outcome, error) {
	if result == nil {
		return nil, nil
	}
	volume, err := readVolume(result.Volume)
	if err != nil {
		return nil, err
	}
	outcome := &Outcome{Took: time.Duration(result.Seconds * float64(time.Second)), Applied: result.Applied, epochs: result.ReconEpochs()}
	outcome.volumeKept, outcome.networkKept = true, true
	outcome.layer = newLayer(LayerRefined, volume, result.Label, render.TiltRange{Low: result.Measured[0], High: result.Measured[1]})
	outcome.layer.Refined, outcome.layer.Record, outcome.layer.HalvesFSC = true, result.Record, result.MeasureShells()
	var mapErr, modelErr error
	if result.Disagreement != "" {
		volume, mapErr = readVolume(result.Disagreement)
		if mapErr == nil {
			outcome.layer.setDisagreement(volume)
		}
	}
	if result.Model != "" {
		outcome.model, modelErr = recon.LoadModel(result.Model)
	}
	return outcome, errors.Join(mapErr, modelErr)
}
