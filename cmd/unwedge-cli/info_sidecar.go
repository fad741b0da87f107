package main

import (
	"io"
	"slices"
	"strings"

	"github.com/unwedge/unwedge/mrcio"
)

// sidecarReport describes a sidecar, and leaves out the fields that the file doesn't give. Views count from 1.
type sidecarReport struct {
	Kind       string       `json:"kind"`
	TiltAngles []float64    `json:"tilt_angles,omitempty"`
	Doses      []float64    `json:"doses,omitempty"`
	Transforms [][6]float64 `json:"transforms,omitempty"` // as in an .xf
	ZFactors   [][2]float64 `json:"z_factors,omitempty"`
	Excluded   []int        `json:"excluded,omitempty"`
	TiltAxis   *float64     `json:"tilt_axis,omitempty"`
	PixelSize  float64      `json:"pixel_size,omitempty"`
	Thickness  float64      `json:"thickness,omitempty"`
	TiltOffset float64      `json:"tilt_offset,omitempty"`
	XAxisTilt  float64      `json:"x_axis_tilt,omitempty"`
	ZShift     float64      `json:"z_shift,omitempty"`
	XShift     float64      `json:"x_shift,omitempty"`
	Width      float64      `json:"width,omitempty"`
	Patches    int          `json:"patches,omitempty"` // of a local alignment
	Files      []string     `json:"files,omitempty"`   // of corrections
	NotApplied []string     `json:"not_applied,omitempty"`
	Refused    []string     `json:"refused,omitempty"` // the entries of NotApplied that stop a reconstruction
}

func describeZFactors(path string) (report, error) {
	factors, err := mrcio.ReadZFactors(path)
	return sidecarReport{Kind: "IMOD z factors", ZFactors: factors}, err
}

func describeTilts(path string) (report, error) {
	tilts, err := mrcio.ReadTilts(path)
	return sidecarReport{Kind: "angle list", TiltAngles: tilts.Angles, Doses: tilts.Doses}, err
}

func describeTransforms(path string) (report, error) {
	local, localErr := mrcio.ReadLocalAlignment(path)
	if localErr == nil {
		return sidecarReport{Kind: "IMOD local alignment", Patches: len(local.Patches)}, nil
	}
	transforms, err := mrcio.ReadTransforms(path)
	if err != nil && strings.HasSuffix(strings.ToLower(path), "local.xf") {
		return nil, localErr
	}
	return sidecarReport{Kind: "IMOD alignment", Transforms: flatten(transforms)}, err
}

func describeAreTomo(path string) (report, error) {
	aln, err := mrcio.ReadAreTomo(path)
	if err != nil {
		return nil, err
	}
	r := sidecarReport{
		Kind: "AreTomo alignment", TiltAngles: aln.Angles, Transforms: flatten(aln.Transforms),
		Excluded: fromOne(aln.Dark), Thickness: aln.Thickness,
	}
	for _, patches := range aln.Local {
		r.Patches = max(r.Patches, len(patches))
	}
	return r, nil
}

func describeMdoc(path string) (report, error) {
	mdoc, err := mrcio.ReadMdoc(path)
	if err != nil {
		return nil, err
	}
	return sidecarReport{Kind: "mdoc", TiltAngles: mdoc.Angles, Doses: mdoc.Doses, TiltAxis: mdoc.TiltAxis, PixelSize: mdoc.PixelSize}, nil
}

func describeTiltCom(path string) (report, error) {
	com, err := mrcio.ReadTiltCom(path)
	if err != nil {
		return nil, err
	}
	files := []string{com.XTiltFile, com.ZFactorFile, com.LocalFile}
	return sidecarReport{
		Kind: "tilt.com", Excluded: fromOne(com.Excluded), Thickness: com.Thickness,
		TiltOffset: com.Offset, XAxisTilt: com.XAxisTilt, XShift: com.XShift, ZShift: com.ZShift, Width: com.Width,
		Files:      slices.DeleteFunc(files, func(name string) bool { return name == "" }),
		NotApplied: slices.Concat(com.Unsupported, com.Unread), Refused: com.Unsupported,
	}, nil
}

func flatten(transforms []mrcio.Transform) (rows [][6]float64) {
	for _, t := range transforms {
		rows = append(rows, [6]float64{t.A[0][0], t.A[0][1], t.A[1][0], t.A[1][1], t.D[0], t.D[1]})
	}
	return rows
}

func fromOne(views []int) (numbers []int) {
	for _, view := range views {
		numbers = append(numbers, view+1)
	}
	return numbers
}

func (r sidecarReport) print(w io.Writer) {
	printField(w, "Kind", "%s", r.Kind)
	printAngles(w, r.TiltAngles)
	if r.Doses != nil {
		printField(w, "Dose a view", "%.4g to %.4g e/Å²", slices.Min(r.Doses), slices.Max(r.Doses))
	}
	if r.Transforms != nil {
		printField(w, "Transforms", "%d", len(r.Transforms))
	}
	if r.ZFactors != nil {
		printField(w, "Z factors", "%d", len(r.ZFactors))
	}
	if r.Excluded != nil {
		printField(w, "Excluded views", "%v", r.Excluded)
	}
	if r.TiltAxis != nil {
		printField(w, "Tilt axis", "%g°", *r.TiltAxis)
	}
	for _, field := range []struct {
		name, unit string
		value      float64
	}{
		{"Pixel size", " Å", r.PixelSize}, {"Thickness", " unbinned pixels", r.Thickness}, {"Tilt offset", "°", r.TiltOffset},
		{"X-axis tilt", "°", r.XAxisTilt}, {"Z shift", " unbinned pixels", r.ZShift}, {"X shift", " unbinned pixels", r.XShift},
		{"Width", " unbinned pixels", r.Width}, {"Local patches", "", float64(r.Patches)},
	} {
		if field.value != 0 {
			printField(w, field.name, "%g%s", field.value, field.unit)
		}
	}
	for _, name := range r.Files {
		printField(w, "Corrections", "%q", name)
	}
	for _, entry := range r.Refused {
		printField(w, "Refused", "%s", entry)
	}
	for _, entry := range r.NotApplied[len(r.Refused):] {
		printField(w, "Not applied", "%s", entry)
	}
}
