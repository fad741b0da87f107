package mrcio

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"slices"
)

// StackWriter writes an MRC stack a section at a time, so the stack may be larger than memory.
type StackWriter struct {
	file    *os.File
	shape   Volume // with the count of sections so far, and no data
	mode    int
	label   string
	moments moments
}

// CreateStack starts a stack with the width, height and voxel size of shape, in mode 1 (int16), 6 (uint16) or 2 (float32).
// It writes straight to path, which should be a temporary name. Close it after use.
func CreateStack(path string, shape Volume, mode int, label string) (*StackWriter, error) {
	if mode != 1 && mode != 6 && mode != 2 {
		return nil, fmt.Errorf("%s: not written: mode %d is not 1, 2 or 6", path, mode)
	}
	file, err := os.Create(path)
	if err != nil {
		return nil, err
	}
	if _, err := file.Write(make([]byte, headerBytes)); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return &StackWriter{file: file, shape: Volume{NX: shape.NX, NY: shape.NY, VoxelSize: shape.VoxelSize}, mode: mode, label: label}, nil
}

// Append adds a [y][x] section, with its values multiplied by a scale. Integers are rounded, and clipped to their range.
func (w *StackWriter) Append(section []float32, scale float32) error {
	const pieceSamples = 1 << 16
	if len(section) != w.shape.NX*w.shape.NY {
		return fmt.Errorf("%s: %d samples don't make a section of %d x %d", w.file.Name(), len(section), w.shape.NX, w.shape.NY)
	}
	lowest := int32(0)
	if w.mode == 1 {
		lowest = math.MinInt16
	}
	samples := make([]float32, pieceSamples)
	stored := make([]byte, 2*pieceSamples)
	for piece := range slices.Chunk(section, pieceSamples) {
		scaled := samples[:len(piece)]
		var err error
		if w.mode == 2 {
			for i, value := range piece {
				scaled[i] = scale * value
			}
			err = WriteSamples(w.file, scaled)
		} else {
			for i, value := range piece {
				whole := roundToRange(scale*value, lowest)
				scaled[i] = float32(whole)
				binary.LittleEndian.PutUint16(stored[2*i:], uint16(whole))
			}
			_, err = w.file.Write(stored[:2*len(piece)])
		}
		if err != nil {
			return err
		}
		w.moments = w.moments.join(measure(scaled))
	}
	w.shape.NZ++
	return nil
}

// roundToRange returns the nearest of the 65536 integers from the lowest up. NaN becomes the lowest.
func roundToRange(value float32, lowest int32) int32 {
	switch above := value - float32(lowest) + 0.5; {
	case above >= math.MaxUint16:
		return lowest + math.MaxUint16
	case above > 0:
		return lowest + int32(above)
	}
	return lowest
}

// Close writes the header, with the true statistics, and returns once the file is on disk.
func (w *StackWriter) Close() error {
	all := w.moments
	stats := Stats{Min: float64(all.low), Max: float64(all.high), Mean: all.mean, Deviation: math.Sqrt(all.scatter / float64(all.count))}
	header := newStoredHeader(&w.shape, stats, w.label)
	header.Mode = int32(w.mode)
	header.markAsStack(w.shape.VoxelSize)
	return errors.Join(binary.Write(io.NewOffsetWriter(w.file, 0), binary.LittleEndian, &header), w.file.Sync(), w.file.Close())
}
