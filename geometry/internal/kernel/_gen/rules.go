package main

import (
	"fmt"
	"math"
	"math/big"
	"sort"
	"strings"

	"gonum.org/v1/gonum/mathext"
)

const (
	// tolerance is the error that a rule may add to a logarithm.
	tolerance = 0x1p-53
	// widest is where the rules end: past it, rounding takes half the digits of the small eigenvalues.
	widest = 1e-7
)

// rulesSource returns the table of rules: for each number of poles, the rational
// function that matches log on the widest interval [floor, 1].
func rulesSource() string {
	var out strings.Builder
	out.WriteString("var rules = [...]rule{\n")
	floorAt := func(step int) float64 { return float64(float32(math.Exp2(-float64(step+1) / 4))) }
	for poles, floor := polesAtOnce, 1.0; floor > widest; poles += polesAtOnce {
		firstMiss := sort.Search(256, func(step int) bool {
			// The error is largest at the ends, and log 1 is 0.
			return math.Abs(float(interpolateLog(floorAt(step), poles).at(number(1)))) > tolerance
		})
		floor = floorAt(firstMiss - 1)
		r := interpolateLog(floor, poles)
		fmt.Fprintf(&out, "{floor: %v, constant: %v, poles: []float64{\n", floor, float(r.at(number(1e100))))
		for _, pole := range r.partialFractions(floor) {
			fmt.Fprintf(&out, "%v, %v,\n", pole.shift, pole.weight)
		}
		out.WriteString("}},\n")
	}
	out.WriteString("}\n")
	return out.String()
}

// zolotarevNodes returns n points of [floor, 1] at which interpolation is close to
// the best rational approximation of a function that is singular on the negative axis.
// They are dn²(u), evenly spaced in u over a quarter period.
func zolotarevNodes(floor float64, n int) []float64 {
	u := func(x float64) float64 {
		return math.Sqrt((1-x)/(1-floor)) * mathext.EllipticRF((x-floor)/(1-floor), x, 1)
	}
	nodes := make([]float64, n)
	for j := range nodes {
		low, high, want := floor, 1.0, u(floor)*(float64(j)+0.5)/float64(n)
		for range 50 {
			if middle := math.Sqrt(low * high); u(middle) > want {
				low = middle
			} else {
				high = middle
			}
		}
		nodes[j] = float64(float32(low)) // the same on every machine
	}
	return nodes
}

// thiele is the continued fraction a0 + (x-x0) / (a1 + (x-x1) / (a2 + ...)).
type thiele struct{ x, a []*big.Float }

// interpolateLog returns a rational function with that many poles and as many zeros.
func interpolateLog(floor float64, poles int) thiele {
	var r thiele
	for _, node := range zolotarevNodes(floor, 2*poles+1) {
		x := number(node)
		a := logarithm(x)
		for k := range r.a {
			a = quo(sub(x, r.x[k]), sub(a, r.a[k]))
		}
		r.x, r.a = append(r.x, x), append(r.a, a)
	}
	return r
}

func (r thiele) fraction(x *big.Float) (numerator, denominator *big.Float) {
	numerator, denominator = r.a[len(r.a)-1], number(1)
	for k := len(r.a) - 2; k >= 0; k-- {
		numerator, denominator = add(mul(r.a[k], numerator), mul(sub(x, r.x[k]), denominator)), numerator
	}
	return numerator, denominator
}

func (r thiele) at(x *big.Float) *big.Float { return quo(r.fraction(x)) }

type pole struct{ shift, weight float64 }

// partialFractions walks the negative axis, where the poles lie well apart, and
// settles each by the secant method. The last secant is the slope for the residue.
func (r thiele) partialFractions(floor float64) []pole {
	denominator := func(x *big.Float) *big.Float {
		_, q := r.fraction(x)
		return q
	}
	const stride = 1.02
	var poles []pole
	for shift := 1e4; shift > floor/1e4; shift /= stride {
		previous, x := number(-shift), number(-shift/stride)
		if denominator(previous).Sign() == denominator(x).Sign() {
			continue
		}
		var slope *big.Float
		for math.Abs(float(sub(x, previous))) > 1e-30*shift {
			slope = quo(sub(denominator(x), denominator(previous)), sub(x, previous))
			previous, x = x, sub(x, quo(denominator(x), slope))
		}
		numerator, _ := r.fraction(x)
		poles = append(poles, pole{-float(x), float(quo(numerator, slope))})
	}
	return poles
}

// logarithm is n (x^(1/n) - 1) for n = 2⁸⁰, which is within 1e-21 of log x.
func logarithm(x *big.Float) *big.Float {
	root := new(big.Float).Set(x)
	for range 80 {
		root.Sqrt(root)
	}
	return mul(sub(root, number(1)), number(0x1p80))
}

func number(x float64) *big.Float { return big.NewFloat(x).SetPrec(512) }

func float(x *big.Float) float64 {
	f, _ := x.Float64()
	return f
}

func add(x, y *big.Float) *big.Float { return new(big.Float).Add(x, y) }
func sub(x, y *big.Float) *big.Float { return new(big.Float).Sub(x, y) }
func mul(x, y *big.Float) *big.Float { return new(big.Float).Mul(x, y) }
func quo(x, y *big.Float) *big.Float { return new(big.Float).Quo(x, y) }
