package session

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/unwedge/unwedge/gui/internal/project"
	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon"
	"github.com/unwedge/unwedge/recon/locate"
)

var maskName = regexp.MustCompile(`(?i)(^|[^a-z])mask[^a-z]`)

// drop holds the paths that were dropped, sorted into kinds by their names.
type drop struct {
	images   []string // stacks, volumes and folders
	sidecars []string
	points   []string
	project  string
	model    string
	mask     string
	config   string // a config.yaml of ddw

	onOpenData bool
}

// newDrop sorts paths into kinds. A file with "mask" in its name counts as a mask only if masks is set.
func newDrop(paths []string, masks bool) drop {
	var d drop
	for _, path := range paths {
		path = absolute(path)
		switch {
		case extension(path) == project.Extension:
			d.project = path
		case extension(path) == ModelExtension, extension(path) == ".ckpt":
			d.model = path
		case extension(path) == ".star" && !mrcio.IsProject(path), extension(path) == ".mod":
			d.points = append(d.points, path)
		case extension(path) == ".yaml", extension(path) == ".yml":
			d.config = path
		case sidecarSlot(new(recon.OpenOptions), path) != nil:
			d.sidecars = append(d.sidecars, path)
		case masks && maskName.MatchString(filepath.Base(path)) && !isFolder(path):
			d.mask = path
		default:
			d.images = append(d.images, path)
		}
	}
	return d
}

// withPointTables returns the drop with its tables of points, whose names are like those of tilt angles, among its points.
// It reads them, so it belongs on a worker.
func (d drop) withPointTables() drop {
	named := d.sidecars
	d.sidecars = nil
	for _, path := range named {
		if slices.Contains(mrcio.PointExtensions(), extension(path)) && mrcio.IsPointTable(path) {
			d.points = append(d.points, path)
		} else {
			d.sidecars = append(d.sidecars, path)
		}
	}
	return d
}

// sidecarSlot returns the option that would name a file, or nil if it is no sidecar.
func sidecarSlot(options *recon.OpenOptions, path string) *string {
	switch {
	case isGain(path):
		return &options.GainPath
	case locate.NamedDefects(path):
		return &options.DefectsPath
	}
	switch locate.KindOf(path) {
	case locate.Angles:
		return &options.AnglesPath
	case locate.Transforms, locate.AreTomo:
		return &options.AlignmentPath
	case locate.Mdoc:
		return &options.MdocPath
	case locate.TiltCom:
		return &options.TiltComPath
	case locate.Defocus:
		return &options.DefocusPath
	}
	return nil
}

// naming returns some options with the dropped sidecars added. If several are of one kind, the usual
// search beside the stack chooses among them.
func (d drop) naming(options recon.OpenOptions) recon.OpenOptions {
	rivals := map[*string][]string{}
	for _, path := range d.sidecars {
		slot := sidecarSlot(&options, path)
		rivals[slot] = append(rivals[slot], path)
	}
	for slot, paths := range rivals {
		if len(paths) == 1 {
			*slot = paths[0]
		}
	}
	return options
}

// Paths takes whatever was dropped: stacks, volumes, sidecars, folders, a model
// or a project. The first file with matching angles becomes the tilt series, and
// the others open as volumes.
func (o *Opener) Paths(paths ...string) {
	if len(paths) == 0 {
		return
	}
	d := newDrop(paths, o.setup.Input != nil || len(paths) > 1)
	d.onOpenData = o.setup.Input != nil || len(o.layers.All) > 0
	if d.project != "" {
		o.Project(d.project)
		return
	}
	if d.config != "" {
		o.config(d.config)
		return
	}
	current := Origin{Path: o.layers.CurrentFile()}
	if o.setup.Input != nil {
		current = o.setup.Input.Origin
	}
	o.load(paths[0], func(ctx context.Context, got *loaded) error {
		d := d.withPointTables()
		got.points = d.points
		if err := errors.Join(got.addModel(d.model), got.addMask(d.mask)); err != nil {
			return err
		}
		if len(d.images) == 0 && len(d.sidecars) > 0 {
			return got.addSidecars(ctx, d, current)
		}
		return got.addImages(ctx, d)
	})
}

// addSidecars opens the stack that the dropped sidecars belong to. If there is none, it applies them to the input on screen.
func (got *loaded) addSidecars(ctx context.Context, d drop, current Origin) error {
	first := slices.IndexFunc(d.sidecars, func(path string) bool { return !isCameraFile(path) })
	if first < 0 {
		return got.addCameraFiles(ctx, d, current)
	}
	sidecar := d.sidecars[first]
	options := d.naming(recon.OpenOptions{})
	// The origin will name the stack itself, which would then open without its other half unless that is named too.
	if files, _ := recon.InputFiles(sidecar, options); len(files) > 0 {
		if even, odd, paired := locate.Pair(files[0]); paired && even == files[0] {
			options.OddPath = odd
		}
	}
	err := got.addInput(ctx, Origin{Path: sidecar, Options: options})
	_, failed := errors.AsType[*Obstacle](err)
	if stacks := locate.FindSeries(filepath.Dir(sidecar)); !failed || len(stacks) > 0 && !lacksAngles(err) || current.Path == "" {
		return err
	}
	current.Options = d.naming(current.Options)
	if current.Tomograms != nil {
		current.Tomograms = &recon.OpenOptions{AnglesPath: current.Options.AnglesPath, PixelSize: current.Tomograms.PixelSize}
	}
	return got.addInput(ctx, current)
}

func (got *loaded) addImages(ctx context.Context, d drop) error {
	d.images = withSeriesOfViews(d.images)
	if holdsSeveralSeries(d.images) {
		got.several = d.images
		return nil
	}
	options := d.naming(recon.OpenOptions{})
	for _, path := range d.images {
		wasFolder := isFolder(path)
		if wasFolder {
			path = mainFile(path)
		}
		var notSeries error
		switch {
		case got.input == nil:
			notSeries = got.addSeriesOrHalves(ctx, path, options)
			meantAsSeries := options.AnglesPath != "" && len(d.images) == 1 || wasFolder
			if notSeries == nil {
				continue
			} else if meantAsSeries || !lacksAngles(notSeries) {
				return notSeries
			}
		case slices.Contains(got.input.paths(), path):
			continue
		}
		if err := got.addDropped(path, notSeries); err != nil {
			return err
		}
	}
	if !d.onOpenData && got.input == nil && len(got.volumes) == 0 && len(got.segmentations) > 0 { // It has nothing to lie over.
		first := got.segmentations[0]
		got.segmentations = got.segmentations[1:]
		return got.addVolume(first.Path)
	}
	return nil
}

func (got *loaded) addSeriesOrHalves(ctx context.Context, path string, options recon.OpenOptions) error {
	if isOfViews(path) {
		return got.addInput(ctx, Origin{Path: path, Options: options})
	}
	even, odd, paired := locate.Pair(path)
	if paired {
		path = even
		options.OddPath = odd
	}
	// A tomogram is not tried as a series: the sidecars beside it would cause a misleading error.
	err := recon.ErrNoAngles
	if header, _ := mrcio.ReadHeader(path); header.NZ != 1 && (options.AnglesPath != "" && !paired || !locate.IsTomogram(path)) {
		err = got.addInput(ctx, Origin{Path: path, Options: options})
	}
	if !paired || !lacksAngles(err) {
		return err
	}
	return got.addInput(ctx, halvesOrigin(even, odd, recon.OpenOptions{AnglesPath: options.AnglesPath}))
}

func lacksAngles(err error) bool {
	return errors.Is(err, recon.ErrNoAngles) || errors.Is(err, recon.ErrAngleCount)
}

// mainFile returns a folder's stack, or else one of its half sets, or else the folder.
func mainFile(folder string) string {
	if stacks := locate.FindSeries(folder); len(stacks) > 0 {
		return stacks[0]
	}
	var half string
	found := locate.Survey(folder)
	if i := slices.IndexFunc(found, func(file locate.Entry) bool { return file.Role == locate.Halves }); i >= 0 {
		return found[i].Path
	}
	for _, path := range entriesOf(folder) {
		if even, _, paired := locate.Pair(path); paired && sidecarSlot(new(recon.OpenOptions), path) == nil {
			half = cmp.Or(half, even)
		}
	}
	return cmp.Or(half, folder)
}

// holdsSeveralSeries reports whether some paths hold more than one tilt series. It looks into folders,
// and into the subfolders of a folder that holds no series itself.
func holdsSeveralSeries(paths []string) bool {
	count := 0
	listed := map[string][]string{}
	stacksIn := func(folder string) []string {
		if _, known := listed[folder]; !known {
			listed[folder] = locate.FindSeries(folder)
		}
		return listed[folder]
	}
	for _, path := range paths {
		switch {
		case mrcio.IsProject(path):
			series, _ := locate.ProjectSeries(path) // Opening it will say what is wrong.
			count += len(series)
		case !isFolder(path):
			if len(paths) > 1 && slices.Contains(stacksIn(filepath.Dir(path)), path) {
				count++
			}
		case len(stacksIn(path)) > 0:
			count += len(stacksIn(path))
		default:
			for _, inner := range entriesOf(path) {
				count += len(stacksIn(inner))
				if count > 1 {
					return true
				}
			}
		}
	}
	return count > 1
}

func entriesOf(folder string) []string {
	entries, _ := os.ReadDir(folder) // Any error is reported when the folder is opened.
	var paths []string
	for _, entry := range entries {
		paths = append(paths, filepath.Join(folder, entry.Name()))
	}
	return paths
}

func extension(path string) string { return strings.ToLower(filepath.Ext(path)) }

func absolute(path string) string {
	if full, err := filepath.Abs(path); err == nil {
		return full
	}
	return path
}

// isFolder takes a Zarr volume for a file.
func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir() && !mrcio.IsZarr(path)
}
