package recon

import (
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/internal/phantom"
)

func blankSeries(side int) *Series {
	return &Series{Views: mrcio.NewVolume(side, side, 13), Angles: phantom.Angles(-60, 60, 10), StackPath: "big.mrc"}
}

func TestAJobPastTheMemoryLimitIsRefusedWithABinningThatFits(t *testing.T) {
	for _, threads := range []int{1, 2, 32} {
		for _, mebibytes := range []int64{700, 900} {
			refuseAndBin(t, Settings{Memory: mebibytes << 20, Thickness: 300, Threads: threads})
		}
	}
}

func refuseAndBin(t *testing.T, settings Settings) {
	job := Job{Series: blankSeries(1024), Settings: settings}
	_, err := Run(t.Context(), job)
	if err == nil || !strings.Contains(err.Error(), "big.mrc") {
		t.Fatalf("the job gives %v", err)
	}
	match := regexp.MustCompile(`further (\d+)`).FindStringSubmatch(err.Error())
	if match == nil {
		t.Fatalf("%v names no binning", err)
	}
	binning := must(strconv.Atoi(match[1]))(t)
	job.Series, job.Settings.Thickness = blankSeries(1024/binning), 300/binning
	if estimate := must(EstimateJob(job))(t); estimate.Memory > job.Settings.Memory {
		t.Errorf("binned by %d, the job needs %d bytes", binning, estimate.Memory)
	}
}

func TestALimitShrinksTheTilesBeforeItRefuses(t *testing.T) {
	job := Job{Series: blankSeries(400), Settings: Settings{Memory: 64 << 30}}
	job.Settings.Memory = must(EstimateJob(job))(t).Memory - 1
	if tight := must(EstimateJob(job))(t); tight.Memory > job.Settings.Memory {
		t.Errorf("under a limit of %d the job needs %d bytes", job.Settings.Memory, tight.Memory)
	}
}

func TestMoreThreadsCountForMoreMemory(t *testing.T) {
	need := func(threads int) int64 {
		return must(EstimateJob(Job{Series: blankSeries(64), Settings: Settings{Threads: threads}}))(t).Memory
	}
	// Eight more examples are under way, each with 12 MB of activations.
	if few, many := need(2), need(10); many-few < 8*12e6 {
		t.Errorf("2 threads need %d bytes, and 10 need %d", few, many)
	}
}

func TestASlurmJobKeepsToItsMemory(t *testing.T) {
	t.Setenv("SLURM_MEM_PER_CPU", "100")
	t.Setenv("SLURM_CPUS_PER_TASK", "2")
	if _, err := Run(t.Context(), Job{Series: blankSeries(1024), Settings: Settings{Method: MethodWBP, Memory: 8 << 30}}); err == nil ||
		!strings.Contains(err.Error(), "0.20 GiB") {
		t.Errorf("the job gives %v", err)
	}
}

func TestEstimatesFollowTheWork(t *testing.T) {
	var last Estimate
	for _, settings := range []Settings{{Method: MethodWBP}, {Preset: PresetQuick}, {}, {Preset: PresetBest}} {
		estimate := must(EstimateJob(Job{Series: blankSeries(64), Settings: settings}))(t)
		if estimate.Time <= last.Time {
			t.Errorf("%+v takes %v, and a lesser job %v", settings, estimate.Time, last.Time)
		}
		last = estimate
	}
}
