package recon

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/internal/discover"
	"github.com/unwedge/unwedge/recon/internal/prepare"
	"github.com/unwedge/unwedge/recon/internal/tomo"
)

// ErrTogether reports that an input would fit in memory, but not with those that were opened before it.
var ErrTogether = errors.New("fit on fewer inputs")

// Reservation describes the job that inputs are opened for, so that one which would not fit in memory is
// refused from its headers alone. Inputs that are opened with the same Reservation must fit together.
type Reservation struct {
	Job          Job  // without its input
	OnlyFits     bool // The inputs go to [Fit], not to [Run].
	OnlyPrepares bool // They go to neither, and only the job's settings count.
	// OnlyEstimates says that the job won't be run. [Prepare] then sums no movies, and returns their series with sizes but no data.
	OnlyEstimates bool

	reserved []plan
}

func (r *Reservation) settings() Settings {
	if r == nil {
		return Settings{}
	}
	return r.Job.Settings
}

// reserve adds a job whose volumes have sizes but no data, if it fits. The function is as for [workload.fitMemory].
func (r *Reservation) reserve(job Job, loadingBytes func(binning int) int64) error {
	added, err := planFromSizes(job)
	if err != nil {
		return nil // Running the job will report this error, with the details that opening finds.
	}
	fits := func(plans []plan) error {
		_, err := workload{plans, r.OnlyFits}.fitMemory(plannedLimit(job.Settings), loadingBytes)
		return err
	}
	plans := append(slices.Clone(r.reserved), added)
	switch err := fits(plans); {
	case err == nil:
		r.reserved = plans
		return nil
	case len(plans) > 1 && fits(plans[len(plans)-1:]) == nil:
		return fmt.Errorf("%w, or %w than %d", err, ErrTogether, len(plans))
	default:
		return cmp.Or(fits(plans[len(plans)-1:]), err)
	}
}

// reserveSeries refuses a series before its views are loaded.
func (r *Reservation) reserveSeries(raw *discover.Series) error {
	bytes := func(bin int) int64 {
		return programBytes + prepare.PeakBytes(raw, bin, 1) + matchingBytes(raw, bin, r.settings())
	}
	if r != nil && !r.OnlyPrepares {
		job := r.Job
		job.Series = seriesWithoutPixels(raw)
		if err := r.reserve(job, func(binning int) int64 { return bytes(raw.Bin * binning) }); err != nil {
			return err
		}
	}
	header := raw.Header
	need := bytes(raw.Bin)
	limit := memoryLimit(r.settings())
	if need <= limit {
		return nil
	}
	remedy := "allow more memory (--memory)"
	for bin := min(tomo.MaxBin, header.NX/2, header.NY/2); bin > raw.Bin && bytes(bin) <= limit; bin-- {
		remedy = fmt.Sprintf("give a binning of %d or more (--bin)", bin)
	}
	return fmt.Errorf("%s: its %d views of %d x %d need about %s of memory, and the limit is %s; %s",
		raw.Files.Stack, header.NZ, header.NX, header.NY, gibibytes(need), gibibytes(limit), remedy)
}

// seriesWithoutPixels returns the series that preparation will make, with sizes but no data.
func seriesWithoutPixels(raw *discover.Series) *Series {
	transforms := raw.Transforms
	isAlignedAnew := raw.NeedsAlignment(false)
	if isAlignedAnew {
		transforms = []mrcio.Transform{mrcio.AxisTransform(*cmp.Or(raw.TiltAxis, new(0.0)))}
	}
	size := raw.AlignedSize(transforms)
	views := &Views{Raw: raw, Geometry: raw.Geometry, Whole: &mrcio.Volume{NX: size[0], NY: size[1], NZ: raw.Header.NZ}}
	if wantsPositioning(raw.Options, isAlignedAnew) && raw.Thickness == 0 { // The job itself is refused if the specimen proves too thick.
		const thinSpecimen = 32
		views.Thickness = thinSpecimen
	}
	frame, _, _ := raw.Place(transforms, isAlignedAnew, &views.Report) // Preparing will report any error.
	series := newSeries(views, Inputs{}, registration{}, frame)
	if len(raw.StackPaths()) > 1 {
		series.FrameHalves = [2]*mrcio.Volume{series.Views, series.Views}
	}
	return series
}

// sketchedSeries returns a series that serves only for an estimate. Its specimen isn't measured, so it has the usual thickness.
func sketchedSeries(raw *RawSeries) *Series {
	series := seriesWithoutPixels(raw.Series)
	series.Inputs = raw.Inputs
	series.Report = raw.Report
	series.Thickness = raw.Thickness
	series.sketched = true
	if raw.Movies.HasFrames() {
		series.FrameHalves = [2]*mrcio.Volume{series.Views, series.Views}
	}
	return series
}

// reserveTomograms refuses tomograms before they are loaded.
func (r *Reservation) reserveTomograms(raw *discover.Tomograms) error {
	sizes := &Tomograms{EvenPath: raw.EvenPath, Even: &mrcio.Volume{NX: raw.Header.NX, NY: raw.Header.NY, NZ: raw.Header.NZ}}
	if raw.OddPath != "" {
		sizes.Odd = sizes.Even
	}
	if r != nil {
		job := r.Job
		job.Tomograms = sizes
		if err := r.reserve(job, nil); err != nil {
			return err
		}
	}
	return CheckVolume(raw.EvenPath, 4*(1+count(sizes.Odd != nil)), Job{Settings: r.settings()})
}

// CheckVolume reads a file's header, and refuses the file if it is cut off or if memory can't hold the given bytes
// for each of its voxels. The jobs are as for [CheckMemory].
func CheckVolume(path string, bytesPerVoxel int64, jobs ...Job) error {
	reader, err := mrcio.Open(path)
	if err != nil {
		return err
	}
	samples := prepare.SamplesOf(reader.Header)
	bytes := prepare.LoadingBytes(reader.Header, 4*samples) + (bytesPerVoxel-4)*samples
	return cmp.Or(CheckMemory(path, bytes, jobs...), reader.Close())
}

// CheckMemory refuses work on a file if the bytes that it takes don't fit in the machine. If jobs are given,
// the bytes must fit under their cap, together with the inputs that they have loaded.
func CheckMemory(path string, bytes int64, jobs ...Job) error {
	need := programBytes + bytes
	limit := memoryLimit(Settings{})
	for _, job := range jobs {
		need += job.loadedBytes()
		limit = memoryLimit(job.Settings)
	}
	if need > limit {
		return fmt.Errorf("%s: it needs about %s of memory, and the limit is %s; allow more memory (--memory), or bin or crop the file",
			path, gibibytes(need), gibibytes(limit))
	}
	return nil
}
