package session

import (
	"context"
	"fmt"
	"image"
	"path/filepath"
	"slices"

	"github.com/unwedge/unwedge/gui/internal/picks"
	"github.com/unwedge/unwedge/gui/internal/worker"
	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/mrcio/safefile"
	"github.com/unwedge/unwedge/recon"
	"github.com/unwedge/unwedge/recon/record"
	"github.com/unwedge/unwedge/viewer/render"
)

// Export describes some files to write.
type Export struct {
	Paths   []string
	writers []func(path string) error // one for each path; nil for a file that another writer makes
	// long, if set, replaces the writers. It writes one slow file, and reports its progress.
	long func(ctx context.Context, progress func(float64)) error
	// check, which is optional, takes the place of checkFiles for an export that is a folder of many files.
	check func(inputs []string) (existing []string, err error)

	layer    *Layer       // the layer that is exported, if any
	lossy    bool         // The layer is converted, so the file doesn't count as saving it.
	model    *recon.Model // the network that is exported, if any
	pictures bool         // The files show what is on screen.
	together bool         // No file gets its name until all are complete.
	ownFiles bool         // The files are the open project's, and are replaced without asking.
	saved    func()       // optional: is called once the files are written
}

// Add adds a file, and the function that writes it on a worker.
func (e *Export) Add(path string, write func(path string) error) {
	e.Paths, e.writers = append(e.Paths, path), append(e.writers, write)
}

func (e *Export) addVolume(path string, layer *Layer) {
	e.Add(path, func(path string) error { return mrcio.Write(path, layer.Volume, layer.Label) })
}

// VolumeExport writes a layer as MRC, with the record of the run that made it.
func VolumeExport(path string, layer *Layer) Export {
	export := Export{layer: layer}
	export.Add(path, func(path string) error { return record.SaveTomogram(path, layer.Volume, layer.Label, layer.Record) })
	if layer.Record != nil {
		export.Add(record.PathFor(path), nil)
	}
	return export
}

// ConvertedExport writes a layer for another program, as MRC, TIFF or OME-Zarr.
func ConvertedExport(path string, layer *Layer, conversion mrcio.Conversion) Export {
	export := Export{layer: layer, lossy: true}
	export.Add(path, func(path string) error { return record.SaveConverted(path, layer.Volume, layer.Label, conversion) })
	return export
}

// ModelExport writes the network that the last run left.
func (t *Training) ModelExport(path string) Export {
	export := Export{model: t.Outcome.model}
	export.Add(path, export.model.Save)
	return export
}

// PointsExport writes the kept points of some sets in the voxels of the tomogram on screen, which RELION is to know by a name.
func PointsExport(points *picks.Points, path, tomogram string, sets []picks.Set) Export {
	export := Export{pictures: true, saved: func() { points.NoteExported(sets) }}
	export.Add(path, points.Writer(tomogram, sets))
	return export
}

// MeansExport writes the whole of a mean as MRC, for each side that has a path. The names are those of the sides' volumes.
func MeansExport(mean *picks.Mean, paths, names [2]string) Export {
	export := Export{Paths: slices.DeleteFunc(slices.Clone(paths[:]), func(path string) bool { return path == "" }), pictures: true}
	export.long = func(ctx context.Context, progress func(float64)) error {
		volumes, err := mean.Volumes(ctx, progress)
		for side, path := range paths {
			if path != "" && err == nil {
				err = mrcio.Write(path, volumes[side], fmt.Sprintf("Unwedge: %s in %s. %s", mean.Set.Name, names[side], mean))
			}
		}
		return err
	}
	return export
}

// SliceLook is how exported slices are shaded.
type SliceLook struct {
	Contrast render.Contrast
	Palette  render.Palette // for 8 bits
	LowPass  float64        // in voxels
	Deep     bool           // 16 bits, and grey
}

// SlicesExport writes a section and those after it, up to last, as PNG.
func SlicesExport(path string, first render.Section, last int, look SliceLook) (export Export) {
	export.pictures = true
	for offset, numbered := range render.SlicePaths(path, first.Index, last) {
		section := first
		section.Index += offset
		export.Add(numbered, func(path string) error {
			return render.WritePNG(path, look.Palette.Coloured(render.SliceImage(section.Filtered(look.LowPass), look.Contrast, look.Deep)))
		})
	}
	return export
}

// FigureExport writes a page as PNG, SVG or PDF, for printing at a resolution.
func FigureExport(path string, page render.Page, dpi int) (export Export) {
	export.pictures = true
	export.Add(path, func(path string) error { return page.Write(path, dpi) })
	return export
}

// MovieExport writes pages of one size as GIF.
func MovieExport(path string, frames []render.Page) Export {
	return Export{Paths: []string{path}, pictures: true, long: func(ctx context.Context, progress func(float64)) error {
		return render.WriteMovie(ctx, path, len(frames), func(index int) (*image.RGBA, error) {
			progress(float64(index) / float64(len(frames)))
			return frames[index].Image()
		})
	}}
}

// checkFiles refuses a file that can't be written, and lists those that the user must agree to replace. It runs on a worker.
func (e *Export) checkFiles(inputs []string) (existing []string, err error) {
	if e.check != nil {
		return e.check(inputs)
	}
	for _, path := range e.Paths {
		if err := mrcio.CheckOutput(path, inputs...); err != nil {
			return nil, err
		}
		if exists(path) && !e.ownFiles {
			existing = append(existing, path)
		}
	}
	return existing, nil
}

// write writes the files under a lock. It runs on a worker.
func (e *Export) write(ctx context.Context, progress func(float64)) error {
	unlock, err := safefile.Lock(e.Paths[0])
	if err != nil {
		return err
	}
	defer unlock()
	if e.long != nil {
		return e.long(ctx, progress)
	}
	var staged []safefile.Staged
	for index := 0; index < len(e.Paths) && err == nil; index++ {
		progress(float64(index) / float64(len(e.Paths)))
		switch path, write := e.Paths[index], e.writers[index]; {
		case ctx.Err() != nil:
			err = ctx.Err()
		case e.together:
			var file safefile.Staged
			file, err = safefile.Stage(path, write)
			staged = append(staged, file)
		case write != nil:
			err = write(path)
		}
	}
	for _, file := range staged {
		if err != nil {
			file.Discard()
		} else {
			err = file.Commit()
		}
	}
	return err
}

// Exports writes files in the background, one export after another.
type Exports struct {
	setup    *Setup
	layers   *Layers
	training *Training
	changed  func()
	fail     func(error)
	lane     *worker.NamedLane
	waiting  []func()

	segmentations *Segmentations
}

// Save writes an export in the background, and then calls done. It never overwrites an input, and calls confirm before it replaces other
// files. It refuses a volume that is out of date, except in a project, which records how the volume was made.
func (e *Exports) Save(export Export, confirm func(existing []string, proceed func()), done func()) {
	layer := export.layer
	if shown := e.layers.Shown(); export.pictures && slices.Contains(shown[:], e.layers.Baseline()) {
		layer = e.layers.Baseline() // The old WBP stays on screen while the new one is being made.
	}
	if changes := e.setup.Changes(layer); len(changes) > 0 && !export.together {
		e.fail(&Outdated{layer, changes})
		return
	}
	inputs := e.inputPaths()
	name := filepath.Base(export.Paths[0])
	write := func() {
		e.enqueue(name, export.write, func() {
			e.training.noteSaved(export)
			if export.saved != nil {
				export.saved()
			}
			done()
		})
	}
	var existing []string
	e.enqueue(name, func(context.Context, func(float64)) (err error) {
		existing, err = export.checkFiles(inputs)
		return err
	}, func() {
		if len(existing) > 0 {
			confirm(existing, write)
			return
		}
		write()
	})
}

// Saving reports whether an export is being written.
func (e *Exports) Saving() bool { return e.lane.Busy() }

// enqueue does some work after all earlier exports. A lane alone would cancel the earlier one.
func (e *Exports) enqueue(name string, work func(ctx context.Context, progress func(float64)) error, succeeded func()) {
	e.waiting = append(e.waiting, func() {
		e.lane.Start("Saving "+name, func(ctx context.Context, progress func(float64)) (func(), error) {
			err := work(ctx, progress)
			return func() {
				e.saveNext()
				if err == nil {
					succeeded()
				}
			}, err
		})
	})
	e.saveNext()
	e.changed()
}

func (e *Exports) saveNext() {
	if len(e.waiting) > 0 && !e.lane.Busy() {
		next := e.waiting[0]
		e.waiting = slices.Delete(e.waiting, 0, 1)
		next()
	}
}

func (e *Exports) inputPaths() []string {
	var paths []string
	if e.setup.Input != nil {
		paths = e.setup.Input.paths()
	}
	if mask := e.setup.Mask; mask != nil && !mask.isProjects() {
		paths = append(paths, mask.Path)
	}
	for _, segmentation := range e.segmentations.All {
		paths = append(paths, segmentation.Path)
	}
	if e.setup.Model != nil {
		paths = append(paths, e.setup.Model.Path)
	}
	for _, layer := range e.layers.All {
		if layer.Path != "" {
			paths = append(paths, layer.Path)
		}
	}
	return paths
}
