package session

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"
)

func TestAListingIsFilteredAndSorted(t *testing.T) {
	folder := t.TempDir()
	noon := time.Date(2025, 3, 1, 12, 0, 0, 0, time.UTC)
	for age, name := range []string{"TS_10.mrc", "notes.txt", "TS_2.MRC", ".hidden"} {
		path := filepath.Join(folder, name)
		must(t, os.WriteFile(path, make([]byte, len(name)%9+1), 0o600))
		must(t, os.Chtimes(path, noon, noon.Add(-time.Duration(age)*time.Hour)))
	}
	must(t, os.Mkdir(filepath.Join(folder, "z"), 0o700))
	must(t, os.Mkdir(filepath.Join(folder, "volume.zarr"), 0o700))
	listing, err := List(folder)
	must(t, err)
	if first := listing.Describe(t.Context(), 0); first.Described != 1 || first.Entries[0].Bytes != 1 || listing.Entries[0].Bytes >= 0 {
		t.Errorf("with no patience it gives %+v, from %+v", first, listing)
	}
	listing = listing.Describe(t.Context(), time.Hour)
	mrc := []string{".mrc"}
	for want, arrangement := range map[string]Arrangement{
		"z notes.txt TS_2.MRC TS_10.mrc volume.zarr": {},
		"z TS_10.mrc TS_2.MRC":                       {Extensions: mrc, By: ByDate, Descending: true},
		"z volume.zarr notes.txt TS_10.mrc TS_2.MRC": {By: BySize},
		"TS_10.mrc": {Part: "ts_1"},
	} {
		var names []string
		for _, entry := range listing.Arranged(arrangement) {
			names = append(names, entry.Name)
		}
		if got := strings.Join(names, " "); got != want {
			t.Errorf("%+v gives %s, want %s", arrangement, got, want)
		}
	}
	if counts := listing.Extensions(); !reflect.DeepEqual(counts, map[string]int{".mrc": 2, ".txt": 1, ".zarr": 1}) {
		t.Errorf("the types are %v", counts)
	}
}

// BenchmarkArranging times the part of listing a night's movies that is done on the interface's goroutine.
func BenchmarkArranging(b *testing.B) {
	var listing Listing
	for i := range 20_000 {
		entry := newEntry(fmt.Sprintf("Position_%d.eer", i), false)
		entry.Modified = time.Unix(int64(i*7919%20_000), 0)
		listing.Entries = append(listing.Entries, entry)
	}
	for b.Loop() {
		listing.Extensions()
		listing.Arranged(Arrangement{Part: "pos", By: ByDate})
	}
}
