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
	"sync"
	"testing"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/internal/prepare"
	"github.com/unwedge/unwedge/recon/internal/testvolume"
	"github.com/unwedge/unwedge/recon/measure"
)

const sessionAxis = 84

// session is a slab as a microscope records it: square views of counts, turned, shifted and unevenly exposed.
type session struct {
	seriesFolder // its views are the aligned ray sums
	raw          *mrcio.Volume
	transforms   []mrcio.Transform
	acquired     []int // the views in the order of a dose-symmetric series
}

var recordedSession = sync.OnceValue(func() (s session) {
	const side, margin = 72, 24
	random := rand.New(rand.NewPCG(3, 4))
	s.angles = testvolume.Angles(-42, 54, 3)
	s.raw = testvolume.Views(testvolume.Scatter(900, 200, side+2*margin, 30, 2), side+2*margin, side+2*margin, s.angles, 0)
	s.views = middleOf(s.raw, side)
	var back []mrcio.Transform
	for range s.angles {
		forth, inverse := mrcio.AxisTransform(sessionAxis), mrcio.AxisTransform(-sessionAxis)
		inverse.D = [2]float64{3 * random.NormFloat64(), 3 * random.NormFloat64()}
		forth.D = [2]float64{-forth.A[0][0]*inverse.D[0] - forth.A[0][1]*inverse.D[1], -forth.A[1][0]*inverse.D[0] - forth.A[1][1]*inverse.D[1]}
		s.transforms, back = append(s.transforms, forth), append(back, inverse)
	}
	if err := (prepare.Runner{}).Align(s.raw, back); err != nil {
		panic(err)
	}
	s.raw = middleOf(s.raw, side)
	for view, angle := range s.angles {
		exposure := 1000 * (1 + 0.02*random.NormFloat64())
		for i, sum := range s.raw.Section(view) {
			counts := exposure * math.Exp(0.015*float64(sum)-0.6/math.Cos(angle*math.Pi/180))
			s.raw.Section(view)[i] = float32(math.Round(counts + math.Sqrt(counts)*random.NormFloat64()))
		}
	}
	s.acquired = prepare.ByAngle(s.angles)
	slices.SortFunc(s.acquired, func(a, b int) int { return int(10 * (math.Abs(s.angles[a]-1) - math.Abs(s.angles[b]-1))) })
	return s
})

func middleOf(stack *mrcio.Volume, side int) *mrcio.Volume {
	middle, margin := mrcio.NewVolume(side, side, stack.NZ), (stack.NX-side)/2
	middle.VoxelSize = 10
	for i := range middle.Data {
		middle.Data[i] = stack.At(margin+i%side, margin+i/side%side, i/(side*side))
	}
	return middle
}

// enterSession moves to a new folder with the raw stack as TS.mrc, its TS.xf and its TS.tlt.
func enterSession(t *testing.T) session {
	t.Chdir(t.TempDir())
	s := recordedSession()
	s.T = t
	s.saveStack("TS.mrc", s.raw, "")
	s.saveTransforms("TS.xf", s.transforms)
	s.must(mrcio.WriteAngles("TS.tlt", s.angles))
	return s
}

func (s session) saveTransforms(name string, transforms []mrcio.Transform) {
	s.saveText(name, s.eachView(func(view int, _ float64) string {
		t := transforms[view]
		return fmt.Sprintln(t.A[0][0], t.A[0][1], t.A[1][0], t.A[1][1], t.D[0], t.D[1])
	}))
}

func (s session) saveSessionMdoc(head string, angles []float64) {
	for view, angle := range angles {
		head += fmt.Sprintf("\n[ZValue = %d]\nTiltAngle = %g\n", view, angle)
	}
	s.saveText("TS.mdoc", head)
}

func (s session) remove(names ...string) {
	for _, name := range names {
		s.must(os.Remove(name))
	}
}

// mapped gives a stack of the raw one's size.
func (s session) mapped(value func(x, y, view int) float32) *mrcio.Volume {
	stack, side := *s.raw, s.raw.NX
	stack.Data = make([]float32, len(stack.Data))
	for i := range stack.Data {
		stack.Data[i] = value(i%side, i/side%side, i/(side*side))
	}
	return &stack
}

func (s session) alignedCounts() *mrcio.Volume {
	stack := s.mapped(s.raw.At)
	s.must(prepare.Runner{}.Align(stack, s.transforms))
	return stack
}

func (s session) asAcquired(stack *mrcio.Volume) *mrcio.Volume {
	return s.mapped(func(x, y, view int) float32 { return stack.At(x, y, s.acquired[view]) })
}

func (s session) acquiredAngles() (angles []float64) {
	for _, view := range s.acquired {
		angles = append(angles, s.angles[view])
	}
	return angles
}

// saveHalves splits the counts, and may spoil the odd half.
func (s session) saveHalves(spoil func(even, odd *mrcio.Volume) *mrcio.Volume) {
	random := rand.New(rand.NewPCG(5, 6))
	even := s.mapped(func(x, y, view int) float32 {
		counts := float64(s.raw.At(x, y, view))
		return float32(math.Round((counts + math.Sqrt(counts)*random.NormFloat64()) / 2))
	})
	s.saveStack("TS_EVN.mrc", even, "")
	s.saveStack("TS_ODD.mrc", spoil(even, s.mapped(func(x, y, view int) float32 { return s.raw.At(x, y, view) - even.At(x, y, view) })), "")
}

// saveWords stores each value's lowest 16 bits, as signed integers.
func (s session) saveWords(stack *mrcio.Volume) {
	s.saveStack("TS.mrc", stack, "")
	raw, err := os.ReadFile("TS.mrc")
	s.must(err)
	raw[12], raw = 1, raw[:1024]
	for _, value := range stack.Data {
		raw = binary.LittleEndian.AppendUint16(raw, uint16(int32(value)))
	}
	s.saveText("TS.mrc", string(raw))
}

// expectRight wants the middle of the views to be the ray sums, with their true angles. The noise allows 0.75.
func (s session) expectRight(series *Series) {
	s.Helper()
	got, err := measure.Correlation(middleOf(series.Views, 48), middleOf(s.views, 48))
	if !(got > 0.745) || !series.FromCounts || !slices.Equal(series.Angles, s.angles) {
		s.Errorf("the views correlate at %g (%v), at %v, after %q and %q", got, err, series.Angles, series.Steps, series.Warnings)
	}
}

func reversed[T any](values []T) []T {
	values = slices.Clone(values)
	slices.Reverse(values)
	return values
}

var axisTitle = fmt.Sprintf("[T = Tilt axis angle = %d]", sessionAxis)

func TestOpenGivesTheRightViewsWhereTheFilesAllowIt(t *testing.T) {
	for words, spoil := range map[string]func(s session){
		"aligned the views":                func(session) {},
		"divided by 4":                     func(s session) { s.saveTransforms("TS.xf", scaleShifts(s.transforms, 4)) },
		"multiplied by 2":                  func(s session) { s.saveTransforms("TS.xf", scaleShifts(s.transforms, 0.5)) },
		"it is taken as raw":               func(s session) { s.must(os.Rename("TS.mrc", "TS_ali.mrc")) },
		"TS.xf: not applied":               func(s session) { s.saveStack("TS.mrc", s.alignedCounts(), "") },
		"another series":                   func(s session) { s.saveText("tilt.com", "InputProjections other_ali.mrc\nOFFSET 9\n") },
		"TS.mdoc: its angles are not used": func(s session) { s.saveSessionMdoc(axisTitle, s.acquiredAngles()) },
		"upside down": func(s session) {
			s.saveStack("TS.mrc", s.mapped(func(x, y, view int) float32 { return s.raw.At(x, s.raw.NY-1-y, view) }), "")
		},
		"aligned already": func(s session) {
			s.saveStack("TS.mrc", s.alignedCounts(), "")
			s.saveSessionMdoc(axisTitle, s.angles)
			s.remove("TS.xf")
		},
		"its angles were sorted": func(s session) {
			s.saveSessionMdoc(axisTitle, s.acquiredAngles())
			s.remove("TS.tlt")
		},
		"as unsigned": func(s session) {
			s.saveWords(s.mapped(func(x, y, view int) float32 { return 70 * s.raw.At(x, y, view) }))
		},
		"borders of zeros in 33 views": func(s session) {
			aligned := s.alignedCounts()
			s.saveStack("TS.mrc", s.mapped(func(x, y, view int) float32 {
				if x < 3+view%5+y/12 || y > 64 {
					return 0
				}
				return aligned.At(x, y, view) / 999
			}), "")
			s.remove("TS.xf")
		},
		"66 hot or dead": func(s session) {
			s.saveStack("TS.mrc", s.mapped(func(x, y, view int) float32 {
				if x == 30 && y%40 == 20 {
					return 400
				}
				return s.raw.At(x, y, view) / 999
			}), "")
		},
		"TS_ODD.mrc: the same views": func(s session) { s.saveHalves(func(_, odd *mrcio.Volume) *mrcio.Volume { return odd }) },
		"from the odd frames": func(s session) {
			s.saveHalves(func(_, odd *mrcio.Volume) *mrcio.Volume { return odd })
			s.remove("TS.mrc")
		},
		"without its halves": func(s session) {
			s.saveHalves(func(_, _ *mrcio.Volume) *mrcio.Volume { return s.mapped(func(_, _, _ int) float32 { return 0 }) })
		},
	} {
		t.Run(words, func(t *testing.T) {
			s := enterSession(t)
			spoil(s)
			s.expectRight(s.open(".", OpenOptions{}, words))
		})
	}
}

func TestOpenRefusesWhatTheViewsContradict(t *testing.T) {
	halves := func(odd func(s session, even, odd *mrcio.Volume, x, y, view int) float32) func(session) {
		return func(s session) {
			s.saveHalves(func(even, sound *mrcio.Volume) *mrcio.Volume {
				return s.mapped(func(x, y, view int) float32 { return odd(s, even, sound, x, y, view) })
			})
			s.remove("TS.mrc")
		}
	}
	for words, test := range map[string]struct {
		cause error
		spoil func(s session)
	}{
		"TS.mrc: it isn't aligned": {ErrNoTiltAxis, func(s session) { s.remove("TS.xf") }},
		"TS.xf: it doesn't fit":    {ErrContradicted, func(s session) { s.saveTransforms("TS.xf", reversed(s.transforms)) }},
		"TS.mdoc: the tilt axis is given as -174°": {ErrContradicted, func(s session) {
			s.saveSessionMdoc("[T = Tilt axis angle = -174]", s.angles)
			s.remove("TS.xf")
		}},
		"TS.tlt: two sources of angles disagree": {ErrAngleConflict, func(s session) {
			s.saveSessionMdoc(axisTitle, s.angles)
			s.must(mrcio.WriteAngles("TS.tlt", reversed(s.angles)))
		}},
		"TS.tlt: its angles aren't in the order": {ErrContradicted, func(s session) {
			s.saveStack("TS.mrc", s.asAcquired(s.alignedCounts()), "")
			s.remove("TS.xf")
		}},
		"TS.mdoc: its angles are in the order of acquisition": {ErrContradicted, func(s session) {
			s.saveStack("TS.mrc", s.mapped(func(x, y, view int) float32 { return s.raw.At(x, y, s.raw.NZ-1-view) }), "")
			s.saveSessionMdoc(axisTitle, s.acquiredAngles())
			s.remove("TS.xf", "TS.tlt")
		}},
		"TS.mdoc makes it 2.5 Å": {ErrPixelSize, func(s session) { s.saveSessionMdoc("PixelSpacing = 2.5\nImageSize = 72 72", s.angles) }},
		"TS.mrc: 33 of its 33 views repeat": {ErrContradicted, func(s session) {
			s.saveStack("TS.mrc", s.mapped(func(x, y, _ int) float32 { return s.raw.At(x, y, 14) }), "")
		}},
		"TS.mrc: its views show the same picture": {ErrContradicted, func(s session) {
			s.saveStack("TS.mrc", testvolume.AddNoise(s.mapped(func(x, y, _ int) float32 { return s.raw.At(x, y, 14) }), 20, 1), "")
		}},
		"TS_ODD.mrc: it is identical": {ErrContradicted, halves(func(_ session, even, _ *mrcio.Volume, x, y, view int) float32 { return even.At(x, y, view) })},
		"TS_ODD.mrc: it is shifted by about": {ErrContradicted, halves(func(s session, _, odd *mrcio.Volume, x, y, view int) float32 {
			return odd.At((x+2)%s.raw.NX, y, view)
		})},
		"TS_ODD.mrc: it doesn't show the same field": {ErrContradicted, halves(func(_ session, _, odd *mrcio.Volume, x, y, view int) float32 {
			return odd.At(y, x, view)
		})},
	} {
		t.Run(words, func(t *testing.T) {
			s := enterSession(t)
			test.spoil(s)
			if err := s.refuse(".", OpenOptions{}, words); !errors.Is(err, test.cause) {
				t.Errorf("got %v, want %v", err, test.cause)
			}
			s.open(".", OpenOptions{Insist: true})
		})
	}
}

func TestOpenRefusesAStackThatIsMostlyNaN(t *testing.T) {
	s := enterSession(t)
	raw, err := os.ReadFile("TS.mrc")
	s.must(err)
	viewBytes := 4 * s.raw.NX * s.raw.NY
	s.saveText("TS.mrc", string(raw[:1024+13*viewBytes])+strings.Repeat("\xff", 20*viewBytes))
	_ = s.refuse(".", OpenOptions{}, "TS.mrc: 20 of its 33 views are NaN")
}

func TestOptionsStandUnlessTheViewsContradictThem(t *testing.T) {
	s := enterSession(t)
	s.saveSessionMdoc("PixelSpacing = 2.5\n"+axisTitle, reversed(s.angles))
	sound := OpenOptions{AnglesPath: "TS.tlt", PixelSize: 10}
	s.expectRight(s.open(".", sound))
	sound.Alignment = AlignmentNone
	_ = s.refuse(".", sound, "TS.mrc: it is to be taken as aligned", "insist")
	sound.Alignment, sound.TiltAxis = AlignmentCoarse, new(20.0)
	_ = s.refuse(".", sound, "given as 20°", "insist")
}

func TestFilesStandWhereNoiseHidesTheSpecimen(t *testing.T) {
	for _, deviation := range []float64{60, 150, 400, 2000} {
		s := enterSession(t)
		s.saveStack("TS.mrc", testvolume.AddNoise(s.mapped(s.raw.At), deviation, 1), "")
		s.saveSessionMdoc(axisTitle, s.acquiredAngles())
		series := s.open(".", OpenOptions{}, "aligned the views")
		if !slices.Equal(series.Angles, s.angles) || strings.Contains(fmt.Sprint(series.Warnings), "TS.xf") {
			t.Errorf("noise of %g: got %v and %q", deviation, series.Angles, series.Warnings)
		}
	}
}

func TestHalvesBesideAWholeStackAverageToIt(t *testing.T) {
	s := enterSession(t)
	whole := s.open("TS.mrc", OpenOptions{}).Views
	s.saveHalves(func(_, odd *mrcio.Volume) *mrcio.Volume { return odd })
	series := s.open("TS.mrc", OpenOptions{})
	s.expectViews(series, whole, 0)
	s.expectViews(series, loaded{halves: series.FrameHalves[:]}.views(), 1e-5)
	s.expectViews(s.open("TS_EVN.mrc", OpenOptions{}), series.FrameHalves[0], 0.05)
	if files, _ := InputFiles(".", OpenOptions{}); !slices.Equal(files, []string{"TS.mrc", "TS_EVN.mrc", "TS_ODD.mrc", "TS.tlt", "TS.xf"}) {
		t.Errorf("the inputs are %v", files)
	}
}

func TestZerosAroundALoneSpecimenAreData(t *testing.T) {
	f := enterSeriesFolder(t)
	stack := f.changed(func(_ int, value float32) float32 { return max(0, value*value-1) })
	f.saveStack("TS.mrc", stack, "")
	f.expectViews(f.open(".", OpenOptions{}), stack, 0)
}
