package session

import (
	"cmp"
	"context"
	"path/filepath"
	"runtime"
	"time"

	"github.com/unwedge/unwedge/gui/internal/picks"
	"github.com/unwedge/unwedge/gui/internal/worker"
	"github.com/unwedge/unwedge/recon"
	"github.com/unwedge/unwedge/recon/batch"
	"github.com/unwedge/unwedge/recon/record"
	"github.com/unwedge/unwedge/viewer"
	"github.com/unwedge/unwedge/viewer/render"
)

// wholeDelay is the pause before a large tomogram is read whole. In it the panes are drawn, and the user may already move on.
const wholeDelay = 200 * time.Millisecond

var methodLayers = map[recon.Method]string{recon.MethodWBP: LayerWBP, recon.MethodSIRT: LayerSIRT}

// Stored shows the result of a queued series from the files that its batch stored. It shows a large tomogram's central slices at
// once, and reads the whole in the background.
type Stored struct {
	Item batch.Item // the series that is open from the queue; zero if there is none

	setup  *Setup
	layers *Layers
	lane   *worker.NamedLane
	coming string // the stack of the queued series that is being opened, if any
	unread bool   // The tomogram's file holds more, or newer, than its layer.
}

// Heading returns the stack of the queued series that is being opened, or else of the open one.
func (st *Stored) Heading() string { return cmp.Or(st.coming, st.Item.Stack) }

// Unprepared reports whether a queued series' result is open without its tilt series.
func (st *Stored) Unprepared() bool { return st.setup.Input == nil && st.layers.stored() != nil }

// LacksGeometry reports whether the series must be prepared before it can have points, since its batch stored no geometry.
func (st *Stored) LacksGeometry() bool { return st.Unprepared() && st.layers.stored().placement == nil }

// Update takes the open series' latest state in the queue, and reads its tomogram again if the queue has replaced that.
func (st *Stored) Update(item batch.Item) {
	if item.Status == batch.Done && item.Seconds != st.Item.Seconds && st.layers.stored() != nil {
		st.Item = item
		st.unread = true
		st.lane.Cancel()
		st.layers.changed()
	}
}

func (st *Stored) drop() {
	st.lane.Cancel()
	st.Item = batch.Item{}
	st.unread = false
}

// follow reads the whole tomogram if that is due. It leaves the disk to any file that is being opened.
func (st *Stored) follow(opening bool) {
	if !opening {
		st.coming = ""
	}
	if opening || !st.unread {
		st.lane.Cancel()
		return
	}
	if st.lane.Busy() {
		return
	}
	item := st.Item
	st.lane.Start("Reading "+item.Name, func(ctx context.Context, _ func(float64)) (func(), error) {
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-time.After(wholeDelay):
		}
		runtime.GC() // The last series' volume then gives this one its memory.
		layer, err := readStored(ctx, item, true)
		return func() {
			st.unread = false
			if shown := st.layers.stored(); err == nil && shown != nil {
				layer.ID = shown.ID
				layer.made = cmp.Or(layer.made, shown.made)
				st.layers.put(layer)
			}
		}, err
	})
}

// readStored returns a finished series' tomogram with what its batch stored about it. It runs on a worker.
func readStored(ctx context.Context, item batch.Item, whole bool) (*Layer, error) {
	id := cmp.Or(methodLayers[item.Settings.Method], LayerRefined)
	read, err := viewer.ReadLayer(ctx, id, item.Output, whole)
	if err != nil {
		return nil, err
	}
	layer := &Layer{Layer: read, Label: "copy of " + filepath.Base(item.Output)}
	layer.Path = item.Output
	layer.Refined = id == LayerRefined
	layer.isStored = true
	if made, err := record.Load(record.PathFor(item.Output)); err == nil { // Without its record, a tomogram is still worth a look.
		layer.Record = made
		layer.made = made.Provenance
		layer.Measured = render.TiltRange{Low: made.Measured[0], High: made.Measured[1]}
	}
	if geometry := batch.GeometryOf(item.Output, layer.Record); geometry != nil {
		layer.placement = &geometry.Placement
		layer.alignment = geometry.Sightlines
		layer.pickedIn = picks.Source{Path: string(geometry.Source), Samples: geometry.Samples}
	}
	return layer, nil
}

// stored returns the result that is open from the queue, or nil.
func (l *Layers) stored() *Layer {
	for _, layer := range l.All {
		if layer.isStored {
			return layer
		}
	}
	return nil
}

// anchor returns the layer whose header defines the view's world and whose geometry places the points, or nil if none is singled out.
func (l *Layers) anchor() *Layer {
	if l.setup.Input == nil {
		return l.stored()
	}
	return l.Baseline()
}

// splittable returns the stored result if it can be split into its measured and its inferred part, or nil.
func (st *Stored) splittable() *Layer {
	if layer := st.layers.stored(); layer != nil && layer.Refined && layer.Measured != (render.TiltRange{}) {
		return layer
	}
	return nil
}
