package queue

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/unwedge/unwedge/gui/internal/worker"
	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon"
	"github.com/unwedge/unwedge/recon/batch"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestTheQueueCarriesOnPastAStopAndABadSeries(t *testing.T) {
	simulation, folder := recon.DefaultSimulation(), t.TempDir()
	simulation.NX, simulation.NY, simulation.NZ = 16, 16, 16
	series, _, err := recon.Simulate(t.Context(), simulation)
	must(t, err)
	var angles []byte
	for _, angle := range series.Angles {
		angles = fmt.Appendln(angles, angle)
	}
	for _, name := range []string{"a", "b", "c"} {
		stem := filepath.Join(folder, name)
		must(t, errors.Join(mrcio.Write(stem+".mrc", series.Views, ""), os.WriteFile(stem+".tlt", angles, 0o644)))
	}
	must(t, os.Truncate(filepath.Join(folder, "b.mrc"), 2000))

	calls := make(chan func(), 1<<10)
	pool := worker.NewPool(func(call func()) { calls <- call }, func(err error) { t.Error(err) })
	settle := func() {
		for !pool.Idle() {
			(<-calls)()
		}
	}
	q := New(pool, func() {})
	q.Configure(func(request *batch.Request) { request.Settings.Method = recon.MethodWBP })
	q.Add(folder)
	settle()
	if _, err := os.Stat(q.Request.Folder); q.Count(batch.Waiting) != 3 || err == nil {
		t.Fatalf("it lists %v (%v), or made its folder before the start", q.Items, q.Problem)
	}
	q.Start()
	q.Stop()
	settle()
	if q.Running || q.Problem != nil {
		t.Fatalf("a stop left it running, or with %v", q.Problem)
	}
	q.Start()
	settle()
	if q.Count(batch.Done) != 2 || q.Items[1].Status != batch.Failed || q.Problem != nil {
		t.Errorf("it ended with %+v (%v)", q.Items, q.Problem)
	}
	_, err = os.Stat(filepath.Join(q.Request.Folder, "contact_sheet.png"))
	must(t, err)
}

func TestAStopBeforeTheListingEndsIsNotLost(t *testing.T) {
	calls := make(chan func(), 1<<10)
	pool := worker.NewPool(func(call func()) { calls <- call }, func(err error) { t.Error(err) })
	q := New(pool, func() {})
	q.Add(t.TempDir())
	q.Items = []batch.Item{{Name: "listed earlier"}}
	q.Start()
	q.Stop()
	for !pool.Idle() {
		(<-calls)()
	}
	if q.Running {
		t.Error("the queue never stopped")
	}
}

func TestResultsGoIntoAFolderWithADotInItsName(t *testing.T) {
	folder := filepath.Join(t.TempDir(), "2026.03.14")
	must(t, os.Mkdir(folder, 0o755))
	pool := worker.NewPool(func(func()) {}, func(error) {})
	q := New(pool, func() {})
	q.Add(folder)
	<-pool.Close()
	if filepath.Dir(q.Request.Folder) != folder {
		t.Errorf("they go to %s", q.Request.Folder)
	}
}

func TestVersion1Opens(t *testing.T) {
	stored, err := readStored("testdata/version1/queue.json")
	const kept, rejected = "testdata/night/TS_2.mrc", "testdata/night/TS_9.mrc"
	decided, decisionsErr := readDecisions(string(stored.Folder), []batch.Item{{Stack: kept}, {Stack: rejected}})
	if err := errors.Join(err, decisionsErr); err != nil || stored.Options.Bin != 2 || stored.Own[0].Thickness != 10 ||
		decided.stored[kept].Decision != batch.Keep || decided.stored[rejected].Decision != batch.Reject {
		t.Errorf("it read %+v and %v (%v)", stored, decided, err)
	}
}
