package session

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/unwedge/unwedge/gui/internal/picks"
	"github.com/unwedge/unwedge/recon/record"
	"github.com/unwedge/unwedge/viewer/render"
)

// Layers holds the open volumes, and says which two are compared.
type Layers struct {
	All   []*Layer
	Sides [2]string // the IDs of the two layers on screen, which need not exist yet
	Truth string    // the ID of the layer that scores are taken against, if any

	offered []string // the IDs of the layers that can be made from the input, with its baseline first
	setup   *Setup
	parts   *Parts
	changed func()
}

// find returns the layer with an ID, or nil.
func (l *Layers) find(id string) *Layer {
	for _, layer := range l.All {
		switch {
		case layer.ID == id:
			return layer
		case id == LayerDisagreement && layer.Disagreement != nil:
			return layer.Disagreement
		}
	}
	return nil
}

// offer lists the layers that can be made from an input, and puts the usual two on the sides.
func (l *Layers) offer(input *Input) {
	l.offered = []string{LayerInput, LayerRefined}
	if input.Series != nil {
		l.offered = []string{LayerWBP, LayerSIRT, LayerRefined}
	}
	l.Sides = l.usualSides()
}

func (l *Layers) usualSides() [2]string {
	if l.offered == nil {
		return [2]string{}
	}
	return [2]string{l.offered[0], LayerRefined}
}

func (l *Layers) showRefined() {
	if !slices.Contains(l.Sides[:], LayerRefined) {
		l.Sides[1] = LayerRefined
	}
}

// Choices lists the names that a side can take: results, files, then earlier epochs.
func (l *Layers) Choices() []string {
	var epochs []string
	names := slices.Clone(l.offered)
	if l.find(LayerDisagreement) != nil {
		names = append(names, LayerDisagreement)
	}
	for _, layer := range l.All {
		switch {
		case slices.Contains(names, layer.ID):
		case layer.Epoch > 0:
			epochs = append(epochs, layer.ID)
		default:
			names = append(names, layer.ID)
		}
	}
	return append(names, epochs...)
}

// put adds a layer, or replaces the layer with the same ID.
func (l *Layers) put(layer *Layer) {
	if at := slices.Index(l.All, l.find(layer.ID)); at >= 0 {
		l.All[at] = layer
		return
	}
	l.All = append(l.All, layer)
}

// remove drops layers, and gives a side that showed one its usual layer again.
func (l *Layers) remove(unwanted func(*Layer) bool) {
	l.All = slices.DeleteFunc(l.All, unwanted)
	choices := l.Choices()
	for side, name := range l.Sides {
		if !slices.Contains(choices, name) {
			l.Sides[side] = l.usualSides()[side]
		}
	}
	if l.Sides[0] == "" {
		l.Sides = [2]string{l.Sides[1], ""}
	}
	if l.Sides[0] == "" && len(choices) > 0 {
		l.Sides[0] = choices[0]
	}
	if l.find(l.Truth) == nil {
		l.Truth = ""
	}
}

// uniqueName returns a name, with a number after it if it is taken.
func uniqueName(base string, isTaken func(name string) bool) string {
	name := base
	for copies := 2; isTaken(name); copies++ {
		name = fmt.Sprintf("%s (%d)", base, copies)
	}
	return name
}

// addFile adds a volume from a file under a name of its own. A file that is
// open already is replaced, since it may have been rewritten.
func (l *Layers) addFile(layer *Layer) {
	layer.ID = uniqueName(FileName(layer.Path), func(name string) bool {
		if other := l.find(name); other != nil {
			return other.Path != layer.Path
		}
		return slices.Contains(l.Choices(), name)
	})
	l.put(layer)

	if isTruth(layer.Path) {
		l.Truth = layer.ID
	}
	switch {
	case slices.Contains(l.Sides[:], layer.ID), isTruth(layer.Path) && l.offered != nil:
	case l.Sides[0] == "", l.find(LayerRefined) != nil:
		l.Sides[0] = layer.ID
	default:
		l.Sides[1] = layer.ID
	}
}

// thinEpochs drops one kept preview if there are more than limit. It drops the one closest to its
// predecessor, so that the rest span the run, but never one that is on screen.
func (l *Layers) thinEpochs(limit int) {
	var victim *Layer
	count, previous, smallestGap := 0, -1<<30, 0
	for _, layer := range l.All {
		if layer.Epoch == 0 || layer.ID == LayerRefined {
			continue
		}
		count++
		if gap := layer.Epoch - previous; !slices.Contains(l.Sides[:], layer.ID) && (victim == nil || gap < smallestGap) {
			victim, smallestGap = layer, gap
		}
		previous = layer.Epoch
	}
	if count > limit {
		l.remove(func(layer *Layer) bool { return layer == victim })
	}
}

// Get returns the layer with an ID, or nil. Unlike find, it knows the measured or inferred part that is on screen.
func (l *Layers) Get(id string) *Layer {
	if part := l.parts.shown(); part != nil && part.ID == id {
		return part
	}
	return l.find(id)
}

// Baseline returns the volume that a result is compared with: the WBP of a tilt series, or the mean of
// two halves. It is nil until there is one.
func (l *Layers) Baseline() *Layer {
	if l.setup.Input == nil {
		return nil
	}
	return l.Get(l.setup.Input.baseline())
}

// Shown returns the layer on each side, or nil.
func (l *Layers) Shown() (shown [2]*Layer) {
	for side, name := range l.Sides {
		shown[side] = l.Get(name)
		if part := l.parts.shown(); part != nil && name == l.parts.Result.ID {
			shown[side] = part
		}
		if l.setup.SetAside(shown[side]) {
			shown[side] = nil
		}
	}
	return shown
}

// Exportable lists the complete layers that exist now, and the measured or inferred part if that is on screen.
func (l *Layers) Exportable() []string {
	names := slices.DeleteFunc(l.Choices(), func(name string) bool { return l.Get(name) == nil || l.Get(name).Blocks != nil })
	if part := l.parts.shown(); part != nil {
		names = append(names, part.ID)
	}
	return names
}

// Show puts a layer on a side.
func (l *Layers) Show(side int, name string) {
	l.Sides[side] = name
	l.changed()
}

// SetTruth names the layer to score against; an empty name means none.
func (l *Layers) SetTruth(name string) {
	l.Truth = name
	l.changed()
}

// ShowPart chooses whether a finished result is shown whole, or only its measured or inferred part.
func (l *Layers) ShowPart(part Part) {
	l.parts.Chosen = part
	if result := l.parts.Result; result != nil && !slices.Contains(l.Sides[:], result.ID) {
		l.Sides[1] = result.ID
	}
	l.changed()
}

// CurrentFile returns the input's main file, or else the latest volume's, or empty.
func (l *Layers) CurrentFile() string {
	if l.setup.Input != nil {
		return l.setup.Input.Origin.Path
	}
	if len(l.All) > 0 {
		return l.All[len(l.All)-1].Path
	}
	return ""
}

// Stem returns the open file's name without its endings, to name exports after.
func (l *Layers) Stem() string {
	path := l.CurrentFile()
	if path == "" {
		return "demo"
	}
	return stemOf(path)
}

func stemOf(path string) string {
	name := strings.TrimSuffix(strings.TrimSuffix(filepath.Base(path), ".gz"), ".bz2")
	return record.Unprintable.ReplaceAllString(strings.TrimSuffix(name, filepath.Ext(name)), "_")
}

// pointSpace returns the tomogram that points count in, and its name. That is the input's, or else the volume that anchors the view.
func (l *Layers) pointSpace(anchor render.Grid) (space picks.Space, name string) {
	name = l.Stem()
	switch layer := l.anchor(); {
	case layer != nil && layer.isStored && layer.placement == nil: // Points must wait until the series is prepared.
	case layer != nil:
		space = picks.Space{Grid: anchor, Placement: layer.placement, Alignment: layer.alignment}
		if layer.isStored {
			name = stemOf(layer.pickedIn.Path)
		}
	case l.setup.Input == nil:
		space.Grid = anchor
		if shown := l.Shown(); cmp.Or(shown[0], shown[1]) != nil {
			name = stemOf(cmp.Or(shown[0], shown[1]).Path)
		}
	}
	return space, name
}

const (
	maxEarlier       = 3
	maxEarlierVoxels = 1 << 29 // 2 GiB
)

// keepEarlier keeps a result that is being replaced, for comparison. The oldest kept results are dropped to stay within the limits.
func (l *Layers) keepEarlier(result *Layer) {
	kept := *result
	kept.Refined = false
	kept.Earlier = true
	kept.Disagreement = nil
	words := "Earlier"
	if record := kept.Record; record != nil && record.Steps > 0 {
		words = fmt.Sprintf("Earlier, %d steps", record.Steps)
	}
	kept.ID = words
	for copies := 2; l.find(kept.ID) != nil; copies++ {
		kept.ID = fmt.Sprintf("%s (%d)", words, copies)
	}
	l.put(&kept)
	count, voxels := 0, 0
	for _, layer := range slices.Backward(l.earlier()) {
		count, voxels = count+1, voxels+len(layer.Volume.Data)
		if count > maxEarlier || voxels > maxEarlierVoxels {
			l.remove(named(layer.ID))
		}
	}
}

// earlier lists the kept results, the oldest first.
func (l *Layers) earlier() []*Layer {
	return slices.DeleteFunc(slices.Clone(l.All), func(layer *Layer) bool { return !layer.Earlier })
}
