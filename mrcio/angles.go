package mrcio

import (
	"errors"
	"fmt"
	"io"

	"gonum.org/v1/gonum/floats"

	"github.com/unwedge/unwedge/mrcio/safefile"
)

// ReadAngles reads tilt angles in degrees, in stack order: one a line, or all on
// one line. Titles, comments and further columns are passed over.
func ReadAngles(path string) ([]float64, error) {
	tilts, err := ReadTilts(path)
	return tilts.Angles, err
}

// Tilts is a list of tilt angles, with what some lists add. Each slice is in stack order.
type Tilts struct {
	Angles []float64 // degrees
	Order  []int     // each view's place in the acquisition, from 0; nil if unknown
	Doses  []float64 // each view's own dose in e/Å²; nil if unknown
}

// ReadTilts is [ReadAngles] with the further columns of AreTomo's _TLT.txt:
// the order of acquisition and the dose.
func ReadTilts(path string) (Tilts, error) {
	return readSidecar(path, parseTilts)
}

func parseTilts(raw []byte) (Tilts, error) {
	lines, err := splitLines(raw)
	if err != nil {
		return Tilts{}, err
	}
	rows, err := parseTable(lines)
	if err != nil {
		return Tilts{}, err
	}
	if len(rows) == 0 {
		return Tilts{}, errors.New("the file is empty or holds no angles; it needs one tilt angle a line, in degrees")
	}
	if len(rows) == 1 {
		angles, err := rows[0].numbers(len(rows[0].fields))
		return Tilts{Angles: angles}, err
	}
	if startsWithRowNumbers(rows) {
		for i := range rows {
			rows[i].fields = rows[i].fields[1:]
		}
	}
	var tilts Tilts
	var places []string
	for _, row := range rows {
		angle, err := row.numbers(1)
		if err != nil {
			return Tilts{}, err
		}
		tilts.Angles = append(tilts.Angles, angle[0])
		if len(row.fields) > 1 {
			places = append(places, row.fields[1])
		}
		if values, err := row.numbers(3); err == nil && values[2] > 0 {
			tilts.Doses = append(tilts.Doses, values[2])
		}
	}
	if len(places) == len(rows) && isAcquisitionOrder(places) {
		tilts.Order = ranks(len(rows), func(view int) float64 {
			place, _ := parseNumber(places[view])
			return place
		})
	}
	if tilts.Order == nil || len(tilts.Doses) != len(rows) {
		tilts.Doses = nil
	}
	return tilts, nil
}

// ranks gives each index its place, from 0, in the order of the keys.
func ranks(count int, key func(index int) float64) []int {
	keys, sorted, places := make([]float64, count), make([]int, count), make([]int, count)
	for i := range keys {
		keys[i] = key(i)
	}
	floats.ArgsortStable(keys, sorted)
	for place, index := range sorted {
		places[index] = place
	}
	return places
}

// WriteAngles saves tilt angles in degrees, one a line, replacing path atomically.
func WriteAngles(path string, angles []float64) error {
	return safefile.Write(path, func(w io.Writer) error {
		for _, angle := range angles {
			if _, err := fmt.Fprintf(w, "%.4f\n", angle); err != nil {
				return err
			}
		}
		return nil
	})
}
