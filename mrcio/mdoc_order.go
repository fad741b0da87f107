package mrcio

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"gonum.org/v1/gonum/stat"
)

// readOrder finds the order of acquisition, or else says why the file doesn't tell it.
func (m *Mdoc) readOrder(views []mdocView) {
	// Every view but the first has had some dose, where the file keeps count.
	prior := column(views, func(view mdocView) (float64, bool) { return view.number("priorrecorddose"), true })
	if len(views) > 1 && slices.Min(prior) >= 0 && countDistinct(prior) == len(prior) {
		m.Order, m.PriorDoses = ranks(prior), prior
		return
	}
	moments := momentsOf(views)
	if moments == nil {
		m.WhyNoOrder = whyNoMoments(views)
		return
	}
	// Blocks that follow the clock were never sorted, so their own order settles a few ties.
	distinct := countDistinct(moments)
	isAsAcquired := slices.IsSorted(moments) && 2*distinct > len(views)
	if distinct < len(views) && !isAsAcquired {
		m.WhyNoOrder = describeTie(views, moments)
		return
	}
	m.Order = ranks(moments)
	if isAsAcquired && m.HasGaps && m.Doses != nil {
		m.PriorDoses = priorDosesWithGaps(views, m.Doses)
	}
}

// priorDosesWithGaps is for views in the order of acquisition. Each that was removed had the mean dose of the others.
func priorDosesWithGaps(views []mdocView, doses []float64) []float64 {
	mean := stat.Mean(doses, nil)
	prior := make([]float64, len(views))
	for i := 1; i < len(views); i++ {
		removed := views[i].section - views[i-1].section - 1
		prior[i] = prior[i-1] + doses[i-1] + mean*float64(removed)
	}
	return prior
}

func describeTie(views []mdocView, moments []float64) string {
	firstAt := map[float64]int{}
	for i, moment := range moments {
		if other, isTaken := firstAt[moment]; isTaken {
			return fmt.Sprintf("[ZValue = %d] and [ZValue = %d] share a DateTime", views[other].section, views[i].section)
		}
		firstAt[moment] = i
	}
	return ""
}

// whyNoMoments is empty for a file with no DateTime at all.
func whyNoMoments(views []mdocView) string {
	if !slices.ContainsFunc(views, func(view mdocView) bool { return view.mdocBlock["datetime"].text != "" }) {
		return ""
	}
	for i, view := range views {
		if momentsOf(views[i:i+1]) == nil {
			return fmt.Sprintf("the DateTime of [ZValue = %d], %.40q, is no date and time", view.section, view.mdocBlock["datetime"].text)
		}
	}
	return "its dates are not all written in one way"
}

// dateLayouts has the day or the year first. SerialEM's come before Tomography 5's.
var dateLayouts = []string{"2-Jan-06", "2-Jan-2006", "06-Jan-2", "2006-Jan-2", "2006-1-2", "2-1-2006", "1-2-2006", "06-1-2", "2-1-06"}

var dateSeparator = regexp.MustCompile(`[/.]`)

// momentsOf reads each DateTime as milliseconds, or gives nil. Where a date such as 22-Aug-31
// has two readings, the one that makes the series shortest is right.
func momentsOf(views []mdocView) (shortest []float64) {
	for _, layout := range dateLayouts {
		moments := column(views, func(view mdocView) (float64, bool) {
			words := strings.Fields(strings.Replace(strings.ToUpper(view.mdocBlock["datetime"].text), "OCT", "Oct", 1))
			date, clock, _ := strings.Cut(strings.Replace(strings.Join(words, " "), "T", " ", 1), " ")
			moment, err := time.Parse(layout+" 15:04:05", dateSeparator.ReplaceAllString(date, "-")+" "+strings.TrimSuffix(clock, "Z"))
			return float64(moment.UnixMilli()), err == nil
		})
		if moments != nil && (shortest == nil || slices.Max(moments)-slices.Min(moments) < slices.Max(shortest)-slices.Min(shortest)) {
			shortest = moments
		}
	}
	return shortest
}

func countDistinct(keys []float64) int {
	return len(slices.Compact(slices.Sorted(slices.Values(keys))))
}
