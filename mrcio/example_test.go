package mrcio_test

import (
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/unwedge/unwedge/mrcio"
)

// Save a stack, then read it back one view at a time.
func Example() {
	folder, err := os.MkdirTemp("", "mrcio")
	check(err)
	defer func() { check(os.RemoveAll(folder)) }()
	path := filepath.Join(folder, "series.mrc")

	stack := mrcio.NewVolume(2, 2, 3)
	stack.VoxelSize = 10.8
	copy(stack.Section(1), []float32{1, 2, 3, 4})
	check(mrcio.WriteStack(path, stack, "Three small views"))

	reader, err := mrcio.Open(path)
	check(err)
	defer func() { check(reader.Close()) }()
	header := reader.Header
	fmt.Printf("%s, %.1f Å a pixel\n", header.Labels[0], header.VoxelSize[0])
	view := make([]float32, header.NX*header.NY)
	for range header.NZ {
		check(reader.ReadSection(view))
		fmt.Println(view)
	}
	// Output:
	// Three small views, 10.8 Å a pixel
	// [0 0 0 0]
	// [1 2 3 4]
	// [0 0 0 0]
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
