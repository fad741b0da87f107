package gui

import (
	"cmp"
	"fmt"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/theme"

	"github.com/unwedge/unwedge/gui/internal/chart"
	"github.com/unwedge/unwedge/gui/internal/pane"
	"github.com/unwedge/unwedge/gui/internal/session"
	"github.com/unwedge/unwedge/recon/evidence"
)

// tiltTopic is one of the pages about the tilt series.
type tiltTopic int

const (
	viewsTopic tiltTopic = iota
	alignmentTopic
	ctfTopic
	moviesTopic
)

var topicNames = []string{viewsTopic: "Views", alignmentTopic: "Alignment", ctfTopic: "CTF", moviesTopic: "Movies"}

// slopeTextWidth is the width to which the verdict on the defocus' slope is wrapped.
const slopeTextWidth = 720

// tiltEvidence shows the plots of the alignment, the CTF or the movies, under a line that sums them up.
type tiltEvidence struct {
	w       *window
	content *fyne.Container
	summary *text
	slope   *wrapped
	measure *button
	plots   [2]plot
}

func newTiltEvidence(w *window) *tiltEvidence {
	e := &tiltEvidence{w: w, summary: newText("", valueText), measure: w.ui.button("Measure the CTF", nil, w.session.Checks.MeasureCTF)}
	plots := container.NewGridWithRows(1)
	for i := range e.plots {
		e.plots[i].Drawing = pane.NewDrawing(w.pool)
		plots.Add(e.plots[i].Drawing)
	}
	e.slope = newWrapped(theme.ColorNameForeground)
	e.slope.width = slopeTextWidth
	heading := sized(container.NewBorder(nil, nil, nil, e.measure, e.summary), 0, 28)
	e.content = container.NewBorder(container.New(tight(), heading, e.slope.content), nil, nil, nil, plots)
	return e
}

// charts returns the charts of the open tilt series, by topic. It returns nil for other inputs.
func (e *tiltEvidence) charts() map[tiltTopic][2]chart.Chart {
	s := e.w.session
	if !s.HasViews() {
		return nil
	}
	series := s.Input.Series
	measured := s.Checks.Measured
	inUse := s.Checks.CTFInUse()
	rings := cmp.Or(inUse, new(evidence.CTF)).Rings
	if measured != nil {
		rings = &measured.Rings
	}
	return map[tiltTopic][2]chart.Chart{
		alignmentTopic: {chart.Shifts(series), chart.Residuals(series)},
		ctfTopic:       {chart.Rings(rings), chart.Defocus(series.Angles, measured, inUse)},
		moviesTopic:    {chart.Drifts(series), chart.DriftPath(series, e.w.tilts.current())},
	}
}

func (e *tiltEvidence) sync(topic tiltTopic) {
	checks := e.w.session.Checks
	if topic != viewsTopic {
		for i, current := range e.charts()[topic] {
			e.plots[i].show(current)
		}
		words := map[tiltTopic]func() string{alignmentTopic: e.alignmentWords, ctfTopic: e.ctfWords, moviesTopic: e.moviesWords}
		e.summary.set(words[topic]())
		setEnabled(checks.CanMeasure() && !checks.Measuring() && checks.Measured == nil && checks.NoRings == nil, e.measure)
	}
	var verdict []string
	if slope := checks.Slope(); topic == ctfTopic && slope != evidence.SlopeUnmeasured {
		verdict = []string{sentence(slope.Verdict())}
	}
	setVisible(e.content, topic != viewsTopic)
	setVisible(e.measure, topic == ctfTopic)
	e.slope.set(verdict...)
}

func (e *tiltEvidence) alignmentWords() string {
	switch series := e.w.session.Input.Series; {
	case series.Alignment != nil:
		return fmt.Sprintf("Unwedge found %s.", series.Alignment)
	case series.Transforms != nil:
		return "The alignment is that of " + session.FileName(series.Raw.TransformsPath) + "."
	}
	return "The stack came aligned."
}

func (e *tiltEvidence) moviesWords() string {
	return fmt.Sprintf("Unwedge aligned each movie's frames, and found %s.", e.w.session.Input.Series.Movies)
}

func (e *tiltEvidence) ctfWords() string {
	checks := e.w.session.Checks
	switch inUse := checks.CTFInUse(); {
	case checks.NoRings != nil:
		return sentence(withoutFile(checks.NoRings.Error()))
	case checks.Measured != nil:
		return fmt.Sprintf("The rings are clear to %.1f Å.", checks.Measured.Resolution)
	case inUse != nil:
		return fmt.Sprintf("The defocus is %.2f µm at %g kV, from %s.", inUse.MedianNm/1000, inUse.Voltage, session.FileName(inUse.Source))
	}
	return "Refining looks for Thon rings by itself. Measure them here to see them first."
}
