package batch

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/unwedge/unwedge/mrcio/safefile"
	"github.com/unwedge/unwedge/recon"
	"github.com/unwedge/unwedge/recon/evidence"
	"github.com/unwedge/unwedge/recon/record"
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
	} else if job.Series != nil && job.Series.CTF != nil { // A file gave the defocus, but the CTF was not corrected.
		found.DefocusNm = job.Series.CTF.Evidence().MedianNm
	}
	return found
}

// DefocusNm returns the median defocus of a finished item's views, or 0 if that is unknown.
func (item Item) DefocusNm() float64 {
	if item.Status != Done || item.stored.Made == nil {
		return 0
	}
	return item.stored.Made.DefocusNm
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

// TablePath returns the file that [Batch.WriteTable] writes.
func (b *Batch) TablePath() string { return b.plan.folder.tablePath() }

func (f outputFolder) tablePath() string { return filepath.Join(string(f), "results.csv") }

// readTable returns the rows of the folder's table, or nil if there is no file or it holds no table.
func (f outputFolder) readTable() ([][]string, error) {
	text, err := os.ReadFile(f.tablePath())
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	rows, _ := csv.NewReader(bytes.NewReader(text)).ReadAll() // The next batch replaces a damaged table.
	return rows, err
}

// SheetPath returns the file that is reserved for a contact sheet.
func (b *Batch) SheetPath() string { return filepath.Join(b.Folder, "contact_sheet.png") }

// WriteTable saves a CSV file with a row for each stack that any batch in the folder has found. Its paths are relative to the folder.
func (b *Batch) WriteTable() error {
	rows := b.table()
	defer safefile.AwaitLock(b.TablePath())() // A window may be saving a decision.
	return safefile.WriteCSV(b.TablePath(), b.withReviews(rows))
}

// withReviews fills in the decisions and the notes. If they can't be read, it leaves them empty, since that must not stop a batch.
func (b *Batch) withReviews(rows [][]string) [][]string {
	all, _ := b.plan.folder.readReviews() // The window and the export report the error.
	return all.fill(rows)
}

// UpdateTable rewrites an existing table that is out of date, as when a series has become outdated. It changes no other file, so it may
// be called on a [Preview]. It does nothing while another batch is at work in the folder.
func (b *Batch) UpdateTable() error {
	if !exists(b.TablePath()) || !exists(b.plan.folder.planPath()) {
		return nil
	}
	if rows, err := b.plan.folder.readTable(); err != nil || reflect.DeepEqual(rows, b.withReviews(b.table())) {
		return err
	}
	unlock, err := safefile.Lock(b.plan.folder.planPath())
	if errors.Is(err, safefile.ErrLocked) {
		return nil
	} else if err != nil {
		return err
	}
	defer unlock()
	return b.WriteTable()
}

// table returns the rows of the table, with the titles first. The decisions and the notes are left empty.
func (b *Batch) table() [][]string {
	rows := [][]string{{
		"name", "status", "stack", "tomogram", "nx", "ny", "nz", "voxel_angstroms", "seconds", "warnings", "problem",
		"residual_pixels", "thickness_nm", "defocus_nm", "defocus_slope", "hand",
		"decision", "note", "own_settings", "warning_count",
		"over_wbp_score", "result_score", "wbp_score", "score_unit", "wedge_amplitude_ratio", "wedge_filling", "thickness_voxels",
	}}
	folders := map[string]string{} // A cache, since following links costs more than all the rest of a row.
	pathCell := func(path string) string {
		folder, name := filepath.Split(path)
		if _, known := folders[folder]; !known {
			folders[folder] = strings.TrimSuffix(b.plan.folder.shareable(path), name)
		}
		return asPath(folders[folder] + name)
	}
	items := b.allItems()
	slopes := SlopesOf(items)
	for _, item := range items {
		outcome := item.Outcome
		tomogram := make([]string, 5)
		var found findings
		if made := item.stored.Made; item.Status == Done {
			item.Warnings = made.Warnings
			outcome.Warnings = slopes.Warnings(item)
			found = made.findings
			nx, ny, nz := strconv.Itoa(made.Size[0]), strconv.Itoa(made.Size[1]), strconv.Itoa(made.Size[2])
			tomogram = []string{pathCell(item.Output), nx, ny, nz, fmt.Sprintf("%.5g", made.VoxelSize)}
		} else {
			outcome = b.plan.shareableOutcome(item.Stack, outcome)
		}
		series := []string{safefile.AsText(item.Name), item.StatusWord(), pathCell(item.Stack)}
		warnings := safefile.AsText(strings.Join(outcome.Warnings, " | "))
		news := []string{fmt.Sprintf("%.1f", item.Seconds), warnings, safefile.AsText(outcome.Problem)}
		more := []string{"", "", safefile.AsText(item.Own.Words()), strconv.Itoa(len(outcome.Warnings))}
		rows = append(rows, slices.Concat(series, tomogram, news, found.cells(), more, b.recordCells(item)))
	}
	for _, skipped := range b.Skipped {
		series := []string{safefile.AsText(filepath.Base(skipped.Stack)), "skipped", pathCell(skipped.Stack)}
		rows = append(rows, slices.Concat(series, make([]string, 7), []string{safefile.AsText(skipped.Reason)}))
	}
	for i, row := range rows {
		rows[i] = append(row, make([]string, len(rows[0])-len(row))...)
	}
	return rows
}

// recordCells returns the figures that only an item's record holds, or nil if it has none. It reads each record once.
func (b *Batch) recordCells(item Item) []string {
	if item.Status != Done {
		return nil
	}
	cells, known := b.plan.cellsRead[item.stored.Made]
	if known {
		return cells
	}
	if made, err := record.Load(record.PathFor(item.Output)); err == nil {
		cells = cellsOf(made)
	}
	if b.plan.cellsRead == nil {
		b.plan.cellsRead = map[*made][]string{}
	}
	b.plan.cellsRead[item.stored.Made] = cells
	return cells
}

func cellsOf(made *recon.Record) []string {
	verdict := record.VerdictOf(made)
	number := func(value float64) string { return strconv.FormatFloat(value, 'f', 3, 64) }
	scores := make([]string, 4)
	if !math.IsNaN(verdict.Advantage()) {
		unit := "share of variance"
		if verdict.HeldOut && made.HeldOut.Detail != (evidence.HeldOutDetail{}) {
			unit = "correlation"
		}
		scores = []string{number(verdict.Advantage()), number(verdict.Result), number(verdict.Rival), unit}
	}
	wedge := make([]string, 2)
	if made.Wedge != nil {
		wedge = []string{number(made.Wedge.Result), string(made.Wedge.Filling())}
	}
	return slices.Concat(scores, wedge, []string{fmt.Sprintf("%.0f", record.Thickness(made))})
}

// asPath keeps a spreadsheet from taking a path for a formula. Unlike [safefile.AsText], it returns a valid path.
func asPath(path string) string {
	if safefile.AsText(path) != path {
		return "./" + path
	}
	return path
}
