package gui

import (
	"slices"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/theme"

	"github.com/unwedge/unwedge/gui/internal/session"
	"github.com/unwedge/unwedge/recon"
)

var partNames = []string{session.Whole: "Whole", session.Measured: "Measured", session.Inferred: "Inferred"}

var partHelp = []string{
	session.Whole:    "The measured and the inferred part together.",
	session.Measured: "Only the directions that the views measured.",
	session.Inferred: "Only the wedge, which the network filled in.",
}

// trustSection shows how much of a finished result rests on the data.
type trustSection struct {
	w                 *window
	content           *fyne.Container
	part              *segmented
	help              *text
	verdict, findings *wrapped
	tint              *check
}

func newTrustSection(w *window) *trustSection {
	t := &trustSection{w: w, help: newText("", helpText), verdict: newWrapped(theme.ColorNameForeground), findings: newWrapped(colourMuted)}
	t.verdict.style.bold = true
	t.part = w.ui.segmented(partNames, true, func(index int) { w.showPart(session.Part(index)) })
	t.tint = w.ui.check("Tint where estimates disagree", func(on bool) { w.view.Tint = on })
	// The switch comes first, since the verdict's length changes with it.
	t.content = newSection("Trust", t.part.content, spared(helpLine, t.help), t.verdict.content, t.tint, t.findings.content)
	return t
}

func (t *trustSection) sync() {
	s := t.w.session
	result := s.Parts.Result
	own := result != nil && !s.SetAside(result)
	record, verdict := s.Judged()
	shown := own || verdict != ""
	setVisible(t.part.content, own)
	setVisible(t.help, own)
	setVisible(t.tint, own)
	if own {
		t.part.set(int(s.Parts.Chosen))
		t.help.set(partHelp[s.Parts.Chosen])
		t.tint.SetChecked(t.w.view.Tint)
		setEnabled(result.Disagreement != nil, t.tint)
	}
	t.findings.set(findings(record)...)
	t.verdict.set(verdict)
	setVisible(t.content, shown)
}

// findings returns the sentences of a run's summary, without the verdict.
func findings(record *recon.Record) []string {
	if record == nil {
		return nil
	}
	lines := record.Summary()
	if wedge := record.Wedge; wedge != nil {
		lines[slices.Index(lines, wedge.String())] = wedge.Origin()
	}
	if record.HeldOut != nil {
		lines = append(lines, record.HeldOut.String())
	}
	return mapped(lines, sentence)
}
