package main

import (
	"encoding/json"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/unwedge/unwedge/mrcio"
)

// report is what info says of a file, as text and as JSON.
type report interface{ print(w io.Writer) }

func newInfoCommand() *cobra.Command {
	var asJSON, headerOnly bool
	cmd := &cobra.Command{
		Use:   "info FILE",
		Short: "Describe any file that Unwedge reads",
		Args:  takes("FILE"),
		RunE: func(cmd *cobra.Command, args []string) error {
			var found report
			var err error
			if read := describerOf(args[0]); read != nil {
				found, err = read(args[0])
			} else {
				found, err = describeMRC(cmd, args[0], headerOnly)
			}
			if err != nil {
				return err
			}
			if !asJSON {
				found.print(cmd.OutOrStdout())
				return nil
			}
			encoder := json.NewEncoder(cmd.OutOrStdout())
			encoder.SetIndent("", "  ")
			return encoder.Encode(found)
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	cmd.Flags().BoolVar(&headerOnly, "header-only", false, "don't read the data for their statistics")
	return cmd
}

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
	UpsideDown    bool       `json:"upside_down,omitempty"` // for IMOD
	VoxelSize     [3]float64 `json:"voxel_size"`
	Origin        [3]float64 `json:"origin"`
	ExtendedBytes int        `json:"extended_bytes"`
	ExtendedType  string     `json:"extended_type,omitempty"`
	TiltAngles    []float64  `json:"tilt_angles,omitempty"`
	Voltage       float64    `json:"voltage,omitempty"` // kV
	Labels        []string   `json:"labels,omitempty"`
	*valueSummary
}

// valueSummary is measured from the data, since headers' statistics can be wrong.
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
	// The header is worth showing most of all when the data can't be read.
	r.valueSummary, err = summarize(cmd, path)
	if err != nil && cmd.Context().Err() == nil {
		warn(cmd, err.Error())
	}
	return r, cmd.Context().Err()
}

// summarize reads a section at a time, so the file may be larger than memory.
func summarize(cmd *cobra.Command, path string) (*valueSummary, error) {
	const maxSectionSamples = 1 << 28
	reader, err := mrcio.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = reader.Close() }() // It was only read.
	h := reader.Header
	if h.NX*h.NY > maxSectionSamples {
		return nil, fmt.Errorf("%s: sections of %d x %d are too large to measure", path, h.NX, h.NY)
	}
	section := mrcio.NewVolume(h.NX, h.NY, 1)
	var s valueSummary
	var count, scatter float64
	for z := 0; z < h.NZ && cmd.Context().Err() == nil; z++ {
		if err := reader.ReadSection(section.Data); err != nil {
			return nil, err
		}
		stats := section.Stats()
		s.NonFinite += stats.NonFinite
		added := float64(len(section.Data) - stats.NonFinite)
		if added == 0 {
			continue
		}
		if count == 0 {
			s.Min, s.Max = stats.Min, stats.Max
		}
		gap := stats.Mean - s.Mean
		scatter += added * (stats.Deviation*stats.Deviation + gap*gap*count/(count+added))
		count += added
		s.Min, s.Max, s.Mean = min(s.Min, stats.Min), max(s.Max, stats.Max), s.Mean+gap*added/count
	}
	s.Deviation = math.Sqrt(scatter / max(count, 1))
	return &s, nil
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

func printField(w io.Writer, name, format string, args ...any) {
	fmt.Fprintf(w, "%-17s%s\n", name, fmt.Sprintf(format, args...))
}

func printAngles(w io.Writer, angles []float64) {
	if len(angles) > 0 {
		printField(w, "Tilt angles", "%d, from %.4g° to %.4g°", len(angles), slices.Min(angles), slices.Max(angles))
	}
}
