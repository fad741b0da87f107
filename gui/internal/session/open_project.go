package session

import (
	"cmp"
	"context"
	"errors"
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

// addProject reads the files of a project, on a worker. The function then is called once the project is in the session.
func (got *loaded) addProject(ctx context.Context, p project.Project, then func(*Session)) error {
	if p.Input != nil {
		if err := got.addInput(ctx, Origin(*p.Input)); err != nil {
			return errors.Unwrap(err) // No remedy is offered, since it would open the input without the rest of the project.
		}
	}
	// Only the input is essential. A missing mask, model or volume must not keep the user from the result.
	var missing []error
	if err := got.addMask(p.Mask); err != nil {
		missing = append(missing, err)
	}
	if err := got.addModel(p.Model); err != nil {
		got.model = nil
		missing = append(missing, err)
	}
	var truth *Layer
	for _, volume := range p.Volumes {
		if err := got.addVolume(volume.Path); err != nil {
			missing = append(missing, err)
		} else if volume.Truth {
			truth = got.volumes[len(got.volumes)-1]
		}
	}
	for _, kept := range p.Segmentations {
		missing = append(missing, got.addKeptSegmentation(kept))
	}
	var earlier []*Layer
	for _, result := range p.Earlier {
		outcome, err := readOutcome(&result)
		if err != nil {
			missing = append(missing, err)
			continue
		}
		layer := outcome.layer
		layer.ID = "Earlier" + strings.TrimPrefix(result.Name, "Earlier")
		layer.Refined = false
		layer.Earlier = true
		layer.made = result.Provenance
		earlier = append(earlier, layer)
	}
	got.picked = pointsOf(p, got.input)
	outcome, err := readOutcome(p.Result)
	got.restore = func(s *Session) {
		s.Settings = withDefaults(onThisMachine(p.Settings, s.Settings))
		s.Model = got.model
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
		then(s)
		if problem := errors.Join(slices.Concat(missing, []error{err})...); problem != nil {
			s.hooks.Failed(errors.Join(errors.New("the project opened without some of its files"), problem))
		}
	}
	return nil
}

// pointsOf returns a project's points. Version 2 didn't store the alignment that they were picked in, and Unwedge may now find a different
// alignment. The old one is then taken from the result's record. Without a record, the points are in doubt.
func pointsOf(p project.Project, input *Input) picks.Stored {
	if p.Frames != nil || (picks.State{Sets: p.Sets}).Count() == 0 || input == nil || input.Series == nil || input.Series.Alignment == nil {
		return picks.Stored{Saved: p.Saved}
	}
	result := p.Result
	if result != nil && result.Record != nil && result.Record.Alignment != nil && reflect.DeepEqual(result.Input, p.Input) {
		if alignment, err := recon.RecordedSightlines(input.Series, *result.Record.Alignment); err == nil {
			return picks.Stored{Saved: picks.Saved{Sets: p.Sets, Frames: []picks.Frame{{Alignment: alignment}}}}
		}
	}
	doubt := errors.New("an earlier Unwedge saved this project without the alignment that its points were picked in, " +
		"and the series has been aligned anew; if you show them, check in the gallery that they still lie on their features")
	return picks.Stored{Saved: p.Saved, Doubt: doubt}
}

// adopt makes a project's result the outcome. The project's input and settings must already be open.
func (t *Training) adopt(outcome *Outcome, result *project.Result) {
	made := result.Provenance
	if made == nil {
		made = new(t.setup.guessProvenance(result))
	}
	outcome.origin = t.setup.Input.Origin
	if result.Input != nil {
		outcome.origin = Origin(*result.Input)
	}
	if made.Mask != "" && outcome.mask == nil {
		outcome.mask = t.setup.Mask
	}
	if made.Model != "" || made.Continue != "" {
		outcome.opened = t.setup.Model
	}
	outcome.layer.made = made
	if spread := outcome.layer.Disagreement; spread != nil {
		spread.made = made
	}
	t.Outcome = outcome
	t.Epochs = outcome.epochs
	if record := outcome.layer.Record; record != nil {
		t.warnings = warningsBeyond(record.Warnings, t.setup.Input.Warnings)
	}
	t.layers.put(outcome.layer)
}

// warningsBeyond returns the recorded warnings that aren't among the known ones. It ignores the paths that they begin with,
// since a project may have moved.
func warningsBeyond(recorded, known []string) []string {
	return slices.DeleteFunc(slices.Clone(recorded), func(warning string) bool {
		_, words, _ := strings.Cut(warning, ": ")
		return slices.ContainsFunc(known, func(other string) bool { return strings.HasSuffix(other, cmp.Or(words, warning)) })
	})
}

// guessProvenance returns a provenance for a result of version 1, which stored only its settings. A file counts as
// changed if it is newer than the run, unless all files are, which means that they were copied.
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

// readOutcome reads a stored result, which may be nil. If only its disagreement, mask or model is
// unreadable, it returns the rest with the error.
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
	outcome.layer.Refined = true
	outcome.layer.Record = result.Record
	outcome.layer.HalvesFSC = result.MeasureShells()
	var mapErr, modelErr, maskErr error
	outcome.mask, maskErr = readMask(result.Mask)
	if result.Disagreement != "" {
		volume, mapErr = readVolume(result.Disagreement)
		if mapErr == nil {
			outcome.layer.setDisagreement(volume)
		}
	}
	if result.Model != "" {
		outcome.model, modelErr = recon.LoadModel(result.Model)
	}
	return outcome, errors.Join(mapErr, modelErr, maskErr)
}
