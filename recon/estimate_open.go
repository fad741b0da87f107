package recon

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"runtime"
	"slices"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/internal/prepare"
)

// ErrTogether says that an input would fit in memory, but not with those that were opened before it.
var ErrTogether = errors.New("fit on fewer inputs")

// Purpose is the work that inputs are opened for. With it, opening refuses from the headers alone
// what would not fit in memory. Inputs that are opened with the same Purpose are held together.
type Purpose struct {
	Job      Job  // without its input
	OnlyFits bool // it goes to [Fit], not to [Run]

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

// checkMemory refuses a series before its views are loaded. It gives loading fewer threads where that is enough.
func (o *opening) checkMemory(purpose *Purpose) error {
	limit, halves := memoryLimit(purpose.settings()), o.options.OddPath != ""
	threads := cmp.Or(o.options.Threads, runtime.GOMAXPROCS(0))
	for threads > 1 && o.bytes(o.bin, threads) > limit {
		threads /= 2
	}
	o.options.Threads = threads
	if purpose != nil {
		job, outline := purpose.Job, o.outline()
		job.Series = outline
		if halves {
			outline.FrameHalves = [2]*mrcio.Volume{outline.Views, outline.Views}
		}
		if err := purpose.admit(job, func(binning int) int64 { return o.bytes(o.bin*binning, 1) }); err != nil {
			return err
		}
	}
	need := o.bytes(o.bin, threads)
	if need <= limit {
		return nil
	}
	remedy := "allow more memory"
	for bin := min(maxBin, o.header.NX/2, o.header.NY/2); bin > o.bin && o.bytes(bin, 1) <= limit; bin-- {
		remedy = fmt.Sprintf("give a binning of %d or more", bin)
	}
	return fmt.Errorf("%s: its %d views of %d x %d need about %s of memory, and the limit is %s; %s",
		o.files.Stack, o.header.NZ, o.header.NX, o.header.NY, gibibytes(need), gibibytes(limit), remedy)
}

// outline is the series as it will be, less its pixels.
func (o *opening) outline() *Series {
	trial, series := *o, *o.series
	series.Sources, series.Steps, series.Warnings, series.found = nil, nil, nil, nil
	series.Views, series.Inputs.Bin = &mrcio.Volume{NX: o.header.NX / o.bin, NY: o.header.NY / o.bin, NZ: o.header.NZ}, o.bin
	turned := o.needsCoarseAlignment() && math.Abs(math.Sin(*o.tiltAxis*math.Pi/180)) > math.Sqrt2/2
	if turned || !o.needsCoarseAlignment() && prepare.SwapsSides(o.transforms) {
		series.Views.NX, series.Views.NY = series.Views.NY, series.Views.NX
	}
	trial.series = &series
	_ = trial.placeTomogram(o.transforms) // Opening will report it.
	return &series
}

// bytes is the peak while the views are loaded and prepared.
func (o *opening) bytes(bin, threads int) int64 {
	full, view := 4*int64(o.header.NX)*int64(o.header.NY), 4*int64(o.header.NX/bin)*int64(o.header.NY/bin)
	stacks := int64(1)
	if o.options.OddPath != "" {
		stacks = 4 // the halves and their mean, the last of which isn't yet collected
	}
	scratch := 2 * view
	if bin > 1 {
		scratch += full + full/int64(bin)
	}
	if o.doses != nil || o.needsCoarseAlignment() {
		scratch += 4 * view
	}
	return programBytes + (stacks-1)*view*int64(o.header.NZ) + loadingBytes(o.header, view*int64(o.header.NZ)) + int64(min(threads, o.header.NZ))*scratch
}

// loadingBytes is the peak while a file is loaded into so many bytes.
func loadingBytes(header mrcio.Header, loaded int64) int64 {
	if header.Compression != "" {
		loaded += loaded / 4 // It grows as the data arrive.
	}
	if header.AxisOrder != [3]int{1, 2, 3} {
		loaded += 8 * samplesOf(header)
	}
	return loaded
}

// samplesOf stops far short of overflowing, whatever a header claims.
func samplesOf(header mrcio.Header) int64 {
	return int64(min(float64(header.NX)*float64(header.NY)*float64(header.NZ), 1<<52))
}

// checkMemory refuses tomograms before they are loaded.
func (t *Tomograms) checkMemory(purpose *Purpose) error {
	header, err := mrcio.ReadHeader(t.EvenPath)
	if err != nil {
		return err
	}
	outline, count := &Tomograms{EvenPath: t.EvenPath, Even: &mrcio.Volume{NX: header.NX, NY: header.NY, NZ: header.NZ}}, int64(1)
	if t.OddPath != "" {
		outline.Odd, count = outline.Even, 2
	}
	if purpose != nil {
		job := purpose.Job
		job.Tomograms = outline
		if err := purpose.admit(job, func(int) int64 { return 0 }); err != nil {
			return err
		}
	}
	return CheckVolume(t.EvenPath, 4*count, Job{Settings: purpose.settings()})
}

// CheckVolume refuses, from its header, a file that is cut off or for whose every voxel so many bytes can't be held.
// The jobs are as for [CheckMemory].
func CheckVolume(path string, bytesAVoxel int64, jobs ...Job) error {
	reader, err := mrcio.Open(path)
	if err != nil {
		return err
	}
	header, samples := reader.Header, samplesOf(reader.Header)
	return cmp.Or(CheckMemory(path, loadingBytes(header, 4*samples)+(bytesAVoxel-4)*samples, jobs...), reader.Close())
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
