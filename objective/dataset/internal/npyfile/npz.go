package npyfile

import (
	"archive/zip"
	"errors"
	"fmt"
	"regexp"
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
		return nil, array.Damaged(".npz", err)
	}
	var arrays []*array.Array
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
		arrays = append(arrays, a)
	}
	if len(arrays) == 0 {
		return nil, errors.New("is a zip archive without .npy files; unpack it, or save a spreadsheet as CSV")
	}
	return stackPositional(arrays)
}

var positional = regexp.MustCompile(`^arr_\d+$`)

// stackPositional replaces the matrices that were saved without names by their stack.
func stackPositional(arrays []*array.Array) ([]*array.Array, error) {
	var matrices, others []*array.Array
	for _, a := range arrays {
		if len(a.Shape) == 2 && positional.MatchString(a.Name) {
			matrices = append(matrices, a)
		} else {
			others = append(others, a)
		}
	}
	if len(matrices) < 2 || slices.ContainsFunc(matrices, func(a *array.Array) bool { return !slices.Equal(a.Shape, matrices[0].Shape) }) {
		return arrays, nil
	}
	stack, err := array.NewStack("arr", len(matrices), matrices[0].Shape)
	for i := 0; i < len(matrices) && err == nil; i++ {
		err = stack.Add(matrices[i])
	}
	stack.Parts = matrices
	return slices.Insert(others, 0, stack.Array), err
}

// readMember relies on archive/zip to check the member's size and checksum.
func readMember(member *zip.File, budget *array.Budget) (*array.Array, error) {
	r, err := member.Open()
	if err != nil {
		return nil, array.Damaged(".npz", err)
	}
	defer r.Close()
	contents := array.NewStream(r)
	arrays, err := Read(contents, budget)
	if contents.Err() != nil {
		return nil, array.Damaged(".npz", contents.Err())
	}
	if err != nil {
		return nil, err
	}
	return arrays[0], nil
}
