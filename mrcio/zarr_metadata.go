package mrcio

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
)

// omeAttributes are those of an OME-Zarr image. Version 0.5 keeps them one level down.
type omeAttributes struct {
	Multiscales []omeMultiscale `json:"multiscales"`
	OME         *omeAttributes  `json:"ome,omitempty"`
	Unwedge     *zarrNote       `json:"unwedge,omitempty"`
}

// zarrNote holds what an MRC header would. The origin is no translation, since copick puts a voxel at its index times the spacing.
type zarrNote struct {
	Label  string     `json:"label"`
	Origin [3]float64 `json:"origin"` // Å along x, y and z
}

type omeMultiscale struct {
	Version  string       `json:"version"`
	Name     string       `json:"name"`
	Axes     []omeAxis    `json:"axes"`
	Datasets []omeDataset `json:"datasets"` // the finest first
}

type omeAxis struct {
	Name string `json:"name"`
	Type string `json:"type"`
	Unit string `json:"unit,omitempty"`
}

// UnmarshalJSON also takes the bare name of version 0.3.
func (a *omeAxis) UnmarshalJSON(text []byte) error {
	if text[0] == '"' {
		return json.Unmarshal(text, &a.Name)
	}
	type plain omeAxis
	return json.Unmarshal(text, (*plain)(a))
}

type omeDataset struct {
	Path       string         `json:"path"`
	Transforms []omeTransform `json:"coordinateTransformations"`
}

type omeTransform struct {
	Type        string    `json:"type"`
	Scale       []float64 `json:"scale,omitempty"`
	Translation []float64 `json:"translation,omitempty"`
}

// zarr2Array is the .zarray file of version 2.
type zarr2Array struct {
	Format     int              `json:"zarr_format"`
	Shape      []int            `json:"shape"`
	Chunks     []int            `json:"chunks"`
	Type       string           `json:"dtype"`
	Order      string           `json:"order"`
	Fill       json.RawMessage  `json:"fill_value"`
	Filters    []zarrCompressor `json:"filters"`
	Separator  string           `json:"dimension_separator"`
	Compressor *zarrCompressor  `json:"compressor"`
}

type zarrCompressor struct {
	ID         string `json:"id"`
	Codec      string `json:"cname"`
	Level      int    `json:"clevel"`
	Shuffle    int    `json:"shuffle"`
	BlockBytes int    `json:"blocksize"`
}

// zarr3Node is the zarr.json file of version 3, which describes a group or an array.
type zarr3Node struct {
	Attributes omeAttributes   `json:"attributes"`
	Shape      []int           `json:"shape"`
	Type       string          `json:"data_type"`
	Fill       json.RawMessage `json:"fill_value"`
	Grid       zarr3Part       `json:"chunk_grid"`
	Keys       zarr3Part       `json:"chunk_key_encoding"`
	Codecs     []zarr3Part     `json:"codecs"`
}

type zarr3Part struct {
	Name          string `json:"name"`
	Configuration struct {
		Chunks    []int  `json:"chunk_shape"`
		Separator string `json:"separator"`
		Endian    string `json:"endian"`
	} `json:"configuration"`
}

// zarrType is how an array stores a sample.
type zarrType struct {
	name2, name3 string // in versions 2 and 3
	bytes        int
	mode         int // as in an MRC file; 64-bit floats are narrowed to mode 2
}

var zarrTypes = []zarrType{
	{"i1", "int8", 1, 0}, {"u1", "uint8", 1, 0}, {"b1", "bool", 1, 0}, {"i2", "int16", 2, 1}, {"u2", "uint16", 2, 6},
	{"f2", "float16", 2, 12}, {"f4", "float32", 4, 2}, {"f8", "float64", 8, 2},
}

// zarrArray is an array of either version. Its sizes are in the order of storage, the slowest axis first.
type zarrArray struct {
	shape, chunks [3]int
	zarrType
	bigEndian            bool
	fill                 float32
	keyPrefix, separator string
	codec                string
	unpack               unpacker
}

const maxChunkSamples = 1 << 28

func parseZarr2Array(raw []byte) (*zarrArray, error) {
	var stored zarr2Array
	if err := json.Unmarshal(raw, &stored); err != nil {
		return nil, damaged(err)
	}
	if stored.Order == "F" || len(stored.Filters) > 0 {
		return nil, errors.New("arrays in Fortran's order or with filters are not supported; save the volume in C order with no filters")
	}
	array := &zarrArray{
		bigEndian: strings.HasPrefix(stored.Type, ">"),
		separator: cmp.Or(stored.Separator, "."),
		codec:     cmp.Or(stored.Compressor, &zarrCompressor{}).ID,
	}
	return array, array.complete(stored.Shape, stored.Chunks, strings.TrimLeft(stored.Type, "<>|"), stored.Fill)
}

func parseZarr3Array(raw []byte) (*zarrArray, error) {
	var stored zarr3Node
	if err := json.Unmarshal(raw, &stored); err != nil {
		return nil, damaged(err)
	}
	array := &zarrArray{separator: cmp.Or(stored.Keys.Configuration.Separator, ".")}
	if stored.Keys.Name != "v2" {
		array.separator = cmp.Or(stored.Keys.Configuration.Separator, "/")
		array.keyPrefix = "c" + array.separator
	}
	var compressors []string
	for _, codec := range stored.Codecs {
		if codec.Name == "bytes" {
			array.bigEndian = codec.Configuration.Endian == "big"
		} else {
			compressors = append(compressors, codec.Name)
		}
	}
	array.codec = strings.Join(compressors, " and ")
	return array, array.complete(stored.Shape, stored.Grid.Configuration.Chunks, stored.Type, stored.Fill)
}

// complete checks and takes what both versions state alike. Axes before the last three, for time and channel, must be 1 long.
func (a *zarrArray) complete(shape, chunks []int, typeName string, fill json.RawMessage) (err error) {
	leading := len(shape) - 3
	isLong := func(side int) bool { return side != 1 }
	switch {
	case leading < 0 || slices.ContainsFunc(shape[:leading], isLong):
		return fmt.Errorf("an array of the shape %v is not one volume; save a single channel with the axes z, y and x", shape)
	case len(chunks) != len(shape) || slices.ContainsFunc(chunks[:leading], isLong) || a.separator != "." && a.separator != "/":
		return damaged(errors.New("its chunks don't fit its shape"))
	}
	a.shape = [3]int(shape[leading:])
	a.chunks = [3]int(chunks[leading:])
	a.keyPrefix += strings.Repeat("0"+a.separator, leading)
	sides := slices.Concat(a.shape[:], a.chunks[:])
	if slices.Min(sides) < 1 || slices.Max(sides) > maxSide ||
		volumeOf(a.shape) > maxStoredSamples || volumeOf(a.chunks) > maxChunkSamples {
		return fmt.Errorf("it claims an impossible shape of %v in chunks of %v; copy or export it again", a.shape, a.chunks)
	}
	at := slices.IndexFunc(zarrTypes, func(t zarrType) bool { return t.name2 == typeName || t.name3 == typeName })
	if at < 0 {
		return fmt.Errorf("samples of the type %.20q are not supported; save the volume as floats, or as integers of 8 or 16 bits",
			typeName)
	}
	a.zarrType = zarrTypes[at]
	if json.Unmarshal(fill, &a.fill) != nil && string(fill) == `"NaN"` {
		a.fill = float32(math.NaN())
	}
	a.unpack, err = unpackerNamed(a.codec)
	return err
}

func volumeOf(sides [3]int) int { return sides[0] * sides[1] * sides[2] }

// angstromsIn holds the length of each unit in Å. The CryoET Data Portal's early files state no unit, and mean Å.
var angstromsIn = map[string]float64{"": 1, "angstrom": 1, "picometer": 0.01, "nanometer": 10, "micrometer": 1e4}

// toAngstroms returns 0, for unknown, if the unit or the length is none that a tomogram has.
func toAngstroms(length float64, unit string) float64 {
	if math.Abs(length) > 1e12 {
		return 0
	}
	return length * angstromsIn[unit]
}

// header describes an array as an MRC header would.
func (a *zarrArray) header(attributes omeAttributes) Header {
	h := Header{Mode: a.mode, UnsignedBytes: a.name2 == "u1", BigEndian: a.bigEndian, AxisOrder: [3]int{1, 2, 3}}
	var image omeMultiscale
	if len(attributes.Multiscales) > 0 {
		image = attributes.Multiscales[0]
	}
	axes := lastThree(image.Axes)
	switch order := strings.ToLower(axes[0].Name + axes[1].Name + axes[2].Name); {
	case order == "zyx" || !slices.Equal(slices.Sorted(slices.Values([]byte(order))), []byte("xyz")):
	case axes[0].Unit == "":
		h.Warnings = []string{fmt.Sprintf("its axes are listed as %s with no unit, as in the CryoET Data Portal's early files, "+
			"and are read as zyx like those", order)}
	default:
		for stored, name := range []byte(order) {
			h.AxisOrder[2-stored] = int(name-'x') + 1
		}
	}
	var size [3]int
	for stored, side := range a.shape {
		axis := h.AxisOrder[2-stored] - 1
		size[axis] = side
		for _, transform := range cmp.Or(image.finest(), &omeDataset{}).Transforms {
			h.VoxelSize[axis] += max(0, toAngstroms(lastThree(transform.Scale)[stored], axes[stored].Unit))
			h.Origin[axis] += toAngstroms(lastThree(transform.Translation)[stored], axes[stored].Unit)
		}
	}
	h.NX, h.NY, h.NZ = size[0], size[1], size[2]
	if note := attributes.Unwedge; note != nil {
		h.Labels = []string{printable([]byte(note.Label))}
		h.Origin = note.Origin
	}
	return h
}

func (m omeMultiscale) finest() *omeDataset {
	if len(m.Datasets) == 0 {
		return nil
	}
	return &m.Datasets[0]
}

// lastThree returns zero values for a list that is shorter.
func lastThree[T any](list []T) (last [3]T) {
	if len(list) >= 3 {
		last = [3]T(list[len(list)-3:])
	}
	return last
}
