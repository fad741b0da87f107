package mrcio

import (
	"bytes"
	"encoding/xml"
	"fmt"
	"image"
	"io"
	"regexp"
	"strconv"

	"github.com/unwedge/unwedge/mrcio/safefile"
)

// ReadGain loads a camera's gain reference from an MRC, TIFF, .gain or DM4 file, with its rows in the order of a
// [Movie]'s. The defects that a .gain lists are set to 0.
func ReadGain(path string) (*Volume, error) {
	file, size, err := safefile.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	gain, err := parseGain(file, size)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return gain, nil
}

func parseGain(source io.ReaderAt, size int64) (*Volume, error) {
	if isDM4(source) {
		return parseDM4(source, size)
	}
	movie, err := newMovie(source, size)
	if err != nil {
		return nil, err
	}
	header := movie.Header
	if header.NZ != 1 || movie.IsEER {
		return nil, fmt.Errorf("it has %d frames, and a gain reference is one image; check that it is the right file", header.NZ)
	}
	gain := NewVolume(header.NX, header.NY, 1)
	row := make([]float32, header.NX)
	if err := movie.readFrame(0, row, func(y int) { copy(gain.Data[y*gain.NX:], row) }); err != nil {
		return nil, err
	}
	if movie.tiff == nil || !bytes.Contains(movie.tiff.defects, []byte("<")) {
		return gain, nil
	}
	areas, err := parseGainDefects(movie.tiff.defects)
	if err != nil {
		return nil, damaged(err)
	}
	for index := range (Defects{Width: gain.NX, Height: gain.NY, Areas: areas}).Pixels() {
		gain.Data[index] = 0
	}
	return gain, nil
}

var wholeNumber = regexp.MustCompile(`\d{1,7}`)

// parseGainDefects reads the XML in a .gain file.
func parseGainDefects(text []byte) (areas []image.Rectangle, err error) {
	var list struct {
		Entries []struct {
			XMLName xml.Name
			Text    string `xml:",chardata"`
		} `xml:",any"`
	}
	if err := xml.Unmarshal(bytes.TrimRight(text, "\x00"), &list); err != nil {
		return nil, fmt.Errorf("its list of defects: %w", err)
	}
	for _, entry := range list.Entries {
		var at []int
		for _, digits := range wholeNumber.FindAllString(entry.Text, 5) {
			number, _ := strconv.Atoi(digits) // The pattern makes it a number.
			at = append(at, number)
		}
		isRange := len(at) == 1 || len(at) == 2
		switch kind := entry.XMLName.Local; {
		case kind == "row" && isRange:
			areas = append(areas, image.Rect(0, at[0], maxSide, at[len(at)-1]+1))
		case kind == "col" && isRange:
			areas = append(areas, image.Rect(at[0], 0, at[len(at)-1]+1, maxSide))
		case kind == "point" && len(at) == 2, kind == "area" && len(at) == 4:
			areas = append(areas, image.Rect(at[0], at[1], at[len(at)-2]+1, at[len(at)-1]+1))
		case kind == "row", kind == "col", kind == "point", kind == "area":
			return nil, fmt.Errorf("its list of defects has a %s of %.30q", kind, entry.Text)
		}
	}
	return areas, nil
}
