package batch

import (
	"encoding/csv"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/mrcio/safefile"
)

// WriteTable saves a CSV with a row for each item.
func (b *Batch) WriteTable() error {
	rows := [][]string{{"name", "status", "stack", "tomogram", "nx", "ny", "nz", "voxel_angstroms", "seconds", "warnings", "problem"}}
	for _, item := range b.Items {
		tomogram := make([]string, 5)
		if header, err := mrcio.ReadHeader(item.Output); err == nil && item.Status == Done {
			tomogram = []string{
				item.Output, strconv.Itoa(header.NX), strconv.Itoa(header.NY), strconv.Itoa(header.NZ), fmt.Sprintf("%.5g", header.VoxelSize[0]),
			}
		}
		row := append([]string{asText(item.Name), string(item.Status), item.Stack}, tomogram...)
		rows = append(rows, append(row, fmt.Sprintf("%.1f", item.Seconds), asText(strings.Join(item.Warnings, " | ")), asText(item.Problem)))
	}
	return safefile.Write(b.TablePath(), func(out io.Writer) error { return csv.NewWriter(out).WriteAll(rows) })
}

// asText keeps a spreadsheet from taking a cell for a formula.
func asText(cell string) string {
	if cell != "" && strings.ContainsAny(cell[:1], "=+-@\t\r") {
		return "'" + cell
	}
	return cell
}
