//go:build linux && (amd64 || arm64)

// Command build builds the stand-in for a GPU, and prints the folder to put on LD_LIBRARY_PATH.
package main

import (
	"fmt"
	"log"

	"github.com/hybridnet-go/lab/internal/compute/cuda/kernels"
	"github.com/hybridnet-go/lab/internal/compute/cuda/standin"
)

func main() {
	dir, err := standin.Build(kernels.Source())
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(dir)
}
