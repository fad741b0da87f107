package session

import (
	"bytes"
	"encoding/json"

	"github.com/unwedge/unwedge/gui/internal/project"
)

const runLoss = "DeepDeWedge is still running, and its work will be lost."

// snapshot is a session as it was opened or last saved.
type snapshot struct {
	project project.Project
	outcome *Outcome
}

func (s *Session) snapshot() snapshot { return snapshot{s.describe(), s.Training.Outcome} }

// AtRisk words what closing the session would lose, or is empty.
func (s *Session) AtRisk() string {
	switch loss := s.resultAtRisk(); {
	case s.saving.Busy():
		return "An export is still being written."
	case s.Training.replacing():
		return runLoss
	case loss != "":
		return loss
	case s.Project != "" && (s.edited() || s.Training.Outcome != s.kept.outcome):
		return "The project has changes that have not been saved, and will be lost."
	case s.Input != nil && s.edited():
		return "What was set for " + s.Input.Origin.Name() + " has not been saved in a project, and will be lost."
	}
	return ""
}

func (s *Session) resultAtRisk() string {
	switch outcome := s.Training.Outcome; {
	case outcome == nil:
	case !outcome.volumeKept:
		return "The refined volume has not been saved, and will be lost."
	case !outcome.networkKept && outcome.model != nil && !outcome.Applied:
		return "The refined volume was exported, but its trained network has not been saved, and will be lost."
	}
	return ""
}

// edited leaves out what the window remembers by itself and, with no project, what was merely opened.
func (s *Session) edited() bool {
	text := func(p project.Project) []byte {
		p.Settings = onThisMachine(p.Settings, s.Settings)
		if s.Project == "" {
			p.Settings.Filter, p.Settings.Preset, p.Model, p.Volumes = "", "", "", nil
		}
		text, _ := json.Marshal(p) // Only NaN fails, which the checks refuse.
		return text
	}
	return !bytes.Equal(text(s.kept.project), text(s.describe()))
}

// guard calls proceed, after asking if there is a loss.
func (s *Session) guard(loss string, proceed func()) {
	if loss != "" {
		s.hooks.Confirm(loss, proceed)
		return
	}
	proceed()
}

// Quit calls proceed, after asking if that would lose something. What the user gives up here isn't offered again.
func (s *Session) Quit(proceed func()) {
	s.guard(s.AtRisk(), func() {
		s.dropRecovery()
		proceed()
	})
}
