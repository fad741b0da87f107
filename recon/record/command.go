package record

import (
	"cmp"
	"path/filepath"
	"strings"

	"github.com/unwedge/unwedge/mrcio/safefile"
	"github.com/unwedge/unwedge/recon"
	"github.com/unwedge/unwedge/recon/setting"
)

// CommandOutputs are the files that a command writes. Only Volume is required.
type CommandOutputs struct{ Volume, WBP, Model string }

// CommandLine returns the unwedge-cli command that repeats the work that a provenance describes. If a network was trained further,
// there is a line for each run. It returns "" if the input, the mask or the model is not in a file.
func CommandLine(made recon.Provenance, outputs CommandOutputs, shell Shell) string {
	if made.Earlier == nil {
		return oneRun(made, outputs, shell)
	}
	stem := strings.TrimSuffix(outputs.Volume, filepath.Ext(outputs.Volume)) + "_earlier"
	made.ModelPath = safefile.Path(stem + ".model")
	first := CommandLine(*made.Earlier, CommandOutputs{Volume: stem + ".mrc", Model: stem + ".model"}, shell)
	second := oneRun(made, outputs, shell)
	if first == "" || second == "" {
		return ""
	}
	return first + "\n" + second
}

func oneRun(made recon.Provenance, outputs CommandOutputs, shell Shell) string {
	scope := made.Scope()
	options := made.Inputs.NamedOptions()
	if scope&setting.Training == 0 {
		made.Mask, made.MaskPath = "", ""
	}
	if made.Inputs.Opened == "" || made.Mask != "" && made.MaskPath == "" ||
		cmp.Or(made.Model, made.Continue) != "" && made.ModelPath == "" {
		return ""
	}
	words := []string{"unwedge-cli", "reconstruct", shell.File(string(made.Inputs.Opened))}
	addFile := func(flag, path string) {
		if path != "" {
			words = append(words, flag, shell.File(path))
		}
	}
	kind := "stack"
	if made.Inputs.Tomograms {
		words[1], kind = "refine", "tomogram"
		if options.OddPath != "" {
			words = append(words, shell.File(options.OddPath))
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
			words = append(words, "--"+row.Name, shell.Quote(row.String()))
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
