package main

import (
	"io"

	"github.com/unwedge/unwedge/mrcio"
)

// cameraReport describes an EER movie, a gain reference or a list of defects.
type cameraReport struct {
	Kind      string `json:"kind"`
	Size      [2]int `json:"size"`
	Frames    int    `json:"frames,omitempty"`
	BadPixels int    `json:"badPixels,omitempty"`
}

func describeEER(path string) (report, error) {
	movie, err := mrcio.OpenMovie(path)
	if err != nil {
		return nil, err
	}
	return cameraReport{Kind: "movie", Size: [2]int{movie.Header.NX, movie.Header.NY}, Frames: movie.Header.NZ}, movie.Close()
}

func describeGain(path string) (report, error) {
	gain, err := mrcio.ReadGain(path)
	if err != nil {
		return nil, err
	}
	found := cameraReport{Kind: "gain reference", Size: [2]int{gain.NX, gain.NY}}
	for _, value := range gain.Data {
		if !(value > 0) {
			found.BadPixels++
		}
	}
	return found, nil
}

func describeDefects(path string) (report, error) {
	defects, err := mrcio.ReadDefects(path)
	if err != nil {
		return nil, err
	}
	found := cameraReport{Kind: "list of defects", Size: [2]int{defects.Width, defects.Height}}
	for range defects.Pixels() {
		found.BadPixels++
	}
	return found, nil
}

func (r cameraReport) print(w io.Writer) {
	printField(w, "Kind", "%s", r.Kind)
	printField(w, "Size", "%d x %d", r.Size[0], r.Size[1])
	if r.Frames > 0 {
		printField(w, "Frames", "%d", r.Frames)
	} else {
		printField(w, "Bad pixels", "%d", r.BadPixels)
	}
}
