package movie

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"runtime"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/mrcio/safefile"
	"github.com/unwedge/unwedge/recon/internal/imageops"
	"github.com/unwedge/unwedge/recon/internal/parallel"
	"github.com/unwedge/unwedge/recon/internal/simd"
)

const (
	calibrationShare = 0.1 // of the time
	largeSumPixels   = 1 << 22
	excerptSide      = 256
)

// Options says how to sum a series.
type Options struct {
	PixelSize float64 // Å, of the sums; 0 if unknown
	Insist    bool    // sum frames that lack their gain
	Threads   int
	Progress  parallel.Progress
}

// Stacks are the paths that [Series.Sum] writes. Files of one image give only Whole.
type Stacks struct {
	Whole, Even, Odd string
	// Excerpts has two small images for each view: the middle of its sum before the frames were aligned, and after.
	Excerpts string
}

// Paths lists the stacks that a series has, the whole one first.
func (s Stacks) Paths() []string {
	return slices.DeleteFunc([]string{s.Whole, s.Even, s.Odd, s.Excerpts}, func(path string) bool { return path == "" })
}

// Report says how a series was summed. It can be stored as JSON.
type Report struct {
	Sources  []Use    `json:"sources,omitempty"`
	Steps    []string `json:"steps,omitempty"`
	Warnings []string `json:"warnings,omitempty"`
	// Damaged lists the views whose files failed while they were read. Like those with a fault, they are blank in the stacks.
	Damaged []int `json:"damaged,omitempty"`
	// Scale is the stored value of one corrected count.
	Scale float64 `json:"scale"`
	// Drifts has a path for each view: where the specimen lay in each fraction, as x and y in the sums' pixels.
	Drifts [][][2]float64 `json:"drifts,omitempty"`
	// ExcerptBinning is the side of an excerpt's pixel, in the sums' pixels.
	ExcerptBinning int `json:"excerptBinning,omitempty"`

	unusedGain error // why no gain reference is applied, if there were any
}

// Use says what was taken from a file.
type Use struct {
	Path  string `json:"path"`
	Taken string `json:"taken"`
}

func (r *Report) took(path, taken string) { r.Sources = append(r.Sources, Use{path, taken}) }

func (r *Report) warn(path, text string) { r.Warnings = append(r.Warnings, path+": "+text) }

func (r *Report) did(format string, args ...any) {
	r.Steps = append(r.Steps, fmt.Sprintf(format, args...))
}

// LeftOut returns the warning for a view whose file can't be used.
func LeftOut(view int, fault error) string { return fmt.Sprintf("left out view %d: %v", view+1, fault) }

// summer holds the memory that all movies of a series use in turn.
type summer struct {
	*Series
	Options
	ctx     context.Context
	pool    *parallel.Pool
	camera  camera
	tracker *tracker
	report  Report

	raw       []image // a frame for each worker
	fractions [maxFractions]image
	sums      []image // as in [Stacks]: the whole one, and any halves
	excerpts  [2]image
}

// Sum writes the series' stacks. Each gets its name only once all are whole.
func (s *Series) Sum(ctx context.Context, stacks Stacks, options Options) (*Report, error) {
	m := &summer{Series: s, Options: options, ctx: ctx, pool: parallel.New(s.workers(options.Threads)), report: Report{Scale: 1}}
	defer m.pool.Close()
	m.raw = make([]image, m.pool.Workers())
	if s.HasFrames() || len(s.Gains) > 0 {
		if err := m.calibrate(); err != nil {
			return nil, err
		}
	}
	m.sums = []image{imageops.NewImage(s.Header.NX, s.Header.NY)}
	if s.HasFrames() {
		binning := s.trackingBinning(options.PixelSize)
		m.tracker = newTracker(s.Header.NX, s.Header.NY, binning, m.pool.Workers())
		m.sums = append(m.sums, imageops.NewImage(s.Header.NX, s.Header.NY), imageops.NewImage(s.Header.NX, s.Header.NY))
		const finestExcerpt = 7 // Å a pixel; finer ones show little but noise
		size := options.PixelSize * float64(binning)
		if size > 0 && size < finestExcerpt && min(s.Header.NX, s.Header.NY)/binning >= excerptSide {
			binning *= 2
		}
		m.report.ExcerptBinning = binning
		m.report.Drifts = make([][][2]float64, len(s.Paths))
		for i := range m.excerpts {
			m.excerpts[i] = imageops.NewImage(min(excerptSide, s.Header.NX/binning), min(excerptSide, s.Header.NY/binning))
		}
	}
	if err := m.writeStacks(stacks.Paths(), nil); err != nil {
		return nil, err
	}
	m.describe()
	return &m.report, nil
}

// writeStacks opens each of the remaining paths under a temporary name, and then fills all the stacks.
func (m *summer) writeStacks(paths []string, writers []*mrcio.StackWriter) error {
	if len(writers) == len(paths) {
		return m.sumViews(writers)
	}
	shape := mrcio.Volume{NX: m.Header.NX, NY: m.Header.NY, VoxelSize: cmp.Or(m.Header.VoxelSize[0], m.PixelSize)}
	mode := m.Header.Mode
	if len(writers) == len(m.sums) {
		shape.NX, shape.NY = m.excerpts[0].Width, m.excerpts[0].Height
		shape.VoxelSize *= float64(m.report.ExcerptBinning)
		mode = modeFloat32
	}
	label := fmt.Sprintf("Unwedge: a view from each file, with the counts times %g", m.report.Scale)
	staged, err := safefile.Stage(paths[len(writers)], func(temporary string) error {
		writer, err := mrcio.CreateStack(temporary, shape, mode, label)
		if err != nil {
			return err
		}
		return errors.Join(m.writeStacks(paths, append(writers, writer)), writer.Close())
	})
	if err != nil {
		return err
	}
	return staged.Commit()
}

func (m *summer) sumViews(writers []*mrcio.StackWriter) error {
	faults := slices.Clone(m.Faults)
	for view := range m.Paths {
		for _, sum := range slices.Concat(m.sums, m.excerpts[:]) {
			clear(sum.Pixels)
		}
		if faults[view] == nil {
			faults[view] = m.sumView(view)
			if err := m.ctx.Err(); err != nil {
				return err
			}
			if faults[view] != nil {
				m.report.Damaged = append(m.report.Damaged, view)
				m.report.Warnings = append(m.report.Warnings, LeftOut(view, faults[view]))
			}
		}
		errs := make([]error, len(m.sums))
		m.pool.For(len(m.sums), func(_, i int) { errs[i] = writers[i].Append(m.sums[i].Pixels, float32(m.report.Scale)) })
		if m.HasFrames() {
			excerpts := writers[len(m.sums)]
			errs = append(errs, excerpts.Append(m.excerpts[0].Pixels, 1), excerpts.Append(m.excerpts[1].Pixels, 1))
		}
		if err := cmp.Or(cmp.Or(errs...), checkFaults(m.Name, faults)); err != nil {
			return err
		}
		if len(m.sums[0].Pixels) >= largeSumPixels {
			runtime.GC() // The decoders' garbage would otherwise grow as large as the frames.
		}
		m.Progress.Report(calibrationShare + (1-calibrationShare)*float64(view+1)/float64(len(m.Paths)))
	}
	return nil
}

// sumView fills the sums and the excerpts, which are blank. They stay so if the view's file proves damaged.
func (m *summer) sumView(view int) error {
	var means [maxFractions]float64
	frames, err := m.readFractions(view, func(worker, fraction int) {
		if m.fractions[fraction].Pixels == nil {
			m.fractions[fraction] = imageops.NewImage(m.Header.NX, m.Header.NY)
		}
		m.develop(&m.fractions[fraction], &m.raw[worker])
		if m.HasFrames() {
			means[fraction] = m.tracker.add(worker, fraction, m.fractions[fraction])
		}
	})
	if err != nil {
		return err
	}
	fractions := m.fractions[:len(frames)]
	if !m.HasFrames() {
		copy(m.sums[0].Pixels, fractions[0].Pixels)
		return nil
	}
	// A shutter may cut the first or the last frame short, so the counts tell each fraction's share, if the values are counts.
	shares := means[:len(frames)]
	if !(floats.Min(shares) >= 0 && floats.Sum(shares) > 0) {
		shares = frames
	}
	floats.Scale(1/floats.Sum(shares), shares)
	path := m.tracker.track(shares)
	const bandRows = 16 // so that a band of the sums stays in the cache
	whole, halves := m.sums[0], m.sums[1:]
	m.pool.Ranges(whole.Height, bandRows, func(_, first, end int) {
		for i, fraction := range fractions {
			addShifted(halves[i%2], fraction, path[i], first, end)
		}
		for y := first; y < end; y++ {
			simd.Add.Apply(whole.Row(y), halves[0].Row(y), halves[1].Row(y), 0)
		}
	})
	for _, fraction := range fractions {
		m.addExcerpt(m.excerpts[0], fraction)
	}
	m.addExcerpt(m.excerpts[1], whole)
	for i := range path {
		path[i] = [2]float64{math.Round(100*path[i][0]) / 100, math.Round(100*path[i][1]) / 100}
	}
	m.report.Drifts[view] = path
	return nil
}

// readFractions visits each fraction of a view's movie as the camera counted it, on several workers at once.
// The fraction is in the worker's raw frame, which the visit may change. It returns the count of frames in each fraction.
func (m *summer) readFractions(view int, visit func(worker, fraction int)) (frames []float64, err error) {
	movie, err := mrcio.OpenMovie(m.Paths[view])
	if err != nil {
		return nil, err
	}
	defer func() { err = cmp.Or(err, movie.Close()) }()
	total := movie.Header.NZ
	if (total > 1) != m.HasFrames() {
		return nil, fmt.Errorf("%s: it has changed since the series was opened; open the series again", m.Paths[view])
	}
	run := (total + maxFractions - 1) / maxFractions
	frames = make([]float64, (total+run-1)/run)
	errs := make([]error, len(frames))
	pool := m.pool
	if movie.InOrder {
		pool = nil
	}
	pool.For(len(frames), func(worker, fraction int) {
		if m.raw[worker].Pixels == nil {
			m.raw[worker] = imageops.NewImage(m.frame.NX, m.frame.NY)
		}
		raw := m.raw[worker]
		clear(raw.Pixels)
		count := min(run, total-fraction*run)
		frames[fraction] = float64(count)
		errs[fraction] = m.ctx.Err()
		if errs[fraction] == nil {
			errs[fraction] = movie.AddFrames(raw.Pixels, fraction*run, count)
		}
		if errs[fraction] != nil {
			return
		}
		if m.HasFrames() && !movie.Header.IsInteger() {
			for i, value := range raw.Pixels {
				if value-value != 0 {
					raw.Pixels[i] = 0 // A NaN or an infinity would spoil the whole spectrum.
				}
			}
		}
		visit(worker, fraction)
	})
	return frames, cmp.Or(errs...)
}

// develop sets a frame to a raw one that is corrected, and has the size and the orientation of the sums. It spoils the raw one.
func (m *summer) develop(frame, raw *image) {
	m.camera.correct(raw.Pixels)
	if m.binning == 1 && m.needed == 0 {
		*frame, *raw = *raw, *frame
		return
	}
	binned := image{Width: raw.Width / m.binning, Height: raw.Height / m.binning, Pixels: raw.Pixels}
	binInto(binned, *raw, m.binning, 0, 0)
	m.needed.Apply(frame.Pixels, binned.Pixels, binned.Width, binned.Height)
}

// addExcerpt adds the middle of a frame, binned.
func (m *summer) addExcerpt(excerpt, frame image) {
	binning := m.report.ExcerptBinning
	part := imageops.NewImage(excerpt.Width, excerpt.Height)
	binInto(part, frame, binning, (frame.Width-binning*part.Width)/2, (frame.Height-binning*part.Height)/2)
	imageops.AddScaled(excerpt.Pixels, 1, part.Pixels)
}

// describe adds the steps that all views went through to the report.
func (m *summer) describe() {
	if m.binning > 1 {
		m.report.did("binned the super-resolution frames by %d", m.binning)
	}
	if m.needed != 0 {
		m.report.did("had the frames %s, as their title asks", m.needed)
	}
}
