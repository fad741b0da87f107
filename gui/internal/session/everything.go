package session

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/unwedge/unwedge/gui/internal/picks"
	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon"
	"github.com/unwedge/unwedge/recon/exchange"
	"github.com/unwedge/unwedge/recon/locate"
	"github.com/unwedge/unwedge/viewer/render"
)

// Results lists the finished tomograms of the open input, which can be exported with all that made them.
func (l *Layers) Results() []string {
	return slices.DeleteFunc(l.Exportable(), func(name string) bool {
		layer := l.Get(name)
		return l.setup.Input == nil || layer.Record == nil || layer.made == nil || layer.Preview || l.setup.SetAside(layer)
	})
}

// Everything returns the export of one of those results, with the present points. Once that is written, it fills the summary.
func (e *Exports) Everything(request exchange.Request, id string, points picks.Finder, summary *exchange.Summary) (Export, error) {
	if !slices.Contains(e.layers.Results(), id) {
		return Export{}, fmt.Errorf("%s is no longer kept; choose another volume", id)
	}
	layer := e.layers.Get(id)
	tomogram := exchange.Tomogram{Job: e.setup.job(recon.MethodWBP), Volume: layer.Volume, Label: layer.Label, Record: layer.Record}
	source := exchange.Source{Name: e.layers.Stem(), Load: func(context.Context) (_ *exchange.Tomogram, err error) {
		tomogram.Points, _, err = findPoints(points, &tomogram)
		return &tomogram, err
	}}
	export := everythingExport(request, []exchange.Source{source}, summary)
	export.layer = layer
	export.lossy = true // It holds no record to make the result again from.
	return export, nil
}

// SavedExport is [Exports.Everything] for tomograms on disk, as a queue makes them. Their points are not on screen, so the summary says
// where a score's limits left some out.
func SavedExport(request exchange.Request, paths []string, points picks.Finder, summary *exchange.Summary) (Export, error) {
	if paths == nil {
		return Export{}, errors.New("no series is done and kept any longer; run the queue, or keep one")
	}
	var sources []exchange.Source
	var filtered []string
	for _, path := range paths {
		sources = append(sources, exchange.Saved(path, request.Threads, func(name string, t *exchange.Tomogram) ([]mrcio.PointSet, error) {
			sets, leftOut, err := findPoints(points, t)
			if leftOut > 0 {
				filtered = append(filtered, fmt.Sprintf("%s: a score's limits left out %d of its points", name, leftOut))
			}
			return sets, err
		}))
	}
	export := everythingExport(request, sources, summary)
	export.saved = func() { summary.Warnings = slices.Concat(filtered, summary.Warnings) }
	return export, nil
}

func everythingExport(request exchange.Request, sources []exchange.Source, summary *exchange.Summary) Export {
	return Export{
		Paths: []string{request.Folder},
		check: func(inputs []string) (existing []string, err error) {
			existing = request.Existing()
			request.Inputs = inputs
			request.Replace = existing != nil // It is then written only if the user agrees.
			return existing, nil
		},
		long: func(ctx context.Context, progress func(float64)) (err error) {
			request.OnProgress = func(done int, _ string) { progress(float64(done) / float64(len(sources))) }
			*summary, err = exchange.Write(ctx, request, sources)
			return err
		},
	}
}

// findPoints returns what a finder does for a tomogram's series, in that tomogram's voxels. It runs on a worker.
func findPoints(find picks.Finder, t *exchange.Tomogram) (sets []mrcio.PointSet, leftOut int, err error) {
	series := t.Job.Series
	if series == nil || series.StackPath == "" {
		return nil, 0, nil
	}
	placement, err := t.Job.Placement()
	if err != nil {
		return nil, 0, err
	}
	sightlines, err := t.Job.Sightlines()
	if err != nil {
		return nil, 0, err
	}
	samples, err := locate.StackSamples(series.StackPath)
	if err != nil {
		return nil, 0, err
	}
	space := picks.Space{Grid: render.GridOf(t.Volume), Placement: &placement, Alignment: sightlines}
	return find(picks.Source{Path: series.StackPath, Samples: samples}, space)
}
