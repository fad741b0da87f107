package exchange

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/unwedge/unwedge/mrcio/safefile"
	"github.com/unwedge/unwedge/recon"
)

const deepDeWedge = "DeepDeWedge (Wiedemann and Heckel, Nature Communications 15, 8255, 2024)"

// statement is one sentence about a tomogram. Its text has a # for each number, so that the same sentence about many
// tomograms can give ranges.
type statement struct {
	text    string
	numbers []float64
}

type statements []statement

func (s *statements) add(text string, numbers ...float64) { *s = append(*s, statement{text, numbers}) }

// statementsOf describes a run. The series is nil for a run on tomograms.
func statementsOf(series *recon.Series, record *recon.Record) []statement {
	var s statements
	s.add("Data were processed with Unwedge " + record.Version)
	if series != nil && series.Raw != nil {
		s.addViews(series, record)
		s.addAlignment(series, record)
	}
	s.addCTF(record)
	if record.BeadsErased {
		s.add("Gold beads were erased")
	}
	s.addReconstruction(record)
	return s
}

func (s *statements) addViews(series *recon.Series, record *recon.Record) {
	raw := series.Raw
	var angles []float64
	for view, angle := range series.Angles {
		if !slices.Contains(series.Excluded, view) && !slices.Contains(record.Settings.Exclude, view) {
			angles = append(angles, angle)
		}
	}
	if raw.Movies != nil && raw.Movies.HasFrames() {
		s.add("The frames of each movie were aligned as a whole and summed")
	}
	s.add("Each tilt series had # views in use, spanning #°", float64(len(angles)), slices.Max(angles)-slices.Min(angles))
	if raw.Bin > 1 && raw.PixelSize > 0 {
		s.add("Views with pixels of # Å were binned by # in Fourier space", raw.PixelSize, float64(raw.Bin))
	}
	if raw.Doses != nil {
		s.add("Views were weighted by their accumulated dose, of up to # e/Å²", slices.Max(raw.Doses))
	}
}

func (s *statements) addAlignment(series *recon.Series, record *recon.Record) {
	const residual = ", leaving a residual of # binned pixels"
	raw := series.Raw
	switch found := record.Alignment; {
	case found != nil && found.Residual == 0:
		s.add("Views were aligned by cross-correlation of neighbours")
	case found != nil && found.Method == string(recon.AlignmentRefine):
		s.add("An earlier alignment was refined by projection matching"+residual, found.Residual)
	case found != nil && series.Alignment != nil && series.Alignment.Beads != nil:
		s.add("Views were aligned by projection matching and by tracking # gold beads"+residual,
			float64(len(series.Alignment.Beads)), found.Residual)
	case found != nil:
		s.add("Views were aligned without markers, by projection matching"+residual, found.Residual)
	case raw.Transforms == nil:
		s.add("Views had been aligned beforehand")
	case raw.UsesProjectAlignment():
		s.add("The alignment was imported from " + raw.Project.Program)
	case raw.AreTomo != nil:
		s.add("The alignment was imported from AreTomo")
	default:
		s.add("The alignment was imported from files in IMOD's format")
	}
	if record.Position != nil {
		s.add("The specimen was levelled and centred automatically")
	}
}

func (s *statements) addCTF(record *recon.Record) {
	c := record.CTF
	if c == nil {
		s.add("No CTF correction was applied in this processing")
		return
	}
	source := "taken from an earlier estimate"
	switch {
	case strings.Contains(c.Source, "target"):
		source = "taken to be the microscope's target"
	case strings.Contains(c.Source, "Thon rings"):
		source = "measured in each view from its Thon rings"
	}
	s.add("The defocus, with a median of # µm at # kV, was "+source, c.MedianNm/1000, c.Voltage)
	switch settings := record.Settings; {
	case settings.Method == recon.MethodDeepDeWedge && slices.ContainsFunc(c.Corrections, isForTheNetwork):
		s.add("The CTF was corrected with a Wiener filter")
	case settings.Method == recon.MethodDeepDeWedge: // Only the WBP beside the result was corrected.
		s.add("No CTF correction was applied in this processing")
	case settings.CTF == recon.CTFFlip:
		s.add("The CTF was corrected by phase flipping")
	default:
		s.add("The CTF was deconvolved from the reconstruction")
	}
}

func isForTheNetwork(correction string) bool { return strings.Contains(correction, "DeepDeWedge") }

var filterNames = map[recon.Filter]string{
	recon.FilterRamp: "a ramp filter", recon.FilterIMOD: "IMOD's usual filter", recon.FilterHamming: "a Hamming filter",
	recon.FilterSIRTLike: "a SIRT-like filter",
}

func (s *statements) addReconstruction(record *recon.Record) {
	text := "Tomograms of # × # × # voxels"
	numbers := []float64{float64(record.Size[0]), float64(record.Size[1]), float64(record.Size[2])}
	if record.VoxelSize > 0 {
		text += " of # Å"
		numbers = append(numbers, record.VoxelSize)
	}
	switch settings := record.Settings; settings.Method {
	case recon.MethodWBP:
		s.add(text+" were reconstructed by weighted back-projection, with "+filterNames[settings.Filter], numbers...)
		return
	case recon.MethodSIRT:
		s.add(text+" were reconstructed by SIRT", numbers...)
		return
	}
	s.add(text+" were denoised, and their missing wedge was inferred, with Unwedge's implementation of "+deepDeWedge, numbers...)
	switch {
	case record.Pretrained && record.Steps == 0:
		s.add("The network was pretrained on simulated specimens, and was not trained further")
	case record.Pretrained:
		s.add("The network was pretrained on simulated specimens, and then trained without ground truth for # steps", float64(record.Steps))
	default:
		s.add("The network was trained from random weights, without ground truth, for # steps", float64(record.Steps))
	}
	if record.Fit != nil {
		s.add("Its estimate was fitted to the measured views, at a denoising strength of #",
			*cmp.Or(record.Settings.Strength, new(recon.DefaultStrength)))
	}
}

// paragraph joins the statements about all tomograms. A sentence that holds for only some says for how many.
func paragraph(tomograms [][]statement) string {
	var texts []string
	instances := map[string][]statement{}
	for _, statements := range tomograms {
		next := 0 // A new sentence follows the one that it followed for its own tomogram.
		for _, s := range statements {
			if instances[s.text] == nil {
				texts = slices.Insert(texts, next, s.text)
			}
			next = slices.Index(texts, s.text) + 1
			instances[s.text] = append(instances[s.text], s)
		}
	}
	var sentences []string
	for _, text := range texts {
		all := instances[text]
		for place := range all[0].numbers {
			text = strings.Replace(text, "#", rangeOf(all, place), 1)
		}
		if len(all) < len(tomograms) {
			text = fmt.Sprintf("For %d of the %d tomograms, %s%s", len(all), len(tomograms), strings.ToLower(text[:1]), text[1:])
		}
		sentences = append(sentences, text+".")
	}
	return strings.Join(sentences, " ")
}

// rangeOf words one number of a sentence: whole from 100 on, to two digits below 1, and otherwise to three.
func rangeOf(instances []statement, place int) string {
	var values []float64
	for _, s := range instances {
		values = append(values, s.numbers[place])
	}
	word := func(value float64) string {
		if value >= 100 {
			return strconv.FormatFloat(value, 'f', 0, 64)
		}
		if value < 1 {
			return strconv.FormatFloat(value, 'g', 2, 64)
		}
		return strconv.FormatFloat(value, 'g', 3, 64)
	}
	return strings.Join(slices.Compact([]string{word(slices.Min(values)), word(slices.Max(values))}), "–")
}

func writeMethods(path string, tomograms [][]statement) error {
	return safefile.Write(path, func(file io.Writer) error {
		_, err := fmt.Fprintln(file, paragraph(tomograms))
		return err
	})
}
