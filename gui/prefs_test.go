package gui

import (
	"os"
	"path/filepath"
	"reflect"
	"testing"
)

func TestPrefsOfVersion1Open(t *testing.T) {
	want := preferences{
		Version: 1, Width: 1500, Height: 900, Folder: "/data", Recent: []string{"/data/TS_01.st"},
		Light: true, Plots: true, Invert: true, Filter: "hamming", Preset: "best", Threads: 3, Memory: 8 << 30,
	}
	path := filepath.Join(t.TempDir(), "new", "settings.json")
	if err := loadPrefs("testdata/version1.json").Save(path); err != nil {
		t.Fatal(err)
	}
	if got := loadPrefs(path); !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestBadSettingsGiveTheDefaults(t *testing.T) {
	path := filepath.Join(t.TempDir(), "settings.json")
	for _, text := range []string{
		"", "{", `{"width": 1e9}`, `{"filter": "none"}`, `{"version": 2, "width": 2000}`, `{"version": 2, "width": "wide"}`,
	} {
		if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
		got := loadPrefs(path)
		got.Version = prefsVersion
		if !reflect.DeepEqual(got, defaultPrefs()) {
			t.Errorf("%s gives %+v", text, got)
		}
	}
	if err := loadPrefs(path).Save(path); err != nil || loadPrefs(path).Version != 2 {
		t.Errorf("a newer version's file was replaced (%v)", err)
	}
}
