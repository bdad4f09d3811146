//go:build !purego

#include "go_asm.h"
#include "textflag.h"

// AX the block          DI, SI, DX the row of c, a and b    R8 rows left     R9 the lane
// CX terms left         R10, R11 the term of a and b        R12, R13 their strides in bytes
// BX scratch

#define ROWS(field) (block_rows+field)(AX)
#define TERMS(field) (block_terms+field)(AX)
#define LANES(field) (block_lanes+field)(AX)

#define BEGIN \
	MOVQ ROWS(axis_n), R8; \
	MOVQ TERMS(axis_a), R12; \
	SHLQ $3, R12; \
	MOVQ TERMS(axis_b), R13; \
	SHLQ $3, R13

#define NEXT_ROW(label) \
	MOVQ ROWS(axis_a), BX; \
	LEAQ (SI)(BX*8), SI; \
	MOVQ ROWS(axis_b), BX; \
	LEAQ (DX)(BX*8), DX; \
	MOVQ ROWS(axis_c), BX; \
	LEAQ (DI)(BX*8), DI; \
	DECQ R8; \
	JNZ  label

#define NEXT_TERM(label) \
	ADDQ R12, R10; \
	ADDQ R13, R11; \
	DECQ CX; \
	JNZ  label

// A sweep takes a row's lanes in spans of 4 to 32, with a sum in a register for each vector. The last vector ends
// where the span does, so it may overlap the one before it; both then compute the same numbers there. BX is the
// span's lanes, and R14 where it lies in c. Each of these macros does something for every vector of a span.
#define VECTORS1(DO) DO(-32(R10)(BX*8), -32(R11)(BX*8), -32(R14)(BX*8), Y0)
#define VECTORS2(DO) VECTORS1(DO); DO((R10), (R11), (R14), Y1)
#define VECTORS3(DO) VECTORS2(DO); DO(32(R10), 32(R11), 32(R14), Y2)
#define VECTORS4(DO) VECTORS3(DO); DO(64(R10), 64(R11), 64(R14), Y3)
#define VECTORS5(DO) VECTORS4(DO); DO(96(R10), 96(R11), 96(R14), Y4)
#define VECTORS6(DO) VECTORS5(DO); DO(128(R10), 128(R11), 128(R14), Y5)
#define VECTORS7(DO) VECTORS6(DO); DO(160(R10), 160(R11), 160(R14), Y6)
#define VECTORS8(DO) VECTORS7(DO); DO(192(R10), 192(R11), 192(R14), Y7)

#define ZERO(a, b, c, sum) VXORPD sum, sum, sum
#define LOAD(a, b, c, sum) VMOVUPD c, sum
#define STORE(a, b, c, sum) VMOVUPD sum, c

// SPAN does a span of more than so many lanes, or jumps to fewer.
#define SPAN(above, fewer, term, VECTORS, FETCH, ADD) \
	CMPQ BX, $above; \
	JLE  fewer; \
	VECTORS(ZERO); \
	CMPB block_adds(AX), $0; \
	JEQ  term; \
	VECTORS(LOAD); \
term: \
	FETCH; \
	VECTORS(ADD); \
	NEXT_TERM(term); \
	VECTORS(STORE); \
	JMP  done; \
fewer:

// SWEEP is the body of both kernels that add into consecutive entries. They differ in FIRST, which points R11
// at b; in FETCH, which runs once a term; and in ADD, which multiplies one vector and adds it to a sum.
#define SWEEP(FIRST, FETCH, ADD) \
row: \
	XORQ R9, R9; \
span: \
	MOVQ LANES(axis_n), BX; \
	SUBQ R9, BX; \
	CMPQ BX, $32; \
	JLE  take; \
	CMPQ BX, $36; \
	MOVQ $32, BX; \
	JGE  take; \
	MOVQ $16, BX; \
take: \
	MOVQ TERMS(axis_n), CX; \
	LEAQ (SI)(R9*8), R10; \
	LEAQ (DI)(R9*8), R14; \
	FIRST; \
	SPAN(28, below8, term8, VECTORS8, FETCH, ADD) \
	SPAN(24, below7, term7, VECTORS7, FETCH, ADD) \
	SPAN(20, below6, term6, VECTORS6, FETCH, ADD) \
	SPAN(16, below5, term5, VECTORS5, FETCH, ADD) \
	SPAN(12, below4, term4, VECTORS4, FETCH, ADD) \
	SPAN(8, below3, term3, VECTORS3, FETCH, ADD) \
	SPAN(4, below2, term2, VECTORS2, FETCH, ADD) \
	SPAN(0, below1, term1, VECTORS1, FETCH, ADD) \
done: \
	ADDQ BX, R9; \
	CMPQ R9, LANES(axis_n); \
	JLT  span; \
	NEXT_ROW(row)

#define SCALED_FIRST MOVQ DX, R11
#define SCALED_FETCH VBROADCASTSD (R11), Y8
#define SCALED_ADD(a, b, c, sum) VMULPD a, Y8, Y9; VADDPD Y9, sum, sum

#define PAIRED_FIRST LEAQ (DX)(R9*8), R11
#define PAIRED_FETCH NOP
#define PAIRED_ADD(a, b, c, sum) VMOVUPD b, Y8; SCALED_ADD(a, b, c, sum)

// func scaledAVX2(k *block, c, a, b *float64)
TEXT ·scaledAVX2(SB), NOSPLIT, $0-32
	MOVQ k+0(FP), AX
	MOVQ c+8(FP), DI
	MOVQ a+16(FP), SI
	MOVQ b+24(FP), DX
	BEGIN
	SWEEP(SCALED_FIRST, SCALED_FETCH, SCALED_ADD)
	VZEROUPPER
	RET

// func pairedAVX2(k *block, c, a, b *float64)
TEXT ·pairedAVX2(SB), NOSPLIT, $0-32
	MOVQ k+0(FP), AX
	MOVQ c+8(FP), DI
	MOVQ a+16(FP), SI
	MOVQ b+24(FP), DX
	BEGIN
	SWEEP(PAIRED_FIRST, PAIRED_FETCH, PAIRED_ADD)
	VZEROUPPER
	RET

// Four lanes of zeros and three of ones. From lane n on, they mask the last n lanes of a vector.
DATA lastLanes<>+32(SB)/8, $-1
DATA lastLanes<>+40(SB)/8, $-1
DATA lastLanes<>+48(SB)/8, $-1
GLOBL lastLanes<>(SB), RODATA|NOPTR, $56

#define DOT(offset, sum) \
	VMOVUPD offset(R10)(R9*8), Y8; \
	VMULPD  offset(R11)(R9*8), Y8, Y8; \
	VADDPD  Y8, sum, sum

// In dottedAVX2, R14 is the lanes that make whole sixteens, and Y14 masks those that are left over from whole vectors.
// func dottedAVX2(k *block, c, a, b *float64)
TEXT ·dottedAVX2(SB), NOSPLIT, $0-32
	MOVQ    k+0(FP), AX
	MOVQ    c+8(FP), DI
	MOVQ    a+16(FP), SI
	MOVQ    b+24(FP), DX
	BEGIN
	MOVQ    LANES(axis_n), R14
	MOVQ    R14, BX
	ANDQ    $-16, R14
	ANDQ    $3, BX
	LEAQ    lastLanes<>(SB), CX
	VMOVUPD (CX)(BX*8), Y14

row:
	VXORPD Y0, Y0, Y0
	VXORPD Y1, Y1, Y1
	VXORPD Y2, Y2, Y2
	VXORPD Y3, Y3, Y3
	MOVQ   TERMS(axis_n), CX
	MOVQ   SI, R10
	MOVQ   DX, R11
	MOVQ   LANES(axis_n), BX

term:
	XORQ  R9, R9
	TESTQ R14, R14
	JZ    rest

by16:
	DOT(0, Y0)
	DOT(32, Y1)
	DOT(64, Y2)
	DOT(96, Y3)
	ADDQ $16, R9
	CMPQ R9, R14
	JLT  by16

rest:
	TESTQ $15, BX
	JZ    next
	TESTQ $8, BX
	JZ    by4
	DOT(0, Y0)
	DOT(32, Y1)
	ADDQ  $8, R9

by4:
	TESTQ $4, BX
	JZ    last
	DOT(0, Y2)

last:
	TESTQ  $3, BX
	JZ     next
	VANDPD -32(R10)(BX*8), Y14, Y8
	VMULPD -32(R11)(BX*8), Y8, Y8
	VADDPD Y8, Y3, Y3

next:
	NEXT_TERM(term)
	VADDPD       Y1, Y0, Y0
	VADDPD       Y3, Y2, Y2
	VADDPD       Y2, Y0, Y0
	VEXTRACTF128 $1, Y0, X2
	VADDPD       X2, X0, X0
	VUNPCKHPD    X0, X0, X2
	VADDSD       X2, X0, X0
	CMPB         block_adds(AX), $0
	JEQ          store
	VADDSD       (DI), X0, X0

store:
	VMOVSD X0, (DI)
	NEXT_ROW(row)
	VZEROUPPER
	RET
