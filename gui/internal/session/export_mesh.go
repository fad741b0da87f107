package session

import (
	"fmt"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/viewer/render"
)

// MeshExport writes the surfaces of a 3D view as glTF.
func MeshExport(path string, scene render.Scene) (export Export) {
	export.pictures = true
	export.Add(path, func(path string) error {
		meshes := scene.Meshes()
		if len(meshes) == 0 {
			return fmt.Errorf("%s was not written, as the 3D view shows no surface; choose a surface, or show a segmentation", path)
		}
		return mrcio.WriteMeshes(path, meshes)
	})
	return export
}
