package batch

import (
	"fmt"
	"os"
	"slices"
	"testing"
	"time"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon"
)

var tonight = time.Date(2026, 3, 14, 22, 0, 0, 0, time.UTC)

// writeViews saves a stack with so many views, none of which is blank.
func writeViews(t *testing.T, path string, views int) {
	must(t, mrcio.WriteStack(path, &mrcio.Volume{NX: 8, NY: 8, NZ: views, Data: slices.Repeat([]float32{1, 2}, 32*views)}, ""))
}

// writeMdoc saves the .mdoc of a series that took a view each minute from the start, and a movie of each.
func writeMdoc(t *testing.T, name string, views int, start time.Time) {
	var text []byte
	for view := range views {
		text = fmt.Appendf(text, "[ZValue = %d]\nTiltAngle = %d\nSubFramePath = X:\\%s_frames%d.mrc\nDateTime = %s\n",
			view, 3*view-9, name, view, start.Add(time.Duration(view)*time.Minute).Format("02-Jan-2006  15:04:05"))
	}
	must(t, os.WriteFile(name+".mrc.mdoc", text, 0o600))
}

func acquire(t *testing.T, name string, views int, start time.Time) {
	writeViews(t, name+".mrc", views)
	writeMdoc(t, name, views, start)
}

func TestHowLongASeriesMustStayUnchanged(t *testing.T) {
	const settle, pause, threeViews = 30 * time.Second, 10 * time.Minute, 3 * time.Minute
	lastYear := tonight.AddDate(-1, 0, 0)
	writeMovies := func(t *testing.T, count int) {
		for view := range count {
			writeViews(t, fmt.Sprintf("a_frames%d.mrc", view), 2)
		}
	}
	for _, test := range []struct {
		name string
		// write makes the series "a" and any others. It calls look where the watch sees them unfinished.
		write func(t *testing.T, look func())
		want  time.Duration
	}{
		{"an old series", func(t *testing.T, _ func()) { acquire(t, "a", 7, lastYear) }, settle},
		{"a stack with its angles", func(t *testing.T, _ func()) { writeSeries(t, "a.mrc") }, settle},
		{"tonight's last series", func(t *testing.T, _ func()) { acquire(t, "a", 7, tonight) }, pause + threeViews},
		{"a date with the year first", func(t *testing.T, _ func()) {
			acquire(t, "a", 7, tonight.AddDate(-12, 0, 12))
		}, pause + threeViews},
		{"a recording with a wrong clock", func(t *testing.T, look func()) {
			acquire(t, "a", 6, lastYear)
			look()
			acquire(t, "a", 7, lastYear)
		}, pause + threeViews},
		{"the first views of such a recording", func(t *testing.T, _ func()) { acquire(t, "a", 2, lastYear) }, pause + threeViews},
		{"a series before the next", func(t *testing.T, _ func()) {
			acquire(t, "a", 7, tonight)
			acquire(t, "b", 3, tonight.Add(8*time.Minute))
		}, settle},
		{"series that take turns", func(t *testing.T, _ func()) {
			acquire(t, "a", 7, tonight)
			acquire(t, "b", 7, tonight.Add(20*time.Second))
		}, pause + threeViews},
		{"a series as long as the one before", func(t *testing.T, _ func()) {
			acquire(t, "b", 7, tonight.Add(-time.Hour))
			acquire(t, "a", 7, tonight)
		}, threeViews},
		{"a series shorter than the one before", func(t *testing.T, _ func()) {
			acquire(t, "b", 8, tonight.Add(-time.Hour))
			acquire(t, "a", 7, tonight)
		}, pause + threeViews},
		{"an .mdoc that is behind", func(t *testing.T, _ func()) {
			acquire(t, "a", 6, lastYear)
			writeViews(t, "a.mrc", 7)
		}, pause},
		{"a stack that is cut off", func(t *testing.T, _ func()) {
			acquire(t, "a", 7, lastYear)
			must(t, os.Truncate("a.mrc", 2000))
		}, pause},
		{"a stack that has only its size", func(t *testing.T, _ func()) {
			acquire(t, "a", 7, lastYear)
			must(t, os.Truncate("a.mrc", 2000))
			must(t, os.Truncate("a.mrc", 1024+7*256))
		}, pause},
		{"all movies", func(t *testing.T, _ func()) {
			writeMdoc(t, "a", 7, lastYear)
			writeMovies(t, 7)
		}, settle},
		{"a movie to come", func(t *testing.T, _ func()) {
			writeMdoc(t, "a", 7, lastYear)
			writeMovies(t, 6)
		}, pause},
		{"a movie to come beside the stack", func(t *testing.T, _ func()) {
			acquire(t, "a", 7, lastYear)
			writeMovies(t, 6)
		}, pause},
		{"a movie that is cut off", func(t *testing.T, _ func()) {
			writeMdoc(t, "a", 7, lastYear)
			writeMovies(t, 7)
			must(t, os.Truncate("a_frames2.mrc", 1200))
		}, pause},
		{"a gain to come", func(t *testing.T, _ func()) {
			writeMdoc(t, "a", 7, lastYear)
			text, err := os.ReadFile("a.mrc.mdoc")
			must(t, err)
			must(t, os.WriteFile("a.mrc.mdoc", append([]byte("GainReference = CountRef.dm4\n"), text...), 0o600))
			writeMovies(t, 7)
		}, pause},
	} {
		t.Run(test.name, func(t *testing.T) {
			t.Chdir(t.TempDir())
			folder, err := os.Getwd()
			must(t, err)
			watched := arrivals{settle: DefaultSettle}
			isComplete := func(after time.Duration) bool {
				stacks, err := newFinder(&plan{folder: outputFolder(folder)}).findSeries([]string{"."})
				must(t, err)
				var files []seriesFiles
				for _, stack := range stacks {
					files = append(files, filesOf(stack, recon.OpenOptions{}))
				}
				return watched.look(files, tonight.Add(after))[0].isComplete
			}
			test.write(t, func() { isComplete(-time.Minute) })
			if isComplete(0) || isComplete(test.want-time.Second) || !isComplete(test.want) {
				t.Errorf("it isn't taken after just %v: %+v", test.want, watched.known)
			}
		})
	}
}
