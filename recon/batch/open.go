package batch

import (
	"cmp"
	"context"

	"github.com/unwedge/unwedge/recon"
)

// open loads an item's series, or its halves.
func (b *Batch) open(ctx context.Context, item *Item, purpose *recon.Purpose, watcher Watcher) (job recon.Job, err error) {
	job = recon.Job{Settings: item.Settings, OnProgress: watcher.OnProgress, OnEpoch: watcher.OnEpoch, OnWarning: watcher.OnWarning}
	job.Settings.Threads = b.plan.Settings.Threads
	if b.plan.Options.Wedge > 0 {
		odd, options := b.halvesOptions(item)
		options.For = purpose
		job.Tomograms, err = recon.OpenTomograms(item.Stack, odd, options)
		return job, err
	}
	options := seriesOptions(item)
	options.Threads, options.OnProgress, options.Interrupted, options.For = job.Settings.Threads, nil, ctx.Err, purpose
	job.Series, err = recon.Open(item.Stack, options)
	return job, err
}

// stamp says what open would read.
func (b *Batch) stamp(item *Item, earlier recon.Inputs) recon.Inputs {
	if b.plan.Options.Wedge > 0 {
		odd, options := b.halvesOptions(item)
		return recon.StampTomograms(item.Stack, odd, options, earlier)
	}
	return recon.StampSeries(item.Stack, seriesOptions(item), earlier)
}

// seriesOptions adds the odd frames' stack, if the item's is the even frames'.
func seriesOptions(item *Item) recon.OpenOptions {
	options := item.Options
	if even, odd, ok := recon.OtherHalf(item.Stack); ok && even == item.Stack {
		options.OddPath = cmp.Or(options.OddPath, odd)
	}
	return options
}

func (b *Batch) halvesOptions(item *Item) (odd string, options recon.OpenOptions) {
	_, odd, _ = recon.OtherHalf(item.Stack)
	return odd, item.Options
}

func warningsOf(job recon.Job) []string {
	if job.Series == nil {
		return job.Tomograms.Warnings
	}
	return job.Series.Warnings
}
