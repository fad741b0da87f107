package session

import (
	"context"
	"errors"
	"path/filepath"
	"slices"
	"time"

	"github.com/unwedge/unwedge/gui/internal/project"
	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon"
	"github.com/unwedge/unwedge/viewer/render"
)

// describe is the session as a project, less its result.
func (s *Session) describe() project.Project {
	p := project.Project{Settings: s.Settings}
	if s.Input != nil {
		p.Input = new(project.Input(s.Input.Origin))
	}
	if s.Mask != nil {
		p.Mask = s.Mask.Path
	}
	if s.Model != nil {
		p.Model = s.Model.Path
	}
	for _, layer := range s.Layers {
		if layer.Path != "" {
			p.Volumes = append(p.Volumes, project.Volume{Path: layer.Path, Truth: layer.Name == s.Truth})
		}
	}
	return p
}

// ProjectExport writes a project, and its result in files beside it. None replaces
// its forerunner until all are whole.
func (s *Session) ProjectExport(path string) Export {
	kept := s.snapshot()
	p, export := kept.project, Export{together: true, saved: func() {
		if (s.Input == nil) == (kept.project.Input == nil) && (s.Input == nil || s.Input.Origin.Path == kept.project.Input.Path) {
			s.Project, s.kept = path, kept
		}
		s.hooks.Opened(path)
	}}
	if outcome := kept.outcome; outcome != nil {
		layer := outcome.layer
		export.layer, export.model = layer, outcome.model
		p.Result = &project.Result{
			Volume: path + ".mrc", Label: layer.Label, Record: layer.Record, Provenance: layer.made, Input: new(project.Input(outcome.origin)),
			Measured: [2]float64{layer.Measured.Low, layer.Measured.High}, HalvesFSC: project.Shells(layer.HalvesFSC),
			Seconds: outcome.Took.Seconds(), Applied: outcome.Applied, Epochs: project.Epochs(outcome.epochs),
		}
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
	export.Add(path, func(temporary string) error { return p.SaveFor(temporary, filepath.Dir(path)) })
	export.ownFiles = path == s.Project
	return export
}

// OpenProject reopens the data, settings, model and result that a project names.
func (s *Session) OpenProject(path string) {
	s.load(path, func(ctx context.Context, h *haul) error {
		p, err := project.Load(path)
		if err != nil {
			return err
		}
		return s.readProject(ctx, h, p, func() {
			s.Project = path
			s.hooks.Opened(path)
		})
	})
}

// readProject runs on a worker. Then is called once the project is in the session.
func (s *Session) readProject(ctx context.Context, h *haul, p project.Project, then func()) error {
	if p.Input != nil {
		if err := h.addInput(ctx, Origin(*p.Input)); err != nil {
			return errors.Unwrap(err) // To get past an obstacle would leave the rest behind.
		}
	}
	// Only the data are vital: a side file that has gone mustn't keep the result locked up.
	var missing []error
	if err := h.addMask(p.Mask); err != nil {
		h.mask, missing = nil, append(missing, err)
	}
	if err := h.addModel(p.Model); err != nil {
		h.model, missing = nil, append(missing, err)
	}
	var truth *Layer
	for _, volume := range p.Volumes {
		if err := h.addVolume(volume.Path, nil); err != nil {
			missing = append(missing, err)
		} else if volume.Truth {
			truth = h.volumes[len(h.volumes)-1]
		}
	}
	outcome, err := readOutcome(p.Result)
	h.restore = func() {
		s.Settings, s.Model = withDefaults(onThisMachine(p.Settings, s.Settings)), h.model
		if truth != nil {
			s.Truth = truth.Name
		}
		if s.Input != nil {
			s.Sides = [2]string{s.Input.baseline(), NameRefined}
		}
		if outcome != nil {
			s.adopt(outcome, p.Result)
		}
		then()
		if problem := errors.Join(slices.Concat(missing, []error{err})...); problem != nil {
			s.hooks.Failed(errors.Join(errors.New("the project opened without some of its files"), problem))
		}
	}
	return nil
}

// adopt makes a project's result the session's, which has that project's input and settings.
func (s *Session) adopt(outcome *Outcome, result *project.Result) {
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
	s.Training.Outcome, s.Training.Epochs = outcome, outcome.epochs
	s.put(outcome.layer)
}

// guessProvenance is for version 1, which kept only a result's settings. A file counts as changed if
// it is newer than the run, unless all are: then they were copied.
func (s *Session) guessProvenance(result *project.Result) recon.Provenance {
	made := s.refining(result.Applied)
	made.Settings = result.Settings
	made.Settings.Method = recon.MethodDeepDeWedge
	if result.Record == nil {
		return made
	}
	// The record has whole seconds, and a file server's clock may run ahead.
	isOlder := func(file recon.Stamp) bool { return file.Modified.Before(result.Record.Started.Add(2 * time.Second)) }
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
	volume, err := mrcio.Read(result.Volume)
	if err != nil {
		return nil, err
	}
	outcome := &Outcome{Took: time.Duration(result.Seconds * float64(time.Second)), Applied: result.Applied, epochs: result.ReconEpochs()}
	outcome.volumeKept, outcome.networkKept = true, true
	outcome.layer = newLayer(NameRefined, volume, result.Label, render.TiltRange{Low: result.Measured[0], High: result.Measured[1]})
	outcome.layer.Refined, outcome.layer.Record, outcome.layer.HalvesFSC = true, result.Record, result.MeasureShells()
	var mapErr, modelErr error
	if result.Disagreement != "" {
		if volume, mapErr = mrcio.Read(result.Disagreement); mapErr == nil {
			outcome.layer.setDisagreement(volume)
		}
	}
	if result.Model != "" {
		outcome.model, modelErr = recon.LoadModel(result.Model)
	}
	return outcome, errors.Join(mapErr, modelErr)
}
