package dataset_test

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/critbatch/critbatch/objective/dataset"
)

// tensors stay valid when their entries off the diagonal are mixed up.
var tensors = []float64{
	4, 0.5, 0.25, 0.5, 3, -0.75, 0.25, -0.75, 2,
	5, -0.3, 0.6, -0.3, 2.5, 0.2, 0.6, 0.2, 3.5,
}

func TestNamedEntriesInAnyOrder(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		spelling := rapid.SampledFrom([]struct{ format, axes string }{
			{"D%s%s", "x y z"}, {"%s%s", "X Y Z"}, {"tensor_%s_%s", "x y z"}, {"D%s%s (mm2/s)", "x y z"}, {"D%s%sMean", "x y z"}, {"D[%s;%s]", "x y z"},
			{"D%s%s", "1 2 3"}, {"c_%s_%s", "9 10 11"}, {"%s_%s", "0 1 2"}, {"S[%s][%s]", "0 1 2"},
		}).Draw(t, "spelling")
		columns := rapid.SampledFrom([][]int{tensorOrders["upper"], tensorOrders["lower"], {0, 1, 2, 3, 4, 5, 6, 7, 8}}).Draw(t, "entries")
		extras := []string{"x", "y", "FA", "max_x"}[:rapid.IntRange(0, 4).Draw(t, "extras")]
		for i := range extras {
			columns = append(slices.Clip(columns), -1-i)
		}
		var lines [3][]string
		for _, k := range rapid.Permutation(columns).Draw(t, "order") {
			var cells [3]string
			if axes := strings.Fields(spelling.axes); k >= 0 {
				cells = [3]string{fmt.Sprintf(spelling.format, axes[k/3], axes[k%3]), fmt.Sprint(tensors[k]), fmt.Sprint(tensors[9+k])}
			} else {
				cells = [3]string{extras[-1-k], "7", "8"}
			}
			for i, cell := range cells {
				lines[i] = append(lines[i], cell)
			}
		}
		file := []byte(rapid.SampledFrom([]string{"", "# ", "Tensors of one subject\n\n"}).Draw(t, "above"))
		for _, line := range lines {
			file = fmt.Appendln(file, strings.Join(line, ","))
		}
		if set, err := read(file, defaults); err != nil || !closeTo(entries(set), tensors, 1e-14) {
			t.Fatalf("%s: %v", file, err)
		}
	})
}

func TestNamedEntries(t *testing.T) {
	const header, rows = "Dxx,Dyy,Dzz,Dxy,Dyz,Dxz\n", "4,3,2,0.5,-0.75,0.25\n5,2.5,3.5,-0.3,0.2,0.6\n"
	expect(t, []byte(header+strings.Repeat("mm2/s,", 6)+"\n"+rows), defaults, tensors)
	expect(t, []byte(strings.ReplaceAll("# "+header+rows, ",", " ")), defaults, tensors)
	expect(t, []byte(",s1,s2\nxx,4,5\nyy,3,2.5\nzz,2,3.5\nxy,0.5,-0.3\nyz,-0.75,0.2\nxz,0.25,0.6"), defaults, tensors)
	expect(t, []byte(header+rows), dataset.Options{Layout: "vtk"}, tensors)
	expectRefusal(t, []byte(header+rows), dataset.Options{Layout: "diagonal-first"}, "header", "leave out --layout")
	checkWords(t, notes(expect(t, []byte("i,xx,xy,yy,FA\n3,2,1,3,0.4"), defaults, twoMatrices[:4])), `did not use the columns "i", "FA"`)

	expect(t, []byte("11,22,33,12,23,13\n"+rows), defaults, tensors)
	expect(t, []byte("edge,r\na-a,2\nb-b,3\na-b,1"), defaults, twoMatrices[:4])
	expect(t, []byte("a-a,a-b,b-b\n0.7071067811865475,0.5,0.7071067811865475"), defaults, []float64{1, .5, .5, 1})

	for header, layout := range map[string]string{"C3-C4,Cz-C4,C3-Cz,age\n": "strict-upper", "corr_C3_C4,corr_Cz_C4,corr_C3_Cz,age\n": ""} {
		set := expect(t, []byte(header+"0.5,0.1,0.4,30"), dataset.Options{Layout: layout}, []float64{1, .5, .4, .5, 1, .1, .4, .1, 1})
		if !slices.Equal(set.Labels, []string{"C3", "C4", "Cz"}) {
			t.Errorf("labels are %v", set.Labels)
		}
	}
	for text, cause := range map[string]string{
		"Dxx,Dyy,Dzz,Dxy,Dyz,FA\n" + rows:           "no column for xz",
		"Dxx,Dxy,Dyy,Kxx,Kxy,Kyy\n" + rows:          "two matrices",
		"xx,xy,yy\n2,(0.5),3\n2,(0.1),3":            `"(0.5)" (line 2, column 2)`,
		"xx,xy,yy\n2,?,?\n2,1,3":                    `"?" (line 2, column 2)`,
		"EUR-USD,EUR-GBP,GBP-USD\n0.01,-0.02,0.005": "any small numbers",
		"Dxy,Dxz,Dyz\n0.1,-0.2,0.05":                "without a diagonal",
		"xx,xy,yy,xx\n2,1,3,2":                      "two columns",
		"id,xx,xy,yy\n1,2,1,\n2,3,1,\n3,4,1,":       `column "yy" is empty`,
		"2,1,,3\n5,2,,4":                            "column 3 is empty",
		header + rows + "Dyy,Dxx,Dzz,Dxy,Dyz,Dxz":   "header that differs",
	} {
		expectRefusal(t, []byte(text), dataset.Options{DropInvalid: true}, cause)
	}
}

func TestPartOfAHeaderIsNoMatrix(t *testing.T) {
	const d = 11
	values := wishart(2, d)
	for _, heading := range []func(k int) string{
		func(k int) string { return fmt.Sprintf("c%d%d", k/d+1, k%d+1) },
		func(k int) string { return fmt.Sprintf("f%02d", k) },
	} {
		var header []string
		for k := range d * d {
			header = append(header, heading(k))
		}
		expect(t, append([]byte(strings.Join(header, ",")+"\n"), textOf(values, d*d, "%v", ",")...), defaults, values)
	}
}

// squareTables are all the first of the tensors.
var squareTables = map[string]string{
	"plain":               ",a,b,c\na,4,0.5,0.25\nb,0.5,3,-0.75\nc,0.25,-0.75,2\n",
	"columns in an order": "roi,c,a,b\nA,0.25,4,0.5\nB,-0.75,0.5,3\nC,2,0.25,-0.75\n",
	"labels like ids":     ",index,total,class\nindex,4,0.5,0.25\ntotal,0.5,3,-0.75\nclass,0.25,-0.75,2\n",
	"header like ids":     "index,id,class\n4,0.5,0.25\n0.5,3,-0.75\n0.25,-0.75,2\n",
	"summary last":        ",a,b,mean\na,4,0.5,0.25\nb,0.5,3,-0.75\nmean,0.25,-0.75,2\n",
	"labels as entries":   ",xx,xy,yy\nxx,4,0.5,0.25\nxy,0.5,3,-0.75\nyy,0.25,-0.75,2\n",
	"like comments":       ",#1,% b,c\n#1,4,0.5,0.25\n% b,0.5,3,-0.75\nc,0.25,-0.75,2\n",
	"like missing":        ",NA,None,inf\nNA,4,0.5,0.25\nNone,0.5,3,-0.75\ninf,0.25,-0.75,2\n",
	"numeric header":      "0.25,2,10\n4,0.5,0.25\n0.5,3,-0.75\n0.25,-0.75,2\n",
	"numeric labels":      "roi,7,12,9\n12,0.5,4,0.25\n7,3,0.5,-0.75\n9,-0.75,0.25,2\n",
	"rows out of count":   ",1,2,3\n2,0.5,4,0.25\n1,3,0.5,-0.75\n3,-0.75,0.25,2\n",
	"numeric in R":        "\"12\" \"7\" \"9\"\n\"12\" 4 0.5 0.25\n\"7\" 0.5 3 -0.75\n\"9\" 0.25 -0.75 2\n",
	"mixed labels":        "roi,1,2,x\n1,4,0.5,0.25\n2,0.5,3,-0.75\nx,0.25,-0.75,2\n",
	"renamed by R":        ",Left.a,X2,c\nLeft a,4,0.5,0.25\n2,0.5,3,-0.75\nc,0.25,-0.75,2\n",
	"spaced labels":       "node\troi 1\troi 2\troi 3\nroi 1\t4\t0.5\t0.25\nroi 2\t0.5\t3\t-0.75\nroi 3\t0.25\t-0.75\t2\n",
	"rows only":           "a,4,0.5,0.25\nb,0.5,3,-0.75\nc,0.25,-0.75,2\n",
	"dated":               "date,asset,a,b,c\n2020-01-01,a,4,0.5,0.25\n2020-01-01,b,0.5,3,-0.75\n2020-01-01,c,0.25,-0.75,2\n",
	"numbered window":     "window,asset,a,b,c\n1,a,4,0.5,0.25\n1,b,0.5,3,-0.75\n1,c,0.25,-0.75,2\n",
	"in a sheet":          "Covariances;;;;;\n;;;;;\n;;a;b;c;\n;a;4;0,5;0,25;\n;b;0,5;3;-0,75;\n;c;0,25;-0,75;2;\n;;;;;\n;Source: own;;;;\n",
	"lower half":          ",a,b,c\na,4,,\nb,0.5,3,\nc,0.25,-0.75,2\n",
	"upper half":          ",a,b,c\na,4,0.5,0.25\nb,NA,3,-0.75\nc,NA,NA,2\n",
	"ragged half":         "\ta\tb\tc\na\t4\nb\t0.5\t3\nc\t0.25\t-0.75\t2\n",
	"bare half":           "4\n0.5 3\n0.25 -0.75 2\n",
	"half, rows only":     "a,4,,\nb,0.5,3,\nc,0.25,-0.75,2\n",
}

func TestSquareTables(t *testing.T) {
	for name, text := range squareTables {
		t.Run(name, func(t *testing.T) { expect(t, []byte(text), defaults, tensors[:9]) })
	}
	for text, cause := range map[string]string{
		",a,b,c\na,,,\nb,,2,1\nc,,1,3":          `no values for "a"`,
		",a,b,c\na,2,1,\nb,1,3,\nc,,,":          `no values for "c"`,
		"a,b,c\n2,,1\n,,\n1,,3":                 `no values for "b"`,
		",a,b,c\na,2,1,0\nb,1,3,0":              `column "c", and no row`,
		",a,b\nb,0.9,\nc,0.1,0.8":               "NaN",
		",a,b\na,2,1\nb,1,3\nb,4,2\na,2,5":      `line 4 is labelled "b"`,
		"a,2,1\nb,1,3\nb,4,2\na,2,5":            `line 3 is labelled "b"`,
		",a,b,c\na,4,1,2\nb,3,1,2\nc,5,1,2":     "not symmetric",
		"s1,2,1,1,3\n#s2,5,2,2,4\ns3,5,2,2,4\n": "line 2 may be a comment",
	} {
		expectRefusal(t, []byte(text), dataset.Options{DropInvalid: true}, cause)
	}
}

// tableOf prints the rows and columns of a matrix in an order, with their labels.
func tableOf(matrix []float64, labels []string, order []int, rowLabels bool) []byte {
	lines := make([][]string, 1+len(order))
	for k, i := range order {
		lines[0] = append(lines[0], labels[i])
		for _, j := range order {
			lines[1+k] = append(lines[1+k], fmt.Sprint(matrix[i*len(order)+j]))
		}
	}
	var text []byte
	for k, line := range lines {
		if rowLabels {
			line = slices.Insert(slices.Clone(line), 0, append([]string{""}, lines[0]...)[k])
		}
		text = fmt.Appendln(text, strings.Join(line, ","))
	}
	return text
}

func TestFilesAreAlignedByTheirLabels(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		d := rapid.SampledFrom([]int{3, 4, 6, 9, 230}).Draw(r, "d")
		format, rowLabels := rapid.SampledFrom([]string{"roi %d", "100%d", "%d"}).Draw(r, "format"), rapid.Bool().Draw(r, "row labels")
		if d > 100 && rapid.IntRange(0, 9).Draw(r, "rarely") < 9 {
			d = 5
		}
		values, labels, natural := wishart(2, d), make([]string, d), make([]int, d)
		for i := range d {
			labels[i], natural[i] = fmt.Sprintf(format, i), i
		}
		set, err := dataset.Load(t.Context(), folderOf(t, map[string][]byte{
			"1.csv":    tableOf(values[:d*d], labels, natural, rowLabels),
			"2.CSV.gz": gzipOf(tableOf(values[d*d:], labels, rapid.Permutation(natural).Draw(r, "order"), rowLabels)),
		}), defaults, nil)
		if err != nil || !closeTo(entries(set), values, 1e-13) || !slices.Equal(set.Labels, labels) {
			r.Fatalf("%v: %v", set, err)
		}
	})
}

func TestFilesAreAlignedByRowNamesAlone(t *testing.T) {
	for _, form := range []struct{ header, row, labels string }{
		{",V1,V2,V3\n", "%s,%v,%v,%v\n", "a b c"},
		{",0,1,2\n", "%s,%v,%v,%v\n", "a b c"},
		{"", "%s,%v,%v,%v\n", "1 2 3"},
		{"", "%s,%v,%v,%v\n", "17 4 53"},
		{"", "%s,cortex,%v,%v,%v\n", "a b c"},
		{"", "%[2]v,%[3]v,%[4]v,%[1]s\n", "a b c"},
	} {
		files := map[string][]byte{}
		for k, order := range [][]int{{0, 1, 2}, {2, 0, 1}} {
			text := []byte(form.header)
			for _, i := range order {
				row := tensors[9*k+3*i:]
				text = fmt.Appendf(text, form.row, strings.Fields(form.labels)[i], row[order[0]], row[order[1]], row[order[2]])
			}
			files[fmt.Sprint(k, ".csv")] = text
		}
		if set, err := dataset.Load(t.Context(), folderOf(t, files), defaults, nil); err != nil || !closeTo(entries(set), tensors, 1e-14) {
			t.Errorf("%q: %v, %v", form, set, err)
		}
	}
}

func TestIDsOfOneFileDoNotStopAlignment(t *testing.T) {
	labels := []string{"a", "b", "c"}
	set := must(dataset.Load(t.Context(), folderOf(t, map[string][]byte{
		"1.csv": []byte("1,4,0.5,0.25\n2,0.5,3,-0.75\n3,0.25,-0.75,2"),
		"2.csv": tableOf(tensors[:9], labels, []int{0, 1, 2}, true),
		"3.csv": tableOf(tensors[9:], labels, []int{2, 0, 1}, true),
	}), defaults, nil))
	if !closeTo(entries(set), slices.Concat(tensors[:9], tensors), 1e-14) {
		t.Errorf("read %v", entries(set))
	}
}

func TestFilesThatDoNotMatch(t *testing.T) {
	load := func(second string, o dataset.Options) (*dataset.Set, error) {
		return dataset.Load(t.Context(), folderOf(t, map[string][]byte{"1.csv": []byte(squareTables["plain"]), "2.csv": []byte(second)}), o, nil)
	}
	_, err := load(strings.ReplaceAll(squareTables["plain"], "c", "d"), defaults)
	checkRefusal(t, err, "2.csv", `no "c"`, "1.csv")
	for _, missing := range []string{",a,b,c\na,2,1,\nb,1,3,\nc,,,", "c,a,b\n,,\n,2,1\n,1,3"} {
		_, err = load(missing, defaults)
		checkRefusal(t, err, "2.csv", `no values for "c"`, "--drop-invalid")
		if set := must(load(missing, dataset.Options{DropInvalid: true})); !closeTo(entries(set), tensors[:9], 1e-14) {
			t.Errorf("read %v", entries(set))
		}
	}
	_, err = load("a,b,c\n1.5,-2,0.5\n-3,1,2.5\n0.5,4,-1\n2,-1,3\n-1,1,1\n0.5,3,1", dataset.Options{DropInvalid: true})
	checkRefusal(t, err, "2.csv", "time series")
}

func TestSeveralPaths(t *testing.T) {
	folder := folderOf(t, map[string][]byte{"b.npy": stackOf(tensors[:9], 3), "a/1.npy": stackOf(tensors[9:], 3), "c.png": pngOf(noiseImage(1, 64))})
	paths, o := []string{filepath.Join(folder, "b.npy"), filepath.Join(folder, "a")}, dataset.Options{DropInvalid: true}
	set := must(dataset.LoadAll(t.Context(), paths, o, nil))
	if !closeTo(entries(set), tensors, 1e-14) || set.Name != "b.npy and 1 more" || !reflect.DeepEqual(set.Source, dataset.Source{Paths: paths, Options: o}) {
		t.Errorf("read %+v", set)
	}
	for _, sent := range []*dataset.Set{set, must(dataset.LoadAll(t.Context(), nil, ball, nil))} {
		if got := must(read(must(sent.MarshalBinary()), defaults)); !reflect.DeepEqual(got.Source, sent.Source) {
			t.Errorf("the source %+v came back as %+v", sent.Source, got.Source)
		}
	}
	for other, cause := range map[string]string{"": "empty", "-": "standard input", "absent": "cannot read absent", filepath.Join(folder, "c.png"): "an image"} {
		_, err := dataset.LoadAll(t.Context(), append(paths[:1:1], other), o, nil)
		checkRefusal(t, err, cause)
	}
}

func TestOutputKeepsLabels(t *testing.T) {
	set, path := must(read([]byte(",\"a,b\",=c\n\"a,b\",4,0\n=c,0,9"), defaults)), filepath.Join(t.TempDir(), "mean.csv")
	must(0, must(dataset.NewOutput(path)).WritePoint(set, set.Points))
	if got := string(must(os.ReadFile(path))); got != ",\"a,b\",'=c\n\"a,b\",4,0\n'=c,0,9\n" {
		t.Errorf("wrote %q", got)
	}
}
