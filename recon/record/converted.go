package record

import (
	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/mrcio/safefile"
)

// SaveConverted writes a volume for another program. It has no record, and takes away that of a volume that it replaces.
func SaveConverted(path string, volume *mrcio.Volume, label string, conversion mrcio.Conversion) error {
	if mrcio.IsTIFF(path) {
		return mrcio.WriteConverted(path, volume, label, conversion)
	}
	staged, err := safefile.Stage(path, func(temporary string) error { return mrcio.WriteConverted(temporary, volume, label, conversion) })
	if err != nil {
		return err
	}
	return (&StagedTomogram{Staged: staged, path: path}).Commit()
}
