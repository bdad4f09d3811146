//go:build !purego

#include "textflag.h"

// func mergeAVX2(out, base, within, x, y *uint64, words int)
TEXT ·mergeAVX2(SB), NOSPLIT, $0-48
	MOVQ out+0(FP), DI
	MOVQ base+8(FP), SI
	MOVQ within+16(FP), DX
	MOVQ x+24(FP), R8
	MOVQ y+32(FP), R9
	MOVQ words+40(FP), CX
	XORQ AX, AX

loop:
	VMOVDQU (R8)(AX*8), Y0
	VMOVDQU 32(R8)(AX*8), Y1
	VPXOR   (R9)(AX*8), Y0, Y0
	VPXOR   32(R9)(AX*8), Y1, Y1
	VPAND   (DX)(AX*8), Y0, Y0
	VPAND   32(DX)(AX*8), Y1, Y1
	VPXOR   (SI)(AX*8), Y0, Y0
	VPXOR   32(SI)(AX*8), Y1, Y1
	VMOVDQU Y0, (DI)(AX*8)
	VMOVDQU Y1, 32(DI)(AX*8)
	ADDQ    $8, AX
	CMPQ    AX, CX
	JB      loop
	VZEROUPPER
	RET

// func intersectAVX2(out, x, y *uint64, words int)
TEXT ·intersectAVX2(SB), NOSPLIT, $0-32
	MOVQ out+0(FP), DI
	MOVQ x+8(FP), SI
	MOVQ y+16(FP), DX
	MOVQ words+24(FP), CX
	XORQ AX, AX

loop:
	VMOVDQU (SI)(AX*8), Y0
	VMOVDQU 32(SI)(AX*8), Y1
	VPAND   (DX)(AX*8), Y0, Y0
	VPAND   32(DX)(AX*8), Y1, Y1
	VMOVDQU Y0, (DI)(AX*8)
	VMOVDQU Y1, 32(DI)(AX*8)
	ADDQ    $8, AX
	CMPQ    AX, CX
	JB      loop
	VZEROUPPER
	RET

// The number of ones in each value from 0 to 15, and the mask that takes half a byte.
DATA nibbles<>+0(SB)/8, $0x0302020102010100
DATA nibbles<>+8(SB)/8, $0x0403030203020201
DATA nibbles<>+16(SB)/8, $0x0f0f0f0f0f0f0f0f
GLOBL nibbles<>(SB), RODATA|NOPTR, $24

// ONES replaces each byte of y by its number of ones.
#define ONES(y, spare) \
	VPSRLW  $4, y, spare     \
	VPAND   Y5, y, y         \
	VPAND   Y5, spare, spare \
	VPSHUFB y, Y4, y         \
	VPSHUFB spare, Y4, spare \
	VPADDB  spare, y, y

// func countAVX2(b *uint64, words int) int64
TEXT ·countAVX2(SB), NOSPLIT, $0-24
	MOVQ           b+0(FP), SI
	MOVQ           words+8(FP), CX
	VBROADCASTI128 nibbles<>+0(SB), Y4
	VPBROADCASTQ   nibbles<>+16(SB), Y5
	VPXOR          Y6, Y6, Y6
	VPXOR          Y7, Y7, Y7

loop:
	VMOVDQU (SI), Y0
	VMOVDQU 32(SI), Y1
	ONES(Y0, Y2)
	ONES(Y1, Y3)
	VPADDB  Y1, Y0, Y0
	VPSADBW Y6, Y0, Y0
	VPADDQ  Y0, Y7, Y7
	ADDQ    $64, SI
	SUBQ    $8, CX
	JA      loop

	VEXTRACTI128 $1, Y7, X0
	VPADDQ       X0, X7, X0
	VPSRLDQ      $8, X0, X1
	VPADDQ       X1, X0, X0
	VMOVQ        X0, AX
	MOVQ         AX, ret+16(FP)
	VZEROUPPER
	RET
