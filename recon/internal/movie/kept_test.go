package movie

import (
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"testing"
	"time"

	"github.com/unwedge/unwedge/recon/locate"
)

func TestSumsAreKeptWhileTheyAreCurrent(t *testing.T) {
	s := newMicroscope(t)
	s.frames = 2
	source, options := s.film(), Options{}
	source.Gains = []string{s.saveGain("gain.mrc", 0, false)}
	folder := Folder(t.TempDir(), source.Name)
	keep := func() *Sums { return must(must(Inspect(source)).Keep(t.Context(), folder, nil, options)) }
	first := keep()
	must(0, os.Chtimes(source.Paths[0], time.Now(), time.Now().Add(time.Hour)))
	if again := keep(); first.Reused || !again.Reused || !reflect.DeepEqual(again.Report, first.Report) {
		t.Errorf("the first run gave %+v, and the second %+v", first, again)
	}
	for _, test := range []struct {
		name   string
		change func()
	}{
		{"another gain", func() { s.saveGain("gain.mrc", 2, false) }},
		{"other movies", func() { s.dose++; s.film() }},
		{"another order", func() { slices.Reverse(source.Paths) }},
		{"a lost movie", func() { must(0, os.Remove(source.Paths[1])) }},
		{"a cut-off half", func() { must(0, os.Truncate(first.Odd, 2000)) }},
		{"insisting", func() { options.Insist = true }},
		{"a damaged index", func() { must(0, os.Truncate(filepath.Join(folder, locate.SumsIndex), 50)) }},
	} {
		test.change()
		if keep().Reused || !keep().Reused {
			t.Errorf("after %s, the sums were not made exactly once", test.name)
		}
	}
	if found := locate.Survey(folder); len(found) > 0 {
		t.Errorf("a search for tilt series found %v", found)
	}
}

func TestAnIndexOfVersion1IsRead(t *testing.T) {
	kept := readIndex("testdata")
	want := Report{
		Sources: []Use{{"/data/gain.mrc", "the gain reference"}}, Damaged: []int{1}, Scale: 64, ExcerptBinning: 4,
		Drifts: [][][2]float64{{{1, -2}, {-1, 2}}, nil},
	}
	if !reflect.DeepEqual(kept.Report, want) || KeptStamps("testdata")[0].Bytes != 4096 || len(kept.Stacks) != 1 {
		t.Errorf("got %+v", kept)
	}
}

func TestTheCacheHoldsTheLatestSeries(t *testing.T) {
	cache := t.TempDir()
	for age, name := range []string{"f", "a", "e", "b", "d", "c"} {
		path := filepath.Join(cache, name, locate.SumsIndex)
		must(0, os.Mkdir(filepath.Dir(path), 0o777))
		must(0, os.WriteFile(path, nil, 0o666))
		must(0, os.Chtimes(path, time.Time{}, time.Now().Add(-time.Duration(age)*time.Hour)))
	}
	must(0, os.Mkdir(filepath.Join(cache, "other"), 0o777))
	pruneCache(cache)
	left := ""
	for _, entry := range must(os.ReadDir(cache)) {
		left += entry.Name() + " "
	}
	if left != "a b e f other " {
		t.Errorf("%s were left", left)
	}
}
