package session

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/unwedge/unwedge/mrcio/safefile"
	"github.com/unwedge/unwedge/recon"
)

// Found describes, for each option that the user left at its default, the value that was found and where. The keys are the options' names.
func (in *Input) Found() map[string]string {
	if in.Series == nil || in.Series.Raw == nil {
		return nil
	}
	series := in.Series
	raw := in.Series.Raw
	found := map[string]string{}
	// note describes a number, and names the file whose source mentions the words in taken.
	note := func(name string, value float64, taken string) {
		found[name] = fmt.Sprintf("%.4g", value)
		if at := slices.IndexFunc(in.Sources, func(source recon.Source) bool { return strings.Contains(source.Taken, taken) }); at >= 0 {
			found[name] += ", from " + FileName(in.Sources[at].Path)
		} else if value != 0 {
			found[name] += ", from the views"
		}
	}
	found["bin"] = fmt.Sprint(raw.Bin)
	found["pixel-size"] = "unknown"
	if raw.PixelSize > 0 {
		note("pixel-size", raw.PixelSize, "Å a pixel")
		found["bin"] += fmt.Sprintf(", for %.3g Å a pixel", series.Views.VoxelSize)
	}
	note("tilt-offset", raw.TiltOffset, "tilt offset")
	note("x-axis-tilt", series.XAxisTilt, "X-axis tilt")
	note("z-shift", series.ZShift, "z shift")
	if raw.TiltAxis != nil {
		note("tilt-axis", *raw.TiltAxis, "tilt axis")
	}
	if aligned := series.Alignment; aligned != nil && aligned.Method != string(recon.AlignmentCoarse) {
		found["tilt-axis"] = fmt.Sprintf("%.1f, from the views", aligned.Axis)
	}
	if position := series.Position; position != nil {
		found["position"] = fmt.Sprintf("the specimen is %.0f voxels thick", position.Specimen)
	}
	if series.CTF != nil {
		known := series.CTF.Evidence()
		found["defocus"] = fmt.Sprintf("%.2f, from %s", known.MedianNm/1000, FileName(known.Source))
	}
	if raw.Voltage > 0 {
		found["voltage"] = fmt.Sprintf("%g, from the files", raw.Voltage)
	}
	found["counts"] = map[bool]string{true: "they are counts", false: "they aren't counts"}[series.FromCounts]
	switch {
	case raw.TransformsPath != "" && series.Transforms != nil:
		found["align"] = "by " + FileName(raw.TransformsPath)
	case series.Transforms != nil:
		found["align"] = "found from the views"
	default:
		found["align"] = "the stack came aligned"
	}
	if raw.DosesPath != "" {
		found["dose"] = "from " + FileName(raw.DosesPath)
	}
	for name, path := range map[string]string{
		"angles": raw.AnglesPath, "align-file": raw.TransformsPath, "mdoc": raw.Files.Mdoc, "tilt-com": raw.Files.TiltCom,
	} {
		found[name] = "None was found"
		if path != "" {
			found[name] = FileName(path)
		}
	}
	if raw.Sums != nil {
		for _, use := range raw.Sums.Sources {
			if use.Path == raw.Files.Views.Defects {
				found["defects"] = FileName(use.Path)
			} else {
				found["gain"] = FileName(use.Path)
			}
		}
	}
	for _, row := range recon.Table(new(in.Origin.Options), nil) {
		if !row.IsDefault() {
			delete(found, row.Name)
		}
	}
	return found
}

// FileName returns a file's name without its folder, made safe to show.
func FileName(path string) string { return safefile.Printable(filepath.Base(path)) }
