package session

import (
	"cmp"
	"context"
	"reflect"
	"slices"

	"github.com/unwedge/unwedge/recon"
	"github.com/unwedge/unwedge/recon/batch"
)

// queued links the open series to its entry in the queue. It starts empty for a series that wasn't opened from the queue.
type queued struct {
	item   batch.Item // the entry when the series was opened
	handed batch.Own  // the settings that the queue was last given
}

// LendSettings gives a batch the settings that would carry over to another series. The queue's panel shows all of them.
func (s *Session) LendSettings(request *batch.Request) {
	request.Settings = s.carried()
	request.Options = recon.OpenOptions{}
	request.ModelPath = ""
	if s.Model != nil {
		request.ModelPath = s.Model.Path
	}
}

// Queued opens a series of the queue. A finished one is shown from its stored result alone, and any other is prepared.
func (o *Opener) Queued(item batch.Item) { o.queued(item, item.Status != batch.Done) }

// Prepared prepares a series with its batch's options. If the series is done, its result opens beside the WBP.
func (o *Opener) Prepared(item batch.Item) { o.queued(item, true) }

func (o *Opener) queued(item batch.Item, prepare bool) {
	o.stored.coming = item.Stack
	o.load(item.Stack, func(ctx context.Context, got *loaded) error {
		err := got.makeRoom(item.Stack)
		if err == nil && prepare {
			options := item.Options
			options.SumsFolder = recon.SumsBeside(item.Output)
			err = got.addSeriesOrHalves(ctx, item.Stack, options)
		}
		var result *Layer
		if err == nil && item.Status == batch.Done {
			result, err = readStored(ctx, item, false)
		}
		got.restore = func(s *Session) { adoptQueued(s, item, result) }
		return err
	})
}

// adoptQueued gives a freshly opened series of the queue its settings and its result, which may be nil.
func adoptQueued(s *Session, item batch.Item, result *Layer) {
	s.Stored.Item = item
	s.Stored.unread = result != nil && result.Glimpse
	if s.Input == nil {
		s.Layers.put(result)
		s.Layers.Sides[0] = result.ID
		return
	}
	s.Settings = withDefaults(onThisMachine(item.Settings, s.Settings))
	s.Settings.Method = ""
	s.queued = queued{item, item.Own}
	if result != nil {
		// Without a record of format 2 or later, the result is taken to have been made with the batch's settings.
		result.made = cmp.Or(result.made, &recon.Provenance{Inputs: s.Input.stamps, Settings: item.Settings})
		s.Layers.addFile(result)
	}
}

// HandOver offers the open series' own settings to the queue, through take, if they have changed since the queue last accepted them.
func (s *Session) HandOver(take func(stack string, own batch.Own) (accepted bool)) {
	if !s.HasViews() {
		return
	}
	own := s.queued.own(&s.Setup)
	before := s.queued.handed
	if reflect.DeepEqual(own, before) {
		return
	}
	s.queued.handed = own // This comes first, since take may call HandOver again.
	switch {
	case !take(s.Input.Origin.Path, own):
		s.queued.handed = before
	case s.Document.Path == "":
		s.Document.kept.project = s.Document.describe() // The queue now keeps these edits, so they count as saved.
	}
}

// own returns the series' own settings in the queue, with the edits that were made since it was opened.
func (q queued) own(s *Setup) batch.Own {
	item := q.item
	settings := s.Settings
	options := s.Input.Origin.Options
	options.SumsFolder = item.Options.SumsFolder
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
	shifted := !reflect.DeepEqual(own.Options.ZShift, item.Own.Options.ZShift)
	if shifted || own.Thickness != item.Own.Thickness || own.Region != item.Own.Region {
		own.Options.Bin = s.Input.bin() // Those settings count voxels of this binning.
	}
	return own
}
