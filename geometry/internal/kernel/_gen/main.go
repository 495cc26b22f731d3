// Command _gen writes package kernel's assembly and its table of rational functions.
package main

import (
	"flag"
	"log"
	"os"

	"github.com/mmcloughlin/avo/build"
)

func main() {
	rulesPath := flag.String("rules", "", "where to write the table of rational functions")
	flag.Parse()

	build.ConstraintExpr("!purego")
	for _, target = range []isa{avx512, avx2} {
		gather()
		scatter()
		weigh()
		accumulate()
		solve()
		multiply()
		cholesky()
		gram()
		tridiagonalize()
		rotateBack()
		enclose()
		logTridiagonal()
		orthogonalize()
		squaredNorm()
		polynomial()
		factorLQ()
		conjugate()
		addTile()
		reflectRows()
		addDecays()
	}
	build.Generate()

	table, err := rulesSource()
	if err == nil {
		err = os.WriteFile(*rulesPath, table, 0o600)
	}
	if err != nil {
		log.Fatal(err)
	}
}
