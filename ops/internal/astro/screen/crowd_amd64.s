#include "go_asm.h"
#include "textflag.h"

// A column is DX bytes long. SI, DI and R8 point at the columns fromX, toX and margins, each the first of three.
#define SQUARE(x, y, z, sum) VMULPS x, x, sum; VFMADD231PS y, y, sum; VFMADD231PS z, z, sum

// func nextAVX2(c *crowd, constants *[3]float32, i, j int) (first, second int)
TEXT ·nextAVX2(SB), NOSPLIT, $0-48
	MOVQ c+0(FP), AX
	MOVQ crowd_cells(AX), SI
	MOVQ crowd_count(AX), R9
	MOVQ crowd_stride(AX), DX
	SHLQ $2, DX
	LEAQ (DX)(DX*2), AX
	LEAQ (SI)(AX*1), DI
	LEAQ (DI)(AX*1), R8
	MOVQ constants+8(FP), R10
	MOVQ i+16(FP), AX
	MOVQ j+24(FP), BX
	JMP  test

member:
	LEAQ         (SI)(AX*4), R11
	VBROADCASTSS (R11), Y0
	VBROADCASTSS (R11)(DX*1), Y1
	VBROADCASTSS (R11)(DX*2), Y2
	LEAQ         (DI)(AX*4), R11
	VBROADCASTSS (R11), Y3
	VBROADCASTSS (R11)(DX*1), Y4
	VBROADCASTSS (R11)(DX*2), Y5
	LEAQ         (R8)(AX*4), R11
	VBROADCASTSS (R11)(DX*2), Y7

others:
	LEAQ   (SI)(BX*4), R11
	VSUBPS (R11), Y0, Y8
	VSUBPS (R11)(DX*1), Y1, Y9
	VSUBPS (R11)(DX*2), Y2, Y10
	LEAQ   (DI)(BX*4), R11
	VSUBPS (R11), Y3, Y11
	VSUBPS (R11)(DX*1), Y4, Y12
	VSUBPS (R11)(DX*2), Y5, Y13

	// The square of the distance at the farther end waits in Y14.
	SQUARE(Y8, Y9, Y10, Y14)
	SQUARE(Y11, Y12, Y13, Y15)
	VMAXPS Y15, Y14, Y14

	// The share of the chord at which it is nearest, in Y15.
	VSUBPS       Y11, Y8, Y11
	VSUBPS       Y12, Y9, Y12
	VSUBPS       Y13, Y10, Y13
	VBROADCASTSS 4(R10), Y6
	VFMADD231PS  Y11, Y11, Y6
	VFMADD231PS  Y12, Y12, Y6
	VFMADD231PS  Y13, Y13, Y6
	VMULPS       Y8, Y11, Y15
	VFMADD231PS  Y9, Y12, Y15
	VFMADD231PS  Y10, Y13, Y15
	VDIVPS       Y6, Y15, Y15
	VXORPS       Y6, Y6, Y6
	VMAXPS       Y6, Y15, Y15
	VBROADCASTSS 8(R10), Y6
	VMINPS       Y6, Y15, Y15

	VFNMADD231PS Y15, Y11, Y8
	VFNMADD231PS Y15, Y12, Y9
	VFNMADD231PS Y15, Y13, Y10
	SQUARE(Y8, Y9, Y10, Y15)

	// The limit, squared, in Y6.
	LEAQ         (R8)(BX*4), R11
	VBROADCASTSS (R8)(AX*4), Y6
	VADDPS       (R11), Y6, Y6
	VSQRTPS      Y14, Y14
	VBROADCASTSS (R10), Y8
	VFMADD231PS  Y8, Y14, Y6
	VMULPS       Y6, Y6, Y6

	VCMPPS    $2, Y6, Y15, Y15         // near ≤ limit
	VCMPPS    $13, (R11)(DX*1), Y7, Y8 // highest ≥ lowest
	VMOVMSKPS Y15, R12
	VMOVMSKPS Y8, R13
	ANDL      R13, R12
	JNZ       found
	ADDQ      $const_lanes, BX
	CMPL      R13, $0xff
	JEQ       others
	INCQ      AX
	LEAQ      1(AX), BX

test:
	CMPQ AX, R9
	JLT  member
	JMP  done

found:
	BSFL R12, R12
	ADDQ R12, BX

done:
	MOVQ AX, first+32(FP)
	MOVQ BX, second+40(FP)
	VZEROUPPER
	RET
