package dataset

import (
	"errors"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/critbatch/critbatch/objective/dataset/internal/array"
	"github.com/critbatch/critbatch/objective/dataset/internal/matfile"
	"github.com/critbatch/critbatch/objective/dataset/internal/niftifile"
	"github.com/critbatch/critbatch/objective/dataset/internal/npyfile"
	"github.com/critbatch/critbatch/objective/dataset/internal/textfile"
)

// A parser returns the numeric arrays of a file.
type parser func(file array.File, budget *array.Budget) ([]*array.Array, error)

// formats are told apart by how a file begins, since standard input and uploads
// have no extension.
var formats = []struct {
	is    func(beginning string) bool
	parse parser
}{
	{magic(npyfile.Magic), npyfile.Read},
	{magic(npyfile.ArchiveMagic), npyfile.ReadArchive},
	{matfile.Is, matfile.Read},
	{niftifile.Is, niftifile.Read},
	{matfile.IsVersion4, unsupported("is a MATLAB -v4 file; save it again with save(..., '-v7')")},
	{magic("\x89HDF"), unsupported("is an HDF5 file; save the array as .npy, or from MATLAB with save(..., '-v7')")},
	{binaryVectors.MatchString, unsupported("is in word2vec's binary format; save it as text, with save_word2vec_format(..., binary=False)")},
	{magic("NRRD", "mrtrix image"), unsupported("is a NRRD or MRtrix image; convert it to NIfTI")},
	{magic("RDX", "X\n\x00"), unsupported("is an R data file; save the numbers with write.csv")},
	{magic("PAR1", "ARROW1"), unsupported("is a Parquet or Arrow file; save the table as CSV")},
	{magic("\xd0\xcf\x11\xe0"), unsupported("is an Excel .xls file; save the sheet as CSV")},
	{magic("\x89PNG", "\xff\xd8\xff", "II*\x00", "MM\x00*"), unsupported("is an image, which is read only from a path that ends in .png, .jpg or .tif")},
	{magic(gzipMagic, "BZh9", "\xfd7zXZ", "\x28\xb5\x2f\xfd"), unsupported("is compressed with bzip2, xz or zstd, or twice; unpack it")},
	{magic("\x80"), unsupported("looks like a Python pickle; save the array with numpy.save")},
	{magic("version https://git-lfs"), unsupported("is a Git LFS pointer; fetch the data with git lfs pull")},
}

// binaryVectors matches a count and a dimension, a key, and bytes that are no text.
var binaryVectors = regexp.MustCompile(`^\d+ \d+\n\S+ [^\n]{0,7}[\x00-\x08\x{fffd}]`)

// extensions are those of the data files in a folder, before any .gz.
var extensions = []string{".npy", ".npz", ".mat", ".nii", ".csv", ".tsv", ".txt", ".dat"}

func magic(prefixes ...string) func(string) bool {
	return func(beginning string) bool {
		return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(beginning, prefix) })
	}
}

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
		if format.is(beginning) {
			return format.parse(file, budget)
		}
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
