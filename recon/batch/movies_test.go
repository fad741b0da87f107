package batch

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/unwedge/unwedge/mrcio"
)

// writeMovies saves two noisy frames of each view of a stack in the folder "frames" beside it, with an .mdoc that names them.
func writeMovies(t *testing.T, stack string) {
	views, err := mrcio.Read(stack)
	must(t, err)
	name := stack[:len(stack)-len(".mrc")]
	angles, err := mrcio.ReadAngles(name + ".tlt")
	must(t, err)
	frames := filepath.Join(filepath.Dir(stack), "frames")
	must(t, os.MkdirAll(frames, 0o700))
	random := rand.New(rand.NewPCG(1, 2))
	var mdoc []byte
	for view, angle := range angles {
		movie := &mrcio.Volume{NX: views.NX, NY: views.NY, NZ: 2, Data: slices.Repeat(views.Section(view), 2)}
		for i := range movie.Data {
			movie.Data[i] += float32(random.NormFloat64())
		}
		file := fmt.Sprintf("%s_%03d_%.1f.mrc", filepath.Base(name), view, angle)
		must(t, mrcio.WriteStack(filepath.Join(frames, file), movie, ""))
		mdoc = fmt.Appendf(mdoc, "[ZValue = %d]\nTiltAngle = %g\nSubFramePath = X:\\frames\\%s\n", view, angle, file)
	}
	must(t, os.WriteFile(stack+".mdoc", mdoc, 0o600))
}

func TestASessionOfMoviesIsABatch(t *testing.T) {
	t.Chdir(t.TempDir())
	request := wbpRequest("data", "data/out") // The sums lie where the search looks.
	request.Options.Insist = true
	writeSeries(t, "data/early.mrc")
	run(t, request)
	writeSeries(t, "data/a.mrc", "data/b.mrc")
	for _, stack := range []string{"data/early.mrc", "data/a.mrc", "data/b.mrc"} {
		writeMovies(t, stack)
	}
	must(t, os.Remove("data/b.mrc"))
	run(t, request)
	b, err := Plan(request)
	must(t, err)
	var stacks []string
	for _, item := range b.Items {
		stacks = append(stacks, fmt.Sprint(item.Name, " ", filepath.Base(item.Stack), " ", item.Status == Done))
	}
	slices.Sort(stacks)
	sums, err := filepath.Glob("data/out/unwedge-sums/*/*_EVN.mrc")
	must(t, err)
	want := []string{"a a.mrc.mdoc true", "b b.mrc.mdoc true", "early early.mrc true"}
	if !slices.Equal(stacks, want) || len(sums) != 2 || len(b.Skipped) > 0 {
		t.Errorf("got %q with the sums %q, skipping %v; want %q", stacks, sums, b.Skipped, want)
	}
}
