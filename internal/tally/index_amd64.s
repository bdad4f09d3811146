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
