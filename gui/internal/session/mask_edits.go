package session

import (
	"context"
	"errors"
	"slices"

	"gonum.org/v1/gonum/spatial/r3"

	"github.com/unwedge/unwedge/gui/internal/worker"
	"github.com/unwedge/unwedge/viewer"
	"github.com/unwedge/unwedge/viewer/render"
)

const maxMaskEdits = 30

// MaskEditor paints the setup's mask, or makes it by a threshold. Every change of that mask can be undone, whatever made it.
type MaskEditor struct {
	setup     *Setup
	layers    *Layers
	training  *Training
	changed   func()
	digesting *worker.Lane
	making    *worker.NamedLane

	past, future []*Mask // Nil stands for no mask.
	present      *Mask
	stroke       *render.Labels // the mask with the stroke that is being painted, if any

	trial   thresholdTrial // the threshold that is being tried, if any
	preview viewer.Mask    // the latest one's mask, on a coarse grid
	coarse  coarseCopy
}

type thresholdTrial struct {
	source    render.Source
	threshold render.Threshold
}

// coarseCopy keeps a volume's coarse copy from one trial to the next.
type coarseCopy struct{ of, copy render.Source }

// follow notes a new mask for undoing, and works out its digest if it has none.
func (e *MaskEditor) follow() {
	mask := e.setup.Mask
	if mask == e.present {
		return
	}
	e.past = append(e.past[max(len(e.past)-maxMaskEdits+1, 0):], e.present)
	e.future = nil
	e.take(mask)
}

func (e *MaskEditor) take(mask *Mask) {
	e.setup.Mask, e.present = mask, mask
	if mask == nil || mask.digest != undigested {
		return
	}
	e.digesting.Submit(func(ctx context.Context) func() {
		digest := digestOf(ctx, mask.labels)
		return func() {
			if ctx.Err() == nil {
				mask.digest = digest
				e.changed()
			}
		}
	})
}

func (e *MaskEditor) drop() {
	e.EndTrial()
	e.past, e.future, e.present, e.stroke = nil, nil, nil, nil
}

// CanEdit reports whether the mask may change now. A run needs it to stay as it was.
func (e *MaskEditor) CanEdit() bool { return e.layers.Baseline() != nil && !e.training.replacing() }

// Fits reports whether the mask, if there is one, has the tomogram's size.
func (e *MaskEditor) Fits() bool {
	return e.setup.Mask == nil || e.setup.Mask.shape() == e.layers.field().Shape
}

// CanUndo reports whether there is an edit to undo.
func (e *MaskEditor) CanUndo() bool { return e.CanEdit() && len(e.past) > 0 }

// CanRedo reports whether there is an undone edit to do again.
func (e *MaskEditor) CanRedo() bool { return e.CanEdit() && len(e.future) > 0 }

// Undo goes back to the mask before the last edit.
func (e *MaskEditor) Undo() { e.travel(&e.past, &e.future) }

// Redo undoes [MaskEditor.Undo].
func (e *MaskEditor) Redo() { e.travel(&e.future, &e.past) }

func (e *MaskEditor) travel(from, to *[]*Mask) {
	if last := len(*from) - 1; e.CanEdit() && last >= 0 {
		*to = append(*to, e.present)
		e.take((*from)[last])
		*from = (*from)[:last]
		e.changed()
	}
}

// set makes some labels the mask. If they select nothing, there is then no mask.
func (e *MaskEditor) set(labels *render.Labels) {
	e.setup.Mask = nil
	if labels.Share() > 0 {
		e.setup.Mask = &Mask{labels: labels, digest: undigested}
	}
	e.changed()
}

// Clear removes the mask.
func (e *MaskEditor) Clear() {
	if e.CanEdit() {
		e.setup.Mask = nil
		e.changed()
	}
}

// Paint moves a brush between two positions. The mask itself changes only at [MaskEditor.EndStroke].
func (e *MaskEditor) Paint(brush render.Brush, from, to r3.Vec) {
	if !e.CanEdit() || !e.Fits() {
		return
	}
	field := e.layers.field()
	switch {
	case e.stroke != nil && e.stroke.Shape == field.Shape:
	case e.setup.Mask != nil:
		e.stroke = e.setup.Mask.labels
	default:
		e.stroke = render.NoLabels(field.Shape)
	}
	e.stroke = e.stroke.Painted(field, brush, from, to)
}

// EndStroke makes one edit of all that was painted since the last.
func (e *MaskEditor) EndStroke() {
	stroke := e.stroke
	e.stroke = nil
	if stroke != nil && e.CanEdit() {
		e.set(stroke)
	}
}

// Try previews the mask that a threshold makes from a volume.
func (e *MaskEditor) Try(source render.Source, threshold render.Threshold) {
	trial := thresholdTrial{source, threshold}
	if trial == e.trial {
		return
	}
	e.trial = trial
	kept := e.coarse
	e.making.Start("Trying the threshold", func(context.Context, func(float64)) (func(), error) {
		if kept.of != source {
			kept = coarseCopy{source, source.Coarse()}
		}
		preview := viewer.Mask{Labels: threshold.Mask(kept.copy), Grid: kept.copy.Grid}
		return func() { e.coarse, e.preview = kept, preview }, nil
	})
}

// EndTrial drops the preview.
func (e *MaskEditor) EndTrial() {
	if e.trial != (thresholdTrial{}) {
		e.making.Cancel()
		e.trial, e.preview, e.coarse = thresholdTrial{}, viewer.Mask{}, coarseCopy{}
	}
}

// CanAccept reports whether the preview shows the threshold that was last tried.
func (e *MaskEditor) CanAccept() bool {
	return e.CanEdit() && e.preview.Labels != nil && !e.making.Busy()
}

// Accept makes the preview the mask.
func (e *MaskEditor) Accept() {
	if preview := e.preview; e.CanAccept() {
		e.EndTrial()
		e.resample(preview)
	}
}

// Refit gives a mask of another binning or thickness the tomogram's.
func (e *MaskEditor) Refit() error {
	mask := e.setup.Mask
	grid, err := viewer.Place(render.Grid{Shape: mask.shape()}, e.layers.field())
	if err != nil {
		return errors.New("the mask covers another field than the tomogram; clear it, or go back to the data that it was made for")
	}
	e.resample(viewer.Mask{Labels: mask.labels, Grid: grid})
	return nil
}

func (e *MaskEditor) resample(mask viewer.Mask) {
	field := e.layers.field()
	e.making.Start("Making the mask", func(context.Context, func(float64)) (func(), error) {
		labels := mask.Labels.Resampled(mask.Grid, field)
		return func() {
			if e.CanEdit() && field == e.layers.field() {
				e.set(labels)
			}
		}, nil
	})
}

// Shown returns the mask that is on screen: a threshold's preview, or else the mask with any stroke, if it fits.
func (e *MaskEditor) Shown() viewer.Mask {
	switch {
	case e.preview.Labels != nil:
		return e.preview
	case e.stroke != nil:
		return viewer.Mask{Labels: e.stroke, Grid: e.layers.field()}
	case e.setup.Mask != nil && e.Fits():
		return viewer.Mask{Labels: e.setup.Mask.labels, Grid: e.layers.field()}
	}
	return viewer.Mask{}
}

// Export returns the export of the mask, which must exist, as MRC.
func (e *MaskEditor) Export(path string) (export Export) {
	e.addTo(&export, path, e.setup.Mask)
	return export
}

// addTo adds a mask's file to an export. Once that is written, the mask is that file's, and no other mask is.
func (e *MaskEditor) addTo(export *Export, path string, mask *Mask) {
	export.Add(path, mask.writer(e.layers.field()))
	then := export.saved
	export.saved = func() {
		others := slices.Concat(e.past, e.future, []*Mask{e.present})
		if outcome := e.training.Outcome; outcome != nil {
			others = append(others, outcome.mask)
		}
		for _, other := range others {
			if other != nil && other.Path == path {
				other.Path = ""
			}
		}
		mask.Path = path
		if then != nil {
			then()
		}
	}
}
