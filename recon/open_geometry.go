package recon

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/unwedge/unwedge/mrcio"
)

// chooseGeometry takes the tomogram's place and size from tilt.com and the options.
func (o *opening) chooseGeometry() error {
	series, com, path := o.series, o.tiltCom, o.files.TiltCom
	if com != nil {
		binning := o.binnedFrom(com.FullImage)
		if o.aligned && com.FullImage[0] == 0 {
			binning = float64(com.Binning)
		}
		binning *= float64(o.bin)
		if com.Thickness > 0 {
			series.Thickness = max(1, int(math.Round(com.Thickness/binning)))
			o.took(path, "a thickness of %d voxels", series.Thickness)
		}
		if com.ZShift != 0 && o.options.ZShift == nil {
			series.ZShift = com.ZShift / binning
			o.took(path, "a z shift of %.4g voxels", series.ZShift)
		}
		if com.XAxisTilt != 0 && o.options.XAxisTilt == nil {
			series.XAxisTilt = -com.XAxisTilt // IMOD counts it the other way round
			o.took(path, "an X-axis tilt of %g° (XAXISTILT %g)", series.XAxisTilt, com.XAxisTilt)
		}
		if series.Thickness > maxSide || math.Abs(series.ZShift) > maxSide || math.Abs(series.XAxisTilt) > maxXAxisTilt {
			return fmt.Errorf("%s: THICKNESS or SHIFT is past %d voxels, or XAXISTILT past %d°; correct it", path, maxSide, maxXAxisTilt)
		}
		if len(com.Excluded) > 0 {
			if last := slices.Max(com.Excluded); last >= o.header.NZ {
				return fmt.Errorf("%s: it excludes view %d, and %s has only %d; correct the list", path, last+1, o.files.Stack, o.header.NZ)
			}
			o.exclude(com.Excluded)
			o.took(path, "leaving out %s", viewNumbers(com.Excluded))
		}
		o.warnOfUnread()
	}
	if o.options.ZShift != nil {
		series.ZShift = *o.options.ZShift
	}
	if o.options.XAxisTilt != nil {
		series.XAxisTilt = *o.options.XAxisTilt
	}
	return nil
}

func (o *opening) warnOfUnread() {
	com, path := o.tiltCom, o.files.TiltCom
	for _, entry := range com.Unread {
		if strings.HasPrefix(strings.ToUpper(entry), "LOCALFILE") {
			entry += " (local alignments)"
		}
		o.warn(path, "%s is not applied", entry)
	}
	// eTomo always names this file, and it mostly holds zeros.
	if tilts, err := mrcio.ReadAngles(o.namedByTiltCom(com.XTiltFile)); err == nil && max(slices.Max(tilts), -slices.Min(tilts)) > 0.1 {
		o.warn(path, "the X-axis tilts of single views in %s are not applied", com.XTiltFile)
	}
}

// namedByTiltCom gives the path of a file beside tilt.com, or "" if there is none.
func (o *opening) namedByTiltCom(name string) string {
	path := filepath.Join(filepath.Dir(o.files.TiltCom), filepath.Base(name))
	if info, err := os.Stat(path); err != nil || info.IsDir() {
		return ""
	}
	return path
}
