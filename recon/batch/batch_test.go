package batch

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon"
	"github.com/unwedge/unwedge/recon/record"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// writeSeries saves a tiny series under each name, with its angles.
func writeSeries(t *testing.T, stacks ...string) {
	simulation := recon.DefaultSimulation()
	simulation.NX, simulation.NY, simulation.NZ = 16, 8, 16
	series, _, err := recon.Simulate(t.Context(), simulation)
	must(t, err)
	for _, stack := range stacks {
		must(t, os.MkdirAll(filepath.Dir(stack), 0o700))
		must(t, mrcio.WriteStack(stack, series.Views, ""))
		must(t, mrcio.WriteAngles(strings.TrimSuffix(stack, ".mrc")+".tlt", series.Angles))
	}
}

func wbpRequest(input, folder string) Request {
	return Request{Inputs: []string{input}, Folder: folder, Settings: recon.Settings{Method: recon.MethodWBP}}
}

// run does a request, and returns the names of the series that it worked on.
func run(t *testing.T, request Request) (names []string) {
	t.Helper()
	b, err := Plan(request)
	must(t, err)
	must(t, b.Run(t.Context(), Watcher{OnItem: func(_ int, item Item) {
		if item.Status == Done {
			names = append(names, item.Name)
		}
	}}))
	return names
}

func TestOnlyWhatIsDueIsDone(t *testing.T) {
	t.Chdir(t.TempDir())
	request := wbpRequest("data", "data/out") // The results lie where the search looks.
	expect := func(after string, want ...string) {
		t.Helper()
		if got := run(t, request); !slices.Equal(got, want) {
			t.Errorf("after %s, did %q; want %q", after, got, want)
		}
	}
	writeSeries(t, "data/a/TS.mrc", "data/b/TS.mrc", "data/c.mrc")
	expect("nothing", "c", "a_TS", "b_TS")
	expect("a whole run")
	writeSeries(t, "data/a/c.mrc")
	expect("a new series with a name in use", "a_c")
	must(t, os.Remove("data/out/b_TS_wbp.mrc"))
	expect("a deletion", "b_TS")
	must(t, os.Rename("data", "moved"))
	request = wbpRequest("moved", "moved/out")
	expect("a move")

	request.Settings.Filter = recon.FilterHamming
	if _, err := Preview(request); !errors.Is(err, ErrOtherSettings) {
		t.Errorf("other settings gave %v", err)
	}
	request.Redo = true
	expect("a call to redo", "c", "a_TS", "a_c", "b_TS")
}

func TestWhatBelongsToOneSeriesStaysWithIt(t *testing.T) {
	t.Chdir(t.TempDir())
	writeSeries(t, "data/1.mrc", "data/2.mrc")
	request := wbpRequest("data", "out")
	request.Options.PixelSize = 4
	run(t, request)
	request.Own = map[string]Own{"data/2.mrc": {Options: recon.OpenOptions{Bin: 2}, Exclude: []int{3}, FlipAngles: new(true)}}
	if got := run(t, request); !slices.Equal(got, []string{"2"}) {
		t.Errorf("settings for one series did %q", got)
	}
	request.Own, request.Again = nil, []string{"data/2.mrc"}
	if got := run(t, request); !slices.Equal(got, []string{"2"}) {
		t.Errorf("a call to do one again did %q", got)
	}
	for name, own := range map[string]bool{"1": false, "2": true} {
		record, err := record.Load("out/" + name + "_wbp.json")
		must(t, err)
		if s := record.Settings; s.FlipAngles != own || (len(s.Exclude) == 1) != own ||
			record.VoxelSize != map[bool]float64{false: 4, true: 8}[own] {
			t.Errorf("series %s was made with %+v at %g Å", name, s, record.VoxelSize)
		}
	}
}

func TestAStoppedBatchCarriesOn(t *testing.T) {
	t.Chdir(t.TempDir())
	writeSeries(t, "data/1.mrc", "data/2.mrc", "data/3.mrc")
	b, err := Plan(wbpRequest("data", "out"))
	must(t, err)
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	err = b.Run(ctx, Watcher{OnItem: func(index int, _ Item) {
		if index == 1 {
			stop()
		}
	}})
	if !errors.Is(err, context.Canceled) || b.Items[1].Status != Interrupted {
		t.Errorf("%v, with %+v", err, b.Items)
	}
	if got := run(t, wbpRequest("data", "out")); !slices.Equal(got, []string{"2", "3"}) {
		t.Errorf("the second run did %q", got)
	}
}

func TestEachStoredVersionLoads(t *testing.T) {
	folder := t.TempDir()
	must(t, os.CopyFS(filepath.Join(folder, ".unwedge"), os.DirFS("testdata/v1")))
	must(t, os.WriteFile(filepath.Join(folder, "good_wbp.mrc"), nil, 0o600))
	b, err := Load(folder)
	must(t, err)
	if len(b.Items) != 2 || b.Items[0].Status != Failed || !strings.Contains(b.Items[0].Problem, "cut off") || b.Items[1].Status != Done ||
		b.plan.Settings.Thickness != 12 || b.plan.Options.PixelSize != 10 {
		t.Errorf("%+v", b)
	}
	for text, cause := range map[string]string{`{"version": 3}`: "newer", `{"version": 1, "sta`: "damaged", `{"version": 1}`: "damaged"} {
		must(t, os.WriteFile(b.plan.folder.planPath(), []byte(text), 0o600))
		if _, err := Load(folder); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("%s gave %v", text, err)
		}
	}
}

func FuzzLoad(f *testing.F) {
	seed, err := os.ReadFile("testdata/v1/plan.json")
	must(f, err)
	f.Add(seed)
	f.Add([]byte(`{"version": 1, "fitCount": 1, "stacks": ["a"], "names": {"a": "../a"}}`))
	f.Fuzz(func(t *testing.T, text []byte) {
		empty := outputFolder(t.TempDir())
		must(t, os.Mkdir(empty.statePath(""), 0o700))
		must(t, os.WriteFile(empty.planPath(), text, 0o600))
		b, err := Load(string(empty))
		if err != nil {
			return
		}
		for _, item := range b.Items {
			if !strings.HasPrefix(item.Output, b.Folder+string(filepath.Separator)) {
				t.Errorf("%s lies outside the folder", item.Output)
			}
		}
	})
}

func TestNamesAreDistinctAndStay(t *testing.T) {
	stacks := rapid.SliceOfDistinct(rapid.StringMatching(`(\.\./)?([ab]/)?(a_)?[tT](_2)?\.(st|mrc)`), rapid.ID)
	folder := outputFolder(t.TempDir())
	for seed := range 200 {
		all := stacks.Example(seed)
		earlier := folder.nameAll(all[:len(all)/2], nil)
		names, taken := folder.nameAll(all, earlier), map[string]bool{}
		for _, stack := range all {
			name := names[stack]
			if old, ok := earlier[stack]; ok && old != name || !filepath.IsLocal(name) || taken[strings.ToLower(name)] {
				t.Fatalf("%s is named %q in %v, after %v", stack, name, names, earlier)
			}
			taken[strings.ToLower(name)] = true
		}
	}
}
