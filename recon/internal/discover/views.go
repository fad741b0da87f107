package discover

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"

	"github.com/unwedge/unwedge/mrcio"
)

// StackPaths lists the stacks to load: the one from all frames if there is one, and then the halves.
func (s *Series) StackPaths() []string {
	switch files := s.Files; {
	case files.Even == "" || s.Revision.BadHalves != "":
		return []string{files.Stack}
	case files.Even == files.Stack:
		return []string{files.Even, files.Odd}
	default:
		return []string{files.Stack, files.Even, files.Odd}
	}
}

// OpenStack opens one of the series' stacks. Close it after use.
func (s *Series) OpenStack(path string) (*mrcio.Reader, error) {
	reader, err := mrcio.Open(path)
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
	paths := s.StackPaths()
	if len(paths) != 2 {
		paths = paths[:1]
	}
	var readers []*mrcio.Reader
	for _, path := range paths {
		reader, err := s.OpenStack(path)
		if err != nil {
			return err
		}
		defer func() { _ = reader.Close() }() // It was only read.
		readers = append(readers, reader)
	}
	sum, part := make([]float32, s.Header.NX*s.Header.NY), make([]float32, s.Header.NX*s.Header.NY)
	for view := range s.Header.NZ {
		clear(sum)
		for _, reader := range readers {
			if err := cmp.Or(ctx.Err(), reader.ReadView(part)); err != nil {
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

// checkSameGrid refuses halves of different sizes or scales.
func checkSameGrid(evenPath string, even mrcio.Header, oddPath string, odd mrcio.Header, options Options) error {
	if even.NX != odd.NX || even.NY != odd.NY || even.NZ != odd.NZ {
		return fmt.Errorf("%s: its size is %d x %d x %d, and that of %s is %d x %d x %d; halves must have the same size, so make both with the same settings",
			oddPath, odd.NX, odd.NY, odd.NZ, evenPath, even.NX, even.NY, even.NZ)
	}
	if a, b := even.VoxelSize[0], odd.VoxelSize[0]; IsKnownSize(a) && IsKnownSize(b) && math.Abs(a-b) > 0.01*a && options.PixelSize == 0 && !options.Insist {
		return fmt.Errorf("%s: %w: its header says %.4g Å, and that of %s %.4g Å; if they are halves of one, give the true one", oddPath, ErrPixelSize, b, evenPath, a)
	}
	return nil
}
