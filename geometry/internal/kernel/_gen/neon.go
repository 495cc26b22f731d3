package main

import (
	"cmp"
	"fmt"
	"log"
	mathbits "math/bits"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// avo has no back end for Arm, so the NEON kernels are the AVX2 ones, translated one
// instruction at a time. Yn becomes the pair V(2n), V(2n+1), and Xn the first of them.
const (
	scratchVector  = 30 // and 31: Y15, which no kernel may use
	scratchAddress = "R16"
)

var (
	x86Registers = strings.Fields("AX CX DX BX SP BP SI DI R8 R9 R10 R11 R12 R13 R14 R15")
	x86Address   = regexp.MustCompile(`^(-?\d*)\((\w+)\)(?:\((\w+)\*(\d)\))?$`)
)

// encodings are the instructions on two float64s that Go's assembler does not know.
var encodings = map[string]struct {
	name string
	bits uint32
}{
	"VADDPD": {"FADD", 0x4e60d400}, "VSUBPD": {"FSUB", 0x4ee0d400}, "VMULPD": {"FMUL", 0x6e60dc00},
	"VDIVPD": {"FDIV", 0x6e60fc00}, "VMAXPD": {"FMAX", 0x4e60f400}, "VMINPD": {"FMIN", 0x4ee0f400},
	"VHADDPD": {"FADDP", 0x6e60d400}, "VSQRTPD": {"FSQRT", 0x6ee1f800},
}

// neonSource translates the AVX2 functions of an assembly file, and copies its constants.
func neonSource(x86 string) []byte {
	var t translator
	t.WriteString(header + "#include \"textflag.h\"\n")
	wanted := false
	for line := range strings.Lines(x86) {
		op, rest, _ := strings.Cut(strings.TrimSpace(line), " ")
		switch {
		case op == "DATA":
			t.WriteString("\n" + line)
		case op == "GLOBL":
			t.WriteString(line)
		case op == "TEXT":
			if wanted = strings.Contains(line, avx2.name); wanted {
				t.WriteString("\n" + strings.Replace(line, avx2.name, "NEON", 1))
			}
		case !wanted || op == "" || op == "//":
		case strings.HasSuffix(op, ":"):
			t.WriteString(line)
			t.held = ""
		default:
			t.translate(op, strings.Split(strings.TrimSpace(rest), ", "))
		}
	}
	return []byte(t.String())
}

type translator struct {
	strings.Builder
	held string // the sum of registers that scratchAddress holds, if any
}

func (t *translator) emit(format string, args ...any) { fmt.Fprintf(t, "\t"+format+"\n", args...) }

// translate emits one instruction. In both of Go's syntaxes the destination comes last.
func (t *translator) translate(op string, a []string) {
	if strings.HasPrefix(op, "V") {
		t.translateVector(op, a)
		return
	}
	for i, arg := range a {
		a[i] = general(arg)
	}
	switch op {
	case "MOVQ":
		t.emit("MOVD %s, %s", t.address(a[0]), a[1])
	case "LEAQ":
		base, offset := t.baseAndOffset(a[0])
		t.emit("ADD $%s, %s, %s", offset, base, a[1])
	case "ADDQ", "SUBQ":
		t.emit("%s %s, %s", op[:3], a[0], a[1])
	case "INCQ":
		t.emit("ADD $1, %s", a[0])
	case "SHRQ":
		t.emit("LSR %s, %s", a[0], a[1])
	case "IMULQ":
		t.emit("MUL %s, %s", a[0], a[1])
	case "IMUL3Q":
		t.emit("MOVD %s, %s", a[0], scratchAddress)
		t.emit("MUL %s, %s, %s", scratchAddress, a[1], a[2])
	case "CMPQ":
		t.emit("CMP %s, %s", a[1], a[0])
	case "CMOVQLT":
		t.emit("CSEL LT, %s, %s, %[2]s", a[0], a[1])
	case "JL":
		t.emit("BLT %s", a[0])
	case "JGE":
		t.emit("BGE %s", a[0])
	case "PREFETCHT1":
		t.emit("PRFM %s, PLDL2KEEP", t.address(a[0]))
	case "RET":
		t.emit("RET")
	default:
		log.Fatalf("%s has no translation to NEON", op)
	}
	t.held = ""
}

func (t *translator) translateVector(op string, a []string) {
	last := a[len(a)-1]
	switch op {
	case "VZEROUPPER":
	case "VMOVUPD", "VMOVSD":
		t.move(op, a[0], last)
	case "VMOVHPD":
		if isVector(last) {
			t.emit("VLD1 (%s), V%d.D[1]", t.pointer(a[0]), vector(last))
		} else {
			t.emit("VST1 V%d.D[1], (%s)", vector(a[0]), t.pointer(last))
		}
	case "VBROADCASTSD":
		pointer := t.pointer(a[0])
		for half := range 2 {
			t.emit("VLD1R (%s), [V%d.D2]", pointer, vector(last)+half)
		}
	case "VEXTRACTF128":
		t.emit("VMOV V%d.B16, V%d.B16", vector(a[1])+1, vector(last))
	case "VPSRLQ":
		for half := range halves(last) {
			t.emit("VUSHR %s, V%d.D2, V%d.D2", a[0], vector(a[1])+half, vector(last)+half)
		}
	default:
		t.arithmetic(op, a)
	}
}

// move copies a vector, or with VMOVSD its first number, between registers and memory.
func (t *translator) move(op, from, to string) {
	if isVector(from) && isVector(to) {
		for half := range halves(to) {
			t.emit("VMOV V%d.B16, V%d.B16", vector(from)+half, vector(to)+half)
		}
		return
	}
	register, memory, pairOp, format := to, from, "FLDPQ", "%[1]s %[3]s, %[2]s"
	if isVector(from) {
		register, memory, pairOp, format = from, to, "FSTPQ", "%s %s, %s"
	}
	switch n := vector(register); {
	case op == "VMOVSD":
		t.emit(format, "FMOVD", fmt.Sprint("F", n), t.address(memory))
	case halves(register) == 1:
		t.emit(format, "FMOVQ", fmt.Sprint("F", n), t.address(memory))
	default:
		t.emit(format, pairOp, fmt.Sprintf("(F%d, F%d)", n, n+1), t.address(memory))
	}
}

// arithmetic emits an operation on one vector or two, of which the first may be in memory.
func (t *translator) arithmetic(op string, a []string) {
	first, last := scratchVector, a[len(a)-1]
	if isVector(a[0]) {
		first = vector(a[0])
	} else {
		t.emit("FLDPQ %s, (F%d, F%d)", t.address(a[0]), first, first+1)
	}
	for half := range halves(last) {
		m, n, d := first+half, vector(a[1])+half, vector(last)+half
		switch e, known := encodings[op]; {
		case op == "VFMADD231PD":
			t.emit("VFMLA V%d.D2, V%d.D2, V%d.D2", m, n, d)
		case op == "VFNMADD231PD":
			t.emit("VFMLS V%d.D2, V%d.D2, V%d.D2", m, n, d)
		case op == "VANDPD":
			t.emit("VAND V%d.B16, V%d.B16, V%d.B16", m, n, d)
		case op == "VXORPD":
			t.emit("VEOR V%d.B16, V%d.B16, V%d.B16", m, n, d)
		case !known:
			log.Fatalf("%s has no translation to NEON", op)
		case len(a) == 2:
			t.emit("WORD $%#08x // %s V%d.D2, V%d.D2", e.bits|uint32(m<<5|d), e.name, m, d)
		default:
			t.emit("WORD $%#08x // %s V%d.D2, V%d.D2, V%d.D2", e.bits|uint32(m<<16|n<<5|d), e.name, m, n, d)
		}
	}
}

// baseAndOffset takes an address apart. Arm cannot add both an index and an offset,
// so the index is added first.
func (t *translator) baseAndOffset(address string) (base, offset string) {
	parts := x86Address.FindStringSubmatch(address)
	base, offset = general(parts[2]), cmp.Or(parts[1], "0")
	if parts[3] == "" {
		return base, offset
	}
	scale, _ := strconv.Atoi(parts[4])
	if sum := fmt.Sprintf("%s<<%d, %s", general(parts[3]), mathbits.TrailingZeros(uint(scale)), base); sum != t.held {
		t.emit("ADD %s, %s", sum, scratchAddress)
		t.held = sum
	}
	return scratchAddress, offset
}

// address translates an operand in memory. Arguments and immediates read the same on Arm.
func (t *translator) address(operand string) string {
	if !x86Address.MatchString(operand) {
		return operand
	}
	base, offset := t.baseAndOffset(operand)
	return offset + "(" + base + ")"
}

// pointer returns a register that holds the whole of an address.
func (t *translator) pointer(operand string) string {
	address := t.address(operand)
	if base, whole := strings.CutPrefix(address, "0("); whole {
		return strings.TrimSuffix(base, ")")
	}
	t.emit("MOVD $%s, %s", address, scratchAddress)
	t.held = ""
	return scratchAddress
}

// general translates the name of a general register, and returns any other operand as it is.
func general(operand string) string {
	if n := slices.Index(x86Registers, operand); n >= 0 {
		return fmt.Sprint("R", n)
	}
	return operand
}

func isVector(operand string) bool { return operand[0] == 'X' || operand[0] == 'Y' }

// vector returns the number of the first NEON register that stands for an X or Y register.
func vector(register string) int {
	n, err := strconv.Atoi(register[1:])
	if err != nil || 2*n >= scratchVector {
		log.Fatalf("%s has no NEON register", register)
	}
	return 2 * n
}

func halves(register string) int {
	if register[0] == 'X' {
		return 1
	}
	return 2
}
