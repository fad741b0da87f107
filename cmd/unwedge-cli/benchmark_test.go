package main

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/unwedge/unwedge/recon/benchmark"
)

func TestBenchmarkGivesEveryFigure(t *testing.T) {
	output := succeed(t, "benchmark", "--json", "--threads", "2").stdout
	for _, name := range strings.Fields("kernels threads device stepSeconds paperStepSeconds forwardSeconds wbpSeconds projectionSeconds") {
		if !strings.Contains(output, `"`+name+`":`) {
			t.Errorf("%s lacks %s", output, name)
		}
	}
	var speed benchmark.Speed
	must(t, json.Unmarshal([]byte(output), &speed))
	if speed.Threads != 2 || speed.Device != "cpu" || speed.Kernels == "" {
		t.Errorf("the machine is described as %+v", speed)
	}
	var text strings.Builder
	printSpeed(&text, speed)
	for _, seconds := range []float64{speed.Step, speed.PaperStep, speed.Forward, speed.WBP, speed.Projection} {
		if seconds <= 0 || !strings.Contains(text.String(), fmt.Sprintf("%.3f s", seconds)) {
			t.Errorf("%g s is no time, or is missing from:\n%s", seconds, &text)
		}
	}
}

func TestBenchmarkRefusesBadSettings(t *testing.T) {
	refuse(t, []string{"benchmark", "--threads", "-1"}, "threads")
	refuse(t, []string{"benchmark", "--device", "gpu"}, "gpu", "cpu")
}
