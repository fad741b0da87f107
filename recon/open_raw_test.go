package recon

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/internal/testvolume"
	"github.com/unwedge/unwedge/recon/measure"
)

// rawShift is how far along x a view must move once it is turned.
func rawShift(view int) int { return view%3 - 1 }

// saveRaw replaces TS.mrc by views whose tilt axis lies at 90°, each shifted.
func (f seriesFolder) saveRaw(label string) *mrcio.Volume {
	raw := mrcio.NewVolume(f.views.NY, f.views.NX, f.views.NZ)
	raw.VoxelSize = f.views.VoxelSize
	for i := range raw.Data {
		x, y, view := i%raw.NX, i/raw.NX%raw.NY, i/(raw.NX*raw.NY)
		raw.Data[i] = f.views.At(min(max(y+rawShift(view), 0), raw.NY-1), raw.NX-1-x, view)
	}
	f.saveStack("TS.mrc", raw, label)
	return raw
}

func (f seriesFolder) saveXF() {
	f.saveText("TS.xf", f.eachView(func(view int, _ float64) string { return fmt.Sprint("0 1 -1 0 ", rawShift(view), " 0") }))
}

func (f seriesFolder) saveMdoc(head string) {
	f.saveText("TS.mrc.mdoc", head+f.eachView(func(view int, angle float64) string {
		return fmt.Sprintf("[ZValue = %d]\nTiltAngle = %g\nExposureDose = 3\nPriorRecordDose = %d", view, angle, 3*(12-view))
	}))
}

func TestOpenAppliesAnXF(t *testing.T) {
	f := enterSeriesFolder(t)
	binned := f.open("TS.mrc", OpenOptions{Bin: 2}).Views
	f.saveRaw("")
	f.saveXF()
	f.expectViews(f.open("TS.mrc", OpenOptions{}, "TS.xf: the alignment"), f.views, 0.01)
	f.expectViews(f.open("TS.mrc", OpenOptions{Bin: 2}), binned, 0.1)
	f.saveText("TS.xf", "1 0 0 1 0 0\n")
	_ = f.refuse("TS.mrc", OpenOptions{}, "TS.xf", "1 transforms for the 13 views")
}

func TestOpenAppliesAnAlnMadeAtAnotherBinning(t *testing.T) {
	f := enterSeriesFolder(t)
	f.saveRaw("")
	f.saveText("TS.aln", "# RawSize = 240 192 13\n"+f.eachView(func(view int, angle float64) string {
		if view == 1 {
			return "# DarkFrame = 1 2 -50"
		}
		return fmt.Sprint(view+1, " 90 1 0 ", -4*rawShift(view), " 1 1 1 0 ", angle+2)
	}))
	series := f.open(".", OpenOptions{}, "divided by 4", "dark view 2")
	f.expectViews(series, f.views, 0.01)
	if series.Angles[0] != -58 || !slices.Equal(series.Excluded, []int{1}) {
		t.Errorf("got %v without %v", series.Angles, series.Excluded)
	}
}

func TestOpenNeverAlignsTwice(t *testing.T) {
	for reason, prepare := range map[string]func(f seriesFolder){
		"its name":  func(f seriesFolder) { f.must(os.Rename("TS.mrc", "TS_ali.mrc")) },
		"a label":   func(f seriesFolder) { f.saveStack("TS.mrc", f.views, "NEWSTACK: Images copied, transformed") },
		"swapped":   func(f seriesFolder) { f.saveMdoc("ImageSize = 60 48\n[T = Tilt axis angle = 90]\n") },
		"tilt.com ": func(f seriesFolder) { f.saveText("tilt.com", "InputProjections TS.mrc\n") },
	} {
		f := enterSeriesFolder(t)
		f.saveXF()
		prepare(f)
		f.expectViews(f.open(".", OpenOptions{}, "TS.xf: not applied", reason), f.views, 0)
		_ = f.refuse(".", OpenOptions{Alignment: AlignmentFile}, "TS.xf", "aligned already", "insist")
		if got := f.open(".", OpenOptions{Alignment: AlignmentFile, Insist: true}).Views; got.NX != f.views.NY {
			t.Errorf("%s: the option didn't overrule it", reason)
		}
	}
}

func TestOpenAlignsCoarselyWithNoFile(t *testing.T) {
	f := enterSeriesFolder(t)
	raw := f.saveRaw("")
	if err := f.refuse(".", OpenOptions{Alignment: AlignmentCoarse}, "TS.mrc"); !errors.Is(err, ErrNoTiltAxis) {
		t.Errorf("got %v", err)
	}
	given := f.open(".", OpenOptions{TiltAxis: new(90.0)}, "coarse alignment, good for a first look")
	f.saveMdoc("[T = Tilt axis angle = 90]\n")
	f.expectViews(f.open(".", OpenOptions{}, "mdoc: the tilt axis"), given.Views, 0)
	f.expectViews(f.open(".", OpenOptions{Alignment: AlignmentNone, Insist: true}), raw, 0)
}

func TestOpenReadsTiltCom(t *testing.T) {
	f := enterSeriesFolder(t)
	f.saveText("tilt.com", "InputProjections TS.mrc\nIMAGEBINNED 4\nFULLIMAGE 192 240\nTHICKNESS 160\nSHIFT 0 24\n"+
		"XAXISTILT 2.5\nOFFSET -3\nEXCLUDELIST2 1,12-13\n")
	got := f.open(".", OpenOptions{Bin: 2}, "tilt.com: a tilt offset of -3°; a thickness of 20")
	if got.DefaultThickness() != 20 || got.ZShift != 3 || got.XAxisTilt != -2.5 || got.Angles[0] != -63 || !slices.Equal(got.Excluded, []int{0, 11, 12}) {
		t.Errorf("got %v", got.Sources)
	}
	got = f.open(".", OpenOptions{ZShift: new(0.0), XAxisTilt: new(0.0), TiltOffset: new(0.0)})
	if got.ZShift != 0 || got.XAxisTilt != 0 || got.Angles[0] != -60 {
		t.Errorf("the options didn't overrule it: %v", got.Sources)
	}
	f.saveText("tilt.com", "EXCLUDELIST 14\n")
	_ = f.refuse(".", OpenOptions{}, "tilt.com", "view 14")
}

func TestOpenWeighsByDoseOnlyIfAsked(t *testing.T) {
	f := enterSeriesFolder(t)
	_ = f.refuse(".", OpenOptions{DoseWeight: true}, "order of acquisition")
	f.saveMdoc("")
	f.expectViews(f.open(".", OpenOptions{}), f.views, 0)
	weighed := f.open(".", OpenOptions{DoseWeight: true}, "up to 39 e/Å²").Views
	kept := func(view int) float64 {
		section := func(stack *mrcio.Volume) *mrcio.Volume { return &mrcio.Volume{Data: stack.Section(view)} }
		return section(weighed).Stats().Deviation / section(f.views).Stats().Deviation
	}
	if last, first := kept(0), kept(12); !(last < first-0.01 && first < 1) {
		t.Errorf("the last view to be taken keeps %g, and the first %g", last, first)
	}
}

// saveAsInt16 replaces TS.mrc's samples.
func (f seriesFolder) saveAsInt16(stack *mrcio.Volume) {
	raw, err := os.ReadFile("TS.mrc")
	f.must(err)
	raw[12], raw = 1, raw[:1024]
	for _, value := range stack.Data {
		raw = binary.LittleEndian.AppendUint16(raw, uint16(int16(math.Round(float64(value)))))
	}
	f.saveText("TS.mrc", string(raw))
}

func TestOpenTurnsCountsIntoRaySums(t *testing.T) {
	for _, stored := range []float64{0, -32768} {
		f := enterSeriesFolder(t)
		f.saveText("TS.xf", f.eachView(func(int, float64) string { return "1 0 0 1 0 0" }))
		counts := f.changed(func(view int, value float32) float32 {
			if view == 12 {
				return float32(stored) + 9 + value/8
			}
			return float32(stored + 20000*math.Exp(float64(value)/200-0.5/math.Cos(f.angles[view]*math.Pi/180)))
		})
		counts.Data[777] = 32000
		f.saveAsInt16(counts)
		series := f.open(".", OpenOptions{}, "logarithm", "hot or dead", "dark or blank view 13")
		usable := func(stack *mrcio.Volume) *mrcio.Volume {
			return &mrcio.Volume{NX: stack.NX, NY: stack.NY, NZ: 12, Data: stack.Data[:12*stack.NX*stack.NY]}
		}
		if got, _ := measure.Correlation(usable(series.Views), usable(f.views)); !series.FromCounts || !(got > 0.99) {
			t.Errorf("stored at %g: the views correlate at %g", stored, got)
		}
		f.expectViews(f.open(".", OpenOptions{Counts: GuessNo, HotPixels: GuessNo}), counts, 1e-3)
	}
}

func TestRawStackFoldersNeedNoOption(t *testing.T) {
	folder := testvolume.Shared(t, "cases/raw-stack")
	truth, err := mrcio.Read(folder + "/truth.mrc")
	if err != nil {
		t.Fatal(err)
	}
	for _, tool := range []string{"imod", "aretomo"} {
		series := seriesFolder{T: t}.open(folder+"/"+tool, OpenOptions{}, "view 38")
		if got, err := measure.Correlation(backProject(t, series, Settings{Thickness: 48, Filter: FilterHamming}), truth); !(got > 0.66) {
			t.Errorf("%s: got %g, %v", tool, got, err)
		}
	}
}

func TestOpenSurvivesAnyStackAndOptions(t *testing.T) {
	f := enterSeriesFolder(t)
	f.saveXF()
	f.saveMdoc("[T = Tilt axis angle = 37]\n")
	random, opened := rand.New(rand.NewPCG(1, 2)), 0
	guess := func() Guess { return []Guess{GuessAuto, GuessYes, GuessNo}[random.IntN(3)] }
	for range 150 {
		stack := mrcio.NewVolume(1+random.IntN(12), 1+random.IntN(12), len(f.angles))
		scale, level := []float64{1e-42, 1e-9, 1, 1e4, 1e30}[random.IntN(5)], float64(4*random.IntN(3)-4)
		for i := range stack.Data {
			stack.Data[i] = float32(scale * (level + random.NormFloat64()))
		}
		clear(stack.Section(random.IntN(stack.NZ)))
		f.saveStack("TS.mrc", stack, "")
		options := OpenOptions{
			Alignment: []Alignment{AlignmentNone, AlignmentFile, AlignmentCoarse}[random.IntN(3)],
			Bin:       random.IntN(4), PixelSize: 2, Counts: guess(), HotPixels: guess(), DarkViews: guess(), DoseWeight: random.IntN(2) == 0,
		}
		series, err := Open("TS.mrc", options)
		if err == nil && series.Views.Stats().NonFinite == 0 {
			opened++
		} else if message := fmt.Sprint(err); !strings.HasPrefix(message, "TS.mrc: ") || strings.Contains(message, "NaN") {
			t.Errorf("%d x %d at %g with %+v: %v", stack.NX, stack.NY, scale, options, err)
		}
	}
	if opened < 50 {
		t.Errorf("only %d stacks opened", opened)
	}
}
