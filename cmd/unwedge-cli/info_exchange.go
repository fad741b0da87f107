package main

import (
	"io"
	"slices"
	"strings"

	"github.com/unwedge/unwedge/mrcio"
)

// foreignReport describes RELION's list of series, or one series of RELION or Warp. It needs none of their images.
type foreignReport struct {
	Kind       string          `json:"kind"`
	Series     []foreignSeries `json:"series"`
	LocalGrids bool            `json:"local_grids,omitempty"`
	// The rest has an entry for each view, as its file has it. A list has no views.
	TiltAngles []float64    `json:"tilt_angles,omitempty"`
	AxisAngles []float64    `json:"axis_angles,omitempty"`
	Shifts     [][2]float64 `json:"shifts,omitempty"`      // Å
	PriorDoses []float64    `json:"prior_doses,omitempty"` // e/Å²
	DefocusNm  []float64    `json:"defocus_nm,omitempty"`
}

type foreignSeries struct {
	Name      string  `json:"name,omitempty"`
	PixelSize float64 `json:"pixel_size"`
	Voltage   float64 `json:"voltage"`
	Hand      int     `json:"hand"`          // as rlnTomoHand
	Size      [3]int  `json:"size,omitzero"` // unbinned pixels
}

func (r *foreignReport) addView(tilt, axis float64, shift [2]float64, dose float64, defocus mrcio.Defocus) {
	r.TiltAngles = append(r.TiltAngles, tilt)
	r.AxisAngles = append(r.AxisAngles, axis)
	r.Shifts = append(r.Shifts, shift)
	r.PriorDoses = append(r.PriorDoses, dose)
	r.DefocusNm = append(r.DefocusNm, defocus.Mean/10)
}

func describeRelion(path string) (report, error) {
	r := foreignReport{Kind: "RELION tilt series"}
	var tomograms []mrcio.RelionTomogram
	var err error
	if mrcio.IsRelionList(path) {
		r.Kind = "RELION list of tilt series"
		tomograms, err = mrcio.ReadRelionTomograms(path)
	} else {
		tomograms = make([]mrcio.RelionTomogram, 1)
		tomograms[0], _, err = mrcio.ReadRelionSeries(path)
	}
	for _, t := range tomograms {
		r.Series = append(r.Series, foreignSeries{t.Name, t.PixelSize, t.Voltage, t.Hand, t.Size})
		for _, view := range t.Views {
			r.addView(view.YTilt, view.ZRot, view.Shift, view.PreExposure, view.Defocus)
		}
	}
	return r, err
}

func describeWarp(path string) (report, error) {
	w, err := mrcio.ReadWarp(path)
	if err != nil {
		return nil, err
	}
	r := foreignReport{Kind: "Warp tilt series", LocalGrids: w.HasLocalGrids()}
	r.Series = []foreignSeries{{PixelSize: w.PixelSize, Voltage: w.Voltage, Hand: w.Hand()}}
	for _, view := range w.Views {
		r.addView(view.Angle, view.AxisAngle, view.AxisOffset, view.Dose, view.Defocus)
	}
	return r, nil
}

func (r foreignReport) print(w io.Writer) {
	printField(w, "Kind", "%s", r.Kind)
	for _, s := range r.Series {
		printField(w, "Series", "%s%g Å a pixel, %g kV, hand %d", strings.TrimPrefix(s.Name+": ", ": "), s.PixelSize, s.Voltage, s.Hand)
		if s.Size != [3]int{} {
			printField(w, "", "a tomogram of %d x %d x %d pixels", s.Size[0], s.Size[1], s.Size[2])
		}
	}
	printAngles(w, r.TiltAngles)
	if r.TiltAngles != nil {
		printField(w, "Tilt axis", "%g°", r.AxisAngles[0])
	}
	if r.DefocusNm != nil && slices.Max(r.DefocusNm) > 0 {
		printField(w, "Defocus", "%.0f to %.0f nm", slices.Min(r.DefocusNm), slices.Max(r.DefocusNm))
	}
	if r.LocalGrids {
		printField(w, "Local grids", "yes")
	}
}
