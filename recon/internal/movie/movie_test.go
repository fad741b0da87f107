package movie

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/internal/imageops"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// microscope films waves that drift, with a camera whose pixels differ. The waves can be evaluated anywhere, so nothing is interpolated.
type microscope struct {
	width, height, views, frames int
	dose, contrast               float64    // electrons in a pixel of a frame; the waves' deviation over their mean
	drift                        float64    // pixels along x, and half as many down y
	band                         [2]float64 // of the waves' frequencies, in cycles a pixel
	response                     []float32  // of each pixel; the gain is its inverse
	title                        string
	folder                       string
}

func newMicroscope(t testing.TB) *microscope {
	s := &microscope{width: 96, height: 72, views: 4, frames: 6, dose: 8, contrast: 0.15, drift: 6, folder: t.TempDir()}
	s.band = [2]float64{0.02, 0.16}
	random := rand.New(rand.NewPCG(1, 2))
	for range s.width * s.height {
		s.response = append(s.response, float32(math.Exp(0.1*random.NormFloat64())))
	}
	return s
}

// shift is fastest at first, and its mean over the frames is 0.
func (s *microscope) shift(frame int) [2]float64 {
	along := func(frame int) float64 { return s.drift * math.Exp(-2*float64(frame)/float64(s.frames)) }
	offset := along(frame)
	for other := range s.frames {
		offset -= along(other) / float64(s.frames)
	}
	return [2]float64{offset, -offset / 2}
}

// specimen returns the expected electrons in each pixel.
func (s *microscope) specimen(view int, shift [2]float64) []float64 {
	const waves = 60
	random := rand.New(rand.NewPCG(uint64(view), 3))
	electrons := slices.Repeat([]float64{s.dose}, s.width*s.height)
	for range waves {
		frequency := 2 * math.Pi * (s.band[0] + (s.band[1]-s.band[0])*random.Float64())
		direction := 2 * math.Pi * random.Float64()
		kx, ky := frequency*math.Cos(direction), frequency*math.Sin(direction)
		phase := 2*math.Pi*random.Float64() - kx*shift[0] - ky*shift[1]
		step := complex(math.Cos(kx), math.Sin(kx))
		for y := range s.height {
			wave := complex(math.Cos(phase+ky*float64(y)), math.Sin(phase+ky*float64(y)))
			for x := range s.width {
				electrons[y*s.width+x] += s.dose * s.contrast * math.Sqrt(2./waves) * real(wave)
				wave *= step
			}
		}
	}
	return electrons
}

func (s *microscope) film() Source {
	source := Source{Name: "TS.mdoc", Frames: slices.Repeat([]int{s.frames}, s.views)}
	noise := rand.NewPCG(4, 5)
	for view := range s.views {
		movie := mrcio.NewVolume(s.width, s.height, s.frames)
		for frame := range s.frames {
			for i, electrons := range s.specimen(view, s.shift(frame)) {
				if s.response != nil {
					electrons *= float64(s.response[i])
				}
				movie.Section(frame)[i] = float32(distuv.Poisson{Lambda: max(electrons, 1e-9), Src: noise}.Rand())
			}
		}
		source.Paths = append(source.Paths, filepath.Join(s.folder, fmt.Sprintf("view%d.tif", view)))
		must(0, mrcio.WriteConverted(source.Paths[view], movie, s.title, mrcio.Conversion{}))
	}
	return source
}

// saveGain stores the gain, or the response that is its inverse, so that it needs an orientation.
func (s *microscope) saveGain(name string, needs mrcio.Orientation, divides bool) string {
	values := slices.Clone(s.response)
	for i := 0; i < len(values) && !divides; i++ {
		values[i] = 1 / values[i]
	}
	gain := mrcio.NewVolume(s.width, s.height, 1)
	gain.NX, gain.NY = needs.Size(s.width, s.height)
	needs.Inverse().Apply(gain.Data, values, s.width, s.height)
	path := filepath.Join(s.folder, name)
	must(0, mrcio.Write(path, gain, "gain"))
	return path
}

// sum returns the whole sums, the halves and the excerpts, or only the first for single images.
func (s *microscope) sum(source Source, options Options) (stacks []*mrcio.Volume, report *Report, err error) {
	series, err := Inspect(source)
	if err != nil {
		return nil, nil, err
	}
	at := func(name string) string { return filepath.Join(s.folder, name+".mrc") }
	paths := Stacks{Whole: at("whole")}
	if series.HasFrames() {
		paths = Stacks{at("whole"), at("even"), at("odd"), at("excerpts")}
	}
	if report, err = series.Sum(context.Background(), paths, options); err != nil {
		return nil, nil, err
	}
	for _, path := range paths.Paths() {
		stacks = append(stacks, must(mrcio.Read(path)))
	}
	return stacks, report, nil
}

// residual returns a view's sum less what a perfect camera would expect of a still specimen, in units of the shot noise.
// It leaves out the margin that drifts through the edge.
func (s *microscope) residual(sum []float32, view int, frames, scale float64) (residual []float64) {
	const margin = 5
	for i, electrons := range s.specimen(view, [2]float64{}) {
		if x, y := i%s.width, i/s.width; min(x, y, s.width-1-x, s.height-1-y) >= margin {
			residual = append(residual, (float64(sum[i])/scale-frames*electrons)/math.Sqrt(frames*s.dose))
		}
	}
	return residual
}

func (s *microscope) pathError(path [][2]float64) (worst float64) {
	for frame, found := range path {
		worst = max(worst, math.Hypot(found[0]-s.shift(frame)[0], found[1]-s.shift(frame)[1]))
	}
	return worst
}

func TestSumsHaveOnlyShotNoiseAndHalvesShareNone(t *testing.T) {
	s := newMicroscope(t)
	source := s.film()
	source.Gains = []string{s.saveGain("gain.mrc", 0, false)}
	stacks, report, err := s.sum(source, Options{Threads: 2})
	must(0, err)
	for view := range s.views {
		if worst := s.pathError(report.Drifts[view]); worst > 0.4 {
			t.Errorf("view %d: the path is %.2f pixels off", view, worst)
		}
		mean, deviation := stat.MeanStdDev(s.residual(stacks[0].Section(view), view, 6, report.Scale), nil)
		if math.Abs(mean) > 0.1 || deviation > 1 {
			t.Errorf("view %d: the sum is off by %.2f ± %.2f of its shot noise", view, mean, deviation)
		}
		even, odd := s.residual(stacks[1].Section(view), view, 3, report.Scale), s.residual(stacks[2].Section(view), view, 3, report.Scale)
		if shared := stat.Correlation(even, odd, nil); math.Abs(shared) > 0.06 {
			t.Errorf("view %d: the halves' errors correlate by %.2f", view, shared)
		}
		before := stat.StdDev(s.residual(stacks[3].Section(2*view), view, 6, 1), nil)
		if after := stat.StdDev(s.residual(stacks[3].Section(2*view+1), view, 6, 1), nil); after > 1 || before < 1.05 {
			t.Errorf("view %d: the excerpts are off by %.2f before and %.2f after", view, before, after)
		}
	}
	alone, _, err := s.sum(source, Options{Threads: 1})
	if err != nil || !slices.Equal(alone[0].Data, stacks[0].Data) {
		t.Errorf("one thread gives other sums than two, or %v", err)
	}
}

func TestThePathSuitsTheSignal(t *testing.T) {
	for name, test := range map[string]struct {
		change func(*microscope)
		worst  float64 // pixels
	}{
		"far":              {func(s *microscope) { s.drift = 20 }, 1},
		"faint":            {func(s *microscope) { s.dose = 0.5 }, 1.5},
		"only fine detail": {func(s *microscope) { s.band, s.contrast, s.drift = [2]float64{0.24, 0.32}, 0.06, 14 }, 0.4},
		"two frames":       {func(s *microscope) { s.frames = 2 }, 0.4},
		"still":            {func(s *microscope) { s.drift = 0 }, 0.15},
		"empty and dim":    {func(s *microscope) { s.drift, s.contrast, s.dose = 0, 0, 1 }, 0.3},
	} {
		s := newMicroscope(t)
		s.width, s.height, s.views, s.response = 160, 128, 2, nil
		test.change(s)
		_, report, err := s.sum(s.film(), Options{})
		must(0, err)
		if worst := max(s.pathError(report.Drifts[0]), s.pathError(report.Drifts[1])); worst > test.worst {
			t.Errorf("%s: the path is %.2f pixels off", name, worst)
		}
	}
}

func TestManyFramesAreAlignedInRuns(t *testing.T) {
	s := newMicroscope(t)
	s.views, s.frames, s.dose, s.response = 2, 26, 2, nil
	stacks, report, err := s.sum(s.film(), Options{})
	must(0, err)
	mean, deviation := stat.MeanStdDev(s.residual(stacks[0].Section(0), 0, 26, report.Scale), nil)
	if len(report.Drifts[0]) != 9 || math.Abs(mean) > 0.1 || deviation > 1 {
		t.Errorf("%d fractions give a sum that is off by %.2f ± %.2f of its shot noise", len(report.Drifts[0]), mean, deviation)
	}
}

func TestTheFramesShowHowAGainIsUsed(t *testing.T) {
	s := newMicroscope(t)
	source := s.film()
	var want []float32
	other := newMicroscope(t)
	other.response = slices.Concat(other.response[7:], other.response[:7])
	for way := range 2 * mrcio.Orientations {
		use := gainUse{orientation: way / 2, divides: way%2 == 1}
		use.path = s.saveGain("gain.mrc", use.orientation, use.divides)
		source.Gains = []string{other.saveGain("old gain.mrc", 0, false), use.path}
		stacks, report, err := s.sum(source, Options{})
		must(0, err)
		if want == nil {
			want = stacks[0].Data
		}
		for i, value := range stacks[0].Data {
			if math.Abs(float64(value-want[i])) > 0.01*float64(want[i]) ||
				report.Sources[0] != (Use{use.path, use.String() + ", as the frames show"}) {
				t.Fatalf("%s: pixel %d is %g, want %g; reported %v", use, i, value, want[i], report.Sources)
			}
		}
	}
}

func TestCountsWithoutTheirGainAreRefused(t *testing.T) {
	s := newMicroscope(t)
	source := s.film()
	other := newMicroscope(t)
	other.response = append(other.response[7:], other.response[:7]...)
	small := filepath.Join(s.folder, "small.mrc")
	must(0, mrcio.Write(small, &mrcio.Volume{NX: 2, NY: 1, NZ: 1, Data: []float32{1, 1}}, ""))
	for cause, gains := range map[string][]string{
		"no gain reference was found": nil,
		"doesn't show in the frames":  {other.saveGain("gain.mrc", 0, false)},
		"size of 2 x 1":               {small},
		"cannot open":                 {"absent.dm4"},
	} {
		source.Gains = gains
		if _, _, err := s.sum(source, Options{}); !errors.Is(err, ErrNoGain) || !strings.Contains(err.Error(), cause) {
			t.Errorf("got %v, want %q", err, cause)
		}
	}
	if _, report, err := s.sum(source, Options{Insist: true}); err != nil || !strings.Contains(report.Warnings[0], "fixed on the camera") {
		t.Errorf("insisting gave %v and %v", report, err)
	}
}

func TestCorrectedFramesAreNotCorrectedAgain(t *testing.T) {
	s := newMicroscope(t)
	gain := s.saveGain("gain.mrc", 0, false)
	s.response = nil
	source := s.film()
	want, report, err := s.sum(source, Options{})
	if err != nil || report.Warnings != nil {
		t.Fatalf("with no gain: got %v and %v", report, err)
	}
	source.Gains = []string{gain}
	got, report, err := s.sum(source, Options{})
	if err != nil || !slices.Equal(got[0].Data, want[0].Data) || !strings.Contains(report.Warnings[0], "corrected already") {
		t.Errorf("with a gain: got %v and %v", report, err)
	}
}

func TestDefectsAreReplaced(t *testing.T) {
	s := newMicroscope(t)
	s.contrast, s.title = 0.05, "r/f 2"
	gain := s.saveGain("gain.mrc", 2, false)
	for y := range s.height {
		s.response[y*s.width+30] = 0 // Only the frames show this column.
	}
	s.response[40*s.width+50] = 100
	for x := range s.width {
		s.response[20*s.width+x] *= 1.25 // Only the list tells this row from a gain.
	}
	source := s.film()
	source.Gains, source.Defects = []string{gain}, filepath.Join(s.folder, "defects.txt")
	// The list has the camera's own orientation, and twice the frames' size.
	must(0, os.WriteFile(source.Defects, []byte("CameraSizeX 192\nCameraSizeY 144\nBadRows 40 41\n"), 0o666))
	stacks, report, err := s.sum(source, Options{})
	must(0, err)
	residual := s.residual(stacks[0].Section(0), 0, 6, report.Scale)
	if want := "replaced 168 bad pixels"; !strings.Contains(report.Steps[0], want) || max(slices.Max(residual), -slices.Min(residual)) > 5 {
		t.Errorf("got %q and errors from %.1f to %.1f, want %q", report.Steps, slices.Min(residual), slices.Max(residual), want)
	}
}

func TestSumsAreTurnedAsTheTitleAsks(t *testing.T) {
	s := newMicroscope(t)
	s.title, s.response = "r/f 0 need 1", nil
	stacks, report, err := s.sum(s.film(), Options{})
	must(0, err)
	back := make([]float32, s.width*s.height)
	mrcio.Orientation(3).Apply(back, stacks[0].Section(0), s.height, s.width)
	if deviation := stat.StdDev(s.residual(back, 0, 6, report.Scale), nil); stacks[0].NX != s.height || deviation > 1 {
		t.Errorf("the sums are %d wide, and off by %.2f of their shot noise", stacks[0].NX, deviation)
	}
}

func TestBadMoviesAreNamedAndLeftOut(t *testing.T) {
	s := newMicroscope(t)
	s.views, s.frames, s.response = 13, 3, nil
	source := s.film()
	must(0, os.Remove(source.Paths[1]))
	must(0, os.Truncate(source.Paths[2], 5000))
	must(0, mrcio.WriteStack(source.Paths[3], mrcio.NewVolume(8, 8, 3), ""))
	must(0, mrcio.WriteStack(source.Paths[4], mrcio.NewVolume(s.width, s.height, 2), ""))
	source.Paths[5] = source.Paths[0]
	// Only reading shows that the last movie's strips are no LZW.
	plain := binary.LittleEndian.AppendUint32([]byte{3, 1, 3, 0, 1, 0, 0, 0}, 1)
	damaged := strings.ReplaceAll(string(must(os.ReadFile(source.Paths[12]))), string(plain), string(plain[:8])+"\x05\x00\x00\x00")
	must(0, os.WriteFile(source.Paths[12], []byte(damaged), 0o666))
	series := must(Inspect(source))
	for view, cause := range map[int]string{1: "cannot open", 2: "cut off", 3: "frames of 8 x 8", 4: "has 2 frames", 5: "view 1 too"} {
		if fault := fmt.Sprint(series.Faults[view]); !strings.HasPrefix(fault, source.Paths[view]) || !strings.Contains(fault, cause) {
			t.Errorf("view %d: got %s, want %q", view, fault, cause)
		}
	}
	stacks, report, err := s.sum(source, Options{})
	if err != nil || !slices.Equal(report.Damaged, []int{12}) || !strings.Contains(report.Warnings[0], "view12.tif") {
		t.Fatalf("got %v and %v", report, err)
	}
	for view := range s.views {
		if isBlank, isBad := slices.Max(stacks[0].Section(view)) == 0, view >= 1 && view <= 5 || view == 12; isBlank != isBad {
			t.Errorf("view %d: blank is %t", view, isBlank)
		}
	}
	must(0, os.Remove(source.Paths[6]))
	must(0, os.Remove(source.Paths[7]))
	if _, err := Inspect(source); err == nil || !strings.Contains(err.Error(), "7 of its 13 views") {
		t.Errorf("with most files bad: got %v", err)
	}
}

func TestSingleImagesKeepTheirValues(t *testing.T) {
	s := newMicroscope(t)
	s.frames = 1
	source := s.film()
	stacks, _, err := s.sum(source, Options{})
	if err != nil || len(stacks) != 1 || !slices.Equal(stacks[0].Section(2), must(mrcio.Read(source.Paths[2])).Data) {
		t.Errorf("got %d stacks with other values, or %v", len(stacks), err)
	}
}

func TestAnInterruptedSumLeavesNoFile(t *testing.T) {
	s := newMicroscope(t)
	s.response = nil
	series, out := must(Inspect(s.film())), t.TempDir()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	stacks := Stacks{filepath.Join(out, "a"), filepath.Join(out, "b"), filepath.Join(out, "c"), filepath.Join(out, "d")}
	_, err := series.Sum(ctx, stacks, Options{Progress: func(done float64) {
		if done > 0.5 {
			cancel()
		}
	}})
	if left := must(os.ReadDir(out)); !errors.Is(err, context.Canceled) || len(left) > 0 {
		t.Errorf("got %v, and %v were left", err, left)
	}
}

func TestSuperResolutionIsBinnedInPlace(t *testing.T) {
	m := summer{Series: &Series{binning: 2}, camera: camera{gain: []float32{1, 1, 1, 1, 2, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1}}}
	frame := imageops.NewImage(2, 2)
	m.develop(&frame, &image{Width: 4, Height: 4, Pixels: []float32{1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16}})
	if want := []float32{19, 22, 46, 54}; !slices.Equal(frame.Pixels, want) {
		t.Errorf("got %v, want %v", frame.Pixels, want)
	}
}
