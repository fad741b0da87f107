package mrcio

import (
	"cmp"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/unwedge/unwedge/mrcio/safefile"
)

// These are the CryoET Data Portal's choices.
const (
	zarrLevels    = 3
	zarrChunkSide = 256
)

// WriteZarr saves a volume as float32 OME-Zarr 0.4, with three levels that are each binned by 2 more.
// The folder gets its name only once it is whole. It replaces nothing but another Zarr volume.
func WriteZarr(path string, volume *Volume, label string) error {
	if _, err := writableStats(path, volume); err != nil {
		return err
	}
	return writeZarr(path, volume, label, 1)
}

// writeZarr multiplies the samples by a gain.
func writeZarr(path string, volume *Volume, label string, gain float32) error {
	if err := checkZarrOutput(path); err != nil {
		return err
	}
	return safefile.WriteFolder(path, func(folder string) error {
		unit := ""
		if volume.VoxelSize > 0 {
			unit = "angstrom"
		}
		image := omeMultiscale{Version: "0.4", Name: "/", Axes: []omeAxis{{"z", "space", unit}, {"y", "space", unit}, {"x", "space", unit}}}
		level := volume
		for index := range zarrLevels {
			if index > 0 {
				level = level.Crop([3]int{}, [3]int{level.NX, level.NY, level.NZ}, 2)
			}
			image.Datasets = append(image.Datasets, newOMEDataset(index, cmp.Or(volume.VoxelSize, 1)))
			if err := writeZarrArray(filepath.Join(folder, strconv.Itoa(index)), level, gain); err != nil {
				return err
			}
		}
		attributes := omeAttributes{Multiscales: []omeMultiscale{image}, Unwedge: &zarrNote{Label: label, Origin: volume.Origin}}
		if err := safefile.WriteJSON(filepath.Join(folder, ".zattrs"), attributes); err != nil {
			return err
		}
		return safefile.WriteJSON(filepath.Join(folder, ".zgroup"), map[string]int{"zarr_format": 2})
	})
}

// CheckOutput is [safefile.Check] for an output that may be a Zarr volume.
func CheckOutput(path string, inputs ...string) error {
	existing, err := os.Stat(path)
	isInput := func(input string) bool {
		info, err := os.Stat(input)
		return err == nil && os.SameFile(existing, info)
	}
	if err != nil || !IsZarr(path) || slices.ContainsFunc(inputs, isInput) {
		return safefile.Check(path, inputs...)
	}
	return checkZarrOutput(path)
}

// checkZarrOutput refuses a name that something other than a Zarr volume has, since writing there would delete that.
func checkZarrOutput(path string) error {
	if _, err := os.Lstat(path); err != nil {
		return nil
	}
	if attributes, err := readOMEAttributes(path); err != nil || len(attributes.Multiscales) == 0 {
		return fmt.Errorf("%s: cannot write: something other than an OME-Zarr volume has this name; choose another", path)
	}
	return nil
}

// newOMEDataset describes a level. A binned voxel lies at the middle of those that it averages.
func newOMEDataset(level int, voxelSize float64) omeDataset {
	binned := voxelSize * float64(int(1)<<level)
	return omeDataset{Path: strconv.Itoa(level), Transforms: []omeTransform{
		{Type: "scale", Scale: slices.Repeat([]float64{binned}, 3)},
		{Type: "translation", Translation: slices.Repeat([]float64{(binned - voxelSize) / 2}, 3)},
	}}
}

func writeZarrArray(folder string, volume *Volume, gain float32) error {
	const sampleBytes = 4
	array := &zarrArray{shape: [3]int{volume.NZ, volume.NY, volume.NX}, separator: "/"}
	for axis, side := range array.shape {
		array.chunks[axis] = min(side, zarrChunkSide)
	}
	counts := array.chunkCounts()
	layers := slices.Collect(slices.Chunk(volume.Data, array.chunks[0]*volume.NY*volume.NX))
	chunk := make([]byte, sampleBytes*volumeOf(array.chunks))
	for index := range volumeOf(counts) {
		clear(chunk)
		array.eachRow(layers[index/(counts[1]*counts[2])], index%(counts[1]*counts[2]), func(row []float32, offset int) {
			for i, value := range row {
				binary.LittleEndian.PutUint32(chunk[sampleBytes*(offset+i):], math.Float32bits(gain*value))
			}
		})
		path := filepath.Join(folder, array.key(index))
		if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
			return err
		}
		if err := safefile.WriteBytes(path, packBlosc(chunk, sampleBytes)); err != nil {
			return err
		}
	}
	return safefile.WriteJSON(filepath.Join(folder, ".zarray"), zarr2Array{
		Format: 2, Shape: array.shape[:], Chunks: array.chunks[:], Type: "<f4", Order: "C", Fill: json.RawMessage("0.0"),
		Separator: array.separator, Compressor: &zarrCompressor{ID: "blosc", Codec: "lz4", Level: 5, Shuffle: 1},
	})
}
