package batch

import (
	"encoding/csv"
	"fmt"
	"io"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/unwedge/unwedge/mrcio/safefile"
)

// WriteTable saves a CSV with a row for each stack that any batch into the folder has met. Its paths lead from the folder.
func (b *Batch) WriteTable() error {
	rows := [][]string{{"name", "status", "stack", "tomogram", "nx", "ny", "nz", "voxel_angstroms", "seconds", "warnings", "problem"}}
	folders := map[string]string{} // Following links costs more than all the rest of a row.
	pathCell := func(path string) string {
		folder, name := filepath.Split(path)
		if _, known := folders[folder]; !known {
			folders[folder] = strings.TrimSuffix(safefile.Shareable(b.Folder, path), name)
		}
		return asPath(folders[folder] + name)
	}
	for _, item := range b.WithEarlier().Items {
		tomogram, outcome := make([]string, 5), item.Outcome
		if made := item.stored.Made; item.Status == Done {
			outcome.Warnings = made.Warnings
			tomogram = []string{
				pathCell(item.Output), strconv.Itoa(made.Size[0]), strconv.Itoa(made.Size[1]), strconv.Itoa(made.Size[2]), fmt.Sprintf("%.5g", made.VoxelSize),
			}
		} else {
			outcome = b.shareableOutcome(&item)
		}
		row := append([]string{asText(item.Name), string(item.Status), pathCell(item.Stack)}, tomogram...)
		rows = append(rows, append(row, fmt.Sprintf("%.1f", item.Seconds), asText(strings.Join(outcome.Warnings, " | ")), asText(outcome.Problem)))
	}
	for _, skipped := range b.Skipped {
		rows = append(rows, []string{asText(filepath.Base(skipped.Stack)), "skipped", pathCell(skipped.Stack), "", "", "", "", "", "", "", asText(skipped.Reason)})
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

// asPath is asText for a cell that must still name its file.
func asPath(path string) string {
	if asText(path) != path {
		return "./" + path
	}
	return path
}
