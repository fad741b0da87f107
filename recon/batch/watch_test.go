package batch

import (
	"context"
	"errors"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/unwedge/unwedge/recon"
	"github.com/unwedge/unwedge/recon/record"
)

// watching is a watch that runs beside a test.
type watching struct {
	t     *testing.T
	news  chan string // "NAME STATUS" at each change, each new warning, and "idle"
	heard []string
	stop  func()
}

func startWatch(t *testing.T, request Request, watcher Watcher) *watching {
	watch, err := NewWatch(request, 5*time.Millisecond)
	must(t, err)
	w := &watching{t: t, news: make(chan string, 1000)}
	var before []string
	watcher.OnList = func(b *Batch) {
		now := slices.Clone(b.Warnings)
		for _, item := range b.Items {
			now = append(now, item.Name+" "+item.StatusWord())
		}
		for _, news := range now {
			if !slices.Contains(before, news) {
				w.news <- news
			}
		}
		before = now
	}
	watcher.OnIdle = func(*Batch) { w.news <- "idle" }
	ctx, cancel := context.WithCancel(t.Context())
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		if err := watch.Run(ctx, watcher); !errors.Is(err, context.Canceled) {
			t.Errorf("the watch ended with %v", err)
		}
	}()
	w.stop = func() {
		cancel()
		<-ended
	}
	t.Cleanup(w.stop)
	return w
}

// await waits for each piece of news in turn.
func (w *watching) await(wanted ...string) {
	w.t.Helper()
	for len(wanted) > 0 {
		select {
		case news := <-w.news:
			w.heard = append(w.heard, news)
			if strings.Contains(news, wanted[0]) {
				wanted = wanted[1:]
			}
		case <-time.After(time.Minute):
			w.t.Fatalf("%q never came, after %q", wanted[0], w.heard)
		}
	}
}

func (w *watching) expectWork(want ...string) {
	w.t.Helper()
	isNoWork := func(news string) bool {
		return !strings.HasSuffix(news, " running") && !strings.HasSuffix(news, " refining")
	}
	if got := slices.DeleteFunc(slices.Clone(w.heard), isNoWork); !slices.Equal(got, want) {
		w.t.Errorf("the work was %q; want %q", got, want)
	}
}

// deliver moves a folder of whole series into the folder "data".
func deliver(t *testing.T, names ...string) {
	for _, name := range names {
		writeSeries(t, "coming/"+name+".mrc")
	}
	must(t, os.MkdirAll("data", 0o700))
	must(t, os.Rename("coming", "data/"+names[0]))
}

func TestFirstResultsComeBeforeRefinement(t *testing.T) {
	t.Chdir(t.TempDir())
	request := Request{Inputs: []string{"data"}, Folder: "out", FitCount: 1}
	request.Settings = recon.Settings{Preset: recon.PresetQuick, Steps: 4, Patch: 8, Channels: 2, Depth: 1, Batch: 1}
	deliver(t, "a")
	fitting, goOn := make(chan []string, 9), make(chan struct{})
	w := startWatch(t, request, Watcher{OnFit: func(names []string) {
		fitting <- names
		select {
		case <-goOn:
		case <-t.Context().Done():
		}
	}})
	w.await("a instant")
	<-fitting
	table, err := os.ReadFile("out/results.csv")
	must(t, err)
	if !strings.Contains(string(table), "\na,instant,") {
		t.Errorf("the table is:\n%s", table)
	}
	must(t, os.WriteFile("out/decisions.json", []byte(`{"version": 1, "reject": ["../data/a/a.mrc"]}`), 0o600))
	deliver(t, "b")
	w.await("b waiting")
	close(goOn)
	w.await("b instant", "b done", "idle")
	w.stop()
	w.expectWork("a running", "b running", "b refining")
	if len(fitting) != 1 || !slices.Equal(<-fitting, []string{"b"}) {
		t.Error("the first fit didn't give way, or the second took the rejected series")
	}
	for name, preset := range map[string]recon.Preset{"a": recon.PresetInstant, "b": recon.PresetQuick} {
		made, err := record.Load("out/" + name + "_ddw.json")
		must(t, err)
		if p := made.Provenance; p.Settings.Preset != preset || (p.Model == "") != (preset == recon.PresetInstant) {
			t.Errorf("%s was made with %+v", name, p)
		}
	}

	must(t, os.Remove("out/decisions.json"))
	b, err := Plan(request)
	must(t, err)
	if !b.Items[0].Instant || b.CountDue() != 1 {
		t.Errorf("a later batch finds %+v", b.Items)
	}
	must(t, b.Run(t.Context(), Watcher{}))
	if b, err = Load("out"); err != nil || b.CountDue() != 0 {
		t.Errorf("a batch that doesn't watch left the instant result (%v)", err)
	}
}

func TestAWatchFollowsChangesAndOutlastsItsFolder(t *testing.T) {
	t.Chdir(t.TempDir())
	deliver(t, "a", "b")
	must(t, os.Truncate("data/a/b.mrc", 2000))
	w := startWatch(t, wbpRequest("data", "data/out"), Watcher{})
	w.await("a done", "b failed", "idle")
	must(t, os.Rename("data", "away"))
	w.await("cannot search")
	must(t, os.Rename("away", "data"))
	deliver(t, "c")
	w.await("c done", "idle")
	writeSeries(t, "mended.mrc")
	must(t, os.Rename("mended.mrc", "data/a/b.mrc"))
	w.await("b done", "idle")
	angles, err := os.ReadFile("data/a/a.tlt")
	must(t, err)
	must(t, os.WriteFile("a.rawtlt", angles, 0o600))
	must(t, os.Rename("a.rawtlt", "data/a/a.rawtlt")) // An empty file must not be seen, however slow the machine is.
	w.await("a arriving", "a done")
	w.expectWork("a running", "b running", "c running", "b running", "a running")
}

func TestASeriesThatChangesAtWorkLeavesNoResult(t *testing.T) {
	t.Chdir(t.TempDir())
	deliver(t, "a")
	watch, err := NewWatch(wbpRequest("data", "out"), time.Nanosecond)
	must(t, err)
	defer watch.unlock()
	watch.board.see(watch.lookout.look(newFinder(watch.batch.plan)))
	// Nothing looks at the folder during this step, as when the change comes between two looks.
	_, err = watch.step(t.Context(), Watcher{OnProgress: func(recon.Progress) { must(t, os.WriteFile("data/a/a.xf", nil, 0o600)) }})
	if !errors.Is(err, context.Canceled) || watch.batch.Items[0].Status != Interrupted || exists("out/a_wbp.mrc") {
		t.Errorf("%v, with %+v", err, watch.batch.Items)
	}
}

func TestFailuresOfVersion1Load(t *testing.T) {
	if got := readFailures("testdata/failures1.json"); !slices.Equal(got.Attempts, []string{"5d1c0a7be3f29a44"}) {
		t.Errorf("it read %+v", got)
	}
}

func TestMoviesStayOneSeriesWhenTheirMdocComesLate(t *testing.T) {
	t.Chdir(t.TempDir())
	writeSeries(t, "coming/a.mrc")
	writeMovies(t, "coming/a.mrc")
	must(t, os.Mkdir("data", 0o700))
	must(t, os.Rename("coming/frames", "data/frames"))
	request := wbpRequest("data", "out")
	request.Options.Insist = true
	w := startWatch(t, request, Watcher{})
	w.await("a done", "idle")
	must(t, os.Rename("coming/a.mrc.mdoc", "data/a.mrc.mdoc"))
	w.await("a arriving", "a done")
	w.stop()
	w.expectWork("a running", "a running")
	b, err := Load("out")
	must(t, err)
	if all := b.allItems(); len(all) != 1 || all[0].Status != Done {
		t.Errorf("the folder holds %+v", all)
	}
}
