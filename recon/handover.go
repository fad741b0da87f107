package recon

import (
	"context"
	"slices"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/internal/parallel"
)

// FindCTF returns the CTF of the aligned views as a job would find it, or nil if nothing gives one.
// It also reports whether the defoci come from the Thon rings. The series must have been read from files.
func (s *Series) FindCTF(ctx context.Context, threads int) (transfer *CTF, isMeasured bool, err error) {
	if s.Raw.Imaging.Err != nil {
		return nil, false, s.Raw.Imaging.Err
	}
	pool := parallel.New(threads)
	defer pool.Close()
	transfer, estimate, err := s.Raw.CompleteTransfer(ctx, pool, s.CTF, s.Angles, s.Transforms)
	return transfer, s.CTF == nil && estimate != nil, err
}

// FlippedViews returns a copy of the views with their phases flipped, following the defocus across each.
func (s *Series) FlippedViews(ctx context.Context, transfer *CTF, threads int) (*mrcio.Volume, error) {
	pool := parallel.New(threads)
	defer pool.Close()
	flipped := *s.Views
	flipped.Data = slices.Clone(flipped.Data)
	return &flipped, transfer.Correction(s.Angles, flipped.VoxelSize, false).Flip(ctx, pool, &flipped, nil)
}

// EachRawView visits the views at their full size, repaired but otherwise as they are stored.
// The image is overwritten after each visit.
func (s *Series) EachRawView(ctx context.Context, visit func(view int, image *mrcio.Volume) error) error {
	return s.Raw.ReadViews(ctx, func(view int, pixels []float32) error {
		image := &mrcio.Volume{NX: s.Raw.Header.NX, NY: s.Raw.Header.NY, NZ: 1, Data: pixels, VoxelSize: s.Raw.PixelSize}
		s.repair(image)
		return visit(view, image)
	})
}
