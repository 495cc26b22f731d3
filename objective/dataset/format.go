package dataset

import (
	"errors"
	"io"
	"regexp"
	"strings"

	"github.com/critbatch/critbatch/objective/dataset/internal/array"
	"github.com/critbatch/critbatch/objective/dataset/internal/matfile"
	"github.com/critbatch/critbatch/objective/dataset/internal/npyfile"
	"github.com/critbatch/critbatch/objective/dataset/internal/textfile"
)

// A parser returns the numeric arrays of a file.
type parser func(file array.File, budget *array.Budget) ([]*array.Array, error)

// formats are told apart by how a file begins, since standard input and uploads
// have no extension.
var formats = []struct {
	magic string
	parse parser
}{
	{npyfile.Magic, npyfile.Read},
	{npyfile.ArchiveMagic, npyfile.ReadArchive},
	{"\x89HDF", unsupported("is an HDF5 file; save the array as .npy, or from MATLAB with save(..., '-v7')")},
	{gzipMagic, unsupported("is compressed with gzip twice; unpack it once")},
	{"\x80", unsupported("looks like a Python pickle; save the array with numpy.save")},
	{"version https://git-lfs", unsupported("is a Git LFS pointer; fetch the data with git lfs pull")},
}

// extensions are those of the data files in a folder.
var extensions = []string{".npy", ".npz", ".mat", ".csv", ".tsv", ".txt", ".dat"}

func unsupported(reason string) parser {
	return func(array.File, *array.Budget) ([]*array.Array, error) { return nil, errors.New(reason) }
}

func parse(file array.File, budget *array.Budget) ([]*array.Array, error) {
	if strings.HasPrefix(head(file), gzipMagic) {
		return parseGzip(file, budget)
	}
	return parsePlain(file, budget)
}

func parsePlain(file array.File, budget *array.Budget) ([]*array.Array, error) {
	beginning := head(file)
	if beginning == "" {
		return nil, errors.New("is empty; check how it was saved")
	}
	for _, format := range formats {
		if strings.HasPrefix(beginning, format.magic) {
			return format.parse(file, budget)
		}
	}
	if matfile.Is(beginning) {
		return matfile.Read(file, budget)
	}
	if isBracketed(file, beginning) {
		return nil, errors.New("looks like JSON or a printed array; save the numbers with numpy.save or numpy.savetxt")
	}
	return textfile.Read(file, budget)
}

var opening, closing = regexp.MustCompile(`^(\x{feff}|\s|\w+\()*[[{]`), regexp.MustCompile(`[]})]\s*$`)

// isBracketed reports whether brackets enclose a whole file. Its lines could pass for rows of a table.
func isBracketed(file array.File, beginning string) bool {
	return opening.MatchString(beginning) &&
		closing.MatchString(head(io.NewSectionReader(file, max(0, file.Size()-matfile.HeaderSize), matfile.HeaderSize)))
}

// head returns enough of a file's beginning to tell its format.
func head(file io.ReaderAt) string {
	var beginning [matfile.HeaderSize]byte
	n, _ := file.ReadAt(beginning[:], 0) // an error comes back when the file is parsed
	return string(beginning[:n])
}
