package discover

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/internal/tomo"
)

// correctionFiles are the names of tilt.com's files of corrections, empty for those that it doesn't need.
type correctionFiles struct{ xTilts, zFactors, local string }

func (s *Series) correctionFiles() correctionFiles {
	com := s.TiltCom
	if com == nil {
		return correctionFiles{}
	}
	if s.namesGlobalAsLocal() { // That is AreTomo's tilt.com, whose X-axis tilts are all 0.
		if s.namedByTiltCom(com.XTiltFile) == "" {
			return correctionFiles{zFactors: com.ZFactorFile}
		}
		return correctionFiles{com.XTiltFile, com.ZFactorFile, ""}
	}
	return correctionFiles{com.XTiltFile, com.ZFactorFile, com.LocalFile}
}

// namesGlobalAsLocal tells whether the LOCALFILE is only the .xf of the whole views.
func (s *Series) namesGlobalAsLocal() bool {
	com := s.TiltCom
	if com.LocalFile == "" {
		return false
	}
	name := filepath.Base(com.LocalFile)
	if name == strings.TrimSuffix(filepath.Base(com.TiltFile), ".tlt")+".xf" || name == filepath.Base(s.Files.Transforms) {
		return true
	}
	transforms, err := mrcio.ReadTransforms(s.namedByTiltCom(name))
	return err == nil && len(transforms) > 1
}

// correctionPaths lists those files, with "" for any that is missing.
func (s *Series) correctionPaths() []string {
	files := s.correctionFiles()
	return []string{s.namedByTiltCom(files.xTilts), s.namedByTiltCom(files.zFactors), s.namedByTiltCom(files.local)}
}

// checkCorrectionFiles refuses to go on without one of them, as IMOD does.
func (s *Series) checkCorrectionFiles() error {
	files := s.correctionFiles()
	for _, entry := range [][2]string{{"XTILTFILE", files.xTilts}, {"ZFACTORFILE", files.zFactors}, {"LOCALFILE", files.local}} {
		if entry[1] != "" && s.namedByTiltCom(entry[1]) == "" {
			return fmt.Errorf("%s: its %s, %.80q, doesn't lie beside it; copy that file there or, to do without it, start the line with #",
				s.Files.TiltCom, entry[0], entry[1])
		}
	}
	return nil
}

func (s *Series) readCorrections(f imodFrame) error {
	files, paths := s.correctionFiles(), s.correctionPaths()
	s.found = append(s.found, paths...)
	err := s.checkCorrectionFiles()
	if err == nil && files.xTilts != "" {
		err = s.readXTilts(paths[0])
	}
	if err == nil && files.zFactors != "" {
		err = s.readZFactors(paths[1])
	}
	if err == nil && files.local != "" {
		err = s.readLocalAlignment(paths[2], f)
	}
	return err
}

func (s *Series) checkViewCount(path string, count int) error {
	if count != s.Header.NZ {
		return fmt.Errorf("%s: it is for %d views, and %s has %d; give the files of this stack", path, count, s.Files.Stack, s.Header.NZ)
	}
	return nil
}

func (s *Series) readXTilts(path string) error {
	tilts, err := mrcio.ReadAngles(path)
	if err != nil {
		return err
	}
	low, high := slices.Min(tilts), slices.Max(tilts)
	switch {
	case low == 0 && high == 0: // as it mostly is
		return nil
	case max(high+s.XAxisTilt, -low-s.XAxisTilt) > tomo.MaxXAxisTilt:
		return fmt.Errorf("%s: its X-axis tilts go past %d°; check that it is the right file", path, tomo.MaxXAxisTilt)
	}
	s.Frame.Corrections.XTilts = tilts
	s.Took(path, "each view's X-axis tilt, %g° to %g°", low, high)
	return s.checkViewCount(path, len(tilts))
}

func (s *Series) readZFactors(path string) error {
	factors, err := mrcio.ReadZFactors(path)
	if err != nil {
		return err
	}
	s.Frame.Corrections.ZFactors = factors
	s.Took(path, "each view's z factors")
	return s.checkViewCount(path, len(factors))
}

func (s *Series) readLocalAlignment(path string, f imodFrame) error {
	local, err := mrcio.ReadLocalAlignment(path)
	if err != nil {
		return err
	}
	if err := s.checkViewCount(path, len(local.Patches[0])); err != nil {
		return err
	}
	scale := cmp.Or(s.TiltCom.LocalScale, 1) * f.scale() // our voxels in one of the file's pixels
	if s.TiltCom.LocalScale == 0 && local.PixelSize > 0 {
		scale = local.PixelSize / cmp.Or(s.Header.VoxelSize[0], 1) / float64(s.Bin)
	}
	c, reach := &s.Frame.Corrections, 0.0
	for axis, size := range f.views {
		full := cmp.Or(f.full[axis]*f.scale(), float64(size))
		c.Start[axis] = local.Start[axis]*scale - (full+f.scale())/2 + f.centre(axis) + f.axis[axis]*f.scale()
		c.Step[axis] = local.Step[axis] * scale
		reach = max(reach, (local.Start[axis]+float64(local.Count[axis]-1)*local.Step[axis])*scale/full)
	}
	if !(reach > 0.3 && reach < 1.25) {
		return fmt.Errorf("%s: its patches would reach over %.0f%% of the views, so its pixel size isn't that of %s; give LOCALSCALE in %s, or correct the stack's pixel size",
			path, 100*reach, s.Files.Stack, s.Files.TiltCom)
	}
	c.Count, c.Patches = local.Count, local.Patches
	for _, patch := range c.Patches {
		for view := range patch {
			shift := &patch[view].Transform.D
			shift[0], shift[1] = shift[0]*scale, shift[1]*scale
		}
	}
	s.Took(path, "local alignments of %d x %d patches", local.Count[0], local.Count[1])
	return nil
}
