package batch

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"strconv"
	"strings"

	"github.com/unwedge/unwedge/mrcio/safefile"
	"github.com/unwedge/unwedge/recon"
	"github.com/unwedge/unwedge/recon/evidence"
)

// findings are the figures by which a user sorts out bad series. Each is 0 if it is unknown.
type findings struct {
	Residual    float64 `json:"residual,omitempty"`    // of the alignment, in binned pixels
	ThicknessNm float64 `json:"thicknessNm,omitempty"` // of the specimen
	DefocusNm   float64 `json:"defocusNm,omitempty"`   // the views' median

	Slope evidence.DefocusSlope `json:"slope,omitempty"`
}

func findingsOf(job recon.Job, record *recon.Record) (found findings) {
	if record.Alignment != nil {
		found.Residual = record.Alignment.Residual
	}
	if record.Position != nil {
		found.ThicknessNm = record.Position.Specimen * record.VoxelSize / 10
	}
	found.Slope = record.DefocusSlope()
	if record.CTF != nil {
		found.DefocusNm = record.CTF.MedianNm
	} else if job.Series != nil && job.Series.CTF != nil { // A file gave it, and it wasn't corrected.
		found.DefocusNm = job.Series.CTF.Evidence().MedianNm
	}
	return found
}

func (f findings) cells() []string {
	cell := func(value float64, decimals int) string {
		if value == 0 {
			return ""
		}
		return strconv.FormatFloat(value, 'f', decimals, 64)
	}
	return []string{cell(f.Residual, 3), cell(f.ThicknessNm, 1), cell(f.DefocusNm, 0), string(f.Slope), f.Slope.Verdict()}
}

// WriteTable saves a CSV with a row for each stack that any batch into the folder has met. Its paths lead from the folder.
func (b *Batch) WriteTable() error {
	return safefile.Write(b.TablePath(), func(out io.Writer) error { return csv.NewWriter(out).WriteAll(b.table()) })
}

// UpdateTable rewrites the folder's table if it has one that says something else by now, as when a series has become
// outdated. It changes no other file, so it suits a [Preview]. It leaves the table to any batch that is at work there.
func (b *Batch) UpdateTable() error {
	text, err := os.ReadFile(b.TablePath())
	if errors.Is(err, fs.ErrNotExist) || !exists(b.planPath()) {
		return nil
	}
	if rows, _ := csv.NewReader(bytes.NewReader(text)).ReadAll(); err != nil || reflect.DeepEqual(rows, b.table()) {
		return err
	}
	unlock, err := safefile.Lock(b.planPath())
	if errors.Is(err, safefile.ErrLocked) {
		return nil
	} else if err != nil {
		return err
	}
	defer unlock()
	return b.WriteTable()
}

// table has the titles in its first row.
func (b *Batch) table() [][]string {
	rows := [][]string{{
		"name", "status", "stack", "tomogram", "nx", "ny", "nz", "voxel_angstroms", "seconds", "warnings", "problem",
		"residual_pixels", "thickness_nm", "defocus_nm", "defocus_slope", "hand",
	}}
	folders := map[string]string{} // Following links costs more than all the rest of a row.
	pathCell := func(path string) string {
		folder, name := filepath.Split(path)
		if _, known := folders[folder]; !known {
			folders[folder] = strings.TrimSuffix(safefile.Shareable(b.Folder, path), name)
		}
		return asPath(folders[folder] + name)
	}
	items := b.WithEarlier().Items
	slopes := SlopesOf(items)
	for _, item := range items {
		tomogram, outcome, found := make([]string, 5), item.Outcome, findings{}
		if made := item.stored.Made; item.Status == Done {
			item.Warnings, found = made.Warnings, made.findings
			outcome.Warnings = slopes.Warnings(item)
			tomogram = []string{
				pathCell(item.Output), strconv.Itoa(made.Size[0]), strconv.Itoa(made.Size[1]), strconv.Itoa(made.Size[2]), fmt.Sprintf("%.5g", made.VoxelSize),
			}
		} else {
			outcome = b.shareableOutcome(&item)
		}
		row := append([]string{safefile.AsText(item.Name), string(item.Status), pathCell(item.Stack)}, tomogram...)
		row = append(row, fmt.Sprintf("%.1f", item.Seconds), safefile.AsText(strings.Join(outcome.Warnings, " | ")), safefile.AsText(outcome.Problem))
		rows = append(rows, append(row, found.cells()...))
	}
	for _, skipped := range b.Skipped {
		row := []string{safefile.AsText(filepath.Base(skipped.Stack)), "skipped", pathCell(skipped.Stack), "", "", "", "", "", "", "", safefile.AsText(skipped.Reason)}
		rows = append(rows, append(row, findings{}.cells()...))
	}
	return rows
}

// asPath is [safefile.AsText] for a cell that must still name its file.
func asPath(path string) string {
	if safefile.AsText(path) != path {
		return "./" + path
	}
	return path
}
