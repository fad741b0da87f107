package batch

import (
	"context"
	"slices"
	"time"

	"github.com/unwedge/unwedge/recon/locate"
)

// sight is what one look at a watch's inputs found.
type sight struct {
	series   []arrival
	skipped  []Skipped
	warnings []string
	err      error // an input is out of reach, and the rest is from the last look before that
}

func (s sight) of(stack string) (series arrival, isThere bool) {
	if i := slices.IndexFunc(s.series, func(series arrival) bool { return series.stack == stack }); i >= 0 {
		return s.series[i], true
	}
	return arrival{}, false
}

// lookout searches a watch's inputs again and again, since network shares send no notice of changes.
type lookout struct {
	request  Request
	arrivals arrivals
	last     sight
}

// keepLooking puts each sight on the board and then signals, until the context ends.
func (l *lookout) keepLooking(ctx context.Context, b *board, looked chan<- struct{}) {
	const (
		looksPerSettle = 10
		restPerWork    = 4 // A large session or a slow share is searched less often.
	)
	for rest := time.Duration(0); ; {
		select {
		case <-ctx.Done():
			return
		case <-time.After(max(l.arrivals.settle/looksPerSettle, rest)):
		}
		started := time.Now()
		b.see(l.look(newFinder(b.plan())))
		rest = restPerWork * time.Since(started)
		select {
		case looked <- struct{}{}:
		default:
		}
	}
}

func (l *lookout) look(search *finder) sight {
	stacks, err := search.find(l.request)
	if err != nil {
		l.last.err = err
		return l.last
	}
	var files []seriesFiles
	for _, stack := range stacks {
		found := l.filesOf(search.folder.absolute(stack))
		// A series that was known by one of its views stays so, when more views or its .mdoc come.
		isPlanned := func(view string) bool { return search.planned[search.folder.relative(view)] }
		if views := found.Views; views != nil && !search.planned[stack] {
			if i := slices.IndexFunc(views.Paths, isPlanned); i >= 0 {
				found = l.filesOf(string(locate.Absolute(views.Paths[i])))
			}
		}
		files = append(files, found)
	}
	l.last = sight{series: l.arrivals.look(files, time.Now()), skipped: search.skipped, warnings: search.warnings}
	return l.last
}

func (l *lookout) filesOf(stack string) seriesFiles { return filesOf(stack, l.request.Options) }
