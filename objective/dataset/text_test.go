package dataset_test

import (
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/critbatch/critbatch/objective/dataset"
)

// spellings are all the same two matrices.
var spellings = map[string]string{
	"plain":             "2.5,-1,-1,3\n1500.25,2,2,4\n",
	"no last newline":   "2.5,-1,-1,3\n1500.25,2,2,4",
	"windows":           "\ufeff2.5,-1,-1,3\r\n1500.25,2,2,4\r\n",
	"old mac":           "2.5,-1,-1,3\r1500.25,2,2,4\r",
	"utf-16":            must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String("2.5\t-1\t-1\t3\r\n1500.25\t2\t2\t4\r\n")),
	"latin-1 header":    "\xb5a,\xb5b,\xb5c,\xb5d\n2.5,-1,-1,3\n1500.25,2,2,4\n",
	"aligned":           "   2.5 \t -1  -1\t3  \n1500.25   2   2  4\n",
	"spaced commas":     "2.5, -1, -1 , 3\n1500.25, 2, 2, 4\n",
	"bars":              "| a | b | c | d |\n|---|---|---|---|\n| 2.5 | -1 | -1 | 3 |\n| 1500.25 | 2 | 2 | 4 |\n",
	"quoted":            `"2.5","-1","-1","3"` + "\n" + `"1,500.25","2","2","4"`,
	"decimal commas":    "sep=;\n2,5;-1;-1;3\n1.500,25;2;2;4\n",
	"commas and tabs":   "2,5\t-1\t-1\t3\n1500,25\t2\t2\t4\n",
	"typeset":           "+2.5,\u22121,\u22121,3.\n1.50025D+03,2e0,2,4\n",
	"trailing commas":   "2.5,-1,-1,3,\n,,,,\n1500.25,2,2,4,\n",
	"comments":          "# a b c d\n% 1 2 3 4\n2.5 -1 -1 3\n# more\n1500.25 2 2 4\n",
	"titles and footer": "Study of 2024,,,,\nSubjects,2,,,\n\nid,a,b,c,d\n1,2.5,-1,-1,3\n1,1500.25,2,2,4\nEnd of table\n",
	"header twice":      "a,b,c,d\n2.5,-1,-1,3\na,b,c,d\n1500.25,2,2,4\n",
	"pandas":            ",0,1,2,3\n0,2.5,-1,-1,3\n1,1500.25,2,2,4\n",
	"pandas, no index":  "0,1,2,3\n2.5,-1,-1,3\n1500.25,2,2,4\n",
	"pandas, labelled":  "0,1,2,3,label\n2.5,-1,-1,3,0\n1500.25,2,2,4,1\n",
	"R":                 "\"V1\" \"V2\" \"V3\" \"V4\"\n\"1\" 2.5 -1 -1 3\n\"2\" 1500.25 2 2 4\n",
	"labels":            "\"Doe, J\",2.5,-1,-1,3,left\nRoe,1500.25,2,2,4,right\n",
	"octave":            octave("matrix", "# rows: 2\n# columns: 4\n 2.5 -1 -1 3\n 1500.25 2 2 4"),
	"JSON for a title":  "{\"fs\": 250}\n2.5,-1,-1,3\n1500.25,2,2,4\n",
	"bracketed caption": "[first]\n2.5,-1\n-1,3\n[second]\n1500.25,2\n2,4\n",
	"captioned blocks":  "first\n2.5,-1\n-1,3\n\nsecond\n1500.25,2\n2,4\n",
	"numbered channels": ",7,12\n7,2.5,-1\n12,-1,3\n7,1500.25,2\n12,2,4\n",
	"labelled blocks":   ",C3,C4\nC3,2.5,-1\nC4,-1,3\n,C3,C4\nC3,1500.25,2\nC4,2,4\n",
}

// octave is a variable as Octave's save writes it by default.
func octave(kind, body string) string {
	return "# Created by Octave 9.2.0, Mon Jan 04 10:00:00 2027 UTC\n# name: c\n# type: " + kind + "\n" + body + "\n\n\n"
}

func TestTextThatIsNoTable(t *testing.T) {
	square := octave("matrix", "# rows: 2\n# columns: 2\n 2 1\n 1 3")
	for text, advice := range map[string]string{
		octave("matrix", "# ndims: 3\n 1 1 2\n 2\n 3"):             "-v7",
		octave("diagonal matrix", "# rows: 2\n# columns: 2\n2\n3"): "-v7",
		square + square:                   "-v7",
		"[[[2, 1], [1, 3]]]":              "JSON",
		"\ufeff[\n 2,\n 1,\n 1,\n 3\n]\n": "JSON",
		"array([[2., 1.],\n [1., 3.]])":   "printed array",
		"{\n  \"covs\": [2, 1]}":          "JSON",
		"[[2. 1.]\n [1. 3.]]":             "numpy.savetxt",
	} {
		expectRefusal(t, []byte(text), defaults, advice)
	}
}

// Past its first rows, a file is parsed in batches on all cores.
func TestLongTextKeepsItsOrder(t *testing.T) {
	values := wishart(6000, 2)
	text := textOf(values, 4, "%v", ",")
	expect(t, text, defaults, values)
	expectRefusal(t, slices.Concat(text, []byte("2,1,x,3\n"), text, []byte("2,y,1,3\n")), defaults, `"x" (line 6001, column 3)`)
}

func TestTextSpellings(t *testing.T) {
	for name, text := range spellings {
		t.Run(name, func(t *testing.T) { expect(t, []byte(text), defaults, []float64{2.5, -1, -1, 3, 1500.25, 2, 2, 4}) })
	}
}

func TestTextFaults(t *testing.T) {
	const good = "2,1,1,3\n"
	for text, words := range map[string][]string{
		good + "2,1,x,3\n" + good:                      {`"x" (line 2, column 3)`, "not a number"},
		"2x,1,1,3\n" + good + good:                     {`"2x" (line 1, column 1)`},
		good + "2,(1),(1),3\n" + good:                  {`"(1)"`, "not a number"},
		good + "a,b,c,d\n" + good:                      {`"a" (line 2, column 1)`},
		good + "2,1,1\n" + good:                        {"line 2 has 3 columns", "4"},
		"2,1\n" + good + good:                          {"line 1 has 2 columns"},
		"a," + good + good + "b," + good + "c," + good: {"line 2 has 4 columns", "have 5"},
		"a,b,c,d,e,f\n2.5,1,,3,1,4\n":                  {"3 x 3", "NaN at entry (0, 2)"},
		"a,b,c,d\n":                                    {"no rows of numbers"},
		"id\n1\n2":                                     {"no column of numbers"},
		"2.5\t1,5\t1,5\t3":                             {"different decimal marks"},
		"2,000\t1\t1\t3":                               {`"2,000"`, "thousands"},
		"a," + good + "Total," + good:                  {"line 2", "summary"},
		strings.Repeat(good, 300) + "2,1,1,3,9":        {`"9" (line 301, column 5)`},
	} {
		expectRefusal(t, []byte(text), defaults, words...)
	}
}

func TestRunawayLines(t *testing.T) {
	expectRefusal(t, []byte("2,1,1,3,a\n2,1,1,3,\"b\n2,1,1,3,c\n"), defaults, "line 2 opens a quote")
	expectRefusal(t, []byte("2,1,1,3\n# x,\"a\n4,1,1,3\n# b\",c\n6,1,1,3\n"), defaults, "line 2 opens a quote")
	expectRefusal(t, []byte("# x,\"a\n4,1,1,3\n# b\",c\n6,1,1,3\n"), defaults, "line 1 opens a quote")
	expectRefusal(t, []byte("0,1,2,3\n# size,\"large\n2,1,1,3\n"), defaults, "line 2 opens a quote")
	expectRefusal(t, []byte(strings.Repeat("1,", 9<<20)), defaults, "16 MiB")
}

func TestMissingValues(t *testing.T) {
	for _, row := range []string{"NaN,1,1,3", "#N/A,1,1,3", "2,NA,NA,3", "2,,1,3", "2,1,1,", "2,1,1,1e999"} {
		file := []byte("a,b,c,d\n2,1,1,3\n" + row + "\n5,2,2,4\n")
		expectRefusal(t, file, defaults, "matrix 1 (line 3) has", "--drop-invalid")
		expect(t, file, dataset.Options{DropInvalid: true}, twoMatrices)
	}
	expectRefusal(t, []byte("a,2,1,1,3\nb,,,,\nc,5,2,2,4"), defaults, "matrix 1 (line 2) has NaN")
}

func TestRoundedSingularMatrixPointsToShrink(t *testing.T) {
	expectRefusal(t, []byte("0.333 0.667\n0.667 1.333"), defaults, "negative eigenvalue", "--shrink")
}

func TestTypedNumbersAreExact(t *testing.T) {
	expect(t, []byte("1 0.9999\n0.9999 1"), defaults, []float64{1, 0.9999, 0.9999, 1})
	expect(t, []byte("1000000 999999\n999999 1000000"), defaults, []float64{1e6, 999999, 999999, 1e6})
}
