package npyfile

import (
	"archive/zip"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/critbatch/critbatch/objective/dataset/internal/array"
)

// ArchiveMagic is how a .npz file begins.
const ArchiveMagic = "PK\x03\x04"

// ReadArchive returns the arrays of a .npz file. The matrices of
// numpy.savez(file, *matrices) come back as one stack, named "arr".
func ReadArchive(file array.File, budget *array.Budget) ([]*array.Array, error) {
	archive, err := zip.NewReader(file, file.Size())
	if err != nil {
		return nil, damaged(err)
	}
	var arrays []*array.Array
	positional := true
	for _, member := range archive.File {
		name, ok := strings.CutSuffix(member.Name, ".npy")
		if !ok {
			continue
		}
		if err := budget.Inflate(int64(member.UncompressedSize64), file.Size()); err != nil {
			return nil, err
		}
		a, err := readMember(member, budget)
		if err != nil {
			return nil, fmt.Errorf("variable %q: %w", name, err)
		}
		a.Name = name
		positional = positional && name == fmt.Sprint("arr_", len(arrays))
		arrays = append(arrays, a)
	}
	if len(arrays) == 0 {
		return nil, errors.New("is a zip archive without .npy files; unpack it, or save a spreadsheet as CSV")
	}
	unlike := func(a *array.Array) bool { return len(a.Shape) != 2 || !slices.Equal(a.Shape, arrays[0].Shape) }
	if positional && len(arrays) > 1 && !slices.ContainsFunc(arrays, unlike) {
		return stacked(arrays)
	}
	return arrays, nil
}

func stacked(matrices []*array.Array) ([]*array.Array, error) {
	stack, err := array.NewStack("arr", len(matrices), matrices[0].Shape)
	if err != nil {
		return nil, err
	}
	for _, matrix := range matrices {
		if err := stack.Add(matrix); err != nil {
			return nil, err
		}
	}
	return []*array.Array{stack.Array}, nil
}

// readMember relies on archive/zip to check the member's size and checksum.
func readMember(member *zip.File, budget *array.Budget) (*array.Array, error) {
	r, err := member.Open()
	if err != nil {
		return nil, damaged(err)
	}
	defer r.Close()
	contents := array.NewStream(r)
	arrays, err := Read(contents, budget)
	if contents.Err() != nil {
		return nil, damaged(contents.Err())
	}
	if err != nil {
		return nil, err
	}
	return arrays[0], nil
}

func damaged(err error) error {
	return fmt.Errorf("is a damaged .npz archive (%w); copy or save it again", err)
}
