package recon

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/internal/layout"
)

// correctionFiles are the names of tilt.com's files of corrections, empty for those that it doesn't need.
type correctionFiles struct{ xTilts, zFactors, local string }

func (o *opening) correctionFiles() correctionFiles {
	com := o.tiltCom
	if com == nil {
		return correctionFiles{}
	}
	if o.namesGlobalAsLocal() { // That is AreTomo's tilt.com, whose X-axis tilts are all 0.
		if o.namedByTiltCom(com.XTiltFile) == "" {
			return correctionFiles{zFactors: com.ZFactorFile}
		}
		return correctionFiles{com.XTiltFile, com.ZFactorFile, ""}
	}
	return correctionFiles{com.XTiltFile, com.ZFactorFile, com.LocalFile}
}

// namesGlobalAsLocal tells whether the LOCALFILE is only the .xf of the whole views.
func (o *opening) namesGlobalAsLocal() bool {
	com := o.tiltCom
	if com.LocalFile == "" {
		return false
	}
	name := filepath.Base(com.LocalFile)
	if name == strings.TrimSuffix(filepath.Base(com.TiltFile), ".tlt")+".xf" || name == filepath.Base(o.files.Transforms) {
		return true
	}
	transforms, err := mrcio.ReadTransforms(o.namedByTiltCom(name))
	return err == nil && len(transforms) > 1
}

// correctionPaths lists those files, with "" for any that is missing.
func (o *opening) correctionPaths() []string {
	files := o.correctionFiles()
	return []string{o.namedByTiltCom(files.xTilts), o.namedByTiltCom(files.zFactors), o.namedByTiltCom(files.local)}
}

// checkCorrectionFiles refuses to go on without one of them, as IMOD does.
func (o *opening) checkCorrectionFiles() error {
	files := o.correctionFiles()
	for _, entry := range [][2]string{{"XTILTFILE", files.xTilts}, {"ZFACTORFILE", files.zFactors}, {"LOCALFILE", files.local}} {
		if entry[1] != "" && o.namedByTiltCom(entry[1]) == "" {
			return fmt.Errorf("%s: its %s, %.80q, doesn't lie beside it; copy that file there or, to do without it, start the line with #",
				o.files.TiltCom, entry[0], entry[1])
		}
	}
	return nil
}

func (o *opening) readCorrections(f imodFrame) error {
	files, paths := o.correctionFiles(), o.correctionPaths()
	o.series.found = append(o.series.found, paths...)
	err := o.checkCorrectionFiles()
	if err == nil && files.xTilts != "" {
		err = o.readXTilts(paths[0])
	}
	if err == nil && files.zFactors != "" {
		err = o.readZFactors(paths[1])
	}
	if err == nil && files.local != "" {
		err = o.readLocalAlignment(paths[2], f)
	}
	return err
}

func (o *opening) checkViewCount(path string, count int) error {
	if count != o.header.NZ {
		return fmt.Errorf("%s: it is for %d views, and %s has %d; give the files of this stack", path, count, o.files.Stack, o.header.NZ)
	}
	return nil
}

func (o *opening) readXTilts(path string) error {
	tilts, err := mrcio.ReadAngles(path)
	if err != nil {
		return err
	}
	low, high := slices.Min(tilts), slices.Max(tilts)
	switch {
	case low == 0 && high == 0: // as it mostly is
		return nil
	case max(high+o.series.XAxisTilt, -low-o.series.XAxisTilt) > layout.MaxXAxisTilt:
		return fmt.Errorf("%s: its X-axis tilts go past %d°; check that it is the right file", path, layout.MaxXAxisTilt)
	}
	o.series.corrections.XTilts = tilts
	o.took(path, "each view's X-axis tilt, %g° to %g°", low, high)
	return o.checkViewCount(path, len(tilts))
}

func (o *opening) readZFactors(path string) error {
	factors, err := mrcio.ReadZFactors(path)
	if err != nil {
		return err
	}
	o.series.corrections.ZFactors = factors
	o.took(path, "each view's z factors")
	return o.checkViewCount(path, len(factors))
}

func (o *opening) readLocalAlignment(path string, f imodFrame) error {
	local, err := mrcio.ReadLocalAlignment(path)
	if err != nil {
		return err
	}
	if err := o.checkViewCount(path, len(local.Patches[0])); err != nil {
		return err
	}
	scale := cmp.Or(o.tiltCom.LocalScale, 1) * f.scale() // our voxels in one of the file's pixels
	if o.tiltCom.LocalScale == 0 && local.PixelSize > 0 {
		scale = local.PixelSize / cmp.Or(o.header.VoxelSize[0], 1) / float64(o.bin)
	}
	c, reach := &o.series.corrections, 0.0
	c.Count, c.Patches = local.Count, local.Patches
	for axis, size := range [2]int{o.series.Views.NX, o.series.Views.NY} {
		full := cmp.Or(f.full[axis]*f.scale(), float64(size))
		c.Start[axis] = local.Start[axis]*scale - (full+f.scale())/2 + f.centre(axis) + f.axis[axis]*f.scale()
		c.Step[axis] = local.Step[axis] * scale
		reach = max(reach, (local.Start[axis]+float64(local.Count[axis]-1)*local.Step[axis])*scale/full)
	}
	if !(reach > 0.3 && reach < 1.25) {
		return fmt.Errorf("%s: its patches would reach over %.0f%% of the views, so its pixel size isn't that of %s; give LOCALSCALE in %s, or correct the stack's pixel size",
			path, 100*reach, o.files.Stack, o.files.TiltCom)
	}
	for _, patch := range c.Patches {
		for view := range patch {
			shift := &patch[view].Transform.D
			shift[0], shift[1] = shift[0]*scale, shift[1]*scale
		}
	}
	o.took(path, "local alignments of %d x %d patches", local.Count[0], local.Count[1])
	return nil
}
