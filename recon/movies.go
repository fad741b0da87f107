package recon

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"runtime"

	"github.com/unwedge/unwedge/recon/internal/movie"
)

// SumsBeside returns the folder for the sums of movies that goes with a result. It suits [OpenOptions.SumsFolder].
func SumsBeside(result string) string { return filepath.Join(filepath.Dir(result), "unwedge-sums") }

// SumMovies does the first step of [Prepare] or [MeasureCTF] ahead of them. The series that it returns reports how its movies were summed.
func SumMovies(ctx context.Context, raw *RawSeries, work Work) (*RawSeries, error) {
	summed, _, err := sumMovies(ctx, raw, work)
	return summed, err
}

// sumMovies returns the series with stacks to read its views from, and the work that is left.
// A series that came as a stack, or that has been summed, stays as it is.
func sumMovies(ctx context.Context, raw *RawSeries, work Work) (*RawSeries, Work, error) {
	if raw.Movies == nil || raw.Sums != nil {
		return raw, work, nil
	}
	limit := memoryLimit(work.For.settings())
	options := movie.Options{Threads: cmp.Or(work.Threads, runtime.GOMAXPROCS(0))}
	for options.Threads > 1 && programBytes+raw.Movies.PeakBytes(options.Threads) > limit {
		options.Threads--
	}
	if need := programBytes + raw.Movies.PeakBytes(1); need > limit {
		return nil, work, fmt.Errorf("%s: summing its %s needs about %s of memory, and the limit is %s; allow more memory (--memory)",
			raw.Files.Stack, raw.Movies, gibibytes(need), gibibytes(limit))
	}
	share := 0.2 // of the work
	if raw.Movies.HasFrames() {
		share = 0.65
	}
	options.Progress = work.OnProgress.Part(0, share)
	summed, err := raw.Summed(ctx, raw.Inputs.Files, options)
	if err != nil {
		return nil, work, err
	}
	if !summed.Sums.Reused {
		work.OnProgress = work.OnProgress.Part(share, 1)
		runtime.GC() // The frames would otherwise come on top of the views.
	}
	return &RawSeries{summed, raw.Inputs}, work, nil
}
