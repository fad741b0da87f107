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

// correctionFiles holds the names of the files with which tilt.com corrects the alignment. A name is empty if the file isn't needed.
type correctionFiles struct{ xTilts, zFactors, local string }

func correctionFilesOf(m *Metadata) correctionFiles {
	com := m.TiltCom
	files := correctionFiles{com.XTiltFile, com.ZFactorFile, com.LocalFile}
	if namesGlobalAsLocal(m) { // AreTomo writes such a tilt.com, and its X-axis tilts are all 0.
		files.local = ""
		if m.besideTiltCom(com.XTiltFile) == "" {
			files.xTilts = ""
		}
	}
	return files
}

// namesGlobalAsLocal reports whether the LOCALFILE of tilt.com is only the .xf of the whole views.
func namesGlobalAsLocal(m *Metadata) bool {
	com := m.TiltCom
	if com.LocalFile == "" {
		return false
	}
	name := filepath.Base(com.LocalFile)
	if name == strings.TrimSuffix(filepath.Base(com.TiltFile), ".tlt")+".xf" || name == filepath.Base(m.Files.Transforms) {
		return true
	}
	transforms, err := mrcio.ReadTransforms(m.besideTiltCom(name))
	return err == nil && len(transforms) > 1
}

// checkCorrectionFiles refuses a tilt.com that needs a missing file, as IMOD does.
func checkCorrectionFiles(m *Metadata) error {
	files := correctionFilesOf(m)
	for _, entry := range [][2]string{{"XTILTFILE", files.xTilts}, {"ZFACTORFILE", files.zFactors}, {"LOCALFILE", files.local}} {
		if entry[1] != "" && m.besideTiltCom(entry[1]) == "" {
			return fmt.Errorf("%s: its %s, %.80q, doesn't lie beside it; copy that file there or, to do without it, start the line with #",
				m.Files.TiltCom, entry[0], entry[1])
		}
	}
	return nil
}

// readCorrections reads the X-axis tilts, z factors and local alignments that tilt.com names.
func readCorrections(s *Series, f imodFrame, report *Report) (c tomo.Corrections, err error) {
	if err := checkCorrectionFiles(&s.Metadata); err != nil {
		return c, err
	}
	files := correctionFilesOf(&s.Metadata)
	if files.local != "" {
		if c, err = readLocalAlignment(s, s.besideTiltCom(files.local), f, report); err != nil {
			return c, err
		}
	}
	if files.xTilts != "" {
		if c.XTilts, err = readXTilts(s, s.besideTiltCom(files.xTilts), report); err != nil {
			return c, err
		}
	}
	if path := s.besideTiltCom(files.zFactors); files.zFactors != "" {
		c.ZFactors, err = mrcio.ReadZFactors(path)
		report.Took(path, "each view's z factors")
		err = cmp.Or(err, checkViewCount(s, path, len(c.ZFactors)))
	}
	return c, err
}

func checkViewCount(s *Series, path string, count int) error {
	if count != s.Header.NZ {
		return fmt.Errorf("%s: it is for %d views, and %s has %d; give the files of this stack", path, count, s.Files.Stack, s.Header.NZ)
	}
	return nil
}

// readXTilts returns each view's X-axis tilt in degrees, or nil if all are 0, as they usually are.
func readXTilts(s *Series, path string, report *Report) ([]float64, error) {
	tilts, err := mrcio.ReadAngles(path)
	if err != nil {
		return nil, err
	}
	low, high := slices.Min(tilts), slices.Max(tilts)
	switch {
	case low == 0 && high == 0:
		return nil, nil
	case max(high+s.XAxisTilt, -low-s.XAxisTilt) > tomo.MaxXAxisTilt:
		return nil, fmt.Errorf("%s: its X-axis tilts go past %d°; check that it is the right file", path, tomo.MaxXAxisTilt)
	}
	report.Took(path, "each view's X-axis tilt, %g° to %g°", low, high)
	return tilts, checkViewCount(s, path, len(tilts))
}

// readLocalAlignment returns corrections that hold the patches of IMOD's local alignment, in our voxels.
func readLocalAlignment(s *Series, path string, f imodFrame, report *Report) (c tomo.Corrections, err error) {
	local, err := mrcio.ReadLocalAlignment(path)
	if err != nil {
		return c, err
	}
	if err := checkViewCount(s, path, len(local.Patches[0])); err != nil {
		return c, err
	}
	scale := cmp.Or(s.TiltCom.LocalScale, 1) * f.scale() // our voxels in one of the file's pixels
	if s.TiltCom.LocalScale == 0 && local.PixelSize > 0 {
		scale = local.PixelSize / cmp.Or(s.Header.VoxelSize[0], 1) / float64(s.Bin)
	}
	reach := 0.0 // the last patch's place, as a share of the views' size
	for axis, size := range f.views {
		full := cmp.Or(f.full[axis]*f.scale(), float64(size))
		c.Start[axis] = local.Start[axis]*scale - (full+f.scale())/2 + f.fullCentre(axis)
		c.Step[axis] = local.Step[axis] * scale
		reach = max(reach, (local.Start[axis]+float64(local.Count[axis]-1)*local.Step[axis])*scale/full)
	}
	if !(reach > 0.3 && reach < 1.25) {
		return tomo.Corrections{}, fmt.Errorf("%s: its patches would reach over %.0f%% of the views, so its pixel size isn't that of %s; "+
			"give LOCALSCALE in %s, or correct the stack's pixel size", path, 100*reach, s.Files.Stack, s.Files.TiltCom)
	}
	c.Count, c.Patches = local.Count, local.Patches
	for _, patch := range c.Patches {
		for view := range patch {
			shift := &patch[view].Transform.D
			shift[0], shift[1] = shift[0]*scale, shift[1]*scale
		}
	}
	report.Took(path, "local alignments of %d x %d patches", local.Count[0], local.Count[1])
	return c, nil
}
