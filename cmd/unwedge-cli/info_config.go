package main

import (
	"io"
	"strings"

	"github.com/unwedge/unwedge/recon"
)

// configReport is what the default recipe takes from ddw's config.yaml.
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
		r.Even, r.Odd = append(r.Even, pair.Even), append(r.Odd, pair.Odd)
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
