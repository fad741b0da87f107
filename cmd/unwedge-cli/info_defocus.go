package main

import (
	"fmt"
	"io"
	"math"
	"slices"

	"github.com/unwedge/unwedge/mrcio"
)

// defocusFileReport gives a file's rows as they are written, without testing their fits. Each list has one entry for each row.
type defocusFileReport struct {
	Kind          string    `json:"kind"`
	Views         [][2]int  `json:"views,omitempty"` // the first and the last, from 1
	TiltAngles    []float64 `json:"tilt_angles,omitempty"`
	DefocusNm     []float64 `json:"defocus_nm,omitempty"`
	AstigmatismNm []float64 `json:"astigmatism_nm,omitempty"`
	Azimuths      []float64 `json:"azimuths,omitempty"`
	PhaseShifts   []float64 `json:"phase_shifts,omitempty"`
	Hand          int       `json:"hand"`

	Voltage           *float64 `json:"voltage,omitempty"` // kV
	Cs                *float64 `json:"cs,omitempty"`      // mm
	AmplitudeContrast *float64 `json:"amplitude_contrast,omitempty"`
}

func describeDefocus(path string) (report, error) {
	file, err := mrcio.ReadDefocus(path)
	if err != nil {
		return nil, err
	}
	r := defocusFileReport{Hand: file.Hand(), Voltage: file.Voltage, Cs: file.Cs, AmplitudeContrast: file.AmplitudeContrast}
	switch {
	case file.IMODVersion == 0:
		r.Kind = "defocus file, a table of CTFFIND4 or AreTomo3"
	case file.FromAreTomo:
		r.Kind = "AreTomo3's defocus file in IMOD's format"
	default:
		r.Kind = fmt.Sprintf("IMOD defocus file, version %d", file.IMODVersion)
	}
	for _, row := range file.Rows {
		r.Views = append(r.Views, [2]int{row.First, row.Last})
		r.DefocusNm = append(r.DefocusNm, row.Mean/10)
		r.AstigmatismNm = append(r.AstigmatismNm, row.Astigmatism/10)
		r.Azimuths = append(r.Azimuths, row.Azimuth)
		r.PhaseShifts = append(r.PhaseShifts, row.PhaseShift)
		if file.HasAngles() {
			r.TiltAngles = append(r.TiltAngles, file.ListedTilt(row))
		}
	}
	return r, nil
}

func describeCTFCom(path string) (report, error) {
	com, err := mrcio.ReadCTFCom(path)
	if err != nil {
		return nil, err
	}
	return defocusFileReport{Kind: "IMOD command file for the CTF", Voltage: com.Voltage, Cs: com.Cs,
		AmplitudeContrast: com.AmplitudeContrast}, nil
}

func (r defocusFileReport) print(w io.Writer) {
	printField(w, "Kind", "%s", r.Kind)
	printAngles(w, r.TiltAngles)
	if r.DefocusNm != nil {
		printField(w, "Defocus", "%d rows, from %.0f to %.0f nm", len(r.DefocusNm), slices.Min(r.DefocusNm), slices.Max(r.DefocusNm))
		if most := math.Max(slices.Max(r.AstigmatismNm), -slices.Min(r.AstigmatismNm)); most > 0 {
			printField(w, "Astigmatism", "up to %.0f nm", most)
		}
		if slices.Max(r.PhaseShifts) > 0 {
			printField(w, "Phase shift", "%.0f° to %.0f°", slices.Min(r.PhaseShifts), slices.Max(r.PhaseShifts))
		}
		printField(w, "Hand", "%s", handNames[r.Hand])
	}
	if r.Voltage != nil {
		printField(w, "Voltage", "%g kV", *r.Voltage)
	}
	if r.Cs != nil {
		printField(w, "Cs", "%g mm", *r.Cs)
	}
	if r.AmplitudeContrast != nil {
		printField(w, "Ampl. contrast", "%g", *r.AmplitudeContrast)
	}
}
