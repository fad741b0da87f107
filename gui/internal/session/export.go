package session

import (
	"context"
	"os"
	"slices"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/mrcio/safefile"
	"github.com/unwedge/unwedge/viewer/render"
)

// Export is some files to write.
type Export struct {
	Paths []string
	// Write writes the file of an index, on a worker.
	Write func(index int) error

	layer *Layer // set if the export holds all of a layer
}

// VolumeExport writes a layer as MRC.
func (s *Session) VolumeExport(path string, layer *Layer) Export {
	return Export{Paths: []string{path}, layer: layer, Write: func(int) error { return mrcio.Write(path, layer.Volume, layer.Label) }}
}

// SlicesExport writes a picture's section and those after it, up to last, as PNG.
func SlicesExport(path string, picture render.Picture, last int, deep bool) Export {
	paths := render.SlicePaths(path, picture.Index, last)
	return Export{Paths: paths, Write: func(index int) error {
		section := picture.Section
		section.Index += index
		return render.WritePNG(paths[index], render.SliceImage(section, picture.Contrast, deep))
	}}
}

// FigureExport writes a figure as PNG.
func FigureExport(path string, figure render.Figure) Export {
	return Export{Paths: []string{path}, Write: func(int) error {
		picture, err := figure.Image()
		if err != nil {
			return err
		}
		return render.WritePNG(path, picture)
	}}
}

// Save writes an export in the background, and then calls done. It never
// overwrites an input, and calls confirm before it replaces other files.
func (s *Session) Save(export Export, confirm func(existing []string, proceed func()), done func()) {
	inputs := s.inputPaths()
	write := func() {
		s.enqueue(func(ctx context.Context) (err error) {
			for index := 0; index < len(export.Paths) && err == nil && ctx.Err() == nil; index++ {
				err = export.Write(index)
			}
			return err
		}, func() {
			if export.layer == s.Training.result {
				s.Training.unsaved = false
			}
			done()
		})
	}
	var existing []string
	s.enqueue(func(context.Context) error {
		for _, path := range export.Paths {
			if err := safefile.Check(path, inputs...); err != nil {
				return err
			}
			if _, err := os.Stat(path); err == nil {
				existing = append(existing, path)
			}
		}
		return nil
	}, func() {
		if len(existing) > 0 {
			confirm(existing, write)
			return
		}
		write()
	})
}

// enqueue does work after all earlier exports, since none may be dropped for a later one.
func (s *Session) enqueue(work func(context.Context) error, succeeded func()) {
	s.saveQueue = append(s.saveQueue, func(ctx context.Context) func() {
		err := work(ctx)
		return func() {
			s.saveNext()
			if err != nil {
				s.fail(err)
				return
			}
			succeeded()
			s.changed()
		}
	})
	s.saveNext()
	s.changed()
}

func (s *Session) saveNext() {
	if len(s.saveQueue) > 0 && !s.saving.Busy() {
		next := s.saveQueue[0]
		s.saveQueue = slices.Delete(s.saveQueue, 0, 1)
		s.saving.Submit(next)
	}
}

func (s *Session) inputPaths() []string {
	var paths []string
	if s.Input != nil {
		paths = s.Input.Series.InputPaths()
	}
	for _, layer := range s.Layers {
		if layer.Path != "" {
			paths = append(paths, layer.Path)
		}
	}
	return paths
}
