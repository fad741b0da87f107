package discover

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"

	"github.com/unwedge/unwedge/mrcio"
)

// StackPaths returns the stacks to load: the one from all frames if there is one, and then the halves if there are any.
func (s *Series) StackPaths() []string {
	files := s.Files
	if s.Sums != nil {
		files.Stack = s.Sums.Whole
	}
	switch files.Even {
	case "":
		return []string{files.Stack}
	case files.Stack:
		return []string{files.Even, files.Odd}
	default:
		return []string{files.Stack, files.Even, files.Odd}
	}
}

// FullDosePaths returns the stacks that hold each frame once: the one from all frames, or else the two halves.
func (s *Series) FullDosePaths() []string {
	paths := s.StackPaths()
	if len(paths) == 2 {
		return paths
	}
	return paths[:1]
}

// OpenStack opens one of the series' stacks. Close it after use.
func (s *Series) OpenStack(path string) (*mrcio.Reader, error) {
	reader, err := s.openImages(path)
	if err != nil {
		return nil, err
	}
	if err := checkSameGrid(s.Files.Stack, s.Header, path, reader.Header, s.Options); err != nil {
		return nil, errors.Join(err, reader.Close())
	}
	return reader, nil
}

// ReadViews visits the views from all frames in the stack's order, at their full size and with their
// stored values. Rows come as IMOD reads them. The pixels, [y][x], are overwritten after each visit.
func (s *Series) ReadViews(ctx context.Context, visit func(view int, pixels []float32) error) error {
	var readers []*mrcio.Reader
	for _, path := range s.FullDosePaths() {
		reader, err := s.OpenStack(path)
		if err != nil {
			return err
		}
		defer func() { _ = reader.Close() }() // It was only read.
		readers = append(readers, reader)
	}
	sum := make([]float32, s.Header.NX*s.Header.NY)
	part := make([]float32, len(sum))
	for view := range s.Header.NZ {
		if err := cmp.Or(ctx.Err(), readers[0].ReadView(sum)); err != nil {
			return err
		}
		for _, reader := range readers[1:] {
			if err := reader.ReadView(part); err != nil {
				return err
			}
			for i, value := range part {
				sum[i] += value
			}
		}
		if err := visit(view, sum); err != nil {
			return err
		}
	}
	return nil
}

// checkSameGrid refuses halves that differ in size or in pixel size.
func checkSameGrid(evenPath string, even mrcio.Header, oddPath string, odd mrcio.Header, options Options) error {
	if even.NX != odd.NX || even.NY != odd.NY || even.NZ != odd.NZ {
		return fmt.Errorf("%s: its size is %d x %d x %d, and that of %s is %d x %d x %d; "+
			"halves must have the same size, so make both with the same settings",
			oddPath, odd.NX, odd.NY, odd.NZ, evenPath, even.NX, even.NY, even.NZ)
	}
	a, b := even.VoxelSize[0], odd.VoxelSize[0]
	if IsKnownSize(a) && IsKnownSize(b) && math.Abs(a-b) > 0.01*a && options.PixelSize == 0 && !options.Insist {
		return fmt.Errorf("%s: %w: its header says %.4g Å, and that of %s %.4g Å; if they are halves of one, give the true one",
			oddPath, ErrPixelSize, b, evenPath, a)
	}
	return nil
}
