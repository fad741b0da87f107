// Suite scores WBP, SIRT and DeepDeWedge on simulated series, and prints the scores as Markdown tables.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"slices"
	"strconv"

	"github.com/unwedge/unwedge/recon"
	"github.com/unwedge/unwedge/recon/benchmark"
)

func main() {
	folder := flag.String("volumes", ".", "the `folder` of the specimens' MRC files")
	preset := flag.String("preset", "standard", "instant, quick, standard or best")
	steps := flag.Int("steps", 0, "how many steps to train for; default: the preset's")
	threads := flag.Int("threads", 0, "how many threads to use; default: all cores")
	flag.Usage = func() {
		fmt.Printf("usage: suite [flags] [case number, 1 to %d]...\n", benchmark.SuiteSize)
		flag.PrintDefaults()
	}
	flag.Parse()
	settings := recon.Settings{Preset: recon.Preset(*preset), Steps: *steps, Threads: *threads}
	wanted := func(number int) bool { return flag.NArg() == 0 || slices.Contains(flag.Args(), strconv.Itoa(number)) }
	if err := benchmark.PrintSuite(context.Background(), *folder, settings, wanted); err != nil {
		log.Fatal(err)
	}
}
