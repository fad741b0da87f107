package main

import (
	"encoding/json"
	"fmt"
	"io"
	"math"

	"github.com/spf13/cobra"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/measure"
)

// compareBytes is the memory that a comparison takes for each voxel, in both volumes and in their transforms.
const compareBytes = 24

// comparison is the output of compare. Scripts rely on its JSON names.
type comparison struct {
	PSNR        decibels   `json:"psnr"`
	Correlation float64    `json:"correlation"`
	SSIM        float64    `json:"ssim"`
	FSC         []fscShell `json:"fsc"`
}

type fscShell struct {
	Frequency   float64 `json:"frequency"`
	Correlation float64 `json:"correlation"`
}

// decibels is infinite for equal volumes, which JSON can only give as null.
type decibels float64

func (d decibels) MarshalJSON() ([]byte, error) {
	if math.IsInf(float64(d), 1) {
		return []byte("null"), nil
	}
	return json.Marshal(float64(d))
}

func newCompareCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:     "compare A.mrc TRUTH.mrc",
		Short:   "Score a volume against the truth: PSNR, correlation, SSIM and FSC",
		Example: "  unwedge-cli compare demo/refined.mrc demo/truth.mrc",
		Args:    takes("A.mrc", "TRUTH.mrc"),
		RunE: func(cmd *cobra.Command, args []string) error {
			volume, err := readVolume(args[0], compareBytes)
			if err != nil {
				return err
			}
			truth, err := readVolume(args[1], compareBytes)
			if err != nil {
				return err
			}
			scores, err := compare(cmd, volume, truth)
			if err != nil {
				return fmt.Errorf("cannot compare %s with %s: %w", args[0], args[1], err)
			}
			if asJSON {
				return printJSON(cmd, scores)
			}
			scores.print(cmd.OutOrStdout(), truth.VoxelSize)
			return nil
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON, with the whole FSC curve")
	return cmd
}

func compare(cmd *cobra.Command, volume, truth *mrcio.Volume) (comparison, error) {
	var scores [3]float64
	for i, score := range []func(v, truth *mrcio.Volume) (float64, error){measure.PSNR, measure.Correlation, measure.SSIM} {
		var err error
		scores[i], err = score(volume, truth)
		if err != nil {
			return comparison{}, err
		}
		if err := cmd.Context().Err(); err != nil {
			return comparison{}, err
		}
	}
	shells, err := measure.FSC(volume, truth)
	result := comparison{PSNR: decibels(scores[0]), Correlation: scores[1], SSIM: scores[2]}
	for _, shell := range shells {
		result.FSC = append(result.FSC, fscShell(shell))
	}
	return result, err
}

func (c comparison) print(out io.Writer, voxelSize float64) {
	fmt.Fprintf(out, "PSNR         %.2f dB\nCorrelation  %.4f\nSSIM         %.4f\n", c.PSNR, c.Correlation, c.SSIM)
	for _, threshold := range []float64{0.5, 0.143} {
		fmt.Fprintf(out, "FSC %-9g%s\n", threshold, c.crossing(threshold, voxelSize))
	}
}

// crossing describes where the FSC first falls below a threshold.
func (c comparison) crossing(threshold, voxelSize float64) string {
	for _, shell := range c.FSC {
		if shell.Correlation < threshold {
			text := fmt.Sprintf("crossed at %.3f cycles a voxel", shell.Frequency)
			if voxelSize > 0 {
				text += fmt.Sprintf(" (%.1f Å)", voxelSize/shell.Frequency)
			}
			return text
		}
	}
	return "never crossed"
}
