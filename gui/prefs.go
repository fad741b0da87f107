package gui

import (
	"context"
	"encoding/json"
	"log"
	"os"
	"path/filepath"
	"slices"

	"github.com/unwedge/unwedge/mrcio/safefile"
	"github.com/unwedge/unwedge/recon"
)

const (
	prefsFile    = "settings.json"
	prefsVersion = 1
	maxRecent    = 8

	minWidth, minHeight, maxWindowSide = 640, 480, 16384
)

// preferences holds the window's size, folder and settings, which are remembered between runs.
type preferences struct {
	Version int `json:"version"`

	Width  float32  `json:"width"`
	Height float32  `json:"height"`
	Folder string   `json:"folder"`
	Recent []string `json:"recent"`

	Light  bool `json:"light_theme"`
	Plots  bool `json:"show_plots"`
	Smooth bool `json:"smooth"`
	Invert bool `json:"invert"`

	Filter  recon.Filter `json:"filter"`
	Preset  recon.Preset `json:"preset"`
	Threads int          `json:"threads"`
	Memory  int64        `json:"memory"`
}

func defaultPrefs() preferences {
	return preferences{
		Version: prefsVersion, Width: 1280, Height: 720, Smooth: true, Filter: recon.FilterIMOD, Preset: recon.PresetStandard,
	}
}

// configPath returns the path of a file in this user's configuration folder, or is empty if the user has no home.
func configPath(name string) string {
	folder, err := os.UserConfigDir()
	if err != nil {
		return ""
	}
	return filepath.Join(folder, "unwedge", name)
}

// loadPrefs reads the settings. Whatever is missing or damaged takes its default,
// since a bad settings file must never keep the window from opening.
func loadPrefs(path string) preferences {
	prefs, usual := defaultPrefs(), defaultPrefs()
	text, err := os.ReadFile(path)
	if err == nil {
		err = json.Unmarshal(text, &prefs) // This reads the version even if another field has changed its type.
	}
	if err != nil || prefs.Version > prefsVersion {
		usual.Version = max(prefs.Version, prefsVersion)
		return usual
	}
	prefs.Version = prefsVersion
	if prefs.Width < minWidth || prefs.Height < minHeight || max(prefs.Width, prefs.Height) > maxWindowSide {
		prefs.Width, prefs.Height = usual.Width, usual.Height
	}
	if prefs.Filter == "" || prefs.Preset == "" || prefs.Settings().Check() != nil {
		prefs.Keep(usual.Settings())
	}
	prefs.Recent = prefs.Recent[:min(len(prefs.Recent), maxRecent)]
	return prefs
}

// Save writes the settings, unless the file belongs to a newer version.
func (p preferences) Save(path string) error {
	if path == "" || p.Version > prefsVersion {
		return nil
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	return safefile.WriteJSON(path, p)
}

// Settings returns the remembered part of the reconstruction's settings.
func (p preferences) Settings() recon.Settings {
	return recon.Settings{Filter: p.Filter, Preset: p.Preset, Threads: p.Threads, Memory: p.Memory}
}

// Keep remembers those settings that don't depend on the data.
func (p *preferences) Keep(settings recon.Settings) {
	p.Filter, p.Preset, p.Threads, p.Memory = settings.Filter, settings.Preset, settings.Threads, settings.Memory
}

// AddRecent puts a file first among the recent ones, and makes its folder the current one.
func (p *preferences) AddRecent(path string) {
	others := slices.DeleteFunc(slices.Clone(p.Recent), func(other string) bool { return other == path })
	p.Recent = append([]string{path}, others[:min(len(others), maxRecent-1)]...)
	p.Folder = filepath.Dir(path)
}

func (w *window) remember(path string) {
	w.showQueue = false
	w.prefs.AddRecent(path)
	current := w.currentPrefs()
	w.remembering.Submit(func(context.Context) func() {
		savePrefs(current)
		return nil
	})
}

func (w *window) currentPrefs() preferences {
	size := w.Canvas().Size()
	w.prefs.Width, w.prefs.Height = size.Width, size.Height
	w.prefs.Smooth, w.prefs.Invert = w.view.Smooth, w.view.Shading.Invert
	w.prefs.Keep(w.session.Settings)
	return w.prefs
}

func savePrefs(current preferences) {
	if err := current.Save(configPath(prefsFile)); err != nil {
		log.Println("settings will not be remembered:", safefile.Printable(err.Error()))
	}
}
