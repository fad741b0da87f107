// Package exchange hands tomograms over to other programs, with their alignment, their CTF and their points.
//
// One export fills one folder:
//
//	tomograms.star, particles.star, tilt_series, tomograms    a RELION 5 project
//	imod/NAME                                                 IMOD's files for the raw stack
//	aligned/NAME                                              the aligned stack, with its angles
//	zarr/NAME.zarr                                            the tomogram as OME-Zarr
//	methods.txt                                               a paragraph for a paper
package exchange

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/mrcio/safefile"
	"github.com/unwedge/unwedge/recon"
)

// Part is one kind of output.
type Part string

// The parts.
const (
	RELION  Part = "relion"
	IMOD    Part = "imod"
	Aligned Part = "aligned"
	Zarr    Part = "zarr"
	Methods Part = "methods"
)

// Parts lists all of them.
func Parts() []Part { return []Part{RELION, IMOD, Aligned, Zarr, Methods} }

const (
	particlesFile = "particles.star"
	methodsFile   = "methods.txt"
	seriesFolder  = "tilt_series"
	volumesFolder = "tomograms"
)

// Request says what to write, and where.
type Request struct {
	Folder     string // made if it is missing
	Parts      []Part // default: all
	FlipPhases bool   // correct the aligned stack's CTF
	Replace    bool   // files that exist may be replaced, unless they are inputs
	Inputs     []string
	Threads    int
	// OnProgress, which is optional, hears of each tomogram as work on it begins.
	OnProgress func(done int, name string)
}

// Wants reports whether a part is to be written.
func (r Request) Wants(part Part) bool { return len(r.Parts) == 0 || slices.Contains(r.Parts, part) }

// Existing lists the files and folders that the request would write to, and that are there already.
func (r Request) Existing() (paths []string) {
	entries := map[Part][]string{RELION: {mrcio.RelionListName, particlesFile, seriesFolder, volumesFolder}, Methods: {methodsFile}}
	for _, part := range Parts() {
		names, isSpecial := entries[part]
		if !isSpecial {
			names = []string{string(part)}
		}
		for _, name := range names {
			if _, err := os.Lstat(filepath.Join(r.Folder, name)); err == nil && r.Wants(part) {
				paths = append(paths, filepath.Join(r.Folder, name))
			}
		}
	}
	return paths
}

// Tomogram is a result and all that made it.
type Tomogram struct {
	Job    recon.Job // With no series, it has only a volume and its methods to give.
	Volume *mrcio.Volume
	Label  string
	Record *recon.Record
	Points []mrcio.PointSet // in the volume's voxels
}

// Source loads a tomogram when its turn comes, so that an export holds one at a time.
type Source struct {
	Name string
	Path string // of its file, if it has one
	Load func(context.Context) (*Tomogram, error)
}

// Summary says what an export holds.
type Summary struct {
	Names    []string // of the tomograms, as its files have them
	Points   int
	Warnings []string
	Failures []error // of the tomograms that it lacks
}

// String counts the tomograms and the points.
func (s Summary) String() string {
	count := func(number int, noun string) string {
		if number != 1 {
			noun += "s"
		}
		return fmt.Sprint(number, " ", noun)
	}
	return count(len(s.Names), "tomogram") + " and " + count(s.Points, "point")
}

// export is one run of [Write].
type export struct {
	Request
	Summary
	stage *stage

	relion    []mrcio.RelionTomogram
	particles []mrcio.TomogramPoints
	methods   [][]statement
}

// Write exports some tomograms. One that fails doesn't stop the others, and is among the summary's failures.
// No file gets its name until all are whole. If there are files in the way, the error is [fs.ErrExist].
func Write(ctx context.Context, request Request, sources []Source) (Summary, error) {
	if len(sources) == 0 {
		return Summary{}, errors.New("there is no finished tomogram to export; reconstruct one first")
	}
	if existing := request.Existing(); existing != nil && !request.Replace {
		return Summary{}, fmt.Errorf("%s: %w; choose another folder", existing[0], fs.ErrExist)
	}
	stage, err := newStage(request.Folder)
	if err != nil {
		return Summary{}, err
	}
	defer stage.close()
	stage.protect(request.Inputs...)
	e := &export{Request: request, stage: stage}
	for index, source := range sources {
		if request.OnProgress != nil {
			request.OnProgress(index, source.Name)
		}
		stage.protect(source.Path)
		err := e.add(ctx, source)
		if ctx.Err() != nil {
			return Summary{}, ctx.Err()
		}
		if err != nil {
			e.Failures = append(e.Failures, err)
		}
	}
	if e.Names == nil {
		return Summary{}, errors.Join(e.Failures...)
	}
	if err := stage.fill(e.writeLists); err != nil {
		return Summary{}, err
	}
	if err := stage.commit(); err != nil {
		return Summary{}, err
	}
	err = e.retireParticles()
	return e.Summary, err
}

var notInNames = regexp.MustCompile(`[^A-Za-z0-9_.+-]+|^[.+-]`)

// freeName returns a name that RELION and IMOD take as one word, and that no other tomogram has in any letter case.
func (e *export) freeName(wanted string) string {
	stem := cmp.Or(notInNames.ReplaceAllString(wanted, "_"), "tomogram")
	name := stem
	for number := 2; slices.ContainsFunc(e.Names, func(taken string) bool { return strings.EqualFold(taken, name) }); number++ {
		name = fmt.Sprint(stem, "_", number)
	}
	return name
}

// add stages one tomogram's files, and keeps what the lists of all need from it.
func (e *export) add(ctx context.Context, source Source) error {
	loaded, err := source.Load(ctx)
	if err != nil {
		return err
	}
	t := &tomogram{Tomogram: loaded, name: e.freeName(source.Name), request: e.Request}
	if t.Job.Series != nil {
		e.stage.protect(t.Job.Series.InputPaths()...)
	}
	if err := e.stage.fill(func(folder string) error { return t.write(ctx, folder) }); err != nil {
		return err
	}
	e.Names = append(e.Names, t.name)
	e.Warnings = append(e.Warnings, t.warnings...)
	if t.Record != nil {
		e.methods = append(e.methods, statementsOf(t.Job.Series, t.Record))
	}
	if t.relion != nil {
		e.relion = append(e.relion, *t.relion)
		e.particles = append(e.particles, mrcio.TomogramPoints{Space: t.space, Sets: t.Points})
	}
	return nil
}

// writeLists writes the files that speak of all tomograms.
func (e *export) writeLists(folder string) (err error) {
	if e.Wants(Methods) && e.methods != nil {
		err = writeMethods(filepath.Join(folder, methodsFile), e.methods)
	}
	if err == nil && e.relion != nil {
		err = mrcio.WriteRelionTomograms(filepath.Join(folder, mrcio.RelionListName), e.relion)
	}
	if err == nil && slices.ContainsFunc(e.particles, mrcio.TomogramPoints.HasPoints) {
		e.Points, err = mrcio.WriteRelionParticles(filepath.Join(folder, particlesFile), e.particles)
	}
	return err
}

// retireParticles renames an earlier export's particles, which may not fit the alignment that has replaced theirs.
func (e *export) retireParticles() error {
	path := filepath.Join(e.Folder, particlesFile)
	if _, err := os.Lstat(path); err != nil || e.relion == nil || e.Points > 0 {
		return nil
	}
	old, err := safefile.SetAside(path)
	if err == nil {
		e.Warnings = append(e.Warnings, fmt.Sprintf("%s: it belongs to an earlier export, so it is now called %s", path, old.Keep()))
	}
	return err
}
