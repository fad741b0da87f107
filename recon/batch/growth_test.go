package batch

import (
	"context"
	"fmt"
	"os"
	"runtime"
	"testing"
	"time"
)

// allocationsOfTenSeries stands for their cost, in a batch whose series all lie in one folder.
func allocationsOfTenSeries(t *testing.T, count int) uint64 {
	t.Chdir(t.TempDir())
	writeSeries(t, "one.mrc")
	must(t, os.Mkdir("data", 0o700))
	for i := range count {
		must(t, os.Link("one.tlt", fmt.Sprintf("data/%d.tlt", i)))
		must(t, os.Link("one.mrc", fmt.Sprintf("data/%d.mrc", i)))
	}
	must(t, os.Chtimes("data", time.Time{}, time.Now().Add(-time.Hour)))
	request := wbpRequest("data", "out")
	request.Settings.Thickness = 2
	b, err := Plan(request)
	must(t, err)
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	var first, last runtime.MemStats
	err = b.Run(ctx, Watcher{OnItem: func(index int, item Item) {
		if item.Status == Done && index == 0 {
			runtime.ReadMemStats(&first)
		} else if item.Status == Done && index == 10 {
			runtime.ReadMemStats(&last)
			stop()
		}
	}})
	if last.Mallocs == 0 {
		t.Fatal(err)
	}
	return last.Mallocs - first.Mallocs
}

func TestASeriesCostsNoMoreInALongBatch(t *testing.T) {
	short, long := allocationsOfTenSeries(t, 12), allocationsOfTenSeries(t, 400)
	if 2*long > 3*short {
		t.Errorf("ten series of 12 make %d allocations, and ten of 400 make %d", short, long)
	}
}
