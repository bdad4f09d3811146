//go:build !purego

#include "go_asm.h"
#include "textflag.h"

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

// func addOnesBatched(a, b, entriesA, entriesB *uint32, n int)
TEXT ·addOnesBatched(SB), NOSPLIT, $0-40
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

// ROW counts a row into the counters at an offset. Each probe picks its variable's state out of the row, and compares
// it with its own. A match is -1, and so is subtracted. The first byte of X14 keeps the most rows that any entry has.
#define ROW(row, offset) \
	SHLQ           $6, offset            \
	VBROADCASTI128 row, Y0               \
	VPSHUFB        Y10, Y0, Y1           \
	VPSHUFB        Y11, Y0, Y2           \
	VPCMPEQB       Y12, Y1, Y1           \
	VPCMPEQB       Y13, Y2, Y2           \
	VMOVDQU        (DI)(offset*1), Y3    \
	VMOVDQU        32(DI)(offset*1), Y4  \
	VPSUBB         Y1, Y3, Y3            \
	VPSUBB         Y2, Y4, Y4            \
	VMOVDQU        Y3, (DI)(offset*1)    \
	VMOVDQU        Y4, 32(DI)(offset*1)  \
	VPMAXUB        X3, X14, X14

// func addToPanel(p *probes, counters *smallCounts, entries *uint32, rows *bandRow, n, gap int) int
TEXT ·addToPanel(SB), NOSPLIT, $0-56
	MOVQ    p+0(FP), AX
	VMOVDQU probes_members(AX), Y10
	VMOVDQU probes_members+32(AX), Y11
	VMOVDQU probes_states(AX), Y12
	VMOVDQU probes_states+32(AX), Y13
	VPXOR   X14, X14, X14
	MOVQ    counters+8(FP), DI
	MOVQ    entries+16(FP), SI
	MOVQ    rows+24(FP), DX
	MOVQ    gap+40(FP), R12
	SHLQ    $2, R12                    // the gap between entries in bytes, which is a quarter of that between rows
	LEAQ    (R12)(R12*2), R13
	LEAQ    (DX)(R12*8), BX
	LEAQ    (BX)(R12*8), BX            // the rows that follow these, since four short runs defeat the processor's own guess
	XORQ    CX, CX

loop:
	PREFETCHT0 (BX)
	ADDQ  $64, BX
	MOVL  (SI), R8
	MOVL  (SI)(R12*1), R9
	MOVL  (SI)(R12*2), R10
	MOVL  (SI)(R13*1), R11
	ROW((DX), R8)
	ROW((DX)(R12*4), R9)
	ROW((DX)(R12*8), R10)
	ROW((DX)(R13*4), R11)
	ADDQ  $4, SI
	ADDQ  $16, DX
	INCQ  CX
	VMOVD X14, AX
	CMPB  AX, $const_nearlyFull
	JCC   done
	CMPQ  CX, n+32(FP)
	JLT   loop

done:
	MOVQ CX, ret+48(FP)
	VZEROUPPER
	RET

// func widen(to *largeCounts, from *smallCounts)
TEXT ·widen(SB), NOSPLIT, $0-16
	MOVQ to+0(FP), DI
	MOVQ from+8(FP), SI
	XORQ AX, AX

loop:
	VPMOVZXBD (SI)(AX*1), Y0
	VPADDD    (DI)(AX*4), Y0, Y0
	VMOVDQU   Y0, (DI)(AX*4)
	ADDQ      $8, AX
	CMPQ      AX, $const_panelWidth
	JLT       loop
	VZEROUPPER
	RET

// func addLarge(to, from *largeCounts)
TEXT ·addLarge(SB), NOSPLIT, $0-16
	MOVQ to+0(FP), DI
	MOVQ from+8(FP), SI
	XORQ AX, AX

loop:
	VMOVDQU (SI)(AX*4), Y0
	VPADDD  (DI)(AX*4), Y0, Y0
	VMOVDQU Y0, (DI)(AX*4)
	ADDQ    $8, AX
	CMPQ    AX, $const_panelWidth
	JLT     loop
	VZEROUPPER
	RET
