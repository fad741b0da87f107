package session

import (
	"context"

	"github.com/unwedge/unwedge/recon"
	"github.com/unwedge/unwedge/recon/batch"
)

// LendSettings gives a batch all of the session's settings that can serve other series.
func (s *Session) LendSettings(request *batch.Request) {
	request.Settings, request.Options, request.ModelPath = s.Settings, recon.OpenOptions{}, ""
	request.Settings.Exclude, request.Settings.Region, request.Settings.HoldOut = nil, recon.Region{}, false
	if s.HasViews() {
		options := s.Input.Origin.Options
		options.AnglesPath, options.AlignmentPath, options.MdocPath, options.TiltComPath, options.OddPath = "", "", "", "", ""
		request.Options = options
	}
	if s.Model != nil {
		request.ModelPath = s.Model.Path
	}
}

// OpenQueued opens a series as its batch does, with its result beside the WBP if it has one.
func (s *Session) OpenQueued(item batch.Item, request batch.Request) {
	s.load(item.Stack, func(ctx context.Context, h *haul) error {
		h.restore = func() {
			s.Settings.Thickness, s.Settings.FlipAngles = request.Settings.Thickness, request.Settings.FlipAngles
		}
		if err := h.addSeriesOrHalves(ctx, item.Stack, request.Options); err != nil || item.Status != batch.Done {
			return err
		}
		return h.addVolume(item.Output, nil)
	})
}
