package exchange

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"path"
	"path/filepath"
	"slices"

	"gonum.org/v1/gonum/spatial/r3"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon"
)

// pointSpace returns the space of the tomogram's points. RELION's coordinates count from the centre of its views.
func (t *Tomogram) pointSpace(name string, placement recon.Placement) mrcio.PointSpace {
	centre := placement.WholeCentre()
	return mrcio.PointSpace{
		Name: name, Size: placement.Size, VoxelSize: t.Job.Series.Views.VoxelSize, Origin: t.Volume.Origin,
		WholeSize: placement.WholeSize, WholeCentre: [3]float64{centre.X, centre.Y, centre.Z}, Bin: placement.Bin,
	}
}

// writeRelion writes the series' file, its raw views and its tomogram, and keeps its row for tomograms.star.
func (t *tomogram) writeRelion(ctx context.Context, folder string) error {
	raw := t.Job.Series.Raw
	if raw.PixelSize == 0 {
		t.warn("it is not in the RELION project, which needs its pixel size; give that (--pixel-size), and export it again")
		return nil
	}
	placement, err := t.Job.Placement()
	if err != nil {
		return err
	}
	t.space = t.pointSpace(t.name, placement)
	centred := centredVolume(t.Volume, t.space)
	optics := cmp.Or(t.transfer, &recon.CTF{Optics: raw.Imaging.Optics}).Optics
	r := &mrcio.RelionTomogram{
		Name: t.name, Voltage: optics.Voltage, Cs: optics.Cs, AmplitudeContrast: optics.AmplitudeContrast,
		PixelSize: raw.PixelSize, Hand: -1, Binning: float64(placement.Bin), Aligned: true, HasCTF: t.transfer != nil,
		Size:           [3]int{placement.Bin * centred.NX, placement.Bin * centred.NY, placement.Bin * centred.NZ},
		SeriesFile:     path.Join(seriesFolder, t.name+".star"),
		Reconstruction: path.Join(volumesFolder, t.name+".mrc"),
	}
	if t.transfer != nil {
		r.Hand = -cmp.Or(t.hand(), 1)
	}
	images, err := t.addViews(r, placement)
	if err != nil {
		return err
	}
	t.warnOfCTF()
	for _, inner := range []string{filepath.Join(seriesFolder, t.name), volumesFolder} {
		if _, err := makeFolder(folder, inner); err != nil {
			return err
		}
	}
	err = t.Job.Series.EachRawView(ctx, func(view int, image *mrcio.Volume) error {
		if images[view] == "" {
			return nil
		}
		return mrcio.WriteView(filepath.Join(folder, images[view]), image, fmt.Sprintf("Unwedge: raw view %d of %s", view+1, t.name))
	})
	if err != nil {
		return err
	}
	if err := mrcio.Write(filepath.Join(folder, r.Reconstruction), centred, t.Label); err != nil {
		return err
	}
	t.relion = r
	return mrcio.WriteRelionSeries(filepath.Join(folder, r.SeriesFile), *r)
}

// addViews gives the series a row for each view in use. It returns the name of each view's image, which is empty for the others.
func (t *tomogram) addViews(r *mrcio.RelionTomogram, placement recon.Placement) (images []string, err error) {
	const notableMisfit = 0.5 // pixels
	series := t.Job.Series
	sightlines, err := t.Job.Sightlines()
	if err != nil {
		return nil, err
	}
	doses := series.Raw.PriorDoses()
	if doses == nil {
		t.warn("its doses are unknown, so RELION will weight its views alike; give each view's dose (--dose), and export it again")
		doses = make([]float64, len(series.Angles))
	}
	var defoci []mrcio.Defocus
	if t.transfer != nil {
		defoci = t.rawDefoci()
	}
	bin := float64(placement.Bin)
	middle := r3.Scale(0.5, r3.Vec{X: float64(placement.Size[0] - 1), Y: float64(placement.Size[1] - 1), Z: float64(placement.Size[2] - 1)})
	box := r3.Box{Min: r3.Scale(-bin, placement.WholeCentre())}
	box.Max = r3.Add(box.Min, r3.Scale(2*bin, middle))
	imageSize := [2]int{series.Raw.Header.NX, series.Raw.Header.NY}
	images = make([]string, len(series.Angles))
	misfit := 0.0
	for view := range images {
		if slices.Contains(t.excluded(), view) {
			continue
		}
		fit := fitRigid(box, imageSize, func(point r3.Vec) r3.Vec {
			return sightlines.Sighting(view, placement.ToSpecimen(r3.Add(placement.WholeCentre(), r3.Scale(1/bin, point))))
		})
		misfit = max(misfit, fit.misfit)
		images[view] = path.Join(seriesFolder, t.name, fmt.Sprintf("%s_%03d.mrc", t.name, view+1))
		row := mrcio.RelionView{Image: images[view], PreExposure: doses[view]}
		row.XTilt, row.YTilt, row.ZRot = fit.angles()
		r.Views = append(r.Views, row)
		last := len(r.Views) - 1
		shift := r3.Scale(r.PixelSize, r3.Sub(fit.shift, r.Project(last, r.Centre(), imageSize)))
		r.Views[last].Shift = [2]float64{shift.X, shift.Y}
		if defoci != nil {
			r.Views[last].Defocus = defoci[view]
			r.Views[last].Defocus.Mean += float64(r.Hand) * r.PixelSize * t.depthOfCentre(fit, box.Center().Z)
		}
	}
	if misfit > notableMisfit {
		t.warn("RELION has no terms for its magnifications and local shifts, so it puts particles up to %.1f Å from their places; "+
			"RELION's frame alignment can make up for that", misfit*r.PixelSize)
	}
	return images, nil
}

// depthOfCentre returns how much deeper along the beam RELION's centre lies than the point whose defocus a view has, in pixels.
// That point is in the specimen's middle plane, at some z. The rings give the defocus at the raw view's centre, and a file
// at the aligned view's. A project gives it at its own centre, wherever the specimen lies.
func (t *tomogram) depthOfCentre(fit rigidView, z float64) float64 {
	var landing r3.Vec
	if t.isMeasured {
		landing = r3.Scale(-1, fit.shift)
	}
	if raw := t.Job.Series.Raw; raw.Project != nil && t.transfer.Source == filepath.Base(raw.Project.Path) {
		z = 0
	}
	relionCentre := r3.Vec{X: 0.5, Y: 0.5, Z: 0.5}
	return fit.rotation.MulVec(relionCentre).Z - fit.depthAt(landing, z)
}

// warnOfCTF tells of all that makes RELION's CTF less than sure.
func (t *tomogram) warnOfCTF() {
	const remedy = "run RELION's CTF estimation before extracting"
	imaging := t.Job.Series.Raw.Imaging
	switch {
	case imaging.Corrected != "":
		t.warn("its views are CTF-corrected already (%s), and RELION would correct them again; export the raw series", imaging.Corrected)
	case t.transfer == nil:
		t.warn("no file and no Thon rings give its defocus; %s", remedy)
	case t.transfer.Doubt > 0 && imaging.VoltageKnown:
		t.warn("all its views have one defocus, from %s; %s", t.transfer.Source, remedy)
	case t.transfer.Doubt > 0:
		t.warn("its voltage is unknown, and is written as %g kV; give it (--voltage), and export it again", t.transfer.Voltage)
	}
	if t.transfer != nil && t.transfer.Hand == 0 {
		t.warn("nothing shows which way its defocus slopes, so rlnTomoHand is the usual -1; test both signs in a refinement")
	}
}

// centredVolume returns the volume in the smallest box that holds it and the whole field, and that is centred where RELION's
// coordinates are 0. The rest of the box has the volume's mean. So points that are picked in it need no offset.
func centredVolume(volume *mrcio.Volume, space mrcio.PointSpace) *mrcio.Volume {
	var size, corner [3]int
	for axis, side := range space.Size {
		offCentre := float64(side-1)/2 - space.WholeCentre[axis]
		size[axis] = side + int(math.Round(2*math.Abs(offCentre)))
		size[axis] += 2 * (max(0, space.WholeSize[axis]-size[axis]+1) / 2)
		corner[axis] = int(math.Round(float64(size[axis]-side)/2 + offCentre))
	}
	if size == space.Size {
		return volume
	}
	centred := &mrcio.Volume{NX: size[0], NY: size[1], NZ: size[2], VoxelSize: volume.VoxelSize}
	centred.Data = slices.Repeat([]float32{float32(volume.Stats().Mean)}, size[0]*size[1]*size[2])
	for axis, origin := range volume.Origin {
		centred.Origin[axis] = origin - float64(corner[axis])*volume.VoxelSize
	}
	for z := range volume.NZ {
		for y := range volume.NY {
			copy(centred.Section(corner[2] + z)[(corner[1]+y)*centred.NX+corner[0]:], volume.Section(z)[y*volume.NX:][:volume.NX])
		}
	}
	return centred
}
