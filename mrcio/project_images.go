package mrcio

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
)

// Image is one view in an MRC file. With no path it stands for a blank view.
type Image struct {
	Path    string
	Section int // counted from 0
}

// checkImage returns the header of an image's file, if that file is whole and has the image.
func checkImage(image Image) (Header, error) {
	if openerOf(image.Path) != nil {
		return Header{}, fmt.Errorf("%s: a view must be in an MRC file; correct the name", image.Path)
	}
	reader, err := Open(image.Path)
	if err != nil {
		return Header{}, err
	}
	if header := reader.Header; image.Section < 0 || image.Section >= header.NZ {
		err = fmt.Errorf("%s: it has %d images, and no number %d; give the project's own stack", image.Path, header.NZ, image.Section+1)
	}
	return reader.Header, errors.Join(err, reader.Close())
}

// surveyImages sets the header from the images. It leaves out each view whose image is missing, cut off or of another size than most,
// and does without halves that lack a view in use.
func (s *ProjectSeries) surveyImages() error {
	headers := make([]Header, len(s.Images))
	faults := make([]error, len(s.Images))
	counts := map[[2]int]int{}
	sizeOf := func(header Header) [2]int { return [2]int{header.NX, header.NY} }
	for view, image := range s.Images {
		headers[view], faults[view] = checkImage(image)
		if faults[view] == nil {
			counts[sizeOf(headers[view])]++
		}
	}
	usual := slices.MaxFunc(headers, func(a, b Header) int { return counts[sizeOf(a)] - counts[sizeOf(b)] })
	misfit := func(image Image, header Header) error {
		if sizeOf(header) == sizeOf(usual) {
			return nil
		}
		return fmt.Errorf("%s: it is %d x %d, and the other views are %d x %d", image.Path, header.NX, header.NY, usual.NX, usual.NY)
	}
	s.Header = Header{
		NX: usual.NX, NY: usual.NY, NZ: len(s.Images), Mode: usual.Mode, UnsignedBytes: usual.UnsignedBytes, IsStack: true,
		AxisOrder: [3]int{1, 2, 3}, VoxelSize: usual.VoxelSize, TiltAngles: s.Angles, extendedAxis: &s.TiltAxis,
	}
	var lost []error
	wanted := len(s.Images) - len(s.Excluded)
	for view, image := range s.Images {
		fault := cmp.Or(faults[view], misfit(image, headers[view]))
		if fault == nil {
			if headers[view].Mode != usual.Mode {
				s.Header.Mode = 2 // Only floats hold the values of every mode.
			}
			continue
		}
		s.Images[view] = Image{}
		if !slices.Contains(s.Excluded, view) {
			lost = append(lost, fault)
			s.Excluded = append(s.Excluded, view)
			s.warn("view %d is left out: %v", view+1, fault)
		}
	}
	if len(counts) == 0 || 2*len(lost) > wanted {
		return fmt.Errorf("%s: most of its %d images can't be read, so keep it in its project with them. The first is %w",
			s.Path, len(s.Images), cmp.Or(append(lost, faults...)...))
	}
	slices.Sort(s.Excluded)
	s.surveyHalves(misfit)
	return nil
}

func (s *ProjectSeries) surveyHalves(misfit func(Image, Header) error) {
	var fault error
	for _, half := range [][]Image{s.Even, s.Odd} {
		for view := 0; view < len(half) && len(half) == len(s.Images); view++ {
			header, err := checkImage(half[view])
			err = cmp.Or(err, misfit(half[view], header))
			if err != nil && !slices.Contains(s.Excluded, view) {
				fault = cmp.Or(fault, err)
			}
			if err != nil || s.Images[view].Path == "" {
				half[view] = Image{}
			}
		}
	}
	if fault != nil {
		s.warn("it is used without its halves: %v", fault)
	}
	if fault != nil || len(s.Even) != len(s.Images) {
		s.Even = nil
		s.Odd = nil
	}
}

// Open returns a reader of the series' images, or of one of their halves, as one stack. Rows come as they are stored,
// which is how RELION and Warp read them. Close it after use.
func (s *ProjectSeries) Open(images []Image) *Reader {
	return newSourcedReader(s.Path, s.Header, &imageSource{images: images, size: s.Header.NX * s.Header.NY})
}

// imageSource keeps a file open for as long as the images lie in it in rising order.
type imageSource struct {
	images []Image // those still to be read
	size   int     // of one, in pixels
	open   *Reader
	next   Image // what open would read next
}

func (s *imageSource) read(samples []float32) error {
	for view := range slices.Chunk(samples, s.size) {
		if err := s.readImage(view, s.images[0]); err != nil {
			return err
		}
		s.images = s.images[1:]
	}
	return nil
}

func (s *imageSource) readImage(view []float32, image Image) (err error) {
	if image.Path == "" {
		clear(view)
		return nil
	}
	if s.open == nil || image.Path != s.next.Path || image.Section < s.next.Section {
		if err := s.close(); err != nil {
			return err
		}
		s.open, err = Open(image.Path)
		s.next = Image{Path: image.Path}
	}
	for ; err == nil && s.next.Section <= image.Section; s.next.Section++ {
		err = s.open.ReadSection(view)
	}
	return err
}

func (s *imageSource) close() error {
	open := s.open
	s.open = nil
	if open == nil {
		return nil
	}
	return open.Close()
}
