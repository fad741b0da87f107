package gui

import (
	"fyne.io/fyne/v2"

	"github.com/unwedge/unwedge/gui/internal/session"
	"github.com/unwedge/unwedge/viewer"
)

func (e *exporter) mesh() {
	w := e.w
	w.showTilts, w.showQueue = false, false
	if w.view.Only != viewer.Solid {
		w.stage.showOnly(viewer.Solid)
	}
	d := e.newDialog()
	names, sides := e.shownLayers()
	source := e.layerChoice(names)
	source.OnChanged = func(string) { d.suggest("_" + slug(source.Selected) + ".glb") }
	source.OnChanged("")
	help := "The surface and labels on screen, as glTF. They lie on this volume's exported map."
	d.show("Export a mesh", help, []fyne.CanvasObject{labelled("Volume", source)}, func() (session.Export, error) {
		path, err := d.path(".glb")
		return session.MeshExport(path, w.view.MeshScene(sides[source.Selected])), err
	})
}
