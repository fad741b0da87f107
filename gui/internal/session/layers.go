package session

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/unwedge/unwedge/mrcio/safefile"
)

// Layers is the volumes that are open, and which two are compared.
type Layers struct {
	All   []*Layer
	Sides [2]string // the IDs of the two to compare, which need not exist yet
	Truth string    // the ID of the one that scores are taken against, if any

	offered []string // the IDs that the input gives: its baseline's first
}

// get returns the layer of an ID, or nil.
func (l *Layers) get(id string) *Layer {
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

// offer starts the sides on what an input gives.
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
	if l.get(LayerDisagreement) != nil {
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

// put adds a layer, in the place of any of its name.
func (l *Layers) put(layer *Layer) {
	if at := slices.Index(l.All, l.get(layer.ID)); at >= 0 {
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
	if l.get(l.Truth) == nil {
		l.Truth = ""
	}
}

// addFile adds a volume from a file under a name of its own. A file that is
// open already is replaced, since it may have been rewritten.
func (l *Layers) addFile(layer *Layer) {
	base := safefile.Printable(filepath.Base(layer.Path))
	layer.ID = base
	for copies := 2; ; copies++ {
		other := l.get(layer.ID)
		if other == nil && !slices.Contains(l.Choices(), layer.ID) || other != nil && other.Path == layer.Path {
			break
		}
		layer.ID = fmt.Sprintf("%s (%d)", base, copies)
	}
	l.put(layer)

	isTruth := strings.Contains(strings.ToLower(base), "truth")
	if isTruth {
		l.Truth = layer.ID
	}
	switch {
	case slices.Contains(l.Sides[:], layer.ID), isTruth && l.offered != nil:
	case l.Sides[0] == "", l.get(LayerRefined) != nil:
		l.Sides[0] = layer.ID
	default:
		l.Sides[1] = layer.ID
	}
}

// thinEpochs drops the epochs that lie closest to the one before, so that
// those left span the run. It spares any that is shown.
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
