package exchange

import (
	"context"
	"maps"
	"math"
	"path/filepath"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/mrcio/safefile"
	"github.com/unwedge/unwedge/recon"
)

// FileWriters holds, by a file's name, the function that writes that file to any path.
type FileWriters map[string]func(path string) error

func (w FileWriters) writeInto(parts ...string) error {
	folder, err := makeFolder(parts...)
	for _, name := range slices.Sorted(maps.Keys(w)) {
		if err == nil {
			err = w[name](filepath.Join(folder, name))
		}
	}
	return err
}

// IMODFiles returns the files with which IMOD aligns and reconstructs a raw stack. They are to lie in a folder, and be named
// after a series.
func IMODFiles(a recon.IMODAlignment, series *recon.Series, folder, name string) FileWriters {
	var stacks []string
	for _, path := range series.Raw.ImageFiles() {
		stacks = append(stacks, safefile.Relative(folder, path))
	}
	files := tiltFiles(&a, name, name+"_ali.mrc")
	files[name+".xf"] = func(path string) error { return mrcio.WriteTransforms(path, a.Transforms) }
	files["newst.com"] = func(path string) error { return mrcio.WriteNewstCom(path, stacks, name+".xf", &a.TiltCom) }
	if a.Local != nil {
		a.TiltCom.LocalFile = name + "local.xf"
		files[a.TiltCom.LocalFile] = func(path string) error { return mrcio.WriteLocalAlignment(path, a.Local) }
	}
	return files
}

// tiltFiles returns the angles and the tilt.com for an aligned stack, whose names it sets in the alignment.
func tiltFiles(a *recon.IMODAlignment, name, aligned string) FileWriters {
	a.TiltCom.Input = aligned
	a.TiltCom.TiltFile = name + ".tlt"
	return FileWriters{
		a.TiltCom.TiltFile: func(path string) error { return mrcio.WriteAngles(path, a.Angles) },
		"tilt.com":         func(path string) error { return mrcio.WriteTiltCom(path, &a.TiltCom, name+"_full_rec.mrc") },
	}
}

// imodAlignment returns the alignment that gives IMOD's tomogram the hand and the views of ours.
func (t *tomogram) imodAlignment() (*recon.IMODAlignment, error) {
	a, err := t.Job.Series.ForIMOD(t.Job.Settings)
	if err != nil {
		return nil, err
	}
	a.TiltCom.Excluded = t.excluded()
	if t.Job.IsMirrored() {
		a.Angles = floats.ScaleTo(make([]float64, len(a.Angles)), -1, a.Angles)
		a.TiltCom.XAxisTilt = 0 - a.TiltCom.XAxisTilt
		a.TiltCom.ZShift = 0 - a.TiltCom.ZShift
	}
	return a, nil
}

func (t *tomogram) writeIMOD(_ context.Context, folder string) error {
	a, err := t.imodAlignment()
	if err != nil {
		t.warn("it has no files for IMOD: %v", err)
		return nil
	}
	files := IMODFiles(*a, t.Job.Series, filepath.Join(t.request.Folder, string(IMOD), t.name), t.name)
	if t.transfer != nil {
		files[t.name+".defocus"] = func(path string) error { return mrcio.WriteDefocus(path, t.rawDefoci(), a.Angles, t.hand()) }
	}
	return files.writeInto(folder, string(IMOD), t.name)
}

// writeAligned writes the views that the tomogram was made from. They are binned, and local shifts are applied to them already.
func (t *tomogram) writeAligned(ctx context.Context, folder string) error {
	series := t.Job.Series
	a, err := t.imodAlignment()
	if err != nil {
		t.warn("it has no aligned stack: %v", err)
		return nil
	}
	stack := series.Views
	label := "Unwedge: aligned views of " + t.name
	switch corrected := series.Raw.Imaging.Corrected; {
	case corrected != "":
		label += ", CTF-corrected"
	case t.request.FlipPhases && t.transfer == nil:
		t.warn("its aligned stack is not CTF-corrected, since no file and no Thon rings give its defocus; " +
			"give that (--defocus), and export it again")
	case t.request.FlipPhases:
		label += ", phase-flipped"
		stack, err = series.FlippedViews(ctx, t.transfer, t.request.Threads)
	}
	if err != nil {
		return err
	}
	bin := float64(series.Raw.Bin)
	a.TiltCom.FullImage = [2]int{stack.NX, stack.NY}
	a.TiltCom.Thickness = math.Round(a.TiltCom.Thickness / bin)
	a.TiltCom.ZShift /= bin
	files := tiltFiles(a, t.name, t.name+"_ali.mrc")
	files[a.TiltCom.Input] = func(path string) error { return mrcio.WriteStack(path, stack, label) }
	return files.writeInto(folder, string(Aligned), t.name)
}
