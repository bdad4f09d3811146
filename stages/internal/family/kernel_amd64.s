//go:build !purego

#include "textflag.h"

// func shiftInAVX2(to, from *uint32, states *uint8, n int, size uint32)
TEXT ·shiftInAVX2(SB), NOSPLIT, $0-36
	MOVQ         to+0(FP), DI
	MOVQ         from+8(FP), SI
	MOVQ         states+16(FP), DX
	MOVQ         n+24(FP), CX
	MOVL         size+32(FP), AX
	VMOVD        AX, X0
	VPBROADCASTD X0, Y0
	XORQ         AX, AX

loop:
	PREFETCHT0 1024(DX)(AX*1) // the same column in the next block; a prefetch cannot fault
	VPMULLD   (SI)(AX*4), Y0, Y1
	VPMULLD   32(SI)(AX*4), Y0, Y2
	VPMOVZXBD (DX)(AX*1), Y3
	VPMOVZXBD 8(DX)(AX*1), Y4
	VPADDD    Y3, Y1, Y1
	VPADDD    Y4, Y2, Y2
	VMOVDQU   Y1, (DI)(AX*4)
	VMOVDQU   Y2, 32(DI)(AX*4)
	ADDQ      $16, AX
	CMPQ      AX, CX
	JLT       loop
	VZEROUPPER
	RET

// TWO counts the two entries of table a that x holds, and the two of table b that y holds.
#define TWO(x, y) \
	MOVL x, R15      \
	SHRQ $32, x      \
	INCL (DI)(R15*4) \
	MOVL y, R15      \
	SHRQ $32, y      \
	INCL (SI)(R15*4) \
	INCL (DI)(x*4)   \
	INCL (SI)(y*4)

// func tallyOnesBatched(a, b, entriesA, entriesB *uint32, n int)
TEXT ·tallyOnesBatched(SB), NOSPLIT, $0-40
	MOVQ a+0(FP), DI
	MOVQ b+8(FP), SI
	MOVQ entriesA+16(FP), DX
	MOVQ entriesB+24(FP), R14
	MOVQ n+32(FP), CX

loop:
	MOVQ 0(DX), AX
	MOVQ 0(R14), BX
	MOVQ 8(DX), R8
	MOVQ 8(R14), R9
	MOVQ 16(DX), R10
	MOVQ 16(R14), R11
	MOVQ 24(DX), R12
	MOVQ 24(R14), R13
	ADDQ $32, DX
	ADDQ $32, R14
	TWO(AX, BX)
	TWO(R8, R9)
	TWO(R10, R11)
	TWO(R12, R13)
	SUBQ $8, CX
	JGT  loop
	RET
