package record

import (
	"cmp"
	"path/filepath"
	"strings"

	"github.com/unwedge/unwedge/mrcio/safefile"
	"github.com/unwedge/unwedge/recon"
	"github.com/unwedge/unwedge/recon/setting"
)

// This file writes the unwedge-cli line that makes a volume, for records and for the window's "Copy as command".

// CommandOutputs are the files that a command writes. Only Volume is needed.
type CommandOutputs struct{ Volume, WBP, Model string }

// CommandLine is the command that does what a provenance describes. A network that was trained further takes a line
// for each run. It is empty if the input, the mask or the model is in no file.
func CommandLine(made recon.Provenance, outputs CommandOutputs, dialect Shell) string {
	if made.Earlier == nil {
		return oneRun(made, outputs, dialect)
	}
	stem := strings.TrimSuffix(outputs.Volume, filepath.Ext(outputs.Volume)) + "_earlier"
	made.ModelPath = safefile.Path(stem + ".model")
	first, second := CommandLine(*made.Earlier, CommandOutputs{Volume: stem + ".mrc", Model: stem + ".model"}, dialect), oneRun(made, outputs, dialect)
	if first == "" || second == "" {
		return ""
	}
	return first + "\n" + second
}

func oneRun(made recon.Provenance, outputs CommandOutputs, dialect Shell) string {
	scope, options := made.Scope(), made.Inputs.NamedOptions()
	if scope&setting.Training == 0 {
		made.Mask, made.MaskPath = "", ""
	}
	if made.Inputs.Opened == "" || made.Mask != "" && made.MaskPath == "" || cmp.Or(made.Model, made.Continue) != "" && made.ModelPath == "" {
		return ""
	}
	words := []string{"unwedge-cli", "reconstruct", dialect.File(string(made.Inputs.Opened))}
	addFile := func(flag, path string) {
		if path != "" {
			words = append(words, flag, dialect.File(path))
		}
	}
	kind := "stack"
	if made.Inputs.Tomograms {
		words[1], kind = "refine", "tomogram"
		if options.OddPath != "" {
			words = append(words, dialect.File(options.OddPath))
		}
	} else if outputs.WBP != "" {
		scope |= setting.WBP
	}
	if made.Model != "" {
		words[1] = "apply"
		words = append(words, "--input-kind", kind)
	}
	for _, row := range recon.Table(&options, &made.Settings).Within(scope) {
		switch {
		case row.IsDefault():
		case row.Path != nil:
			addFile("--"+row.Name, *row.Path)
		case row.Kind == "":
			words = append(words, "--"+row.Name)
		default:
			words = append(words, "--"+row.Name, dialect.Quote(row.String()))
		}
	}
	addFile("--model", string(made.ModelPath))
	addFile("--mask", string(made.MaskPath))
	addFile("-o", outputs.Volume)
	addFile("--save-model", outputs.Model)
	if !made.Inputs.Tomograms {
		addFile("--wbp-output", outputs.WBP)
	}
	return strings.Join(words, " ")
}
