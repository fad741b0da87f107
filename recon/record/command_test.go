package record

import (
	"testing"

	"github.com/unwedge/unwedge/recon"
)

func TestTheCommandNamesOnlyWhatDiffersFromTheDefaults(t *testing.T) {
	stack := recon.Inputs{Opened: "my data/TS.mrc"}
	halves := recon.Inputs{Opened: "even.mrc", Tomograms: true, Options: recon.OpenOptions{OddPath: "odd.mrc", Wedge: 60}}
	wbp := recon.Settings{Method: recon.MethodWBP, FlipAngles: true, Steps: 7} // WBP has no use for steps of training.
	for want, made := range map[string]recon.Provenance{
		"unwedge-cli reconstruct 'my data/TS.mrc' -o out.mrc":                            {Inputs: stack},
		"unwedge-cli reconstruct 'my data/TS.mrc' --method wbp --flip-angles -o out.mrc": {Inputs: stack, Settings: wbp},
		"unwedge-cli refine even.mrc odd.mrc --wedge 60 -o out.mrc":                      {Inputs: halves},
		"unwedge-cli apply 'my data/TS.mrc' --input-kind stack --model ./-m -o out.mrc":  {Inputs: stack, Model: "digest", ModelPath: "-m"},
		"": {Inputs: stack, Model: "of a model that is in no file"},
	} {
		if got := CommandLine(made, CommandOutputs{Volume: "out.mrc"}, Bash); got != want {
			t.Errorf("the command is\n%s\nwant\n%s", got, want)
		}
	}
}

func TestTrainingFurtherTakesACommandForEachRun(t *testing.T) {
	stack := recon.Inputs{Opened: "TS.mrc"}
	made := recon.Provenance{Inputs: stack, Continue: "digest", Earlier: &recon.Provenance{Inputs: stack}}
	const want = "unwedge-cli reconstruct TS.mrc -o out_earlier.mrc --save-model out_earlier.model\n" +
		"unwedge-cli reconstruct TS.mrc --model out_earlier.model -o out.mrc"
	if got := CommandLine(made, CommandOutputs{Volume: "out.mrc"}, Bash); got != want {
		t.Errorf("the commands are\n%s\nwant\n%s", got, want)
	}
}
