package queue

import (
	"context"
	"image"
	"maps"

	"github.com/unwedge/unwedge/recon"
	"github.com/unwedge/unwedge/recon/batch"
	"github.com/unwedge/unwedge/recon/record"
	"github.com/unwedge/unwedge/viewer"
)

// thumbnailPixels is enough for a screen of twice the usual density.
const thumbnailPixels = 144

// Result is what the queue shows of a finished series. Each part is nil until it has been read, or if it can't be.
type Result struct {
	Record    *recon.Record
	Thumbnail image.Image

	seconds float64 // the time that the run took, which tells a series' new tomogram from its old one
	whole   bool
}

// readResults reads the results that are still missing: first all records, which are small, and then one thumbnail at a time.
func (q *Queue) readResults() {
	if q.reading.Busy() {
		return
	}
	var unread []batch.Item
	var undrawn *batch.Item
	for _, item := range q.Items {
		switch result := q.results[item.Output]; {
		case item.Status != batch.Done:
		case result == nil || result.seconds != item.Seconds:
			unread = append(unread, item)
		case !result.whole && undrawn == nil:
			undrawn = &item
		}
	}
	if unread == nil && undrawn == nil {
		return
	}
	results := map[string]*Result{}
	maps.Copy(results, q.results)
	q.reading.Submit(func(context.Context) func() {
		for _, item := range unread {
			record, _ := record.Load(record.PathFor(item.Output)) // Without a record, the row shows no figures.
			results[item.Output] = &Result{Record: record, seconds: item.Seconds}
		}
		if unread == nil {
			drawn := *results[undrawn.Output]
			drawn.Thumbnail, _ = viewer.Thumbnail(undrawn.Output, thumbnailPixels) // Any error is reported when the user views the series.
			drawn.whole = true
			results[undrawn.Output] = &drawn
		}
		return func() {
			q.results = results
			q.readResults()
			q.changed()
		}
	})
}

// ResultOf returns the result of a series, which is empty unless the series is done.
func (q *Queue) ResultOf(item batch.Item) Result {
	if result := q.results[item.Output]; result != nil && item.Status == batch.Done {
		return *result
	}
	return Result{}
}
