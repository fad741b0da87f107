package batch

import (
	"fmt"
	"slices"
	"time"
)

// DefaultSettle is the shortest time for which a watch must see a series' files unchanged. It lets sidecars follow their stack.
const DefaultSettle = 30 * time.Second

const (
	// settlesPerPause gives the longest pause of a microscope or a copy, in settling times. A refill with nitrogen takes several minutes.
	settlesPerPause = 20
	// overdueViews is how many views a recording may fall behind its own pace.
	overdueViews = 3
	// leastViews is the fewest views of a series that can pass for finished by its date alone.
	leastViews = 5
	// clockDoubt is how far another machine's clock may be off, with its time zone.
	clockDoubt = 26 * time.Hour
)

// arrival is a series as a watch last saw it.
type arrival struct {
	contents
	stack      string    // absolute
	state      string    // of its files
	since      time.Time // when that state was first seen, by this machine's clock
	modified   time.Time
	grew       bool // it was seen to gain views
	isComplete bool
	why        string // the reason to wait for it
}

// arrivals tells complete series from those that are still being recorded or copied. It times only what it sees itself, since copies
// keep old times and other machines' clocks may be off.
type arrivals struct {
	settle time.Duration
	known  map[string]arrival // by folder and stem, since a series' stack and its .mdoc stand for it in turn as movies come
}

// look returns the present state of some series.
func (a *arrivals) look(all []seriesFiles, now time.Time) []arrival {
	seen := make([]arrival, len(all))
	for i, files := range all {
		seen[i] = a.known[stemPath(files.path)].updated(files, now)
	}
	a.known = map[string]arrival{}
	for i := range seen {
		series := &seen[i]
		wait, why := a.waitFor(*series, seen, now)
		series.isComplete = series.isComplete || now.Sub(series.since) >= wait
		series.why = why
		a.known[stemPath(series.stack)] = *series
	}
	return seen
}

func (a arrival) updated(files seriesFiles, now time.Time) arrival {
	isSame := a.stack == files.path && a.state == files.state
	if isSame && (a.lack == "" || a.isComplete) {
		return a
	}
	found := files.inspect() // A copy may fill a file without changing its size or its time.
	if isSame && found.lack == a.lack {
		return a
	}
	grew := a.grew || a.views > 0 && found.views > a.views
	return arrival{contents: found, stack: files.path, state: files.state, since: now, modified: files.modified, grew: grew}
}

// waitFor returns how long a series' files must stay unchanged, and why. Files that stay incomplete for that long are taken
// for broken, so that opening them gives the cause.
func (a *arrivals) waitFor(series arrival, all []arrival, now time.Time) (wait time.Duration, why string) {
	pause := settlesPerPause * a.settle
	overdue := overdueViews * series.pace()
	switch {
	case series.lack != "":
		return pause, series.lack
	case !series.mayGrow(now) || series.hasEnded(all):
		return a.settle, "its files must stay unchanged for " + inWords(a.settle)
	case series.views == mostViews(all):
		wait = max(a.settle, overdue)
		return wait, fmt.Sprintf("it has %d views like the others, and is taken after %s with no change", series.views, inWords(wait))
	}
	wait = pause + overdue
	return wait, fmt.Sprintf("it has %d views, and is taken when the next series begins, or after %s with no change",
		series.views, inWords(wait))
}

// pace returns the median time from one view to the next, or 0 if it is unknown.
func (a arrival) pace() time.Duration {
	if len(a.times) < 2 {
		return 0
	}
	var gaps []time.Duration
	for i, moment := range a.times[1:] {
		gaps = append(gaps, moment.Sub(a.times[i]))
	}
	slices.Sort(gaps)
	return gaps[(len(gaps)-1)/2]
}

// mayGrow reports whether a series whose files agree could still be in the microscope, which leaves them in agreement after each view.
func (a arrival) mayGrow(now time.Time) bool {
	isRecent := func(moment time.Time) bool { return now.Sub(moment).Abs() < clockDoubt }
	switch {
	case a.grew || a.views > 0 && a.views < leastViews: // These signs need no clock.
		return true
	case a.times == nil:
		return !a.isListed && isRecent(a.modified)
	}
	last := a.times[len(a.times)-1]
	dayForYear := last.Day() - last.Year()%100 // A date such as 26-Mar-14 has a second reading.
	return isRecent(last) || isRecent(last.AddDate(dayForYear, 0, -dayForYear))
}

// hasEnded reports whether the microscope has gone on to another series. One view of that is not enough, since series that are
// recorded together take turns.
func (a arrival) hasEnded(all []arrival) bool {
	return a.times != nil && slices.ContainsFunc(all, func(other arrival) bool {
		if len(other.times) < overdueViews {
			return false
		}
		gap := other.times[0].Sub(a.times[len(a.times)-1])
		return gap > 0 && gap < clockDoubt
	})
}

// mostViews returns the count of views in the longest series that has ended, or -1.
func mostViews(all []arrival) int {
	most := -1
	for _, series := range all {
		if series.views > most && series.hasEnded(all) {
			most = series.views
		}
	}
	return most
}

func inWords(wait time.Duration) string {
	if wait < 2*time.Minute {
		return fmt.Sprintf("%.3g s", wait.Seconds())
	}
	return fmt.Sprintf("%.0f min", wait.Minutes())
}
