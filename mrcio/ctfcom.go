package mrcio

import (
	"errors"
	"strings"
)

// CTFCom holds the microscope's optics from eTomo's ctfplotter.com or ctfcorrection.com. IMOD's defocus file lacks them.
type CTFCom struct {
	DefocusFile string // the name of the file that it goes with
	// Voltage is in kV, Cs in mm, and AmplitudeContrast a fraction. Each is nil if not given.
	Voltage, Cs, AmplitudeContrast *float64
}

// ReadCTFCom reads the command file of IMOD's ctfplotter or ctfphaseflip.
func ReadCTFCom(path string) (*CTFCom, error) { return readSidecar(path, parseCTFCom) }

func parseCTFCom(raw []byte) (*CTFCom, error) {
	lines, err := splitLines(raw)
	if err != nil {
		return nil, err
	}
	com := &CTFCom{}
	numbers := map[string]**float64{"voltage": &com.Voltage, "sphericalaberration": &com.Cs, "amplitudecontrast": &com.AmplitudeContrast}
	for _, line := range lines {
		name, text := splitEntry(strings.TrimFunc(line.text, isEntrySeparator))
		name = strings.ToLower(name)
		if name == "defocusfile" {
			com.DefocusFile = text
		}
		if field := numbers[name]; field != nil {
			values, err := parseValues(line, text, 1)
			if err != nil {
				return nil, err
			}
			*field = &values[0]
		}
	}
	if com.DefocusFile == "" {
		return nil, errors.New("the file is empty or names no DefocusFile, so it isn't that of ctfplotter or ctfphaseflip")
	}
	return com, nil
}
