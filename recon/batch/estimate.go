package batch

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon"
	"github.com/unwedge/unwedge/recon/locate"
)

// Estimate returns the time and memory that the fit and each series need on this machine. It opens only the largest series, and assumes
// that all are as large.
// Unless it sums movies, which writes gigabytes, it leaves out the time of preparing them.
func (b *Batch) Estimate(ctx context.Context, sumsMovies bool) (fit, each recon.Estimate, err error) {
	sizes := map[string]int{}
	for _, item := range b.Items {
		sizes[item.Stack] = roughVoxels(item.Stack)
	}
	largestFirst := slices.SortedStableFunc(slices.Values(b.Items), func(a, b Item) int { return sizes[b.Stack] - sizes[a.Stack] })
	var firstProblem error
	for _, item := range largestFirst {
		fit, each, err = b.estimateFrom(ctx, item, sumsMovies)
		if err == nil || ctx.Err() != nil {
			return fit, each, err
		}
		firstProblem = cmp.Or(firstProblem, err)
	}
	return fit, each, fmt.Errorf("every series fails; the first: %w", firstProblem)
}

func (b *Batch) estimateFrom(ctx context.Context, item Item, sumsMovies bool) (fit, each recon.Estimate, err error) {
	var model *recon.Model
	if !b.NeedsFit() {
		model, err = b.plan.loadModel()
		if err != nil {
			return fit, each, err
		}
	}
	started := time.Now()
	reservation := &recon.Reservation{Job: recon.Job{Settings: item.Settings, Model: model}, OnlyEstimates: !sumsMovies}
	job, err := b.plan.open(ctx, &item, reservation, Watcher{})
	if err != nil {
		return fit, each, err
	}
	job.Model = model
	opening := time.Since(started)
	if b.NeedsFit() {
		count := min(b.plan.FitCount, len(b.Items))
		fit, err = recon.EstimateFit(slices.Repeat([]recon.Job{job}, count)...)
		if err != nil {
			return fit, each, err
		}
		fit.Time += time.Duration(count) * opening
		job.Settings.Steps = 1 // There is no model to apply yet, and a training of one step costs about the same.
	}
	each, err = recon.EstimateJob(job)
	each.Time += opening
	return fit, each, err
}

// roughVoxels estimates the size of a series from its header and its tilt.com. It returns 0 if the stack can't be read.
func roughVoxels(stack string) int {
	header, _ := mrcio.ReadHeader(stack)
	files, _ := locate.Find(stack) // With an error there are no files.
	if views := files.Views; views != nil {
		header, _ = mrcio.ReadHeader(views.Paths[0])
		header.NZ = len(views.Paths)
	}
	depth := header.NZ
	if files.TiltCom != "" {
		if com, err := mrcio.ReadTiltCom(files.TiltCom); err == nil {
			depth += int(com.Thickness)
		}
	}
	return header.NX * header.NY * depth
}
