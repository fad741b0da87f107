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

// A thumbnail's XY and XZ fit within these sizes in pixels, which are enough for the largest rows.
var xyPixels, xzPixels = image.Pt(256, 256), image.Pt(384, 256)

// Result is what the queue shows of a finished series. Each part is nil until it has been read, or if it can't be.
type Result struct {
	Record    *recon.Record
	Thumbnail *viewer.Thumbnail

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
			// Any error is reported when the user views the series.
			if thumbnail, err := viewer.ReadThumbnail(undrawn.Output, xyPixels, xzPixels); err == nil {
				drawn.Thumbnail = &thumbnail
			}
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

// resultOf returns the result of a series, which is empty unless the series is done.
func (q *Queue) resultOf(item batch.Item) Result {
	if result := q.results[item.Output]; result != nil && item.Status == batch.Done {
		return *result
	}
	return Result{}
}
