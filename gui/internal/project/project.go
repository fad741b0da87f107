// Package project reads and writes project files: JSON that names the data, the
// settings and the result of a window.
package project

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/unwedge/unwedge/mrcio/safefile"
	"github.com/unwedge/unwedge/recon"
)

// Extension ends the name of a project file.
const Extension = ".unwedge"

const (
	format   = "unwedge project"
	version  = 1
	maxBytes = 16 << 20
)

// Project is a project file's contents, with absolute paths.
type Project struct {
	Input    *Input         `json:"input,omitempty"`
	Settings recon.Settings `json:"settings"`
	Mask     string         `json:"mask,omitempty"`
	Model    string         `json:"model,omitempty"`
	Volumes  []Volume       `json:"volumes,omitempty"`
	Result   *Result        `json:"result,omitempty"`
}

// Input says which files to reconstruct from, and how to read them. The zero value is the demo.
type Input struct {
	Path    string            `json:"path,omitempty"`
	Options recon.OpenOptions `json:"options"`
	// Tomograms is set if Path, and Options.OddPath if there is one, are tomograms.
	Tomograms *recon.TomogramOptions `json:"tomograms,omitempty"`
}

// Volume is a file that was open for viewing.
type Volume struct {
	Path  string `json:"path"`
	Truth bool   `json:"truth,omitempty"`
}

// stored has paths relative to its folder. It names that folder too, in case it
// moves and the data don't.
type stored struct {
	Format  string `json:"format"`
	Version int    `json:"version"`
	SavedIn string `json:"savedIn"`
	Project
}

// Save writes a project. It leaves the files that it names to the caller.
func (p Project) Save(path string) error {
	folder, err := filepath.Abs(filepath.Dir(path))
	if err != nil {
		return err
	}
	contents := stored{Format: format, Version: version, SavedIn: filepath.ToSlash(folder), Project: p.withPaths(func(path string) string {
		if relative, err := filepath.Rel(folder, path); err == nil { // Windows has none between drives.
			path = relative
		}
		return filepath.ToSlash(path)
	})}
	return safefile.Write(path, func(file io.Writer) error {
		encoder := json.NewEncoder(file)
		encoder.SetIndent("", "  ")
		return encoder.Encode(contents)
	})
}

// Load reads a project. It looks for each file from the project's folder, and
// then from where that folder was when the project was saved.
func Load(path string) (Project, error) {
	contents, err := read(path)
	if err != nil {
		return Project{}, err
	}
	folder, err := filepath.Abs(filepath.Dir(path))
	return contents.withPaths(func(path string) string {
		if filepath.IsAbs(path) {
			return filepath.Clean(path)
		}
		if here, before := filepath.Join(folder, path), filepath.Join(contents.SavedIn, path); !exists(here) && exists(before) {
			return before
		}
		return filepath.Join(folder, path)
	}), err
}

func read(path string) (contents stored, err error) {
	text, err := safefile.Read(path, maxBytes)
	if err != nil {
		return contents, err
	}
	// An editor may have added a byte order mark.
	text = bytes.TrimPrefix(text, []byte("\ufeff"))
	var header struct {
		Format  string
		Version int
	}
	switch err = json.Unmarshal(text, &header); {
	case err == nil && (header.Format != format || header.Version < 1):
		return contents, fmt.Errorf("%s: this is not an Unwedge project; open one that the window saved", path)
	case header.Version > version:
		return contents, fmt.Errorf("%s: a newer Unwedge saved this project, in version %d of the format; upgrade to open it", path, header.Version)
	case err == nil:
		err = json.Unmarshal(text, &contents)
	}
	if err == nil {
		err = contents.Settings.Check()
	}
	if err == nil && contents.Result != nil && contents.Input == nil {
		err = errors.New("it has a result and no input")
	}
	if err != nil {
		return contents, fmt.Errorf("%s: the project is damaged, or not JSON in UTF-8 (%w); open its data and its result one by one", path, err)
	}
	return contents, nil
}

// withPaths is a copy in which each path that isn't empty has been changed.
func (p Project) withPaths(change func(string) string) Project {
	p.Volumes = slices.Clone(p.Volumes)
	paths := []*string{&p.Mask, &p.Model}
	for i := range p.Volumes {
		paths = append(paths, &p.Volumes[i].Path)
	}
	if p.Input != nil {
		p.Input = new(*p.Input)
		options := &p.Input.Options
		paths = append(paths, &p.Input.Path, &options.AnglesPath, &options.AlignmentPath, &options.MdocPath, &options.TiltComPath, &options.OddPath)
		if p.Input.Tomograms != nil {
			p.Input.Tomograms = new(*p.Input.Tomograms)
			paths = append(paths, &p.Input.Tomograms.AnglesPath)
		}
	}
	if p.Result != nil {
		p.Result = new(*p.Result)
		paths = append(paths, &p.Result.Volume, &p.Result.Disagreement, &p.Result.Model)
	}
	for _, path := range paths {
		if *path != "" {
			*path = change(*path)
		}
	}
	return p
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
