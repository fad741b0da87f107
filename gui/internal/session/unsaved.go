package session

import (
	"bytes"
	"encoding/json"
	"reflect"

	"github.com/unwedge/unwedge/gui/internal/project"
	"github.com/unwedge/unwedge/viewer"
)

const runLoss = "DeepDeWedge is still running, and its work will be lost."

// Document is the session as a project file, and what that file lacks.
type Document struct {
	Path string // of the project that was last opened or saved, if any

	session *Session
	kept    snapshot

	view          *viewer.State // that the session feeds, if any
	viewToRestore *viewer.Saved // once the volumes are there
}

// snapshot is a session as it was opened or last saved.
type snapshot struct {
	project project.Project
	outcome *Outcome
}

func (d *Document) snapshot() snapshot { return snapshot{d.describe(), d.session.Training.Outcome} }

// AtRisk words what closing the session would lose, or is empty.
func (d *Document) AtRisk() string {
	s := d.session
	s.Points.Flush()
	switch loss := d.resultAtRisk(); {
	case s.Exports.lane.Busy():
		return "An export is still being written."
	case s.Training.replacing():
		return runLoss
	case loss != "":
		return loss
	case d.Path != "" && (d.edited() || s.Training.Outcome != d.kept.outcome):
		return "The project has changes that have not been saved, and will be lost."
	case s.Points.Count() > 0 && !s.Points.AreKept() && !reflect.DeepEqual(s.Points.Sets, d.kept.project.Sets):
		return "The picked points have not been saved or exported, and will be lost."
	case s.Input != nil && d.edited():
		return "What was set for " + s.Input.Origin.Name() + " has not been saved in a project, and will be lost."
	}
	return ""
}

func (d *Document) resultAtRisk() string {
	switch outcome := d.session.Training.Outcome; {
	case outcome == nil:
	case !outcome.volumeKept:
		return "The refined volume has not been saved, and will be lost."
	case !outcome.networkKept && outcome.model != nil && !outcome.Applied:
		return "The refined volume was exported, but its trained network has not been saved, and will be lost."
	}
	return ""
}

// edited leaves out what the window remembers by itself and, with no project, what was merely opened.
func (d *Document) edited() bool {
	text := func(p project.Project) []byte {
		p.Settings = onThisMachine(p.Settings, d.session.Settings)
		p.Frames, p.Samples = nil, ""
		if d.Path == "" {
			p.Settings.Filter, p.Settings.Preset, p.Model, p.Volumes, p.Sets = "", "", "", nil, nil
		}
		text, _ := json.Marshal(p) // Only NaN fails, which the checks refuse.
		return text
	}
	return !bytes.Equal(text(d.kept.project), text(d.describe()))
}
