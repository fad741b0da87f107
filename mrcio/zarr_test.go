package mrcio

import (
	"bytes"
	"compress/zlib"
	"encoding/binary"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"
)

// savedFolder makes a folder of a name with some files in it, and returns its path.
func savedFolder(t testing.TB, name string, files map[string]string) string {
	folder := filepath.Join(t.TempDir(), name)
	for file, contents := range files {
		path := filepath.Join(folder, file)
		must(0, os.MkdirAll(filepath.Dir(path), 0o777))
		must(0, os.WriteFile(path, []byte(contents), 0o666))
	}
	return folder
}

func zarrayOf(shape, chunks, more string) string {
	return fmt.Sprintf(`{"zarr_format":2,"shape":%s,"chunks":%s,"dtype":"|u1","order":"C","fill_value":9%s}`, shape, chunks, more)
}

func TestZarrKeepsAVolumeAndHasThreeLevels(t *testing.T) {
	volume := NewVolume(260, 6, 258) // Two of its sides end in a part of a chunk.
	volume.VoxelSize = 7.5
	volume.Origin = [3]float64{1, 2, -3}
	for i := range volume.Data {
		volume.Data[i] = float32(i % 1009)
	}
	path := filepath.Join(t.TempDir(), "volume.zarr")
	must(0, WriteZarr(path, tinyRamp(), "replaced"))
	must(0, WriteZarr(path, volume, "a label"))
	got := must(Read(path))
	if !slices.Equal(got.Data, volume.Data) || got.NX != 260 || got.VoxelSize != 7.5 || got.Origin != volume.Origin {
		t.Errorf("read back %d x %d x %d at %g Å from %v, or other samples", got.NX, got.NY, got.NZ, got.VoxelSize, got.Origin)
	}
	if !slices.Equal(readBySections(path), volume.Data) || must(ReadHeader(path)).Labels[0] != "a label" {
		t.Error("the sections or the label differ")
	}
	coarsest := filepath.Join(t.TempDir(), "level.zarr")
	must(0, os.Rename(filepath.Join(path, "2"), coarsest))
	if level, want := must(Read(coarsest)), volume.Crop([3]int{}, [3]int{260, 4, 256}, 4); !slices.Equal(level.Data, want.Data) {
		t.Errorf("the third level is %d x %d x %d, or is not the volume binned by 4", level.NX, level.NY, level.NZ)
	}
	if left := must(os.ReadDir(filepath.Dir(path))); len(left) != 1 {
		t.Errorf("the folder holds %v", left)
	}
}

func TestZarrReplacesNoOtherFolder(t *testing.T) {
	path := savedFolder(t, "work.zarr", map[string]string{"notes.txt": "mine"})
	if err := WriteZarr(path, tinyRamp(), ""); err == nil || string(must(os.ReadFile(filepath.Join(path, "notes.txt")))) != "mine" {
		t.Errorf("got %v", err)
	}
}

func TestZarrAsOthersWriteIt(t *testing.T) {
	const counting = "\x01\x02\x03\x04\x05\x06"
	var deflated bytes.Buffer
	packer := zlib.NewWriter(&deflated)
	must(packer.Write([]byte(counting)))
	must(0, packer.Close())
	const multiscales = `"multiscales":[{"axes":[{"name":"%s","unit":"nanometer"},{"name":"y","unit":"nanometer"},` +
		`{"name":"%s","unit":"nanometer"}],"datasets":[{"path":"s0","coordinateTransformations":[{"scale":[2,2,2]}]}]}]`
	for name, test := range map[string]struct {
		files map[string]string
		size  [3]int
		want  []float32
		voxel float64
	}{
		"a chunk left out, and a channel": {
			map[string]string{".zarray": zarrayOf("[1,1,2,3]", "[1,1,2,2]", ""), "0.0.0.0": "\x01\x02\x04\x05"},
			[3]int{3, 2, 1}, []float32{1, 2, 9, 4, 5, 9}, 0,
		},
		"zlib, with x slowest": {
			map[string]string{
				".zattrs":    "{" + fmt.Sprintf(multiscales, "x", "z") + "}",
				"s0/.zarray": zarrayOf("[2,1,3]", "[2,1,3]", `,"compressor":{"id":"zlib"}`), "s0/0.0.0": deflated.String(),
			},
			[3]int{2, 1, 3}, []float32{1, 4, 2, 5, 3, 6}, 20,
		},
		"version 3, zstd, big-endian": {
			map[string]string{
				"zarr.json": `{"attributes":{"ome":{` + fmt.Sprintf(multiscales, "z", "x") + "}}}",
				"s0/zarr.json": `{"shape":[1,1,3],"data_type":"int16","chunk_grid":{"configuration":{"chunk_shape":[1,1,3]}},` +
					`"codecs":[{"name":"bytes","configuration":{"endian":"big"}},{"name":"zstd"}]}`,
				"s0/c/0/0/0": string(must(zstd.NewWriter(nil)).EncodeAll([]byte(counting), nil)),
			},
			[3]int{3, 1, 1}, []float32{0x102, 0x304, 0x506}, 20,
		},
	} {
		v, err := Read(savedFolder(t, "v.zarr", test.files))
		if err != nil || [3]int{v.NX, v.NY, v.NZ} != test.size || !slices.Equal(v.Data, test.want) || v.VoxelSize != test.voxel {
			t.Errorf("%s: got %+v, %v", name, v, err)
		}
	}
}

func TestBloscBitShuffle(t *testing.T) {
	// Each byte holds one bit of all eight samples, the lowest bit first.
	packed := []byte{2, 1, bloscBitShuffle | bloscLZ4<<bloscCodecShift, 1}
	for _, number := range []uint32{8, 8, 32, 20, 8} {
		packed = binary.LittleEndian.AppendUint32(packed, number)
	}
	plain := make([]byte, 8)
	must(0, unpackBlosc(plain, append(packed, 0b10101010, 0b11001100, 0b11110000, 0, 0, 0, 0, 0)))
	if !bytes.Equal(plain, []byte{0, 1, 2, 3, 4, 5, 6, 7}) {
		t.Errorf("got %v", plain)
	}
}

func TestZarrThatLiesIsRefusedOnOpening(t *testing.T) {
	const blosc = `,"compressor":{"id":"blosc"}`
	chunk := string(packBlosc(make([]byte, 8), 1))
	for cause, files := range map[string]map[string]string{
		"impossible shape":  {".zarray": zarrayOf("[2000000,2,2]", "[2,2,2]", "")},
		"in chunks of":      {".zarray": zarrayOf("[2,2,2]", "[4096,4096,4096]", "")},
		"past the limit":    {".zarray": zarrayOf("[9000,9000,9000]", "[2,2,2]", blosc), "0.0.0": chunk},
		"3374 are missing":  {".zarray": zarrayOf("[1500,1500,1500]", "[100,100,100]", blosc), "0.0.0": chunk},
		"can't hold":        {".zarray": zarrayOf("[600,600,600]", "[600,600,600]", blosc), "0.0.0": chunk},
		"has 3 bytes":       {".zarray": zarrayOf("[2,2,2]", "[2,2,2]", ""), "0.0.0": "abc"},
		"not one volume":    {".zarray": zarrayOf("[3,2,2,2]", "[1,2,2,2]", "")},
		`"lzma"`:            {".zarray": zarrayOf("[2,2,2]", "[2,2,2]", `,"compressor":{"id":"lzma"}`)},
		"doesn't lie in it": {".zattrs": `{"multiscales":[{"datasets":[{"path":"../other"}]}]}`},
		"hidden files":      {"0/0/0/0": chunk},
		"damaged":           {".zarray": `{"shape":[2,`},
	} {
		checkRefusal(t, Open, savedFolder(t, "v.zarr", files), cause)
	}
	for cause, chunk := range map[string]string{"cut off": chunk[:len(chunk)-1], "as many samples": string(packBlosc(make([]byte, 9), 1))} {
		files := map[string]string{".zarray": zarrayOf("[2,2,2]", "[2,2,2]", blosc), "0.0.0": chunk}
		checkRefusal(t, Read, savedFolder(t, "v.zarr", files), cause)
	}
}

func TestPublicZarr(t *testing.T) {
	path := publicFiles(t, "exchange") + "portal.zarr"
	v := must(Read(path))
	if v.NX != 4 || v.NY != 4 || v.NZ != 4 || math.Abs(64*v.Stats().Mean-160) > 1e-4 || v.VoxelSize != 14.08 {
		t.Errorf("got %+v", v)
	}
	if warnings := must(ReadHeader(path)).Warnings; len(warnings) != 1 || !strings.Contains(warnings[0], "read as zyx") {
		t.Errorf("got the warnings %q", warnings)
	}
}

func FuzzBlosc(f *testing.F) {
	f.Add(packBlosc(bytes.Repeat([]byte("tomogram"), 128), 4))
	f.Fuzz(func(t *testing.T, packed []byte) {
		plain := make([]byte, 1024)
		if unpackBlosc(plain, packed) != nil {
			return
		}
		again := make([]byte, len(plain))
		if err := unpackBlosc(again, packBlosc(plain, 4)); err != nil || !bytes.Equal(again, plain) {
			t.Errorf("packing it again gives other bytes, or %v", err)
		}
	})
}

func FuzzZarrMetadata(f *testing.F) {
	const attributes = `{"multiscales":[{"axes":["x","y",{"name":"z"}],"datasets":[{"coordinateTransformations":[{"scale":[1,2,3]}]}]}]}`
	f.Add([]byte(zarrayOf("[1,5,2,3]", "[1,4,2,2]", `,"compressor":{"id":"blosc"}`)), []byte(attributes))
	f.Add([]byte(`{"shape":[1,1,3],"data_type":"int16","chunk_grid":{"configuration":{"chunk_shape":[1,1,3]}}}`), []byte(attributes))
	f.Fuzz(func(t *testing.T, rawArray, rawAttributes []byte) {
		var attributes omeAttributes
		if parseJSON(rawAttributes, &attributes) != nil {
			return
		}
		for _, parse := range []func([]byte) (*zarrArray, error){parseZarr2Array, parseZarr3Array} {
			if array, err := parse(rawArray); err == nil {
				h := array.header(attributes)
				if min(h.NX, h.NY, h.NZ) < 1 || h.NX*h.NY*h.NZ != volumeOf(array.shape) ||
					!allFinite(append(h.VoxelSize[:], h.Origin[:]...)...) {
					t.Errorf("accepted %+v", h)
				}
			}
		}
	})
}
