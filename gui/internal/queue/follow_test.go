package queue

import (
	"path/filepath"
	"testing"
	"time"

	"github.com/unwedge/unwedge/gui/internal/worker"
	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon"
	"github.com/unwedge/unwedge/recon/batch"
)

func TestARememberedQueueFollowsAnEmptyFolder(t *testing.T) {
	calls := make(chan func(), 1<<10)
	pool := worker.NewPool(func(call func()) { calls <- call }, func(err error) { t.Error(err) })
	until := func(isReached func() bool) {
		t.Helper()
		for !isReached() {
			select {
			case call := <-calls:
				call()
			case <-time.After(time.Minute):
				t.Fatal("the queue stands still")
			}
		}
	}
	folder, kept := t.TempDir(), filepath.Join(t.TempDir(), "queue.json")
	before := New(pool, func() {})
	before.KeepIn(kept)
	before.Configure(func(request *batch.Request) {
		request.Settings.Method = recon.MethodWBP
		request.Follow = true
	})
	before.Add(folder)
	until(pool.Idle)

	q := New(pool, func() {})
	q.settle = 5 * time.Millisecond
	q.KeepIn(kept)
	until(pool.Idle)
	if q.Problem != nil || !q.CanStart() {
		t.Fatalf("it can't start on an empty folder (%v)", q.Problem)
	}
	q.Start()
	simulation := recon.DefaultSimulation()
	simulation.NX, simulation.NY, simulation.NZ = 16, 8, 16
	series, _, err := recon.Simulate(t.Context(), simulation)
	must(t, err)
	must(t, mrcio.WriteStack(filepath.Join(folder, "a.mrc"), series.Views, ""))
	must(t, mrcio.WriteAngles(filepath.Join(folder, "a.tlt"), series.Angles))
	until(func() bool { return q.Count(batch.Done) == 1 && q.resultOf(q.Items[0]).Record != nil })
	q.Reviews.Decide(batch.Reject, q.Items[0].Stack)
	if !q.Running || q.DecisionOf(q.Items[0]) != batch.Reject {
		t.Error("it has stopped following, or the new series can't be rejected")
	}
	q.Stop()
	until(pool.Idle)
	if q.Running || q.Problem != nil || q.Count(batch.Done) != 1 {
		t.Errorf("a stop left %+v (%v)", q.Items, q.Problem)
	}
}

func TestAQueueOfVersion2Opens(t *testing.T) {
	stored, err := readStored("testdata/version2/queue.json")
	if err != nil || !stored.Follow || stored.Options.Bin != 2 || stored.Settings.Preset != recon.PresetQuick {
		t.Errorf("it read %+v (%v)", stored, err)
	}
}
