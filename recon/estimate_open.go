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

// ErrTogether says that an input would fit in memory, but not with those that were opened before it.
var ErrTogether = errors.New("fit on fewer inputs")

// Purpose is the work that inputs are opened for. With it, opening refuses from the headers alone
// what would not fit in memory. Inputs that are opened with the same Purpose are held together.
type Purpose struct {
	Job          Job  // without its input
	OnlyFits     bool // it goes to [Fit], not to [Run]
	OnlyPrepares bool // it goes to neither, and only the job's settings count

	admitted []plan
}

func (p *Purpose) settings() Settings {
	if p == nil {
		return Settings{}
	}
	return p.Job.Settings
}

// admit checks a job whose volumes have sizes but no data. Opening takes so many bytes, were it binned further.
func (p *Purpose) admit(job Job, opening func(binning int) int64) error {
	t, err := outline(job)
	if err != nil {
		return nil // The job will say what is wrong with it, with all that opening finds.
	}
	fits := func(plans []plan) error {
		_, err := budgetAfter(plans, !p.OnlyFits, plannedLimit(job.Settings), opening)
		return err
	}
	plans := append(slices.Clone(p.admitted), t)
	switch err := fits(plans); {
	case err == nil:
		p.admitted = plans
		return nil
	case len(plans) > 1 && fits(plans[len(plans)-1:]) == nil:
		return fmt.Errorf("%w, or %w than %d", err, ErrTogether, len(plans))
	default:
		return cmp.Or(fits(plans[len(plans)-1:]), err)
	}
}

// admitSeries refuses a series before its views are loaded.
func (p *Purpose) admitSeries(raw *discover.Series) error {
	bytes := func(bin int) int64 {
		return programBytes + prepare.PeakBytes(raw, bin, 1) + matchingBytes(raw, bin, p.settings())
	}
	if p != nil && !p.OnlyPrepares {
		job := p.Job
		job.Series = outlineSeries(raw.Clone())
		if err := p.admit(job, func(binning int) int64 { return bytes(raw.Bin * binning) }); err != nil {
			return err
		}
	}
	header, need, limit := raw.Header, bytes(raw.Bin), memoryLimit(p.settings())
	if need <= limit {
		return nil
	}
	remedy := "allow more memory"
	for bin := min(tomo.MaxBin, header.NX/2, header.NY/2); bin > raw.Bin && bytes(bin) <= limit; bin-- {
		remedy = fmt.Sprintf("give a binning of %d or more", bin)
	}
	return fmt.Errorf("%s: its %d views of %d x %d need about %s of memory, and the limit is %s; %s",
		raw.Files.Stack, header.NZ, header.NX, header.NY, gibibytes(need), gibibytes(limit), remedy)
}

// outlineSeries is a series as it will be, less its pixels.
func outlineSeries(raw *discover.Series) *Series {
	transforms := raw.Transforms
	if raw.NeedsAlignment(false) {
		transforms, raw.Realigned = []mrcio.Transform{mrcio.AxisTransform(*cmp.Or(raw.TiltAxis, new(0.0)))}, true
	}
	if raw.WantsPositioning() && raw.Thickness == 0 { // The job itself is refused if the specimen proves too thick.
		const thinSpecimen = 32
		raw.Thickness = thinSpecimen
	}
	_ = raw.Place(transforms) // Preparing will report it.
	size := raw.AlignedSize(transforms)
	series := newSeries(&Views{Raw: raw, Whole: &mrcio.Volume{NX: size[0], NY: size[1], NZ: raw.Header.NZ}}, Inputs{}, nil)
	if len(raw.StackPaths()) > 1 {
		series.FrameHalves = [2]*mrcio.Volume{series.Views, series.Views}
	}
	return series
}

// admitTomograms refuses tomograms before they are loaded.
func (p *Purpose) admitTomograms(raw *discover.Tomograms) error {
	outline, count := &Tomograms{EvenPath: raw.EvenPath, Even: &mrcio.Volume{NX: raw.Header.NX, NY: raw.Header.NY, NZ: raw.Header.NZ}}, int64(1)
	if raw.OddPath != "" {
		outline.Odd, count = outline.Even, 2
	}
	if p != nil {
		job := p.Job
		job.Tomograms = outline
		if err := p.admit(job, func(int) int64 { return 0 }); err != nil {
			return err
		}
	}
	return CheckVolume(raw.EvenPath, 4*count, Job{Settings: p.settings()})
}

// CheckVolume refuses, from its header, a file that is cut off or for whose every voxel so many bytes can't be held.
// The jobs are as for [CheckMemory].
func CheckVolume(path string, bytesAVoxel int64, jobs ...Job) error {
	reader, err := mrcio.Open(path)
	if err != nil {
		return err
	}
	header, samples := reader.Header, prepare.SamplesOf(reader.Header)
	return cmp.Or(CheckMemory(path, prepare.LoadingBytes(header, 4*samples)+(bytesAVoxel-4)*samples, jobs...), reader.Close())
}

// CheckMemory refuses work on a file that takes so many bytes, unless they fit in the machine, and under
// the cap of any jobs beside what those have loaded.
func CheckMemory(path string, bytes int64, jobs ...Job) error {
	need, limit := programBytes+bytes, memoryLimit(Settings{})
	for _, job := range jobs {
		need, limit = need+job.loadedBytes(), memoryLimit(job.Settings)
	}
	if need > limit {
		return fmt.Errorf("%s: it needs about %s of memory, and the limit is %s; allow more memory, or bin or crop the file", path, gibibytes(need), gibibytes(limit))
	}
	return nil
}
