// Writes a profile of its own recursive work to the file that its argument names.
package main

import (
	"os"
	"runtime/pprof"
)

var sink float64

func inlined(steps int) {
	for step := 0; step < steps; step++ {
		sink = sink*0.5 + 1
	}
}

//go:noinline
func descend(depth int) {
	inlined(2000000)
	if depth > 0 {
		descend(depth - 1)
	}
}

func main() {
	file, err := os.Create(os.Args[1])
	if err != nil || pprof.StartCPUProfile(file) != nil {
		os.Exit(1)
	}
	for round := 0; round < 20; round++ {
		descend(5)
		inlined(1000000)
	}
	pprof.StopCPUProfile()
}
