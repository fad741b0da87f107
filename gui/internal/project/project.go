// Package project reads and writes project files: JSON that names the data, the
// settings and the result of a window.
package project

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/unwedge/unwedge/gui/internal/picks"
	"github.com/unwedge/unwedge/mrcio/safefile"
	"github.com/unwedge/unwedge/recon"
	"github.com/unwedge/unwedge/recon/record"
	"github.com/unwedge/unwedge/viewer"
)

// Extension ends the name of a project file.
const Extension = ".unwedge"

const (
	format   = "unwedge project"
	version  = 3
	maxBytes = 256 << 20
)

// Project is a project file's contents, with absolute paths.
type Project struct {
	Input    *Input         `json:"input,omitempty"`
	Settings recon.Settings `json:"settings"`
	Mask     string         `json:"mask,omitempty"`
	Model    string         `json:"model,omitempty"`
	Volumes  []Volume       `json:"volumes,omitempty"`
	Result   *Result        `json:"result,omitempty"`
	Earlier  []Result       `json:"earlier,omitempty"` // earlier results, without their networks

	Segmentations []Segmentation `json:"segmentations,omitempty"`
	picks.Saved
	View *View `json:"view,omitempty"`
}

// View holds the layers and the view that were on screen when the project was saved.
type View struct {
	Sides [2]string `json:"sides"`
	viewer.Saved
}

// results lists the latest result, if there is one, and the earlier ones.
func (p *Project) results() (results []*Result) {
	if p.Result != nil {
		results = append(results, p.Result)
	}
	for i := range p.Earlier {
		results = append(results, &p.Earlier[i])
	}
	return results
}

// Input says which files to reconstruct from, and how to read them. The zero value is the demo.
type Input struct {
	Path    string            `json:"path,omitempty"`
	Options recon.OpenOptions `json:"options"`
	// Tomograms is set if Path, and Options.OddPath if there is one, are tomograms.
	Tomograms *recon.OpenOptions `json:"tomograms,omitempty"`
}

func (in Input) clone() *Input {
	if in.Tomograms != nil {
		in.Tomograms = new(*in.Tomograms)
	}
	return &in
}

func (in *Input) paths() []*string {
	paths := append(recon.Table(&in.Options, nil).Files(), &in.Path)
	if in.Tomograms != nil {
		paths = append(paths, &in.Tomograms.AnglesPath)
	}
	return paths
}

// Volume is a file that was open for viewing.
type Volume struct {
	Path  string `json:"path"`
	Truth bool   `json:"truth,omitempty"`
}

// Segmentation is a file of labels that lay over the volumes.
type Segmentation struct {
	Path     string  `json:"path"`
	Mirrored [2]bool `json:"mirroredInYZ,omitzero"`
	viewer.SegmentationStyle
}

// stored is a project as its file holds it. Its paths are relative to the file's folder, so that a
// shared project doesn't reveal the user's folders.
type stored struct {
	Format  string `json:"format"`
	Version int    `json:"version"`
	SavedIn string `json:"savedIn,omitempty"` // in version 1, the folder that it was saved in
	Project
}

// Save writes a project. It leaves the files that it names to the caller.
func (p Project) Save(path string) error { return p.SaveFor(path, filepath.Dir(path)) }

// SaveFor is [Project.Save] for a file that will be moved to a folder.
func (p Project) SaveFor(path, folder string) error {
	contents := stored{Format: format, Version: version, Project: p.withPaths(func(path string) string {
		text, _ := safefile.Path(safefile.Shareable(folder, path)).MarshalText() // This encoding accepts any name.
		return string(text)
	})}
	for _, result := range contents.results() {
		result.Record = record.RelativeTo(result.Record, folder)
		result.renameFiles(func(path string) string { return safefile.Shareable(folder, path) })
	}
	return safefile.WriteJSON(path, contents)
}

// Load reads a project. It looks for each file from the project's folder and then, for
// version 1, from where that folder was when the project was saved.
func Load(path string) (Project, error) {
	contents, err := read(path)
	if err != nil {
		return Project{}, err
	}
	folder, err := filepath.Abs(filepath.Dir(path))
	p := contents.withPaths(func(text string) string {
		name := safefile.Path(text)
		_ = name.UnmarshalText([]byte(text)) // A damaged name is reported when the file is opened.
		here, before := safefile.Absolute(folder, string(name)), filepath.Join(contents.SavedIn, string(name))
		if contents.SavedIn != "" && !exists(here) && exists(before) {
			return before
		}
		return here
	})
	if contents.Version == 1 && p.Input != nil && !p.Input.Options.DoseWeight { // Version 1 ignored a dose unless weighting was on.
		p.Input.Options.DosePerView = 0
	}
	for _, result := range p.results() {
		result.Record = record.ResolvedFrom(result.Record, folder)
		result.renameFiles(func(path string) string { return safefile.Absolute(folder, path) })
	}
	return p, err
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
	err = json.Unmarshal(text, &header)
	switch {
	case err == nil && (header.Format != format || header.Version < 1):
		return contents, fmt.Errorf("%s: this is not an Unwedge project; open one that the window saved", path)
	case header.Version > version:
		return contents, fmt.Errorf("%s: a newer Unwedge saved this project, in format %d; upgrade to open it", path, header.Version)
	case err == nil:
		err = json.Unmarshal(text, &contents)
	}
	if err == nil {
		err = contents.Settings.Check()
	}
	for _, result := range contents.results() {
		err = cmp.Or(err, result.check(contents.Input))
	}
	err = cmp.Or(err, contents.Check())
	if err != nil {
		return contents, fmt.Errorf("%s: the project is damaged, or not JSON in UTF-8 (%w); open its data and result separately", path, err)
	}
	return contents, nil
}

// withPaths returns a copy in which each path that isn't empty has been changed.
func (p Project) withPaths(change func(string) string) Project {
	p.Volumes, p.Earlier = slices.Clone(p.Volumes), slices.Clone(p.Earlier)
	paths := []*string{&p.Mask, &p.Model}
	for i := range p.Volumes {
		paths = append(paths, &p.Volumes[i].Path)
	}
	p.Segmentations = slices.Clone(p.Segmentations)
	for i := range p.Segmentations {
		paths = append(paths, &p.Segmentations[i].Path)
	}
	inputs := []**Input{&p.Input}
	if p.Result != nil {
		p.Result = new(*p.Result)
	}
	for _, result := range p.results() {
		paths = append(paths, &result.Volume, &result.Disagreement, &result.Model, &result.Mask)
		inputs = append(inputs, &result.Input)
	}
	for _, input := range inputs {
		if *input != nil {
			*input = (*input).clone()
			paths = append(paths, (*input).paths()...)
		}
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
