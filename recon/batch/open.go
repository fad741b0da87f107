package batch

import (
	"cmp"
	"context"

	"github.com/unwedge/unwedge/recon"
	"github.com/unwedge/unwedge/recon/locate"
)

// open loads an item's series, or its halves.
func (b *Batch) open(ctx context.Context, item *Item, reservation *recon.Reservation, watcher Watcher) (job recon.Job, err error) {
	job = recon.Job{Settings: item.Settings, OnProgress: watcher.OnProgress, OnEpoch: watcher.OnEpoch, OnWarning: watcher.OnWarning}
	job.Settings.Threads = b.plan.Settings.Threads
	if b.plan.Options.Wedge > 0 {
		odd, options := b.halvesOptions(item)
		job.Tomograms, err = recon.OpenTomograms(ctx, item.Stack, odd, options, reservation)
		return job, err
	}
	raw, err := recon.Open(ctx, item.Stack, seriesOptions(item))
	if err != nil {
		return job, err
	}
	job.Series, err = recon.Prepare(ctx, raw, recon.Work{For: reservation, Threads: job.Settings.Threads})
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
	if even, odd, ok := locate.Pair(item.Stack); ok && even == item.Stack {
		options.OddPath = cmp.Or(options.OddPath, odd)
	}
	return options
}

func (b *Batch) halvesOptions(item *Item) (odd string, options recon.OpenOptions) {
	_, odd, _ = locate.Pair(item.Stack)
	return odd, item.Options
}

func warningsOf(job recon.Job) []string {
	if job.Series == nil {
		return job.Tomograms.Warnings
	}
	return job.Series.Warnings
}
