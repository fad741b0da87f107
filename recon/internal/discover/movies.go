package discover

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/evidence"
	"github.com/unwedge/unwedge/recon/internal/movie"
	"github.com/unwedge/unwedge/recon/locate"
)

// withCameraFiles returns a series' files for each view, with the gain reference and the defects that the options name.
func withCameraFiles(views *locate.ViewFiles, options Options) *locate.ViewFiles {
	if views == nil {
		return nil
	}
	named := *views
	if options.GainPath != "" {
		named.Gains = []string{options.GainPath}
	}
	named.Defects = cmp.Or(options.DefectsPath, named.Defects)
	return &named
}

// readMovies reads the header of each view's file, and describes the stack that they will make.
func readMovies(m *Metadata) (err error) {
	views := m.Files.Views
	// A file that was only found may be passed over, and one that the user named may not.
	if path := m.Options.DefectsPath; path != "" {
		if _, err := mrcio.ReadDefects(path); err != nil {
			return err
		}
	}
	source := movie.Source{Name: m.Files.Stack, Paths: views.Paths, Frames: views.Frames, Gains: views.Gains, Defects: views.Defects}
	source.NeedsGain = m.Options.GainPath != ""
	if m.Movies, err = movie.Inspect(source); err != nil {
		return err
	}
	m.Header = m.Movies.Header
	m.Header.TiltAngles = views.Angles
	m.reading.Took(m.Files.Stack, "%s, in %s", m.Movies, filepath.Dir(views.Paths[0]))
	for view, fault := range m.Movies.Faults {
		if fault != nil {
			m.reading.Warnings = append(m.reading.Warnings, movie.LeftOut(view, fault))
		}
	}
	return nil
}

// unusableViews returns the views whose own files are missing, damaged or unlike the others.
func unusableViews(m *Metadata) []int {
	if m.Movies == nil {
		return nil
	}
	views := ViewsWhere(m.Header.NZ, func(view int) bool { return m.Movies.Faults[view] != nil })
	if m.Sums != nil {
		views = append(views, m.Sums.Damaged...)
	}
	return views
}

// Summed returns the series once its views' own files have become stacks, which an earlier run may have left. Only then
// can its views be read. The known stamps spare it the reading of files whose size and time are unchanged.
func (s *Series) Summed(ctx context.Context, known locate.Stamps, options movie.Options) (*Series, error) {
	options.PixelSize, options.Insist = s.PixelSize, s.Options.Insist
	folder := movie.Folder(s.Options.SumsFolder, s.Files.Stack)
	sums, err := s.Movies.Keep(ctx, folder, known, options)
	if err != nil {
		return nil, err
	}
	m := s.Metadata
	m.Sums = sums
	m.Files.Even, m.Files.Odd = sums.Even, sums.Odd
	m.reading = m.reading.CloneReport()
	for _, use := range sums.Sources {
		m.reading.Took(use.Path, "%s", use.Taken)
	}
	m.reading.Steps = append(m.reading.Steps, sums.Steps...)
	m.reading.Warnings = append(m.reading.Warnings, sums.Warnings...)
	made := "the views, kept for the next run"
	if sums.Reused {
		made = "the views, as an earlier run left them"
	}
	m.reading.Took(sums.Whole, "%s", made)
	if s.Movies.HasFrames() {
		m.reading.Did("aligned and summed each movie's frames, with %s", movieEvidence(sums, s.PixelSize))
	}
	return describe(m, s.Revision)
}

// MovieEvidence returns the drifts and the excerpts of a summed series, or nil if it didn't come as movies.
func (s *Series) MovieEvidence() (*evidence.Movies, error) {
	if s.Sums == nil || !s.Movies.HasFrames() {
		return nil, nil
	}
	found := movieEvidence(s.Sums, s.PixelSize)
	excerpts, err := mrcio.Read(s.Sums.Excerpts)
	if err != nil {
		return nil, err
	}
	if excerpts.NZ != 2*s.Header.NZ {
		return nil, fmt.Errorf("%s: it has changed since the movies were summed; open the series again", s.Sums.Excerpts)
	}
	excerpts.VoxelSize = s.PixelSize * float64(s.Sums.ExcerptBinning)
	found.Excerpts = excerpts
	return &found, nil
}

// movieEvidence gives the paths in Å, if the pixel size isn't 0.
func movieEvidence(sums *movie.Sums, pixelSize float64) evidence.Movies {
	found := evidence.Movies{Paths: make([][][2]float64, len(sums.Drifts)), Unit: "Å"}
	if pixelSize == 0 {
		pixelSize, found.Unit = 1, "pixels"
	}
	for view, path := range sums.Drifts {
		for _, place := range path {
			found.Paths[view] = append(found.Paths[view], [2]float64{pixelSize * place[0], pixelSize * place[1]})
		}
	}
	return found
}
