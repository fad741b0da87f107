package exchange

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon"
)

// tomogram is a [Tomogram] while it is being written.
type tomogram struct {
	*Tomogram
	name     string
	request  Request
	warnings []string

	transfer   *recon.CTF // of the aligned views; nil if unknown
	isMeasured bool       // the transfer comes from the rings, and so holds at the centre of each raw view

	relion *mrcio.RelionTomogram // once its files are written
	space  mrcio.PointSpace
}

func (t *tomogram) warn(format string, args ...any) {
	t.warnings = append(t.warnings, t.name+": "+fmt.Sprintf(format, args...))
}

// write puts the tomogram's own files in a folder that stands for the export's.
func (t *tomogram) write(ctx context.Context, folder string) (err error) {
	wants := t.request.Wants
	writers := map[Part]func(context.Context, string) error{Zarr: t.writeZarr}
	if series := t.Job.Series; series != nil && series.Raw != nil {
		writers[RELION] = t.writeRelion
		writers[IMOD] = t.writeIMOD
		writers[Aligned] = t.writeAligned
		if wants(RELION) || wants(IMOD) || wants(Aligned) && t.request.FlipPhases {
			t.transfer, t.isMeasured, err = series.FindCTF(ctx, t.request.Threads)
		}
	} else if wants(RELION) || wants(IMOD) || wants(Aligned) {
		t.warn("it was not made from a tilt series on disk, so it has no alignment to export")
	}
	for _, part := range Parts() {
		if write := writers[part]; err == nil && write != nil && wants(part) {
			err = write(ctx, folder)
		}
		if err == nil {
			err = ctx.Err()
		}
	}
	return err
}

// makeFolder makes a folder from the parts of its path, and returns that.
func makeFolder(parts ...string) (string, error) {
	folder := filepath.Join(parts...)
	return folder, os.MkdirAll(folder, 0o777)
}

func (t *tomogram) writeZarr(_ context.Context, folder string) error {
	folder, err := makeFolder(folder, string(Zarr))
	if err != nil {
		return err
	}
	return mrcio.WriteZarr(filepath.Join(folder, t.name+".zarr"), t.Volume, t.Label)
}

// excluded lists the views that the tomogram was made without, counted from 0.
func (t *tomogram) excluded() []int {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(t.Job.Series.Excluded, t.Job.Settings.Exclude))))
}

// rawDefoci returns each view's defocus, with its azimuth in the raw view.
func (t *tomogram) rawDefoci() []mrcio.Defocus {
	var inverses []mrcio.Transform
	for _, transform := range t.Job.Series.Transforms {
		a := transform.A // The adjugate turns a line as the inverse does.
		inverses = append(inverses, mrcio.Transform{A: [2][2]float64{{a[1][1], -a[0][1]}, {-a[1][0], a[0][0]}}})
	}
	raw := t.transfer.Clone()
	raw.Turn(inverses)
	return raw.Defoci
}

// hand returns the CTF's hand at the angles that describe the volume as it is, which are negated if it is mirrored.
func (t *tomogram) hand() int {
	if t.Job.IsMirrored() {
		return -t.transfer.Hand
	}
	return t.transfer.Hand
}
