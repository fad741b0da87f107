package gui

import (
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"

	"github.com/unwedge/unwedge/gui/internal/queue"
	"github.com/unwedge/unwedge/gui/internal/session"
	"github.com/unwedge/unwedge/recon/batch"
	"github.com/unwedge/unwedge/recon/exchange"
)

const everythingLabel = "Export everything…"

var exportPartWords = map[exchange.Part]string{
	exchange.RELION:  "A RELION 5 project, with the points",
	exchange.IMOD:    "IMOD's files",
	exchange.Aligned: "The aligned stack",
	exchange.Zarr:    "OME-Zarr, for napari and copick",
	exchange.Methods: "A paragraph for a paper's methods",
}

// keptResults lists the queue's tomograms that are done and not rejected.
func keptResults(q *queue.Queue) (paths []string) {
	for _, item := range q.Items {
		if item.Status == batch.Done && q.DecisionOf(item) != batch.Reject {
			paths = append(paths, item.Output)
		}
	}
	return paths
}

func (e *exporter) canExportEverything() bool {
	if e.w.showQueue {
		return !e.w.queue.Running && keptResults(e.w.queue) != nil
	}
	return len(e.w.session.Layers.Results()) > 0 && e.w.session.Points.Ready()
}

// everything exports the open series, or the queue's kept ones while the queue is showing.
func (e *exporter) everything() {
	w := e.w
	d := e.newDialog()
	parts := newPartsForm()
	options := []fyne.CanvasObject{labelled("Write", parts.content)}
	var summary exchange.Summary
	var export func(exchange.Request) (session.Export, error)
	var help string
	if w.showQueue {
		results := keptResults(w.queue)
		d.folder.SetText(w.queue.Request.Folder)
		d.name.SetText("export")
		help = fmt.Sprintf("One folder for the %d series that %s done and not rejected.", len(results), plural(len(results), "is", "are"))
		export = func(request exchange.Request) (session.Export, error) {
			return session.SavedExport(request, keptResults(w.queue), w.session.Points.Finder(), &summary)
		}
	} else {
		source := e.layerChoice(w.session.Layers.Results())
		options = append([]fyne.CanvasObject{labelled("Volume", source)}, options...)
		if w.hasPoints() {
			options = append(options, labelled("", newText(exportedWords(w.session.Points.Shown()), helpText)))
		}
		d.suggest("_export")
		help = "One folder for other programs, in which the points, the alignment and the CTF agree."
		export = func(request exchange.Request) (session.Export, error) {
			return w.session.Exports.Everything(request, source.Selected, w.session.Points.Finder(), &summary)
		}
	}
	d.done = func() { e.report(summary, d) }
	d.show("Export everything", help, options, func() (session.Export, error) {
		request, err := parts.request()
		if err != nil {
			return session.Export{}, err
		}
		request.Threads = w.session.Settings.Threads
		request.Folder, err = d.path()
		if err != nil {
			return session.Export{}, err
		}
		return export(request)
	})
}

// report says what an export holds. It asks for attention only if something is lacking.
func (e *exporter) report(summary exchange.Summary, d *exportDialog) {
	folder, _ := d.path() // It has just been written to.
	e.w.status.announce(fmt.Sprintf("Saved %s in %s", summary, filepath.Base(folder)))
	var lines []string
	for _, failure := range summary.Failures {
		lines = append(lines, "Not exported: "+failure.Error()+".")
	}
	for _, warning := range grouped(summary.Warnings) {
		lines = append(lines, warning+".")
	}
	if lines != nil {
		e.w.dialogs.showMessage("About the export", withControls(strings.Join(lines, "\n\n")))
	}
}

// grouped gives once each warning that several series share. A warning begins with its series' name.
func grouped(warnings []string) (lines []string) {
	names := map[string][]string{}
	for _, warning := range warnings {
		name, words, _ := strings.Cut(warning, ": ")
		names[words] = append(names[words], name)
	}
	for _, warning := range warnings {
		switch name, words, named := strings.Cut(warning, ": "); {
		case !named || len(names[words]) == 1:
			lines = append(lines, warning)
		case name == names[words][0]:
			lines = append(lines, "Each of "+strings.Join(names[words], ", ")+": "+words)
		}
	}
	return lines
}

// partsForm has a box for each part of an export.
type partsForm struct {
	content *fyne.Container
	boxes   map[exchange.Part]*check
	flip    *check
}

func newPartsForm() *partsForm {
	f := &partsForm{content: container.NewVBox(), boxes: map[exchange.Part]*check{}, flip: newCheck("CTF-corrected", false)}
	for _, part := range exchange.Parts() {
		f.boxes[part] = newCheck(exportPartWords[part], true)
		if part == exchange.Aligned {
			f.boxes[part].OnChanged = func(on bool) { setEnabled(on, f.flip) }
			f.content.Add(container.NewHBox(f.boxes[part], f.flip))
		} else {
			f.content.Add(f.boxes[part])
		}
	}
	return f
}

func (f *partsForm) request() (exchange.Request, error) {
	request := exchange.Request{FlipPhases: f.flip.Checked}
	for _, part := range exchange.Parts() {
		if f.boxes[part].Checked {
			request.Parts = append(request.Parts, part)
		}
	}
	if request.Parts == nil {
		return request, errors.New("nothing is chosen to be written; tick at least one part")
	}
	return request, nil
}
