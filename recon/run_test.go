package recon

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/internal/phantom"
)

var offCentreBlobs = []phantom.Blob{{X: 6, Y: 9, Z: -4, Sigma: 2.5, Peak: 2}, {X: -8, Y: -7, Z: 3, Sigma: 2.5, Peak: 1}}

// wedgelessSeries has views from all round, so that WBP must give the specimen back.
func wedgelessSeries(blobs []phantom.Blob, xAxisTilt float64) *Series {
	angles := phantom.Angles(-88, 88, 4)
	views := phantom.Views(blobs, 72, 40, angles, xAxisTilt)
	views.VoxelSize = 12
	return &Series{Views: views, Angles: angles, Thickness: 24, XAxisTilt: xAxisTilt}
}

func backProject(t *testing.T, series *Series, settings Settings) *mrcio.Volume {
	t.Helper()
	settings.Method = MethodWBP
	result, err := Run(t.Context(), Job{Series: series, Settings: settings})
	if err != nil {
		t.Fatal(err)
	}
	if result.Volume.VoxelSize != series.Views.VoxelSize || !strings.Contains(result.Label, "WBP") {
		t.Errorf("the voxel size is %g and the label %q", result.Volume.VoxelSize, result.Label)
	}
	return result.Volume
}

func TestRunPlacesTheSpecimen(t *testing.T) {
	for _, c := range []struct {
		tilt, shift float64
		settings    Settings
	}{
		{}, {shift: 3.5}, {tilt: 12}, {tilt: -20, shift: -3},
		{settings: Settings{Region: Region{X: 30, Y: 15, Width: 25}}},
		{tilt: 12, shift: 2, settings: Settings{FlipAngles: true, Region: Region{X: 20, Y: 20, Width: 41, Height: 17}}},
	} {
		series := wedgelessSeries(offCentreBlobs, c.tilt)
		series.ZShift = c.shift
		region := c.settings.Region
		region.Width, region.Height = cmp.Or(region.Width, 72-region.X), cmp.Or(region.Height, 40-region.Y)
		seen := slices.Clone(offCentreBlobs)
		for i := range seen {
			seen[i].X -= float64(2*region.X+region.Width-72) / 2
			seen[i].Y -= float64(2*region.Y+region.Height-40) / 2
			seen[i].Z -= c.shift
			if c.settings.FlipAngles {
				seen[i].Z *= -1
			}
		}
		want := phantom.Render(seen, region.Width, region.Height, 24)
		if off := phantom.Error(backProject(t, series, c.settings), want); off > 0.06 {
			t.Errorf("%+v: off by %g", c, off)
		}
	}
}

func TestRunIgnoresExcludedViewsAndTheThreadCount(t *testing.T) {
	series := wedgelessSeries(offCentreBlobs, 0)
	want := backProject(t, series, Settings{Exclude: []int{3, 20}, Threads: 1})
	series.Views.Section(3)[1500], series.Views.Section(20)[1500], series.Excluded = 1e35, -7, []int{20}
	if got := backProject(t, series, Settings{Exclude: []int{3}, Threads: 5}); !slices.Equal(got.Data, want.Data) {
		t.Errorf("the volumes differ by %g", phantom.Error(got, want))
	}
}

func TestRunFollowsTheInputsScale(t *testing.T) {
	plain := backProject(t, wedgelessSeries(offCentreBlobs, 0), Settings{})
	for _, scale := range []float32{0, 1e-30, 1e30, 1e37} {
		series, want := wedgelessSeries(offCentreBlobs, 0), mrcio.NewVolume(plain.NX, plain.NY, plain.NZ)
		for i := range series.Views.Data {
			series.Views.Data[i] *= scale
		}
		for i, value := range plain.Data {
			want.Data[i] = scale * value
		}
		before := slices.Clone(series.Views.Data)
		if off := phantom.Error(backProject(t, series, Settings{}), want); off > 1e-4 || !slices.Equal(before, series.Views.Data) {
			t.Errorf("at a scale of %g the volume is off by %g, or the views changed", scale, off)
		}
	}
}

func TestRunRefusesBadJobs(t *testing.T) {
	for want, spoil := range map[string]func(*Job){
		"no tilt series":         func(j *Job) { j.Series = nil },
		`filter: "sharp"`:        func(j *Job) { j.Settings.Filter = "sharp" },
		"a.mrc: the views hold":  func(j *Job) { j.Series.Views.Data[5] = float32(math.NaN()) },
		"view 46 can't":          func(j *Job) { j.Settings.Exclude = []int{45} },
		"reaches outside":        func(j *Job) { j.Settings.Region = Region{X: 70, Width: math.MaxInt} },
		"X-axis tilt of 80":      func(j *Job) { j.Series.XAxisTilt = 80 },
		"z shift":                func(j *Job) { j.Series.ZShift = 1e18 },
		"internal error; please": func(j *Job) { j.OnProgress = func(Progress) { panic("a fault") } },
		"leave 1 of 2": func(j *Job) {
			j.Series.Views, j.Series.Angles, j.Series.Excluded = mrcio.NewVolume(8, 8, 2), []float64{0, 9}, []int{1}
		},
		"past the limit": func(j *Job) {
			j.Series.Views, j.Series.Angles, j.Settings.Thickness = mrcio.NewVolume(9000, 2, 2), []float64{0, 9}, 16000
		},
	} {
		job := Job{Series: wedgelessSeries(nil, 0), Settings: Settings{Method: MethodWBP}}
		job.Series.StackPath = "a.mrc"
		spoil(&job)
		if _, err := Run(t.Context(), job); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}

func TestRunStopsWithItsContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	job := Job{Series: wedgelessSeries(nil, 0), Settings: Settings{Method: MethodWBP}, OnProgress: func(Progress) { cancel() }}
	if result, err := Run(ctx, job); result != nil || !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}
