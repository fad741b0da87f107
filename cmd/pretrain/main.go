// Pretrain makes the networks that every run starts from. Run it in the root of the source, and build again to embed them.
package main

import (
	"context"
	"flag"
	"log"

	"github.com/unwedge/unwedge/recon/pretrain"
)

func main() {
	var o pretrain.Options
	flag.StringVar(&o.Output, "o", "", "the `file` to write; default: the embedded one, in recon/internal/ddw")
	flag.BoolVar(&o.Small, "small", false, "train the network for small volumes, and not the pair for larger ones")
	flag.StringVar(&o.Checkpoint, "checkpoint", "pretraining.checkpoint", "the `file` that keeps the run, and from which it carries on")
	flag.StringVar(&o.Device, "device", "cpu", "cpu or xla:cuda")
	flag.IntVar(&o.Threads, "threads", 0, "how many threads to use; default: all cores")
	flag.IntVar(&o.Specimens, "specimens", 3000, "how many series to learn from")
	flag.Uint64Var(&o.Seed, "seed", 1, "the seed of the specimens and the first weights")
	flag.BoolVar(&o.FromScratch, "from-scratch", false, "start from random weights, and not from the embedded ones")
	flag.Parse()
	if o.Output == "" {
		o.Output = "recon/internal/ddw/large.bin"
		if o.Small {
			o.Output = "recon/internal/ddw/small.bin"
		}
	}
	if err := pretrain.Run(context.Background(), o); err != nil {
		log.Fatal(err)
	}
}
