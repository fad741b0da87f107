package session

import (
	"context"
	"reflect"
	"slices"

	"github.com/unwedge/unwedge/recon"
	"github.com/unwedge/unwedge/recon/batch"
	"github.com/unwedge/unwedge/recon/record"
)

// queued is how the open series stands in the queue. For one that came from elsewhere, it starts empty.
type queued struct {
	item   batch.Item // as it was opened
	handed batch.Own  // what the queue was last given
}

// LendSettings gives a batch those of the session's settings that would carry over to another
// series, all of which the queue shows.
func (s *Session) LendSettings(request *batch.Request) {
	request.Settings, request.Options, request.ModelPath = s.carried(), recon.OpenOptions{}, ""
	if s.Model != nil {
		request.ModelPath = s.Model.Path
	}
}

// Queued opens a series as its batch does, with its result beside the WBP if that is current.
func (o *Opener) Queued(item batch.Item) {
	o.load(item.Stack, func(ctx context.Context, got *loaded) error {
		if err := got.addSeriesOrHalves(ctx, item.Stack, item.Options); err != nil {
			return err
		}
		got.restore = func(s *Session) {
			s.Settings, s.queued = withDefaults(onThisMachine(item.Settings, s.Settings)), queued{item, item.Own}
			s.Settings.Method = ""
		}
		if item.Status != batch.Done {
			return nil
		}
		if err := got.addVolume(item.Output, nil); err != nil {
			return err
		}
		// With no record, or one of format 1, the batch's word that it is done must do.
		result := got.volumes[len(got.volumes)-1]
		result.made = &recon.Provenance{Inputs: got.input.stamps, Settings: item.Settings}
		if record, err := record.Load(record.PathFor(item.Output)); err == nil && record.Provenance != nil {
			result.made, result.Record = record.Provenance, record
		}
		return nil
	})
}

// HandOver offers the queue what has been set for the open series alone, if that has changed since
// take last accepted it.
func (s *Session) HandOver(take func(stack string, own batch.Own) (accepted bool)) {
	if !s.HasViews() {
		return
	}
	own, before := s.queued.own(&s.Setup), s.queued.handed
	if reflect.DeepEqual(own, before) {
		return
	}
	s.queued.handed = own // First, since take may lead back here.
	switch {
	case !take(s.Input.Origin.Path, own):
		s.queued.handed = before
	case s.Document.Path == "":
		s.Document.kept.project = s.Document.describe() // The queue now answers for the other edits.
	}
}

// own adds the edits since the series was opened to what it had of its own then.
func (q queued) own(s *Setup) batch.Own {
	item, settings, options := q.item, s.Settings, s.Input.Origin.Options
	if s.Input.pairedByName {
		options.OddPath = item.Options.OddPath
	}
	own := item.Own
	now, opened := reflect.ValueOf(options), reflect.ValueOf(item.Options)
	for i := range now.NumField() {
		if !reflect.DeepEqual(now.Field(i).Interface(), opened.Field(i).Interface()) {
			reflect.ValueOf(&own.Options).Elem().Field(i).Set(now.Field(i))
		}
	}
	if settings.Thickness != item.Settings.Thickness {
		own.Thickness = settings.Thickness
	}
	if settings.Region != item.Settings.Region {
		own.Region = settings.Region
	}
	if settings.FlipAngles != item.Settings.FlipAngles {
		own.FlipAngles = new(settings.FlipAngles)
	}
	if !slices.Equal(settings.Exclude, item.Settings.Exclude) {
		own.Exclude = append([]int(nil), settings.Exclude...)
	}
	if own.Thickness != item.Own.Thickness || own.Region != item.Own.Region || !reflect.DeepEqual(own.Options.ZShift, item.Own.Options.ZShift) {
		own.Options.Bin = s.Input.bin() // They count voxels of this size.
	}
	return own
}
