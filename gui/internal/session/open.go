package session

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"reflect"
	"strings"

	"github.com/unwedge/unwedge/gui/internal/picks"
	"github.com/unwedge/unwedge/gui/internal/project"
	"github.com/unwedge/unwedge/gui/internal/worker"
	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon"
	"github.com/unwedge/unwedge/recon/locate"
	"github.com/unwedge/unwedge/viewer/render"
)

// maxSamplesForDisagreement is the size of input up to which runs map their disagreement by default.
const maxSamplesForDisagreement = 1 << 23

// Obstacle is a failure to open an input, which other options may overcome.
type Obstacle struct {
	Origin Origin
	Cause  error
}

func (o *Obstacle) Error() string { return o.Cause.Error() }
func (o *Obstacle) Unwrap() error { return o.Cause }

// Opener reads files in the background, and then puts them in the session.
type Opener struct {
	setup    *Setup
	layers   *Layers
	training *Training
	document *Document
	stored   *Stored
	changed  func()
	guard    func(loss string, proceed func())
	install  func(loaded) // hands what was read to the session
	lane     *worker.NamedLane
	consent  *consent // the latest, if any
}

func (got *loaded) addInput(ctx context.Context, origin Origin) error {
	if err := got.makeRoomFor(origin); err != nil {
		return err
	}
	input, err := origin.open(ctx, got.progress)
	if err != nil {
		return &Obstacle{Origin: origin, Cause: err}
	}
	got.input = input
	got.truth = input.phantom
	return nil
}

func (got *loaded) addVolume(path string) error {
	if got.isOpen(path) {
		if err := got.makeRoom(path); err != nil {
			return err
		}
	}
	volume, err := readVolume(path)
	if err != nil {
		return err
	}
	got.addRead(path, volume, nil)
	return nil
}

func (got *loaded) addRead(path string, volume *mrcio.Volume, notSeries error) {
	layer := newLayer("", volume, "copy of "+filepath.Base(path), render.TiltRange{})
	layer.Path = path
	layer.NotSeries = notSeries
	layer.pickedIn = picks.Source{Path: path, Samples: locate.VolumeSamples(volume)}
	if !locate.IsTomogram(path) { // A slab of a stack would mix its views.
		layer.FirstLook.Thickness = 0
	}
	got.volumes = append(got.volumes, layer)
}

// readVolume refuses, from its header, a volume that the memory can't hold.
func readVolume(path string) (*mrcio.Volume, error) {
	if err := recon.CheckVolume(path, 4); err != nil {
		return nil, err
	}
	return mrcio.Read(path)
}

// Demo simulates a tilt series, and opens it with its truth.
func (o *Opener) Demo() { o.Input(Origin{}) }

// Volume opens a file for viewing, even if there are angles beside it. If the file is the open input, that input is closed.
func (o *Opener) Volume(path string) {
	o.load(path, func(_ context.Context, got *loaded) error { return got.addVolume(path) })
}

// Truth opens a volume to score against.
func (o *Opener) Truth(path string) {
	o.load(path, func(_ context.Context, got *loaded) error {
		if err := got.addVolume(path); err != nil {
			return err
		}
		got.truth = got.volumes[0]
		got.volumes = nil
		got.truth.ID = LayerTruth
		return nil
	})
}

// load reads on a worker, and only then hands anything to the session, so that a bad file costs the user nothing.
// A reading that will replace the open work starts with makeRoom, so that the user is asked before they wait.
func (o *Opener) load(name string, read func(context.Context, *loaded) error) {
	stakes := o.stakes()
	o.lane.Start("Opening "+filepath.Base(name), func(ctx context.Context, progress func(float64)) (func(), error) {
		got := loaded{stakes: stakes, progress: progress}
		err := read(ctx, &got)
		if question, mustAsk := errors.AsType[*unasked](err); mustAsk {
			return func() { o.ask(question.path, func() { o.load(name, read) }) }, nil
		}
		if err != nil {
			return nil, err
		}
		return func() { o.take(got) }, nil
	})
	o.changed()
}

// Interrupted reopens an interrupted run's data and settings, and carries on.
func (o *Opener) Interrupted(run Interrupted) {
	o.load(run.Origin.Name(), func(ctx context.Context, got *loaded) error {
		if err := got.makeRoom(run.folder); err != nil {
			return err
		}
		p, err := project.Load(filepath.Join(run.folder, recoveryProject))
		if err != nil {
			return err
		}
		var start *recon.Model
		if path := filepath.Join(run.folder, recoveryStart); exists(path) {
			start, err = recon.LoadModel(path)
			if err != nil {
				return err
			}
		}
		return got.addProject(ctx, p, func(s *Session) {
			s.Recovery.withdraw(run)
			claimed, free := newClaim(run.folder)
			if !free {
				s.hooks.Failed(errors.New("another window has resumed this run; carry on there, or press Refine to start afresh"))
				return
			}
			if s.Mask != nil && filepath.Dir(s.Mask.Path) == run.folder { // That folder won't outlast the run.
				s.Mask.Path = ""
			}
			job := s.refiningJob()
			job.Continue = start
			job.Checkpoint = filepath.Join(run.folder, recoveryCheckpoint)
			job.Resume = true
			s.Recovery.current = claimed
			s.Training.train(job)
		})
	})
}

// Input opens a tilt series or tomograms. If they are the open ones, prepared in another
// way, the settings, the result and the files beside them are kept.
func (o *Opener) Input(origin Origin) {
	before := o.setup.Input
	again := o.setup.HasViews() && origin.Path == before.Origin.Path
	hasWork := o.training.Outcome != nil || o.training.Running()
	if again && hasWork && origin.Options.Bin == 0 && before.Origin.Options.Bin == 0 &&
		origin.Options.PixelSize != before.Origin.Options.PixelSize {
		origin.Options.Bin = before.bin() // The automatic binning follows the pixel size, and a new binning would outdate the result.
	}
	o.load(origin.Name(), func(ctx context.Context, got *loaded) error {
		err := got.addInput(ctx, origin)
		shift := origin.Options.ZShift
		if err != nil || !again || shift == nil || !reflect.DeepEqual(shift, before.Origin.Options.ZShift) ||
			got.input.bin() == before.bin() {
			return err
		}
		// The z shift counts voxels, and their new size is known only now.
		origin.Options.ZShift = new(*shift * float64(before.bin()) / float64(got.input.bin()))
		return got.addInput(ctx, origin)
	})
}

// Position prepares the series again, in a new box.
func (o *Opener) Position(p Positioning) {
	origin := o.setup.Input.Origin
	origin.Options.TiltOffset, origin.Options.XAxisTilt, origin.Options.ZShift = &p.TiltOffset, &p.XAxisTilt, &p.ZShift
	o.load(origin.Name(), func(ctx context.Context, got *loaded) error {
		got.adjust = func(s *Session) { s.Configure(func(settings *recon.Settings) { settings.Thickness = p.Thickness }) }
		return got.addInput(ctx, origin)
	})
}

// Project reopens the data, settings, model and result that a project names.
func (o *Opener) Project(path string) {
	o.load(path, func(ctx context.Context, got *loaded) error {
		p, err := project.Load(path)
		if err != nil {
			return err
		}
		if err := got.makeRoom(path); err != nil {
			return err
		}
		return got.addProject(ctx, p, func(s *Session) {
			s.Document.Path = path
			s.hooks.Opened(path)
		})
	})
}

// Mask opens a mask for the next run.
func (o *Opener) Mask(path string) {
	o.load(path, func(_ context.Context, got *loaded) error { return got.addMask(path) })
}

// Model opens a model for the next runs.
func (o *Opener) Model(path string) {
	o.load(path, func(_ context.Context, got *loaded) error { return got.addModel(path) })
}

// config takes the first pair of halves to refine, its mask, the wedge and the seed from ddw's config.yaml.
func (o *Opener) config(path string) {
	o.load(path, func(ctx context.Context, got *loaded) error {
		config, err := recon.ReadDDWConfig(path)
		if err != nil {
			return err
		}
		if len(config.Pairs) == 0 {
			return fmt.Errorf("%s: it names no tomograms; drop the two halves instead", path)
		}
		pairs := config.Pairs
		if config.RefinesOthers() {
			pairs = config.RefinePairs
		}
		pair := pairs[0]
		origin := halvesOrigin(pair.Even, pair.Odd, recon.OpenOptions{Wedge: config.RefineWedge})
		if err := got.makeRoom(origin.Path); err != nil {
			return err
		}
		if err := got.addInput(ctx, origin); err != nil {
			return err
		}
		input := got.input
		input.Sources = append(input.Sources, recon.Source{Path: path, Taken: "the halves, mask, wedge and seed"})
		if ignored := config.Ignored(false); len(ignored) > 0 {
			input.Steps = append(input.Steps, "ignored these keys: "+strings.Join(ignored, ", "))
		}
		if len(pairs) > 1 {
			input.Warnings = append(input.Warnings,
				fmt.Sprintf("%s: only the first of its %d pairs is open; unwedge-cli refine --config takes all", path, len(pairs)))
		}
		got.restore = func(s *Session) {
			s.Settings.Seed = config.Seed
			s.hooks.Opened(path)
		}
		return got.addMask(pair.Mask)
	})
}

// addModel reads a model, unless the path is empty.
func (got *loaded) addModel(path string) error {
	if path == "" {
		return nil
	}
	network, err := recon.LoadModel(path)
	got.model = &Model{Path: path, network: network, digest: network.Digest()}
	return err
}
