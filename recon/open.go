package recon

import (
	"cmp"
	"context"
	"fmt"
	"runtime"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/internal/discover"
	"github.com/unwedge/unwedge/recon/internal/parallel"
	"github.com/unwedge/unwedge/recon/internal/prepare"
	"github.com/unwedge/unwedge/recon/locate"
	"github.com/unwedge/unwedge/recon/model"
)

// scratchPixels bounds the full-size views that are worked on at one time, to 1 GiB.
const scratchPixels = 1 << 28

// RawSeries is a tilt series as its files describe it: each view's angle, dose and transform, with the file that gives it.
// It reads its raw views on demand. No step changes it.
type RawSeries struct {
	*discover.Series
	Inputs Inputs // the files and options that it was read from
}

// Work says how a step is to run. Every field is optional.
type Work struct {
	For        *Reservation // the job that will follow
	Threads    int          // default: all cores
	OnProgress ShareDone
}

// Open reads a tilt series from its stack, its movies, any of its sidecars or its folder. It loads no views.
func Open(ctx context.Context, path string, options OpenOptions) (*RawSeries, error) {
	if err := Check(options, Settings{}); err != nil {
		return nil, err
	}
	// The files are stamped first, so that any later change to them outdates the result.
	// Stamping reads the whole stack, so it runs aside, where it can't hold up a cancellation.
	stamped := make(chan Inputs, 1)
	go func() { stamped <- StampSeries(path, options, Inputs{}) }()
	select {
	case <-ctx.Done():
		return nil, ctx.Err()
	case inputs := <-stamped:
		series, err := discover.Open(path, options)
		if err := cmp.Or(ctx.Err(), err); err != nil {
			return nil, err
		}
		if series.Movies != nil {
			inputs.SumsFolder = locate.Absolute(options.SumsFolder)
		}
		return &RawSeries{series, inputs}, nil
	}
}

// Probe returns the stack that [Open] would read, or the error that it would give. It is quick, since it doesn't stamp the files.
func Probe(path string, options OpenOptions) (stack string, err error) {
	if err := Check(options, Settings{}); err != nil {
		return "", err
	}
	series, err := discover.Open(path, options)
	if err != nil {
		return "", err
	}
	return series.Files.Stack, nil
}

// Prepare makes a series ready to reconstruct: it sums any movies, and loads, aligns, positions and weights the views.
// A stack that shows no sign of being raw keeps its values.
func Prepare(ctx context.Context, raw *RawSeries, work Work) (*Series, error) {
	if raw.Movies != nil && work.For != nil && work.For.OnlyEstimates {
		return sketchedSeries(raw), work.For.reserveSeries(raw.Series)
	}
	raw, work, err := sumMovies(ctx, raw, work)
	if err != nil {
		return nil, err
	}
	// These are the shares of the work that are done after loading and after aligning.
	loaded, aligned := 0.6, 0.6
	if mayFindAlignment(raw.Series) {
		loaded, aligned = 0.3, 0.75
	}
	loading := work
	loading.OnProgress = work.OnProgress.Part(0, loaded)
	views, err := LoadViews(ctx, raw, loading)
	if err != nil {
		return nil, err
	}
	runner := work.runner(ctx, views.Raw)
	defer runner.Pool.Close()

	found, err := findAlignment(runner.Part(loaded, aligned), views)
	if err != nil {
		return nil, err
	}
	views.Geometry = found.geometry
	isAlignedAnew := found.evidence != nil
	frame, origin, err := views.Raw.Place(found.transforms, isAlignedAnew, &views.Report)
	if err != nil {
		return nil, err
	}
	if err := views.Resample(runner.Part(aligned, 0.8), found.transforms, found.local, origin); err != nil {
		return nil, err
	}
	geometry, position, err := positionSpecimen(runner.Part(0.8, 0.95), views, isAlignedAnew, work.For.settings())
	if err != nil {
		return nil, err
	}
	views.Geometry = geometry
	if err := views.WeighByDose(runner.Part(0.95, 1)); err != nil {
		return nil, err
	}

	series := newSeries(views, raw.Inputs, found, frame)
	series.Position = position
	if series.Movies, err = raw.MovieEvidence(); err != nil {
		return nil, err
	}
	if err := series.check(); err != nil {
		return nil, fmt.Errorf("%s: %w", series.StackPath, err)
	}
	work.OnProgress.Report(1)
	return series, nil
}

// LoadViews is the first step of [Prepare]. It repairs and bins a series' views, and takes the logarithm of counts.
// It tests the files against the views, and follows the views or refuses if they plainly differ. It doesn't align them.
func LoadViews(ctx context.Context, raw *RawSeries, work Work) (*Views, error) {
	if err := Check(raw.Options, Settings{Threads: work.Threads}); err != nil {
		return nil, err
	}
	raw, work, err := sumMovies(ctx, raw, work)
	if err != nil {
		return nil, err
	}
	runner := work.runner(ctx, raw.Series)
	defer runner.Pool.Close()
	return runner.Load(raw.Series, work.For.reserveSeries)
}

// OpenTomograms loads two half-set tomograms, or one tomogram if odd is empty.
func OpenTomograms(ctx context.Context, even, odd string, options OpenOptions, reservation *Reservation) (*Tomograms, error) {
	if err := Check(options, Settings{}); err != nil {
		return nil, err
	}
	inputs := StampTomograms(even, odd, options, Inputs{})
	raw, err := discover.OpenTomograms(even, odd, options)
	if err != nil {
		return nil, err
	}
	if err := reservation.reserveTomograms(raw); err != nil {
		return nil, err
	}
	t := &Tomograms{
		EvenPath: even, OddPath: odd, Inputs: inputs, Report: raw.Report,
		WedgeLow: raw.WedgeLow, WedgeHigh: raw.WedgeHigh, CTF: raw.Imaging.Transfer, CTFCorrected: raw.Imaging.Corrected,
	}
	t.Even, t.Odd, err = prepare.Runner{Context: ctx}.LoadTomograms(raw, &t.Report)
	if err != nil {
		return nil, err
	}
	t.Deconvolved = t.CTFCorrected != "" && locate.IsDeconvolved(even, raw.Header.Labels)
	return t, nil
}

// OpenMask loads a volume that marks where to train, as 0s and 1s.
func OpenMask(path string) (*mrcio.Volume, error) { return prepare.LoadMask(path) }

// ReadDDWConfig reads ddw's config.yaml.
func ReadDDWConfig(path string) (*DDWConfig, error) { return model.ReadDDWConfig(path) }

// InputFiles returns the paths of all that [Open] would read, the stack first.
func InputFiles(path string, options OpenOptions) ([]string, error) {
	paths, _, err := discover.InputFiles(path, options)
	return paths, err
}

// runner returns a runner with as many threads as can each hold a full-size view in memory. Close its pool after use.
func (w Work) runner(ctx context.Context, raw *discover.Series) prepare.Runner {
	threads := min(cmp.Or(w.Threads, runtime.GOMAXPROCS(0)), max(1, scratchPixels/(raw.Header.NX*raw.Header.NY)))
	for threads > 1 && programBytes+prepare.PeakBytes(raw, raw.Bin, threads) > memoryLimit(w.For.settings()) {
		threads /= 2
	}
	return prepare.Runner{Context: ctx, Pool: parallel.New(threads), Progress: w.OnProgress}
}
