//go:build !purego

#include "go_asm.h"
#include "textflag.h"

// TERM adds an entry of a, times the strips of b in Y8 and Y9, to one row's two sums.
#define TERM(entry, first, second) \
	VBROADCASTSD entry, Y10         \
	VMULPD       Y10, Y8, Y11       \
	VMULPD       Y10, Y9, Y12       \
	VADDPD       Y11, first, first  \
	VADDPD       Y12, second, second

// STORE writes one row's two sums at AX, and moves on to the next row.
#define STORE(first, second) \
	VMOVUPD first, (AX)         \
	VMOVUPD second, (AX)(R8*8) \
	ADDQ    R9, AX

// func multiplyStripsAVX(p *product, to, a, b *float64, gap int)
TEXT ·multiplyStripsAVX(SB), NOSPLIT, $0-40
	MOVQ p+0(FP), DX
	MOVQ gap+32(FP), R8
	MOVQ product_columns(DX), R9      // these four are strides, in bytes
	MOVQ product_rowStride(DX), R10
	MOVQ product_depthStride(DX), R11
	SHLQ $3, R9
	SHLQ $3, R10
	SHLQ $3, R11
	LEAQ (R10)(R10*2), R12
	MOVQ product_rows(DX), R13        // the first row of the last block
	SUBQ $4, R13
	XORQ DI, DI                       // the first row of this block

block:
	MOVQ   DI, SI
	IMULQ  R10, SI
	ADDQ   a+16(FP), SI
	MOVQ   b+24(FP), BX
	MOVQ   product_depth(DX), CX
	VXORPD Y0, Y0, Y0
	VXORPD Y1, Y1, Y1
	VXORPD Y2, Y2, Y2
	VXORPD Y3, Y3, Y3
	VXORPD Y4, Y4, Y4
	VXORPD Y5, Y5, Y5
	VXORPD Y6, Y6, Y6
	VXORPD Y7, Y7, Y7

term:
	VMOVUPD (BX), Y8
	VMOVUPD (BX)(R8*8), Y9
	TERM((SI), Y0, Y1)
	TERM((SI)(R10*1), Y2, Y3)
	TERM((SI)(R10*2), Y4, Y5)
	TERM((SI)(R12*1), Y6, Y7)
	ADDQ    R11, SI
	ADDQ    R9, BX
	DECQ    CX
	JNZ     term

	MOVQ  DI, AX
	IMULQ R9, AX
	ADDQ  to+8(FP), AX
	STORE(Y0, Y1)
	STORE(Y2, Y3)
	STORE(Y4, Y5)
	STORE(Y6, Y7)

	CMPQ    DI, R13
	JEQ     done
	ADDQ    $4, DI
	CMPQ    DI, R13
	CMOVQGT R13, DI
	JMP     block

done:
	VZEROUPPER
	RET
