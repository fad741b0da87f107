package mrcio

import (
	"bytes"
	"encoding/binary"
	"math"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/stat"
	"pgregory.net/rapid"
)

func TestWrittenVolumesReadBack(t *testing.T) {
	path := saved(t, "")
	rapid.Check(t, func(r *rapid.T) {
		side := rapid.IntRange(1, 4)
		want := NewVolume(side.Draw(r, "nx"), side.Draw(r, "ny"), side.Draw(r, "nz"))
		want.Data = rapid.SliceOfN(rapid.Float32(), len(want.Data), len(want.Data)).Draw(r, "data")
		want.VoxelSize, want.Origin = float64(rapid.IntRange(0, 99).Draw(r, "size"))/4, [3]float64{1.5, -20, 300}
		isStack := rapid.Bool().Draw(r, "stack")
		must(0, write(path, want, rapid.String().Draw(r, "label"), isStack))
		if got := must(Read(path)); !reflect.DeepEqual(got, want) || must(ReadHeader(path)).IsStack != isStack {
			r.Fatalf("got %+v, want %+v", got, want)
		}
	})
}

func TestWrittenHeaderFollowsTheStandard(t *testing.T) {
	path := saved(t, "")
	volume := &Volume{NX: 2, NY: 1, NZ: 2, Data: []float32{1, 1, 5, 5}, VoxelSize: 10, Origin: [3]float64{5, 6, 7}}
	must(0, Write(path, volume, "12 Å\n"+strings.Repeat("x", 78)))
	want := newRawFile(binary.LittleEndian, 2, 1, 2, 2).set(28, []int32{2, 1, 2}).set(40, []float32{20, 10, 20, 90, 90, 90}).
		set(64, []int32{1, 2, 3}).set(76, []float32{1, 5, 3}).set(88, int32(1)).set(108, int32(20141)).
		set(196, []float32{5, 6, 7}).set(208, []byte("MAP DD")).set(216, float32(2)).set(220, int32(2)).
		set(224, []byte("12 ?"+strings.Repeat(" ", 76)+strings.Repeat("x", 78)+"  ")).add(volume.Data)
	if got := must(os.ReadFile(path)); !bytes.Equal(got, want.bytes) {
		t.Errorf("got  %q\nwant %q", got, want.bytes)
	}
}

func TestRefusedWriteKeepsTheOldFile(t *testing.T) {
	path := saved(t, "old")
	for cause, volume := range map[string]*Volume{
		"NaN":        {NX: 2, NY: 1, NZ: 1, Data: []float32{1, float32(math.NaN())}},
		"don't make": {NX: 2, NY: 2, NZ: 1, Data: []float32{1}},
	} {
		checkRefusal(t, func(path string) (int, error) { return 0, Write(path, volume, "") }, path, cause)
	}
	if got := must(os.ReadFile(path)); string(got) != "old" {
		t.Errorf("the file now holds %q", got)
	}
}

func TestStatsSurviveAnOffsetAndNaN(t *testing.T) {
	volume := NewVolume(1500, 1000, 1)
	var finite []float64
	for i := range volume.Data {
		volume.Data[i] = float32(math.Inf(i%3 - 1))
		if i%100000 != 0 {
			volume.Data[i] = 1e7 + float32(i%7+i/200000)
			finite = append(finite, float64(volume.Data[i]))
		}
	}
	mean, deviation := stat.PopMeanStdDev(finite, nil)
	got := volume.Stats()
	if got.NonFinite != 15 || got.Min != slices.Min(finite) || got.Max != slices.Max(finite) ||
		!(math.Abs(got.Mean-mean)+math.Abs(got.Deviation-deviation) < 1e-6) {
		t.Errorf("got %+v, want a mean of %g and a deviation of %g", got, mean, deviation)
	}
}
