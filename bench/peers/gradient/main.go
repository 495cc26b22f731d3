// Command gradient is critbatch's side of eigen.cpp, and takes the same arguments.
package main

import (
	"encoding/binary"
	"fmt"
	"log"
	"os"
	"strconv"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/critbatch/critbatch/geometry"
)

func main() {
	if len(os.Args) != 4 {
		log.Fatal("usage: gradient FILE D PASSES")
	}
	raw, d, passes := must(os.ReadFile(os.Args[1])), must(strconv.Atoi(os.Args[2])), must(strconv.Atoi(os.Args[3]))
	spd, a := geometry.SPD{Dim: d}, make([]float64, d*d)
	var points []float64
	for len(raw) > 0 {
		raw = raw[must(binary.Decode(raw, binary.NativeEndian, a)):]
		points = append(points, must(spd.Point(mat.NewSymDense(d, a)))...)
	}
	x, data := points[:spd.Size()], points[spd.Size():]
	picks := make([]int, len(data)/spd.Size())
	for i := range picks {
		picks[i] = i
	}
	batch, mean := geometry.NewBatch(spd), make([]float64, spd.Size())
	for range passes {
		batch.MeanLogs(mean, x, data, picks)
	}
	fmt.Println(floats.Norm(mean, 2))
}

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}
