package main

import (
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/unwedge/unwedge/mrcio/safefile"
	"github.com/unwedge/unwedge/recon"
	"github.com/unwedge/unwedge/recon/record"
)

// ownFileReport describes a file that Unwedge wrote, or a checkpoint of ddw.
type ownFileReport struct {
	Kind  string   `json:"kind"`
	Notes []string `json:"notes,omitempty"` // sentences, whose wording may change
}

func describeModel(path string) (report, error) {
	model, err := recon.LoadModel(path)
	if err != nil {
		return nil, err
	}
	r := ownFileReport{Kind: "model", Notes: []string{"A " + model.String()}}
	if low, high := model.Wedge(); model.Steps() > 0 {
		r.Notes = append(r.Notes, fmt.Sprintf("It has had %d steps of training, on tilts from %.1f° to %.1f°", model.Steps(), low, high))
	}
	return r, nil
}

func describeCheckpoint(string) (report, error) {
	const note = "It holds a training that hasn't ended. Run the same command again to carry on from it"
	return ownFileReport{Kind: "checkpoint", Notes: []string{note}}, nil
}

func describeRecord(path string) (report, error) {
	record, err := record.Load(path)
	if err != nil {
		return nil, err
	}
	made := fmt.Sprintf("Unwedge %s made a tomogram of %d x %d x %d by the method %s, on %s",
		record.Version, record.Size[0], record.Size[1], record.Size[2], record.Settings.Method, record.Started.Format(time.DateOnly))
	r := ownFileReport{Kind: "record of a run", Notes: append([]string{made}, record.Summary()...)}
	for _, warning := range record.Warnings {
		r.Notes = append(r.Notes, "It warned: "+warning)
	}
	return r, nil
}

func describeProject(path string) (report, error) {
	const largest = 256 << 20
	text, err := safefile.Read(path, largest)
	if err != nil {
		return nil, err
	}
	if !json.Valid(text) {
		return nil, fmt.Errorf("%s: the project is empty or damaged; copy it again", path)
	}
	return ownFileReport{Kind: "project", Notes: []string{"Open it in the window, with unwedge"}}, nil
}

func (r ownFileReport) print(w io.Writer) {
	printField(w, "Kind", "%s", r.Kind)
	for _, note := range r.Notes {
		fmt.Fprintln(w, safefile.Printable(note))
	}
}

// configReport lists the values that the default recipe takes from ddw's config.yaml.
type configReport struct {
	Kind       string   `json:"kind"`
	Even       []string `json:"even,omitempty"`
	Odd        []string `json:"odd,omitempty"`
	Masks      []string `json:"masks,omitempty"`
	Wedge      float64  `json:"wedge,omitempty"`
	Seed       uint64   `json:"seed"`
	NotApplied []string `json:"not_applied,omitempty"`
}

func describeDDWConfig(path string) (report, error) {
	config, err := recon.ReadDDWConfig(path)
	if err != nil {
		return nil, err
	}
	r := configReport{Kind: "ddw configuration", Wedge: config.Wedge, Seed: config.Seed, NotApplied: config.Ignored(false)}
	for _, pair := range config.Pairs {
		r.Even = append(r.Even, pair.Even)
		r.Odd = append(r.Odd, pair.Odd)
		if pair.Mask != "" {
			r.Masks = append(r.Masks, pair.Mask)
		}
	}
	return r, nil
}

func (r configReport) print(w io.Writer) {
	printField(w, "Kind", "%s", r.Kind)
	for i, even := range r.Even {
		printField(w, "Halves", "%q and %q", even, r.Odd[i])
		if r.Masks != nil {
			printField(w, "Mask", "%q", r.Masks[i])
		}
	}
	if r.Wedge != 0 {
		printField(w, "Missing wedge", "%g°", r.Wedge)
	}
	printField(w, "Seed", "%d", r.Seed)
	if r.NotApplied != nil {
		printField(w, "Not applied", "%s", strings.Join(r.NotApplied, ", "))
	}
}
