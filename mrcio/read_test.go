package mrcio

import (
	"bytes"
	"compress/gzip"
	"encoding/binary"
	"errors"
	"io"
	"maps"
	"math"
	"path/filepath"
	"slices"
	"testing"

	"github.com/x448/float16"
	"pgregory.net/rapid"
)

// rawFile builds an MRC file by the standard's byte offsets, apart from the writer.
type rawFile struct {
	order binary.ByteOrder
	bytes []byte
}

func newRawFile(order binary.ByteOrder, columns, rows, sections, mode int32) *rawFile {
	return (&rawFile{order, make([]byte, 1024)}).set(0, []int32{columns, rows, sections, mode})
}

// set takes any value of a fixed size, as encoding/binary does.
func (f *rawFile) set(offset int, value any) *rawFile {
	must(binary.Encode(f.bytes[offset:], f.order, value))
	return f
}

func (f *rawFile) add(value any) *rawFile {
	f.bytes = must(binary.Append(f.bytes, f.order, value))
	return f
}

func (f *rawFile) addRow(mode int32, row []int) {
	for i, value := range row {
		switch mode {
		case 0:
			f.add(int8(value))
		case 1, 6:
			f.add(uint16(value))
		case 2:
			f.add(float32(value))
		case 12:
			f.add(float16.Fromfloat32(float32(value)).Bits())
		case 101:
			if i%2 == 0 {
				f.add(uint8(0))
			}
			f.bytes[len(f.bytes)-1] |= uint8(value << (i % 2 * 4))
		}
	}
}

func gzipped(raw []byte) []byte {
	var packed bytes.Buffer
	writer := gzip.NewWriter(&packed)
	must(writer.Write(raw))
	must(0, writer.Close())
	return packed.Bytes()
}

func readBySections(path string) (data []float32) {
	reader := must(Open(path))
	defer func() { must(0, reader.Close()) }()
	for section := make([]float32, reader.Header.NX*reader.Header.NY); ; data = append(data, section...) {
		err := reader.ReadSection(section)
		if errors.Is(err, io.EOF) {
			return data
		}
		must(0, err)
	}
}

func TestEveryWayOfStoringGivesTheSameVolume(t *testing.T) {
	ranges := map[int32][2]int{0: {-128, 127}, 1: {-32768, 32767}, 2: {-1e7, 1e7}, 6: {0, 65535}, 12: {-2048, 2048}, 101: {0, 15}}
	rapid.Check(t, func(r *rapid.T) {
		mode := rapid.SampledFrom(slices.Sorted(maps.Keys(ranges))).Draw(r, "mode")
		order := rapid.SampledFrom([]binary.ByteOrder{binary.LittleEndian, binary.BigEndian}).Draw(r, "order")
		axes := rapid.Permutation([]int32{1, 2, 3}).Draw(r, "axes")
		size := rapid.SliceOfN(rapid.Int32Range(1, 5), 3, 3).Draw(r, "size")
		extended := rapid.Int32Range(0, 50).Draw(r, "extended")
		columns, rows, sections := size[axes[0]-1], size[axes[1]-1], size[axes[2]-1]
		file := newRawFile(order, columns, rows, sections, mode).set(64, axes).set(92, extended).add(make([]byte, extended))
		file.set(212, rapid.SampledFrom([][2]byte{{}, {0x44, 0x44}, {0x11, 0x11}}).Draw(r, "stamp"))
		want := NewVolume(int(size[0]), int(size[1]), int(size[2]))
		for line := range int(rows * sections) {
			row := rapid.SliceOfN(rapid.IntRange(ranges[mode][0], ranges[mode][1]), int(columns), int(columns)).Draw(r, "row")
			file.addRow(mode, row)
			for column, value := range row {
				var at [4]int
				at[axes[0]], at[axes[1]], at[axes[2]] = column, line%int(rows), line/int(rows)
				want.Section(at[3])[at[2]*want.NX+at[1]] = float32(value)
			}
		}
		if rapid.Bool().Draw(r, "gzip") {
			file.bytes = gzipped(file.bytes)
		}
		path := saved(t, file.bytes)
		got := must(Read(path))
		if got.NX != want.NX || got.NY != want.NY || !slices.Equal(got.Data, want.Data) || !slices.Equal(readBySections(path), want.Data) {
			r.Fatalf("got %+v, want %+v", got, want)
		}
	})
}

func TestLargeCompressedFile(t *testing.T) {
	data := make([]int16, 1000*700*4)
	for i := range data {
		data[i] = int16(i / 1000)
	}
	got := must(Read(saved(t, gzipped(newRawFile(binary.LittleEndian, 1000, 700, 4, 1).add(data).bytes))))
	if !slices.EqualFunc(got.Data, data, func(a float32, b int16) bool { return a == float32(b) }) {
		t.Error("the samples differ")
	}
}

func TestSignOfBytes(t *testing.T) {
	oneByte := func() *rawFile { return newRawFile(binary.LittleEndian, 1, 1, 1, 0).add(uint8(200)) }
	for name, test := range map[string]struct {
		file     *rawFile
		want     float32
		warnings int
	}{
		"standard":       {oneByte(), -56, 0},
		"IMOD unsigned":  {oneByte().set(152, []int32{imodStamp, 0}), 200, 0},
		"IMOD signed":    {oneByte().set(152, []int32{imodStamp, 1}).set(80, float32(200)), -56, 0},
		"a high maximum": {oneByte().set(80, float32(200)), 200, 1},
	} {
		path := saved(t, test.file.bytes)
		if got, warnings := must(Read(path)).Data[0], must(ReadHeader(path)).Warnings; got != test.want || len(warnings) != test.warnings {
			t.Errorf("%s: got %g and %q", name, got, warnings)
		}
	}
}

func TestAMapIsPlacedByItsStart(t *testing.T) {
	// Columns run along z, rows along x, and sections along y.
	file := newRawFile(binary.LittleEndian, 2, 1, 1, 0).set(16, []int32{-4, 5, 6}).set(28, []int32{1, 1, 2}).
		set(40, []float32{3, 3, 6}).set(64, []int32{3, 1, 2})
	if got := must(ReadHeader(saved(t, file.bytes))); got.Origin != [3]float64{15, 18, -12} || got.IMODOrigin != [3]float64{} {
		t.Errorf("got %v, and %v for IMOD", got.Origin, got.IMODOrigin)
	}
	if got := must(ReadHeader(saved(t, file.set(196, []float32{0, 7, 0}).bytes))).Origin; got != [3]float64{0, 7, 0} {
		t.Errorf("got %v beside an origin", got)
	}
}

func TestWhatIMODReadsUpsideDown(t *testing.T) {
	plain := func() *rawFile { return newRawFile(binary.LittleEndian, 2, 1, 1, 0) }
	for i, test := range []struct {
		file *rawFile
		want bool
	}{
		{plain().set(108, int32(20140)), false},
		{plain().set(64, []int32{1, -2, 3}), true},
		{plain().set(104, []byte("FEI2")).set(108, int32(20140)), true},
		{plain().set(104, []byte("FEI2")).set(108, int32(20141)), false},
		{plain().set(104, []byte("FEI1")).set(108, int32(20140)).set(152, int32(imodStamp)), false},
	} {
		if got := must(ReadHeader(saved(t, test.file.bytes))).UpsideDown; got != test.want {
			t.Errorf("case %d: got %v", i, got)
		}
	}
}

func TestVoxelSizeAndOrigin(t *testing.T) {
	placed := func() *rawFile {
		return newRawFile(binary.LittleEndian, 2, 1, 1, 0).set(28, []int32{2, 1, 0}).set(40, []float32{7, -3, 5}).
			set(196, []float32{10, -20, 0})
	}
	for name, test := range map[string]struct {
		file *rawFile
		sign float64
	}{
		"standard":   {placed(), 1},
		"newer IMOD": {placed().set(152, []int32{imodStamp, 4}), 1},
		"older IMOD": {placed().set(152, []int32{imodStamp, 1}), -1},
	} {
		got := must(ReadHeader(saved(t, test.file.bytes)))
		if got.VoxelSize != [3]float64{3.5, 0, 0} || got.Origin != [3]float64{10 * test.sign, -20 * test.sign, 0} {
			t.Errorf("%s: got voxels of %v at %v", name, got.VoxelSize, got.Origin)
		}
	}
}

func twoViewsWithRecords(order binary.ByteOrder, kind string, size int32) *rawFile {
	return newRawFile(order, 1, 1, 2, 0).set(92, 2*size).set(104, []byte(kind)).add(make([]byte, 2*size+2))
}

func TestExtendedHeaders(t *testing.T) {
	little, big, tilts := binary.LittleEndian, binary.BigEndian, []float64{-59.5, 3}
	for name, test := range map[string]struct {
		file               *rawFile
		angles             []float64
		pixelSize, voltage float64
	}{
		"SerialEM": {twoViewsWithRecords(little, "SERI", 8).set(128, []int16{8, 1 | 4 | 8}).set(1024, int16(-5950)).
			set(1032, int16(300)), tilts, 0, 0},
		"old, big-endian":   {twoViewsWithRecords(big, "", 2).set(128, []int16{2, 1}).set(1024, []int16{-5950, 300}), tilts, 0, 0},
		"SerialEM, no tilt": {twoViewsWithRecords(little, "SERI", 6).set(128, []int16{6, 2}), nil, 0, 0},
		"ints and floats": {twoViewsWithRecords(little, "", 16).set(128, []int16{3, 1}).set(1036, float32(-59.5)).
			set(1052, float32(3)), tilts, 0, 0},
		"old FEI": {twoViewsWithRecords(little, "", 128).set(128, []int16{0, 32}).set(1024, float32(-59.5)).set(1024+128, float32(3)).
			set(1024+44, float32(2e-10)), tilts, 2, 0},
		"FEI2": {twoViewsWithRecords(little, "FEI2", 888).set(1024, int32(888)).set(1024+100, -59.5).set(1024+888+100, 3.0).
			set(1024+156, 2e-10).set(1024+84, 2e5), tilts, 2, 200},
		"records too long": {twoViewsWithRecords(little, "FEI1", 200).set(1024, int32(768)), nil, 0, 0},
	} {
		got := must(ReadHeader(saved(t, test.file.bytes)))
		if !slices.Equal(got.TiltAngles, test.angles) || math.Abs(got.VoxelSize[0]-test.pixelSize) > 1e-6 || got.Voltage != test.voltage {
			t.Errorf("%s: got %v, %g Å and %g kV", name, got.TiltAngles, got.VoxelSize[0], got.Voltage)
		}
	}
}

func TestDamagedFilesAreRefused(t *testing.T) {
	good := func() *rawFile { return newRawFile(binary.LittleEndian, 4, 3, 2, 2).add(make([]float32, 24)) }
	wrongSum := gzipped(good().bytes)
	wrongSum[len(wrongSum)-5]++
	for _, test := range []struct {
		cause    string
		contents []byte
	}{
		{"empty", nil},
		{"cut off", good().bytes[:500]},
		{"cut off", good().bytes[:1119]},
		{"cut off", gzipped(good().bytes[:1119])},
		{"cut off", good().set(92, int32(1<<30)).bytes},
		{"cut off", good().set(0, []int32{9000, 9000, 9000}).bytes},
		{"cut off", gzipped(good().set(0, []int32{1000, 1000, 1000}).bytes)},
		{"impossible size", good().set(0, []int32{1 << 20, 1 << 20, 1 << 20}).bytes},
		{"impossible size", good().set(4, int32(math.MaxInt32)).bytes},
		{"impossible size", good().set(8, int32(-2)).bytes},
		{"impossible size", make([]byte, 2000)},
		{"extended header of -4", good().set(92, int32(-4)).bytes},
		{"mode 4", good().set(12, int32(4)).bytes},
		{"checksum", wrongSum},
		{"damaged", []byte("BZh9 and then no bzip2")},
		{"TIFF", []byte("II*\x00\x08\x00\x00\x00")},
		{"text file", bytes.Repeat([]byte("-60.00\n"), 200)},
	} {
		checkRefusal(t, Read, saved(t, test.contents), test.cause)
	}
	checkRefusal(t, Read, t.TempDir(), "folder")
	checkRefusal(t, Read, filepath.Join(t.TempDir(), "absent.mrc"), "cannot open")
}

func FuzzRead(f *testing.F) {
	for mode := range bitsPerSample {
		file := newRawFile(binary.BigEndian, 3, 2, 2, int32(mode)).set(64, []int32{3, 1, 2}).add(make([]byte, 48))
		f.Add(file.bytes)
		f.Add(gzipped(file.bytes))
	}
	f.Add(twoViewsWithRecords(binary.LittleEndian, "SERI", 2).set(128, []int16{2, 1}).bytes)
	f.Add(twoViewsWithRecords(binary.LittleEndian, "FEI1", 164).set(1024, int32(164)).bytes)
	f.Fuzz(func(t *testing.T, raw []byte) {
		reader, err := newReader(bytes.NewReader(raw), int64(len(raw)))
		if err != nil || reader.checkLength() != nil {
			return
		}
		h := reader.Header
		data, err := reader.readAll()
		if err != nil && h.Compression == "" || err == nil && len(data) != h.NX*h.NY*h.NZ {
			t.Fatalf("%+v passed the check, and gave %d samples and %v", h, len(data), err)
		}
		if h.TiltAngles != nil && len(h.TiltAngles) != h.NZ || !allFinite(slices.Concat(h.TiltAngles, h.VoxelSize[:], h.Origin[:])...) {
			t.Fatalf("accepted %+v", h)
		}
	})
}

func allFinite(values ...float64) bool {
	return !slices.ContainsFunc(values, func(value float64) bool { return value-value != 0 })
}
