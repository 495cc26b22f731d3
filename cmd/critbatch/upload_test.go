//go:build unix

package main

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"net/http"
	"strings"
	"testing"

	"github.com/critbatch/critbatch/internal/testenv"
	"github.com/critbatch/critbatch/objective/dataset"
)

// TestUploadsAreReadByTheirNames compares each upload with the same points written plainly.
func TestUploadsAreReadByTheirNames(t *testing.T) {
	t.Parallel()
	sh := shell{T: t, dir: t.TempDir()}
	serve, url := sh.serve("", "")
	defer sh.stop(serve)

	const matrix, points = "4,0.5,0.25\n0.5,3,-1\n0.25,-1,2", "0.1,0.2\n0.5,-0.3"
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	_, err := w.Write([]byte(matrix))
	testenv.Check(t, errors.Join(err, w.Close()))

	for _, c := range []struct{ manifold, file, plain, refusal string }{
		{file: packed.String(), plain: matrix},
		{file: "x,Dxx,Dyy,Dzz,Dxy,Dyz,Dxz\n7,4,3,2,0.5,-1,0.25", plain: matrix},
		{file: ",a,b,c\na,4,,\nb,0.5,3,\nc,0.25,-1,2", plain: matrix},
		{manifold: dataset.Poincare, file: "2 2\n#a 0.1 0.2\nb c 0.5 -0.3", plain: points},
		{manifold: dataset.HalfSpace, file: "x;height\n0;1,5\n2;3", plain: "0,1.5\n2,3"},
		{manifold: dataset.Hyperboloid, file: "id,t,x,y\n1,3,2,2\n2,9,4,8", plain: "3,2,2\n9,4,8"},
		{file: "4,3,2,0.5,-1,0.25", refusal: "layout=vtk"},
		{file: "3,2,2\n9,4,8", refusal: "manifold=hyperboloid"},
	} {
		response, err := http.Post(url+"/api/v1/datasets?manifold="+c.manifold, "application/octet-stream", strings.NewReader(c.file))
		testenv.Check(t, err)
		var reply struct{ Hash, Detail string }
		testenv.Check(t, errors.Join(json.NewDecoder(response.Body).Decode(&reply), response.Body.Close()))
		if c.refusal != "" {
			if response.StatusCode/100 != 4 || !strings.Contains(reply.Detail, c.refusal) {
				t.Errorf("%q: %s, %+v", c.file, response.Status, reply)
			}
			continue
		}
		want, err := dataset.Read(t.Context(), strings.NewReader(c.plain), "plain", dataset.Options{Manifold: c.manifold})
		testenv.Check(t, err)
		if reply.Hash != want.Hash() {
			t.Errorf("%q: %s, %+v", c.file, response.Status, reply)
		}
	}
}
