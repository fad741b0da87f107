package mrcio

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/unwedge/unwedge/mrcio/safefile"
)

// Write saves a volume as float32 MRC2014 with its voxel size, origin and true
// statistics. The label says how it was made; it is reduced to ASCII and wrapped
// over up to ten lines. Write replaces path atomically, and refuses NaN.
func Write(path string, volume *Volume, label string) error {
	return write(path, volume, label, false)
}

// WriteStack is Write for a stack of 2D images, such as a tilt series.
func WriteStack(path string, stack *Volume, label string) error {
	return write(path, stack, label, true)
}

func write(path string, volume *Volume, label string, isStack bool) error {
	stats, err := writableStats(path, volume)
	if err != nil {
		return err
	}
	header := newStoredHeader(volume, stats, label)
	if isStack {
		header.markAsStack(volume.VoxelSize)
	}
	return safefile.Write(path, func(w io.Writer) error {
		if err := binary.Write(w, binary.LittleEndian, &header); err != nil {
			return err
		}
		return WriteSamples(w, volume.Data)
	})
}

// writableStats measures a volume, and refuses one that is malformed or holds NaN or infinity.
func writableStats(path string, volume *Volume) (Stats, error) {
	if min(volume.NX, volume.NY, volume.NZ) < 1 || len(volume.Data) != volume.NX*volume.NY*volume.NZ {
		return Stats{}, fmt.Errorf("%s: not written: %d samples don't make a volume of %d x %d x %d",
			path, len(volume.Data), volume.NX, volume.NY, volume.NZ)
	}
	stats := volume.Stats()
	if stats.NonFinite > 0 {
		return stats, fmt.Errorf("%s: not written: %d samples are NaN or infinite", path, stats.NonFinite)
	}
	return stats, nil
}

// newStoredHeader returns the header for a volume of float32.
func newStoredHeader(volume *Volume, stats Stats, label string) storedHeader {
	size := [3]int32{int32(volume.NX), int32(volume.NY), int32(volume.NZ)}
	header := storedHeader{
		Size: size, Sampling: size, Mode: 2, SpaceGroup: 1, Version: 20141,
		CellAngles: [3]float32{90, 90, 90}, Axes: [3]int32{1, 2, 3},
		Min: float32(stats.Min), Max: float32(stats.Max), Mean: float32(stats.Mean), RMS: float32(stats.Deviation),
		Map: [4]byte{'M', 'A', 'P', ' '}, MachineStamp: [4]byte{0x44, 0x44},
	}
	for axis, count := range header.Sampling {
		header.Cell[axis] = float32(volume.VoxelSize * float64(count))
		header.Origin[axis] = float32(volume.Origin[axis])
	}
	header.setLabel(label)
	return header
}

// markAsStack says that the sections are images, and not the planes of one volume.
func (s *storedHeader) markAsStack(pixelSize float64) {
	s.SpaceGroup = 0
	s.Sampling[2] = 1
	s.Cell[2] = float32(pixelSize)
}

// WriteSamples writes samples as an MRC file of float32 holds them.
func WriteSamples(w io.Writer, samples []float32) error {
	if hostIsLittleEndian {
		_, err := w.Write(bytesOf(samples))
		return err
	}
	for piece := range slices.Chunk(samples, 1<<16) {
		if err := binary.Write(w, binary.LittleEndian, piece); err != nil {
			return err
		}
	}
	return nil
}

// setLabel wraps text at spaces into the header's lines, dropping what doesn't fit.
func (s *storedHeader) setLabel(text string) {
	const width = len(s.Labels[0])
	text = printable([]byte(text))
	for ; text != "" && int(s.LabelCount) < len(s.Labels); s.LabelCount++ {
		end := min(len(text), width)
		if len(text) > width {
			if space := strings.LastIndexByte(text[:width+1], ' '); space > 0 {
				end = space
			}
		}
		copy(s.Labels[s.LabelCount][:], fmt.Sprintf("%-*s", width, text[:end]))
		text = strings.TrimSpace(text[end:])
	}
}

// WriteMask saves 0s and 1s as bytes, with the size, voxel size and origin of a volume whose data it ignores. Fill sets the 1s in a row
// of 0s, so the mask need never be whole in memory. WriteMask replaces path atomically.
func WriteMask(path string, like *Volume, label string, fill func(row []byte, y, z int)) error {
	row := make([]byte, like.NX)
	rowAt := func(line int) []byte {
		clear(row)
		fill(row, line%like.NY, line/like.NY)
		return row
	}
	ones := 0
	for line := range like.NY * like.NZ {
		ones += bytes.Count(rowAt(line), []byte{1})
	}
	mean := float64(ones) / float64(like.NX*like.NY*like.NZ)
	stats := Stats{Min: math.Floor(mean), Max: math.Ceil(mean), Mean: mean, Deviation: math.Sqrt(mean * (1 - mean))}
	header := newStoredHeader(like, stats, label)
	header.Mode = 0
	return safefile.Write(path, func(w io.Writer) error {
		err := binary.Write(w, binary.LittleEndian, &header)
		for line := 0; line < like.NY*like.NZ && err == nil; line++ {
			_, err = w.Write(rowAt(line))
		}
		return err
	})
}
