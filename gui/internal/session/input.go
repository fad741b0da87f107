package session

import (
	"context"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/unwedge/unwedge/gui/internal/project"
	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon"
	"github.com/unwedge/unwedge/recon/locate"
	"github.com/unwedge/unwedge/viewer"
	"github.com/unwedge/unwedge/viewer/render"
)

// Origin says which files an input comes from, and what the user chose about
// reading them. The zero value is the demo.
type Origin project.Input

// halvesOrigin returns the origin of two half-set tomograms.
func halvesOrigin(even, odd string, options recon.OpenOptions) Origin {
	return Origin{Path: even, Options: recon.OpenOptions{OddPath: odd}, Tomograms: &options}
}

// Input holds the data to reconstruct: a tilt series, or tomograms.
type Input struct {
	Origin   Origin
	Sources  []recon.Source
	Steps    []string
	Warnings []string

	Series *recon.Series
	Views  *viewer.Layer

	Tomograms *recon.Tomograms
	mean      *Layer // the mean of the tomograms

	phantom *Layer // the demo's truth

	raw            *recon.RawSeries // the series before preparation; nil for the demo and for tomograms
	stamps         recon.Inputs
	samples        string   // a digest of some of the file's samples, to tell whether points still lie on their features
	pairedByName   bool     // The other half is the file that a batch would find by its name.
	formerWarnings []string // the warnings of earlier preparations of the same files
}

// open reads and prepares the input. It runs on a worker.
func (o Origin) open(ctx context.Context, progress func(float64)) (*Input, error) {
	if o.Tomograms != nil {
		tomograms, err := recon.OpenTomograms(ctx, o.Path, o.Options.OddPath, *o.Tomograms, nil)
		if err != nil {
			return nil, err
		}
		measured := render.TiltRange{Low: tomograms.WedgeLow, High: tomograms.WedgeHigh}
		mean := newLayer(LayerInput, meanOf(tomograms), "Unwedge "+recon.Version+": the input, unrefined", measured)
		job := recon.Job{Tomograms: tomograms}
		placement, err := job.Placement()
		mean.placement = &placement
		return &Input{
			Origin: o, Sources: tomograms.Sources, Warnings: tomograms.Warnings, Tomograms: tomograms,
			mean: mean, stamps: job.Provenance().Inputs, samples: locate.VolumeSamples(tomograms.Even),
		}, err
	}
	if o.Path == "" {
		series, truth, err := recon.Demo()
		if err != nil {
			return nil, err
		}
		input := newSeriesInput(o, series)
		input.phantom = newLayer(LayerTruth, truth, "the phantom of the Unwedge demo", render.TiltRange{})
		return input, nil
	}
	raw, err := recon.Open(ctx, o.Path, o.Options)
	if err != nil {
		return nil, err
	}
	series, err := recon.Prepare(ctx, raw, recon.Work{OnProgress: progress})
	if err != nil {
		return nil, err
	}
	o.Path = series.StackPath
	input := newSeriesInput(o, series)
	_, odd, paired := locate.Pair(o.Path)
	input.raw = raw
	input.pairedByName = paired && odd == o.Options.OddPath
	input.samples, err = locate.StackSamples(series.Raw.StackPaths()[0])
	return input, err
}

func newSeriesInput(origin Origin, series *recon.Series) *Input {
	stamps := recon.Job{Series: series}.Provenance().Inputs
	return &Input{
		Origin: origin, Sources: series.Sources, Steps: series.Steps, Warnings: series.Warnings, Series: series,
		Views: viewsLayer(series.Views), stamps: stamps,
	}
}

func viewsLayer(stack *mrcio.Volume) *viewer.Layer {
	return &viewer.Layer{ID: "Tilt series", Volume: stack, Histogram: render.NewHistogram(stack.Data)}
}

func meanOf(tomograms *recon.Tomograms) *mrcio.Volume {
	if tomograms.Odd == nil {
		return tomograms.Even
	}
	mean := *tomograms.Even
	mean.Data = make([]float32, len(mean.Data))
	for i, odd := range tomograms.Odd.Data {
		mean.Data[i] = tomograms.Even.Data[i]/2 + odd/2
	}
	return &mean
}

// Name returns the main file's name.
func (o Origin) Name() string {
	if o.Path == "" {
		return "Demo"
	}
	return FileName(o.Path)
}

// Samples returns the stack of views, or a tomogram.
func (in *Input) Samples() *mrcio.Volume {
	if in.Series != nil {
		return in.Series.Views
	}
	return in.Tomograms.Even
}

func (in *Input) bin() int { return max(1, in.stamps.Bin) }

// Halves reports whether the input came as two half sets.
func (in *Input) Halves() bool { return in.Origin.Options.OddPath != "" }

// ByAngle lists the views in order of their angles.
func (in *Input) ByAngle() []int {
	order := make([]int, len(in.Series.Angles))
	floats.ArgsortStable(slices.Clone(in.Series.Angles), order)
	return order
}

// baseline names the layer that a refined volume is first compared with.
func (in *Input) baseline() string {
	if in.Series != nil {
		return LayerWBP
	}
	return LayerInput
}

func (in *Input) paths() []string {
	if in.Series != nil {
		return in.Series.InputPaths()
	}
	return in.Tomograms.InputPaths()
}
