package recon

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/internal/testvolume"
)

// seriesFolder is the working directory of a test, with a clean series as TS.mrc and TS.tlt.
type seriesFolder struct {
	*testing.T
	views  *mrcio.Volume
	angles []float64
}

func enterSeriesFolder(t *testing.T) seriesFolder {
	t.Chdir(t.TempDir())
	f := seriesFolder{T: t, angles: testvolume.Angles(-60, 60, 10)}
	f.views = testvolume.Views(testvolume.Scatter(30, 24, 30, 8, 1), 48, 60, f.angles, 0)
	f.views.VoxelSize = 5
	f.saveStack("TS.mrc", f.views, "")
	f.must(mrcio.WriteAngles("TS.tlt", f.angles))
	return f
}

func (f seriesFolder) must(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f seriesFolder) saveStack(name string, stack *mrcio.Volume, label string) {
	f.must(mrcio.WriteStack(name, stack, label))
}

func (f seriesFolder) saveText(name, text string) { f.must(os.WriteFile(name, []byte(text), 0o666)) }

// eachView joins a text for each view.
func (f seriesFolder) eachView(text func(view int, angle float64) string) string {
	var joined strings.Builder
	for view, angle := range f.angles {
		joined.WriteString(text(view, angle) + "\n")
	}
	return joined.String()
}

// changed returns a copy of the views with other values.
func (f seriesFolder) changed(change func(view int, value float32) float32) *mrcio.Volume {
	stack := *f.views
	stack.Data = make([]float32, len(stack.Data))
	for i, value := range f.views.Data {
		stack.Data[i] = change(i/(stack.NX*stack.NY), value)
	}
	return &stack
}

// open expects the words among the series' sources, steps and warnings.
func (f seriesFolder) open(path string, options OpenOptions, words ...string) *Series {
	f.Helper()
	series, err := Open(path, options)
	f.must(err)
	f.expectWords(fmt.Sprint(series.Sources, series.Steps, series.Warnings), words...)
	return series
}

func (f seriesFolder) refuse(path string, options OpenOptions, words ...string) error {
	f.Helper()
	_, err := Open(path, options)
	f.expectWords(fmt.Sprint(err), words...)
	return err
}

func (f seriesFolder) expectWords(text string, words ...string) {
	f.Helper()
	for _, word := range words {
		if !strings.Contains(text, word) {
			f.Errorf("%q lacks %q", text, word)
		}
	}
}

func (f seriesFolder) expectViews(series *Series, want *mrcio.Volume, tolerance float64) {
	f.Helper()
	if e := testvolume.Error(series.Views, want); e > tolerance {
		f.Errorf("the views are off by %g, after %q", e, series.Steps)
	}
}

func TestOpenLeavesACleanStackAlone(t *testing.T) {
	f := enterSeriesFolder(t)
	for _, offset := range []float32{0, 1000} {
		stack := f.changed(func(_ int, value float32) float32 { return value + offset })
		f.saveStack("TS.mrc", stack, "")
		series := f.open(".", OpenOptions{}, "TS.mrc: 13 views of 48 x 60; 5 Å", "TS.tlt: 13 tilt angles")
		f.expectViews(series, stack, 0)
		if !slices.Equal(series.Angles, f.angles) || series.FromCounts || len(series.Steps)+len(series.Warnings)+len(series.Excluded) > 0 {
			t.Errorf("got %v, %q, %q", series.Angles, series.Steps, series.Warnings)
		}
	}
}

func TestOpenRefusesBadSeries(t *testing.T) {
	f := enterSeriesFolder(t)
	withAngles := func(text string) OpenOptions {
		f.saveText("other.txt", text)
		return OpenOptions{AnglesPath: "other.txt"}
	}
	if err := f.refuse("TS.mrc", withAngles("-30\n0\n30\n"), "other.txt", "3 angles for the 13 views"); !errors.Is(err, ErrAngleCount) {
		t.Errorf("got %v", err)
	}
	_ = f.refuse("TS.mrc", withAngles(strings.Repeat("5\n", 13)), "other.txt", "equal")
	_ = f.refuse("TS.mrc", OpenOptions{Bin: 40}, "TS.mrc", "too small to bin")
	_ = f.refuse("TS.mrc", OpenOptions{PixelSize: math.NaN()}, "pixel size", "out of range")
	_ = f.refuse("TS.mrc", OpenOptions{Interrupted: func() error { return context.Canceled }}, "canceled")
	f.saveStack("lonely.mrc", f.views, "")
	if err := f.refuse("lonely.mrc", OpenOptions{}, "lonely.mrc"); !errors.Is(err, ErrNoAngles) {
		t.Errorf("got %v", err)
	}
	for cause, stack := range map[string]*mrcio.Volume{"single view": mrcio.NewVolume(8, 8, 1), "blank": mrcio.NewVolume(8, 8, 13)} {
		f.saveStack("TS.mrc", stack, "")
		_ = f.refuse("TS.mrc", OpenOptions{}, "TS.mrc", cause)
	}
}

func TestOpenAsksAboutOddAngles(t *testing.T) {
	f := enterSeriesFolder(t)
	for _, test := range []struct {
		scale, offset float64
		want          error
		remedy        OpenOptions
	}{
		{math.Pi / 180, 0, ErrRadians, OpenOptions{AngleUnit: Radians}},
		{1, 90, ErrAngleRange, OpenOptions{TiltOffset: new(-90.0)}},
	} {
		f.saveText("TS.tlt", f.eachView(func(_ int, angle float64) string { return fmt.Sprint(angle*test.scale + test.offset) }))
		if err := f.refuse("TS.mrc", OpenOptions{}, "TS.tlt"); !errors.Is(err, test.want) {
			t.Errorf("got %v, want %v", err, test.want)
		}
		if got := f.open("TS.mrc", test.remedy).Angles; !slices.EqualFunc(got, f.angles, func(a, b float64) bool { return math.Abs(a-b) < 1e-9 }) {
			t.Errorf("got %v", got)
		}
	}
}

func TestOpenRepairsNaN(t *testing.T) {
	f := enterSeriesFolder(t)
	raw, err := os.ReadFile("TS.mrc")
	f.must(err)
	copy(raw[1024+4*5000:], "\xff\xff\xff\xff")
	f.saveText("TS.mrc", string(raw))
	f.expectViews(f.open("TS.mrc", OpenOptions{}, "TS.mrc: 1 NaN"), f.views, 0.01)
}

func TestOpenFindsThePixelSize(t *testing.T) {
	f := enterSeriesFolder(t)
	f.views.VoxelSize = 1
	f.saveStack("TS.mrc", f.views, "")
	sizes := []float64{f.open(".", OpenOptions{}, "pixel size is unknown").Views.VoxelSize}
	f.saveText("TS.mrc.mdoc", "PixelSpacing = 1.5\nImageSize = 192 240\n[ZValue = 0]\nTiltAngle = 0\n")
	sizes = append(sizes, f.open(".", OpenOptions{}, "mdoc: 6 Å").Views.VoxelSize, f.open(".", OpenOptions{PixelSize: 4, Bin: 2}).Views.VoxelSize)
	if !slices.Equal(sizes, []float64{0, 6, 8}) {
		t.Errorf("got %v", sizes)
	}
}

func TestDefaultBinning(t *testing.T) {
	for _, test := range []struct {
		side      int
		pixelSize float64
		tiltAxis  *float64
		want      int
	}{
		{4096, 1.94, new(84.0), 6}, {5760, 0.83, new(84.0), 14}, {4096, 0, new(84.0), 4}, {2048, 13, new(84.0), 1},
		{512, 2, new(84.0), 1}, {1024, 2, nil, 1},
	} {
		o := opening{header: mrcio.Header{NX: test.side, NY: test.side, Mode: 2}, pixelSize: test.pixelSize, tiltAxis: test.tiltAxis}
		if got := o.defaultBin(); got != test.want {
			t.Errorf("%+v: got %d", test, got)
		}
	}
}

func TestOpenTakesFrameHalves(t *testing.T) {
	f := enterSeriesFolder(t)
	f.saveStack("odd.mrc", testvolume.AddNoise(f.changed(func(_ int, value float32) float32 { return 3 * value }), 0.01, 1), "")
	series := f.open("TS.mrc", OpenOptions{OddPath: "odd.mrc"}, "odd frames")
	f.expectViews(series, testvolume.AddNoise(f.changed(func(_ int, value float32) float32 { return 2 * value }), 0.005, 1), 1e-6)
	if !slices.Equal(series.FrameHalves[0].Data, f.views.Data) || !slices.Contains(series.InputPaths(), "odd.mrc") {
		t.Error("the even half or the odd one's path is lost")
	}
	_ = f.refuse("TS.mrc", OpenOptions{OddPath: "TS.mrc"}, "identical")
	f.saveStack("odd.mrc", mrcio.NewVolume(48, 60, 12), "")
	_ = f.refuse("TS.mrc", OpenOptions{OddPath: "odd.mrc"}, "odd.mrc", "same size")
}
