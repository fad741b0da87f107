package main

import (
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/unwedge/unwedge/mrcio"
)

// mrcReport gives lengths in Å and angles in degrees.
type mrcReport struct {
	NX            int        `json:"nx"`
	NY            int        `json:"ny"`
	NZ            int        `json:"nz"`
	Mode          int        `json:"mode"`
	Type          string     `json:"type"`
	BigEndian     bool       `json:"big_endian"`
	Compression   string     `json:"compression,omitempty"`
	AxisOrder     [3]int     `json:"axis_order"`
	UpsideDown    bool       `json:"upside_down,omitempty"` // IMOD reverses the rows on reading
	VoxelSize     [3]float64 `json:"voxel_size"`
	Origin        [3]float64 `json:"origin"`
	ExtendedBytes int        `json:"extended_bytes"`
	ExtendedType  string     `json:"extended_type,omitempty"`
	TiltAngles    []float64  `json:"tilt_angles,omitempty"`
	Voltage       float64    `json:"voltage,omitempty"` // kV
	Labels        []string   `json:"labels,omitempty"`
	*valueSummary
}

// valueSummary is [mrcio.Stats] with JSON names. It is measured from the data, since a header's statistics can be wrong.
type valueSummary struct {
	Min       float64 `json:"min"`
	Max       float64 `json:"max"`
	Mean      float64 `json:"mean"`
	Deviation float64 `json:"deviation"`
	NonFinite int     `json:"non_finite"`
}

func describeMRC(cmd *cobra.Command, path string, headerOnly bool) (report, error) {
	h, err := mrcio.ReadHeader(path)
	if err != nil {
		return nil, err
	}
	r := mrcReport{
		NX: h.NX, NY: h.NY, NZ: h.NZ, Mode: h.Mode, BigEndian: h.BigEndian, Compression: h.Compression, AxisOrder: h.AxisOrder,
		Type:      map[int]string{0: "int8", 1: "int16", 2: "float32", 6: "uint16", 12: "float16", 101: "uint4"}[h.Mode],
		VoxelSize: h.VoxelSize, Origin: h.Origin, ExtendedBytes: h.ExtendedBytes, ExtendedType: h.ExtendedType,
		TiltAngles: h.TiltAngles, Voltage: h.Voltage, Labels: h.Labels, UpsideDown: h.UpsideDown,
	}
	if h.UnsignedBytes {
		r.Type = "uint8"
	}
	for _, warning := range h.Warnings {
		warn(cmd, warning)
	}
	if headerOnly {
		return r, nil
	}
	// Data that can't be read are only a warning, since the header is most useful just then.
	stats, err := mrcio.ReadStats(cmd.Context(), path)
	if err == nil {
		r.valueSummary = new(valueSummary(stats))
	} else if cmd.Context().Err() == nil {
		warn(cmd, err.Error())
	}
	return r, cmd.Context().Err()
}

func (r mrcReport) print(w io.Writer) {
	printField(w, "Size", "%d x %d x %d (x, y, z)", r.NX, r.NY, r.NZ)
	storage := []string{fmt.Sprintf("%d (%s)", r.Mode, r.Type)}
	if r.BigEndian {
		storage = append(storage, "big-endian")
	}
	if r.Compression != "" {
		storage = append(storage, r.Compression)
	}
	if r.AxisOrder != [3]int{1, 2, 3} {
		storage = append(storage, fmt.Sprintf("axes stored in the order %v", r.AxisOrder))
	}
	if r.UpsideDown {
		storage = append(storage, "rows that IMOD reads upside down")
	}
	printField(w, "Mode", "%s", strings.Join(storage, ", "))
	if size := r.VoxelSize; size[0] == 0 || size[0] == 1 {
		printField(w, "Voxel size", "unknown (the header says %g Å)", size[0])
	} else {
		printField(w, "Voxel size", "%.5g x %.5g x %.5g Å", size[0], size[1], size[2])
	}
	printField(w, "Origin", "%.6g, %.6g, %.6g Å", r.Origin[0], r.Origin[1], r.Origin[2])
	if s := r.valueSummary; s != nil {
		printField(w, "Values", "min %.7g, max %.7g, mean %.7g, deviation %.7g", s.Min, s.Max, s.Mean, s.Deviation)
		if s.NonFinite > 0 {
			printField(w, "NaN or infinite", "%d", s.NonFinite)
		}
	}
	if r.ExtendedBytes > 0 {
		printField(w, "Extended header", "%s", strings.TrimSpace(fmt.Sprintf("%d bytes %s", r.ExtendedBytes, r.ExtendedType)))
	}
	printAngles(w, r.TiltAngles)
	if r.Voltage > 0 {
		printField(w, "Voltage", "%g kV", r.Voltage)
	}
	for _, label := range r.Labels {
		printField(w, "Label", "%s", label)
	}
}
