package dataset_test

import (
	"cmp"
	"encoding/binary"
	"math"
	"slices"
	"testing"

	"github.com/critbatch/critbatch/objective/dataset"
)

type niftiFields struct {
	intent, dataType int16 // the default type is float32
	slope, intercept float32
}

func niftiOf(order binary.ByteOrder, f niftiFields, voxels any, shape ...int16) []byte {
	const start = 400 // past an extension
	header := make([]byte, start)
	for offset, field := range map[int]any{
		0: int32(348), 40: append([]int16{int16(len(shape))}, shape...), 68: []int16{f.intent, cmp.Or(f.dataType, 16)},
		108: []float32{start, f.slope, f.intercept}, 344: []byte("n+1"),
	} {
		must(binary.Encode(header[offset:], order, field))
	}
	return must(binary.Append(header, order, voxels))
}

// volumeOf returns 2 x 3 x 1 voxels, of which the second and the last are the tensors.
func volumeOf(layout string, background float64) []float64 {
	rows, blank := inOrder(tensors, tensorOrders[layout]), slices.Repeat([]float64{background}, 6)
	return transposed(slices.Concat(blank, rows[:6], blank, blank, blank, rows[6:]), 6)
}

func TestNIfTI(t *testing.T) {
	nan := float32(math.NaN())
	for _, order := range []binary.ByteOrder{binary.LittleEndian, binary.BigEndian} {
		steps := volumeOf("upper", 0)
		for i, v := range steps {
			steps[i] = math.Round(20*v) + 100
		}
		for name, file := range map[string][]byte{
			"FSL":     niftiOf(order, niftiFields{slope: 1}, convert[float32](volumeOf("upper", 0)), 2, 3, 1, 6),
			"dipy":    niftiOf(order, niftiFields{dataType: 64, slope: nan, intercept: nan}, volumeOf("lower", 0), 2, 3, 1, 6),
			"MRtrix":  niftiOf(order, niftiFields{}, convert[float32](volumeOf("diagonal-first", math.NaN())), 2, 3, 1, 6),
			"ANTs":    gzipOf(niftiOf(order, niftiFields{intent: 1005}, convert[float32](volumeOf("lower", 0)), 2, 3, 1, 1, 6)),
			"integer": niftiOf(order, niftiFields{dataType: 4, slope: 0.05, intercept: -5}, convert[int16](steps), 2, 3, 1, 6),
		} {
			set, err := read(file, defaults)
			if err != nil || !closeTo(entries(set), tensors, 1e-7) {
				t.Fatalf("%s, %v: %v", name, order, err)
			}
			checkWords(t, notes(set), "background voxels: 4")
			both := must(dataset.Load(t.Context(), folderOf(t, map[string][]byte{"a.nii": file, "b.nii.gz": file}), defaults, nil))
			checkWords(t, both.String()+notes(both), "4 matrices", "background voxels: 8")
		}
	}
}

func TestNIfTIRefusals(t *testing.T) {
	volume := func(voxels []float64, shape ...int16) []byte {
		return niftiOf(binary.LittleEndian, niftiFields{}, convert[float32](voxels), shape...)
	}
	broken := volumeOf("upper", 0)
	broken[2*6+5] = 50
	good := volume(volumeOf("upper", 0), 2, 3, 1, 6)
	expectRefusal(t, volume(broken, 2, 3, 1, 6), dataset.Options{Layout: "upper"}, "voxel 1 2 0", "1 of 2", "--drop-invalid")
	expectRefusal(t, volume(make([]float64, 36), 2, 3, 1, 6), defaults, "nothing but background")
	expectRefusal(t, volume(make([]float64, 36), 3, 3, 4), defaults, "3 x 3 x 4", "fit tensors")
	expectRefusal(t, volume([]float64{4, 1, 2, 2, 1, 4}, 1, 1, 1, 6), defaults, "--layout upper", "--layout lower")
	mislabelled := niftiOf(binary.LittleEndian, niftiFields{intent: 1005}, convert[float32](volumeOf("upper", 0)), 2, 3, 1, 1, 6)
	expectRefusal(t, mislabelled, dataset.Options{DropInvalid: true}, "name their --layout")
	expectRefusal(t, slices.Concat([]byte("\x1c\x02\x00\x00"), good[4:]), defaults, "NIfTI-2")
	expectRefusal(t, slices.Concat(good[:344], []byte("ni1\x00")), defaults, ".hdr and .img")
	for size := range good {
		expectRefusal(t, good[:size], defaults)
	}
}

func FuzzNIfTI(f *testing.F) {
	f.Add(niftiOf(binary.LittleEndian, niftiFields{slope: 2}, convert[float32](volumeOf("upper", 0)), 2, 3, 1, 6))
	f.Add(niftiOf(binary.BigEndian, niftiFields{intent: 1005, dataType: 64}, volumeOf("lower", 0), 2, 3, 1, 1, 6))
	f.Fuzz(func(t *testing.T, file []byte) { readAnything(t, file, dataset.Options{DropInvalid: true}) })
}
