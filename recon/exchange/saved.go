package exchange

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon"
	"github.com/unwedge/unwedge/recon/evidence"
	"github.com/unwedge/unwedge/recon/locate"
	"github.com/unwedge/unwedge/recon/record"
)

// PointFinder returns the points of a tomogram that has just been loaded, in its voxels.
type PointFinder func(name string, tomogram *Tomogram) ([]mrcio.PointSet, error)

// Saved returns the source of a tomogram on disk. Its record leads to its series, which is prepared again as it was then.
// The finder may be nil.
func Saved(path string, threads int, findPoints PointFinder) Source {
	name := nameOf(path)
	return Source{Name: name, Path: path, Load: func(ctx context.Context) (*Tomogram, error) {
		t, err := load(ctx, path, threads)
		if err == nil && findPoints != nil {
			t.Points, err = findPoints(name, t)
		}
		return t, err
	}}
}

func stemOf(path string) string { return strings.TrimSuffix(filepath.Base(path), filepath.Ext(path)) }

// nameOf returns the name of a saved tomogram's series. It keeps what the tomogram's own name has before that, since a batch
// tells series of one name apart so.
func nameOf(path string) string {
	name := stemOf(path)
	made, err := record.Load(record.PathFor(path))
	if err != nil || made.Provenance == nil || len(made.Provenance.Inputs.Files) == 0 {
		return name // Loading it will say what is wrong.
	}
	series := locate.Stem(string(made.Provenance.Inputs.Files[0].Path))
	if at := strings.Index(name, series); at >= 0 {
		series = name[:at] + series
		if number := batchNumber.FindStringSubmatch(name[len(series):]); number != nil {
			series += number[1]
		}
	}
	return series
}

// batchNumber is what a batch adds to a name that its folder doesn't tell apart, before the method.
var batchNumber = regexp.MustCompile(`^(_\d+)_[a-z]+$`)

func load(ctx context.Context, path string, threads int) (*Tomogram, error) {
	const bytesAVoxel = 12 // for the volume, its centred copy and its binned levels
	if err := recon.CheckVolume(path, bytesAVoxel); err != nil {
		return nil, err
	}
	header, err := mrcio.ReadHeader(path)
	if err != nil {
		return nil, err
	}
	made, err := record.Load(record.PathFor(path))
	if errors.Is(err, fs.ErrNotExist) || err == nil && made.Provenance == nil {
		return nil, fmt.Errorf("%s: no record beside it says what it was made from; reconstruct it again, and keep its .json file", path)
	}
	if err != nil {
		return nil, err
	}
	if isIts, err := record.Describes(made, path); err != nil || !isIts {
		return nil, errors.Join(err, fmt.Errorf("%s: it has changed since its record was written; reconstruct it again", path))
	}
	t := &Tomogram{Job: recon.Job{Settings: made.Provenance.Settings}, Label: strings.Join(header.Labels, " "), Record: made}
	if inputs := made.Provenance.Inputs; !inputs.Tomograms && inputs.Opened != "" {
		if err := t.prepareAgain(ctx, threads); err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
	}
	t.Volume, err = mrcio.Read(path)
	return t, err
}

// prepareAgain gives the job its series. It refuses one that no longer puts the tomogram where it lies.
func (t *Tomogram) prepareAgain(ctx context.Context, threads int) error {
	made := t.Record.Provenance.Inputs
	raw, err := recon.Open(ctx, string(made.Opened), made.NamedOptions())
	if err != nil {
		return err
	}
	if changes := made.Files.Changes(raw.Inputs.Files); len(changes) > 0 {
		return fmt.Errorf("it is out of date, since %s; reconstruct it again", changes)
	}
	t.Job.Series, err = recon.Prepare(ctx, raw, recon.Work{For: &recon.Reservation{Job: t.Job, OnlyPrepares: true}, Threads: threads})
	if err != nil {
		return err
	}
	placement, err := t.Job.Placement()
	if err != nil {
		return err
	}
	series := t.Job.Series
	if placement.Size != t.Record.Size || made.FromWarp != raw.Inputs.FromWarp ||
		!isSameAlignment(t.Record.Alignment, series.Alignment) || !isSamePosition(t.Record.Position, series.Position) {
		return fmt.Errorf("its series is now aligned or positioned otherwise than by Unwedge %s, which made it; reconstruct it again",
			t.Record.Version)
	}
	return nil
}

// These are far below what an alignment can tell, and above what differs between two processors.
const (
	samePixels  = 0.1
	sameDegrees = 0.03
)

func isSameAlignment(then, now *evidence.Alignment) bool {
	if then == nil || now == nil {
		return then == now
	}
	return slices.EqualFunc(then.Views, now.Views, func(a, b evidence.AlignedView) bool {
		return a.Used == b.Used && math.Abs(a.Axis-b.Axis) < sameDegrees &&
			math.Hypot(a.Shift[0]-b.Shift[0], a.Shift[1]-b.Shift[1]) < samePixels
	})
}

func isSamePosition(then, now *evidence.Position) bool {
	if then == nil || now == nil {
		return then == now
	}
	return max(math.Abs(then.TiltOffset-now.TiltOffset), math.Abs(then.XAxisTilt-now.XAxisTilt)) < sameDegrees &&
		math.Abs(then.ZShift-now.ZShift) < samePixels
}
