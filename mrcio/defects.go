package mrcio

import (
	"errors"
	"fmt"
	"image"
	"iter"
	"math"
	"slices"
	"strings"
)

// Defects lists the pixels of a camera that don't count truly.
type Defects struct {
	Width, Height int               // of the grid that the areas count in
	Orientation   Orientation       // of that grid, from the camera's own
	Areas         []image.Rectangle // with y counted from the top; they may reach past the grid
}

// ReadDefects reads the list of defects that SerialEM saves beside its frames.
func ReadDefects(path string) (*Defects, error) { return readSidecar(path, parseDefects) }

// Pixels yields the index of each bad pixel once, in a [y][x] image of the grid's size with the bottom row first.
func (d Defects) Pixels() iter.Seq[int] {
	return func(yield func(int) bool) {
		// Each area is marked where it opens and closes, so that the work doesn't grow with their overlap.
		type edge struct{ x, change int }
		edges := make([][]edge, d.Height+1)
		for _, area := range d.Areas {
			if area = area.Intersect(image.Rect(0, 0, d.Width, d.Height)); !area.Empty() {
				edges[area.Min.Y] = append(edges[area.Min.Y], edge{area.Min.X, 1}, edge{area.Max.X, -1})
				edges[area.Max.Y] = append(edges[area.Max.Y], edge{area.Min.X, -1}, edge{area.Max.X, 1})
			}
		}
		changes := make([]int, d.Width+1)
		for y := range d.Height {
			for _, e := range edges[y] {
				changes[e.x] += e.change
			}
			covering := 0
			for x, change := range changes[:d.Width] {
				covering += change
				if covering > 0 && !yield((d.Height-1-y)*d.Width+x) {
					return
				}
			}
		}
	}
}

// defectKeywords gives the count of numbers that make one entry after each keyword.
var defectKeywords = map[string]int{
	"camerasizex": 1, "camerasizey": 1, "rotationandflip": 1, "k2type": 1, "wasscaled": 1, "usablearea": 4,
	"badcolumns": 1, "badrows": 1, "partialbadcolumn": 4, "partialbadrow": 4, "badpixels": 2,
}

func parseDefects(raw []byte) (*Defects, error) {
	numbers, err := splitDefects(raw)
	if err != nil {
		return nil, err
	}
	single := func(keyword string) int { return append(numbers[keyword], 0)[0] }
	d := &Defects{Width: single("camerasizex"), Height: single("camerasizey"), Orientation: Orientation(single("rotationandflip"))}
	switch {
	case min(d.Width, d.Height) == 0:
		return nil, errors.New("it gives no CameraSizeX and CameraSizeY, so it is not a list of defects from SerialEM; give that file")
	case int64(d.Width)*int64(d.Height) > maxFramePixels || d.Orientation >= Orientations:
		return nil, fmt.Errorf("it claims a camera of %d x %d with a RotationAndFlip of %d; copy it again",
			d.Width, d.Height, d.Orientation)
	}
	add := func(left, top, right, bottom int) { d.Areas = append(d.Areas, image.Rect(left, top, right, bottom)) }
	for _, column := range numbers["badcolumns"] {
		add(column, 0, column+1, d.Height)
	}
	for _, row := range numbers["badrows"] {
		add(0, row, d.Width, row+1)
	}
	for part := range slices.Chunk(numbers["partialbadcolumn"], 4) {
		add(part[0], part[2], part[0]+part[1], part[3]+1)
	}
	for part := range slices.Chunk(numbers["partialbadrow"], 4) {
		add(part[2], part[0], part[3]+1, part[0]+part[1])
	}
	side := 1
	if single("k2type") > 0 && single("wasscaled") > 0 {
		side = 2 // The grid is super-resolution, and a whole physical pixel is bad.
	}
	for pixel := range slices.Chunk(numbers["badpixels"], 2) {
		add(pixel[0], pixel[1], pixel[0]+side, pixel[1]+side)
	}
	for usable := range slices.Chunk(numbers["usablearea"], 4) { // top, left, bottom, right
		add(0, 0, d.Width, usable[0])
		add(0, 0, usable[1], d.Height)
		if usable[2] > 0 {
			add(0, usable[2]+1, d.Width, d.Height)
		}
		if usable[3] > 0 {
			add(usable[3]+1, 0, d.Width, d.Height)
		}
	}
	return d, nil
}

// splitDefects joins the numbers of each keyword, in lower case. It passes over other lines, since SerialEM has more keywords.
func splitDefects(raw []byte) (map[string][]int, error) {
	lines, err := splitLines(raw)
	if err != nil {
		return nil, err
	}
	numbers := map[string][]int{}
	for _, line := range lines {
		words := strings.FieldsFunc(line.text, func(r rune) bool { return strings.ContainsRune(" \t,;\"", r) })
		if len(words) == 0 {
			continue
		}
		keyword := strings.ToLower(words[0])
		perEntry := defectKeywords[keyword]
		if perEntry == 0 {
			continue
		}
		if (len(words)-1)%perEntry != 0 {
			return nil, line.errorf("%s needs %d numbers for each entry, and has %d; copy the file again", words[0], perEntry, len(words)-1)
		}
		for _, word := range words[1:] {
			number, ok := parseNumber(word)
			if keyword == "wasscaled" {
				number = max(number, 0) // It is negative for a list that was scaled down.
			}
			if !ok || number < 0 || number > maxSide || number != math.Floor(number) {
				return nil, line.errorf("%.20q is not a whole number from 0 to %d; correct it", word, maxSide)
			}
			numbers[keyword] = append(numbers[keyword], int(number))
		}
	}
	return numbers, nil
}
