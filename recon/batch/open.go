package batch

import (
	"cmp"
	"context"

	"github.com/unwedge/unwedge/recon"
	"github.com/unwedge/unwedge/recon/locate"
)

// open loads and prepares an item's tilt series, or its half-set tomograms.
func (p *plan) open(ctx context.Context, item *Item, reservation *recon.Reservation, watcher Watcher) (job recon.Job, err error) {
	job = recon.Job{Settings: item.Settings, OnProgress: watcher.OnProgress, OnEpoch: watcher.OnEpoch, OnWarning: watcher.OnWarning}
	job.Settings.Threads = p.Settings.Threads
	if p.Options.Wedge > 0 {
		_, odd, _ := locate.Pair(item.Stack)
		job.Tomograms, err = recon.OpenTomograms(ctx, item.Stack, odd, item.Options, reservation)
		return job, err
	}
	raw, err := recon.Open(ctx, item.Stack, seriesOptions(item))
	if err != nil {
		return job, err
	}
	job.Series, err = recon.Prepare(ctx, raw, recon.Work{For: reservation, Threads: job.Settings.Threads})
	return job, err
}

// stamp identifies the files that open would read. It reuses the digests in earlier for files that haven't changed.
func (p *plan) stamp(item *Item, earlier recon.Inputs) recon.Inputs {
	if p.Options.Wedge > 0 {
		_, odd, _ := locate.Pair(item.Stack)
		return recon.StampTomograms(item.Stack, odd, item.Options, earlier)
	}
	return recon.StampSeries(item.Stack, seriesOptions(item), earlier)
}

// seriesOptions returns the item's options, with the odd frames' stack added if the item's own stack holds the even frames.
func seriesOptions(item *Item) recon.OpenOptions {
	options := item.Options
	options.SumsFolder = recon.SumsBeside(item.Output)
	if even, odd, ok := locate.Pair(item.Stack); ok && even == item.Stack {
		options.OddPath = cmp.Or(options.OddPath, odd)
	}
	return options
}

func warningsOf(job recon.Job) []string {
	if job.Series == nil {
		return job.Tomograms.Warnings
	}
	return job.Series.Warnings
}
