package project

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/unwedge/unwedge/gui/internal/picks"
	"github.com/unwedge/unwedge/recon"
	"github.com/unwedge/unwedge/viewer"
	"github.com/unwedge/unwedge/viewer/render"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestVersion1Opens(t *testing.T) {
	p, err := Load("testdata/version1.unwedge")
	must(t, err)
	stack, _ := filepath.Abs("testdata/raw/TS_01.st")
	options, result := p.Input.Options, p.Result
	if p.Input.Path != stack || options.Bin != 4 || options.TiltOffset == nil || p.Settings.Thickness != 48 || !p.Volumes[0].Truth ||
		result.Measured[0] != -49.5 || result.ReconEpochs()[0].ValidationLoss != 0.4 || result.MeasureShells()[0].Correlation != 0.5 {
		t.Errorf("it reads as %+v, %+v and %+v", p, p.Input, result)
	}
	path := filepath.Join(t.TempDir(), "copy.unwedge")
	must(t, p.Save(path))
	if again, err := Load(path); err != nil || !reflect.DeepEqual(again, p) {
		t.Errorf("a copy reads as %+v (%v)", again, err)
	}
}

func TestAVersion1ProjectThatMovedAloneFindsItsData(t *testing.T) {
	stack, moved := filepath.Join(t.TempDir(), "TS_01.st"), filepath.Join(t.TempDir(), "work.unwedge")
	must(t, os.WriteFile(stack, nil, 0o644))
	text := fmt.Sprintf(`{"format": "unwedge project", "version": 1, "savedIn": %q, "input": {"path": "TS_01.st"}}`, filepath.Dir(stack))
	must(t, os.WriteFile(moved, []byte(text), 0o644))
	if p, err := Load(moved); err != nil || p.Input.Path != stack {
		t.Errorf("it looks for %+v (%v)", p.Input, err)
	}
}

func TestVersion2Opens(t *testing.T) {
	p, err := Load("testdata/version2.unwedge")
	must(t, err)
	stack, _ := filepath.Abs("testdata/raw/TS_\xe9.st")
	made, input := p.Result.Provenance, p.Result.Input
	if p.Input.Path != stack || *p.Settings.Strength != 0 || p.Settings.Origin != recon.OriginIMOD ||
		input.Path != stack || input.Options.Bin != 4 || string(made.Inputs.Files[0].Path) != stack || made.Settings.Thickness != 48 {
		t.Errorf("it reads as %+v, made from %+v and %+v", p, input, made)
	}
}

func TestBadProjectsAreRefusedWithTheCause(t *testing.T) {
	const head = `{"format": "unwedge project", "version": `
	for text, want := range map[string]string{
		"":                                       "damaged",
		head + "1,":                              "damaged",
		`{"format": 1}`:                          "damaged",
		`{"version": 1}`:                         "not an Unwedge project",
		head + `4, "settings": "of a new kind"}`: "newer",
		head + `1, "settings": {"thickness": -1}}`:                                             "thickness",
		head + `3, "points": [{"radius": 1, "points": [{"frame": 1}]}]}`:                       "invalid position",
		head + `3, "pointFrames": [{"alignment": {"across": 2, "reach": 9, "views": [[1]]}}]}`: "incomplete",
		head + `1, "result": {}}`:                                                              "no input",
	} {
		path := filepath.Join(t.TempDir(), "bad.unwedge")
		must(t, os.WriteFile(path, []byte(text), 0o644))
		if _, err := Load(path); err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), path) {
			t.Errorf("%s gives %v, want %q", text, err, want)
		}
	}
}

func FuzzLoad(f *testing.F) {
	seed, err := os.ReadFile("testdata/version1.unwedge")
	must(f, err)
	f.Add(seed)
	path := filepath.Join(f.TempDir(), "fuzzed.unwedge")
	f.Fuzz(func(t *testing.T, text []byte) {
		must(t, os.WriteFile(path, text, 0o644))
		if p, err := Load(path); err == nil {
			must(t, p.Settings.Check())
		}
	})
}

func TestStoredPointsOpenWhole(t *testing.T) {
	second, err := Load("testdata/version2-points.unwedge")
	must(t, err)
	if points := second.Sets[0].Points; len(points) != 2 || points[1].At != [3]float64{4.5, 5, -6} || second.Frames != nil {
		t.Errorf("version 2 reads as %+v", second.Saved)
	}
	third, err := Load("testdata/version3.unwedge")
	must(t, err)
	set, frames := third.Sets[0], third.Frames
	if set.Points[0].Row[1] != "TS" || set.Points[1].Frame != 1 || set.Table.Labels[0] != "rlnLCCmax" || set.Table.Axes[2][2] != 1 ||
		len(frames[0].Alignment.Views[1]) != 16 || frames[1].Grid.Origin[2] != 5 || third.Samples == "" {
		t.Errorf("version 3 reads as %+v", third.Saved)
	}
}

func TestStoredLayersFiltersAndCamerasOpenWhole(t *testing.T) {
	p, err := Load("testdata/version3-layers.unwedge")
	must(t, err)
	labels := []viewer.LabelStyle{{Name: "Label 3", Colour: render.RGB(0xff9f1c), Hidden: true}}
	segmentation := p.Segmentations[0]
	if filepath.Base(segmentation.Path) != "membranes.mrc" || segmentation.Mirrored != [2]bool{true, false} ||
		!reflect.DeepEqual(segmentation.SegmentationStyle, viewer.SegmentationStyle{Outline: true, Opacity: 0.25, Labels: labels}) {
		t.Errorf("the segmentation reads as %+v", segmentation)
	}
	if filter := p.Sets[0].Filter; !reflect.DeepEqual(filter, picks.Filter{Column: "score", Limits: [2]*float64{new(0.3), nil}}) {
		t.Errorf("the filter reads as %+v", filter)
	}
	want := viewer.Saved{
		Camera: viewer.Camera{
			Turn: viewer.Turn{-50, 0, -20}, Style: render.DenseSurface, Enclosed: 2.5, Dust: 6, Finish: render.Gold,
			Clip: render.Clip{Towards: [3]float64{0, -1, 0}, Share: 0.5}, White: true, NoDensity: true, NoBox: true,
		},
		Unsmoothed: true,
		Looks:      map[string]viewer.Look{"WBP": {Palette: render.Viridis, Gamma: 2, Transparency: 0.5}},
		Overlay: viewer.Overlay{
			ID: "scores.mrc", Sides: [2]bool{false, true}, Look: viewer.Look{Palette: render.Magenta}, Limits: [2]float64{0.1, 0.9},
		},
	}
	if !reflect.DeepEqual(p.View.Saved, want) {
		t.Errorf("the view reads as %+v", p.View.Saved)
	}
}
