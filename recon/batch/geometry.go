package batch

import (
	"encoding/json"
	"path/filepath"

	"github.com/unwedge/unwedge/mrcio/safefile"
	"github.com/unwedge/unwedge/recon"
	"github.com/unwedge/unwedge/recon/locate"
)

const (
	geometryVersion  = 1
	maxGeometryBytes = 1 << 24
)

// Geometry ties a tomogram's voxels to its series, so that points can be placed in it without preparing the series again.
type Geometry struct {
	Version    int               `json:"version"`
	Digest     string            `json:"digest"`  // of the tomogram's samples
	Source     safefile.Path     `json:"source"`  // the stack, or the even tomogram
	Samples    string            `json:"samples"` // a digest of some of that file's samples
	Placement  recon.Placement   `json:"placement"`
	Sightlines *recon.Sightlines `json:"sightlines,omitempty"` // nil for tomograms
}

func (f outputFolder) geometryPath(output string) string {
	return f.statePath(filepath.Base(output) + ".geometry")
}

// storeGeometry keeps the geometry of the tomogram that a job has made for an item.
func (f outputFolder) storeGeometry(item *Item, job recon.Job, digest string) (err error) {
	g := Geometry{Version: geometryVersion, Digest: digest}
	source := item.Stack
	if series := job.Series; series == nil {
		g.Samples = locate.VolumeSamples(job.Tomograms.Even)
	} else {
		source = series.StackPath
		if g.Samples, err = locate.StackSamples(series.Raw.StackPaths()[0]); err != nil {
			return err
		}
	}
	g.Source = safefile.Path(f.relative(source))
	if g.Placement, err = job.Placement(); err != nil {
		return err
	}
	if g.Sightlines, err = job.Sightlines(); err != nil {
		return err
	}
	return safefile.WriteJSON(f.geometryPath(item.Output), g)
}

// GeometryOf returns the geometry of a batch's tomogram, given its record. It returns nil if the folder holds none that can be used,
// as for a tomogram of version 0.2.0. Preparing the series then gives the geometry.
func GeometryOf(output string, made *recon.Record) *Geometry {
	f := outputFolder(filepath.Dir(output))
	var g Geometry
	text, err := safefile.Read(f.geometryPath(output), maxGeometryBytes)
	switch {
	case err != nil, json.Unmarshal(text, &g) != nil, g.Version != geometryVersion:
		return nil
	case made == nil, made.Volume == nil, made.Volume.Digest != g.Digest, g.Sightlines != nil && g.Sightlines.Check() != nil:
		return nil
	}
	g.Source = safefile.Path(f.absolute(string(g.Source)))
	return &g
}
