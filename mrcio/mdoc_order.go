package mrcio

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"
)

// readOrder finds the times and the order of acquisition, or else sets WhyNoOrder.
func (m *Mdoc) readOrder(views []mdocView) {
	times := timesOf(views)
	for _, moment := range times {
		m.Times = append(m.Times, time.UnixMilli(int64(moment)).UTC())
	}
	// PriorRecordDose gives the order if it differs for every view.
	prior := column(views, func(view mdocView) (float64, bool) { return view.number("priorrecorddose"), true })
	if len(views) > 1 && slices.Min(prior) >= 0 && countDistinct(prior) == len(prior) {
		m.Order = ranks(prior)
		m.PriorDoses = prior
		return
	}
	if times == nil {
		m.WhyNoOrder = whyNoTimes(views)
		return
	}
	// Blocks whose times never fall are still in the order of acquisition, so their order settles a few equal times.
	distinct := countDistinct(times)
	isAsAcquired := slices.IsSorted(times) && 2*distinct > len(views)
	if distinct < len(views) && !isAsAcquired {
		m.WhyNoOrder = describeTie(views, times)
		return
	}
	m.Order = ranks(times)
	if isAsAcquired && m.HasGaps && m.Doses != nil {
		places := column(views, func(view mdocView) (float64, bool) { return float64(view.section), true })
		m.PriorDoses = priorDoses(places, m.Doses, places[0])
	}
}

func describeTie(views []mdocView, times []float64) string {
	firstAt := map[float64]int{}
	for i, moment := range times {
		if other, isTaken := firstAt[moment]; isTaken {
			return fmt.Sprintf("[ZValue = %d] and [ZValue = %d] share a DateTime", views[other].section, views[i].section)
		}
		firstAt[moment] = i
	}
	return ""
}

// whyNoTimes explains why the DateTimes can't be read. It returns "" if the file has none at all.
func whyNoTimes(views []mdocView) string {
	if !slices.ContainsFunc(views, func(view mdocView) bool { return view.mdocBlock["datetime"].text != "" }) {
		return ""
	}
	for i, view := range views {
		if timesOf(views[i:i+1]) == nil {
			return fmt.Sprintf("the DateTime of [ZValue = %d], %.40q, is no date and time", view.section, view.mdocBlock["datetime"].text)
		}
	}
	return "its dates are not all written in one way"
}

// dateLayouts are the forms of date to try, with SerialEM's before Tomography 5's.
var dateLayouts = []string{"2-Jan-06", "2-Jan-2006", "06-Jan-2", "2006-Jan-2", "2006-1-2", "2-1-2006", "1-2-2006", "06-1-2", "2-1-06"}

var dateSeparator = regexp.MustCompile(`[/.]`)

// timesOf returns each view's DateTime in milliseconds, or nil. Where a date such as 22-Aug-31 has two readings, it takes the one that
// makes the series shortest.
func timesOf(views []mdocView) (shortest []float64) {
	for _, layout := range dateLayouts {
		times := column(views, func(view mdocView) (float64, bool) {
			words := strings.Fields(strings.Replace(strings.ToUpper(view.mdocBlock["datetime"].text), "OCT", "Oct", 1))
			date, clock, _ := strings.Cut(strings.Replace(strings.Join(words, " "), "T", " ", 1), " ")
			moment, err := time.Parse(layout+" 15:04:05", dateSeparator.ReplaceAllString(date, "-")+" "+strings.TrimSuffix(clock, "Z"))
			return float64(moment.UnixMilli()), err == nil
		})
		if times != nil && (shortest == nil || slices.Max(times)-slices.Min(times) < slices.Max(shortest)-slices.Min(shortest)) {
			shortest = times
		}
	}
	return shortest
}

func countDistinct(keys []float64) int {
	return len(slices.Compact(slices.Sorted(slices.Values(keys))))
}
