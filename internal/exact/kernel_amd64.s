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

// TAKE starts on the next width lanes, or jumps to skip if fewer are left.
#define TAKE(width, skip) \
	LEAQ width(R9), BX; \
	CMPQ BX, LANES(axis_n); \
	JGT  skip; \
	MOVQ TERMS(axis_n), CX; \
	LEAQ (SI)(R9*8), R10

#define NEXT_TERM(label) \
	ADDQ R12, R10; \
	ADDQ R13, R11; \
	DECQ CX; \
	JNZ  label

#define LOAD(offset, sum) VMOVUPD offset(DI)(R9*8), sum
#define STORE(offset, sum) VMOVUPD sum, offset(DI)(R9*8)

// SWEEP is the body of both kernels that add into consecutive entries. They differ in FIRST, which points R11
// at b; in FETCH, which runs once a term; and in ADD, which multiplies one vector and adds it to a sum.
#define SWEEP(FIRST, FETCH, ADD) \
row: \
	XORQ R9, R9; \
by16: \
	TAKE(16, by8); \
	FIRST; \
	LOAD(0, Y0); LOAD(32, Y1); LOAD(64, Y2); LOAD(96, Y3); \
term16: \
	FETCH; \
	ADD(0, Y4, Y5, Y0); ADD(32, Y4, Y5, Y1); ADD(64, Y4, Y5, Y2); ADD(96, Y4, Y5, Y3); \
	NEXT_TERM(term16); \
	STORE(0, Y0); STORE(32, Y1); STORE(64, Y2); STORE(96, Y3); \
	MOVQ BX, R9; \
	JMP  by16; \
by8: \
	TAKE(8, by4); \
	FIRST; \
	LOAD(0, Y0); LOAD(32, Y1); \
term8: \
	FETCH; \
	ADD(0, Y4, Y5, Y0); ADD(32, Y4, Y5, Y1); \
	NEXT_TERM(term8); \
	STORE(0, Y0); STORE(32, Y1); \
	MOVQ BX, R9; \
by4: \
	TAKE(4, by2); \
	FIRST; \
	LOAD(0, Y0); \
term4: \
	FETCH; \
	ADD(0, Y4, Y5, Y0); \
	NEXT_TERM(term4); \
	STORE(0, Y0); \
	MOVQ BX, R9; \
by2: \
	TAKE(2, by1); \
	FIRST; \
	LOAD(0, X0); \
term2: \
	FETCH; \
	ADD(0, X4, X5, X0); \
	NEXT_TERM(term2); \
	STORE(0, X0); \
	MOVQ BX, R9; \
by1: \
	TAKE(1, done); \
	FIRST; \
	VMOVSD (DI)(R9*8), X0; \
term1: \
	VMOVSD (R11), X4; \
	VMULSD (R10), X4, X5; \
	VADDSD X5, X0, X0; \
	NEXT_TERM(term1); \
	VMOVSD X0, (DI)(R9*8); \
done: \
	NEXT_ROW(row)

#define SCALED_FIRST MOVQ DX, R11
#define SCALED_FETCH VBROADCASTSD (R11), Y4
#define SCALED_ADD(offset, b, product, sum) VMULPD offset(R10), b, product; VADDPD product, sum, sum

#define PAIRED_FIRST LEAQ (DX)(R9*8), R11
#define PAIRED_FETCH NOP
#define PAIRED_ADD(offset, b, product, sum) VMOVUPD offset(R11), b; SCALED_ADD(offset, b, product, sum)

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

// func dottedAVX2(k *block, c, a, b *float64)
TEXT ·dottedAVX2(SB), NOSPLIT, $0-32
	MOVQ k+0(FP), AX
	MOVQ c+8(FP), DI
	MOVQ a+16(FP), SI
	MOVQ b+24(FP), DX
	BEGIN

row:
	VXORPD Y0, Y0, Y0
	VXORPD X1, X1, X1
	MOVQ   TERMS(axis_n), CX
	MOVQ   SI, R10
	MOVQ   DX, R11
	MOVQ   LANES(axis_n), BX
	ANDQ   $-4, BX

term:
	XORQ  R9, R9
	TESTQ BX, BX
	JZ    rest

by4:
	VMOVUPD (R10)(R9*8), Y4
	VMULPD  (R11)(R9*8), Y4, Y4
	VADDPD  Y4, Y0, Y0
	ADDQ    $4, R9
	CMPQ    R9, BX
	JLT     by4

rest:
	CMPQ   R9, LANES(axis_n)
	JGE    next
	VMOVSD (R10)(R9*8), X4
	VMULSD (R11)(R9*8), X4, X4
	VADDSD X4, X1, X1
	INCQ   R9
	JMP    rest

next:
	NEXT_TERM(term)
	VEXTRACTF128 $1, Y0, X2
	VADDPD       X2, X0, X0
	VUNPCKHPD    X0, X0, X2
	VADDSD       X2, X0, X0
	VADDSD       X1, X0, X0
	VADDSD       (DI), X0, X0
	VMOVSD       X0, (DI)
	NEXT_ROW(row)
	VZEROUPPER
	RET
