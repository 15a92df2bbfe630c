#include "go_asm.h"
#include "textflag.h"

// The names are those of addLane.
#define C        Y0
#define S        Y1
#define RADIAL_C Y2 // at first runningC
#define RADIAL_S Y3 // at first runningS
#define POLAR_C  Y4
#define POLAR_S  Y5
#define LEGENDRE Y6
#define BEFORE   Y7
#define UP       Y8
#define RATIO2   Y9
#define POWER_RE Y10
#define POWER_IM Y11
#define LOWER_RE Y12
#define LOWER_IM Y13

// ADD_ROW adds the row at SI to the six sums, and moves on to the next.
#define ADD_ROW \
	VFMADD231PD row_c(SI), LEGENDRE, C; \
	VFMADD231PD row_s(SI), LEGENDRE, S; \
	VADDPD      C, RADIAL_C, RADIAL_C; \
	VADDPD      S, RADIAL_S, RADIAL_S; \
	VFMADD231PD row_polarC(SI), LEGENDRE, POLAR_C; \
	VFMADD231PD row_polarS(SI), LEGENDRE, POLAR_S; \
	ADDQ        $row__size, SI

// ADD_PRODUCTS adds a·b to a result, and then adds or subtracts c·d.
#define ADD_PRODUCTS(result, a, b, second, c, d) \
	VMOVUPD     result(DI), Y14; \
	VFMADD231PD a, b, Y14; \
	second      c, d, Y14; \
	VMOVUPD     Y14, result(DI)

// TIMES_POWER sets re + i·im to the power times a complex factor. It overwrites C, S, Y14 and Y15.
#define TIMES_POWER(factor, re, im) \
	VBROADCASTSD factor(DI), C; \
	VBROADCASTSD (factor+8)(DI), S; \
	VMULPD       POWER_RE, C, Y14; \
	VMULPD       POWER_RE, S, Y15; \
	VFNMADD231PD POWER_IM, S, Y14; \
	VFMADD231PD  POWER_IM, C, Y15; \
	VMOVAPD      Y14, re; \
	VMOVAPD      Y15, im

DATA one<>+0(SB)/8, $1.0
GLOBL one<>(SB), RODATA|NOPTR, $8

DATA width<>+0(SB)/8, $4.0
GLOBL width<>(SB), RODATA|NOPTR, $8

// func addAVX2(s *summation, rows *row, count, skip int)
TEXT ·addAVX2(SB), NOSPLIT, $0-32
	MOVQ         s+0(FP), DI
	MOVQ         rows+8(FP), SI
	MOVQ         count+16(FP), BX
	MOVQ         skip+24(FP), DX
	IMULQ        $row__size, DX
	VBROADCASTSD summation_up(DI), UP
	VBROADCASTSD summation_ratioSquared(DI), RATIO2
	VMOVUPD      summation_powerRe(DI), POWER_RE
	VMOVUPD      summation_powerIm(DI), POWER_IM
	VMOVUPD      summation_lowerRe(DI), LOWER_RE
	VMOVUPD      summation_lowerIm(DI), LOWER_IM

band:
	VXORPD       C, C, C
	VXORPD       S, S, S
	VXORPD       RADIAL_C, RADIAL_C, RADIAL_C
	VXORPD       RADIAL_S, RADIAL_S, RADIAL_S
	VXORPD       POLAR_C, POLAR_C, POLAR_C
	VXORPD       POLAR_S, POLAR_S, POLAR_S
	VBROADCASTSD one<>(SB), LEGENDRE
	VBROADCASTSD summation_inverseRatio(DI), BEFORE
	MOVQ         BX, CX
	DECQ         CX
	JZ           last

	PCALIGN $32
degree:
	VMULPD      row_last(SI), UP, Y14
	VMULPD      row_second(SI), RATIO2, Y15
	ADD_ROW
	VMULPD      BEFORE, Y15, Y15
	VMOVAPD     LEGENDRE, BEFORE
	VFMSUB213PD Y15, Y14, LEGENDRE
	DECQ        CX
	JNZ         degree

last:
	VBROADCASTSD summation_lastWeight(DI), Y14
	VMULPD       Y14, LEGENDRE, LEGENDRE
	ADD_ROW

	VBROADCASTSD summation_beyond(DI), Y14
	VFMSUB231PD  Y14, C, RADIAL_C
	VFMSUB231PD  Y14, S, RADIAL_S
	VMOVUPD      summation_order(DI), Y14
	VMULPD       Y14, C, C
	VMULPD       Y14, S, S
	VBROADCASTSD width<>(SB), Y15
	VADDPD       Y15, Y14, Y14
	VMOVUPD      Y14, summation_order(DI)

	ADD_PRODUCTS(summation_x, C, LOWER_RE, VFMADD231PD, S, LOWER_IM)
	ADD_PRODUCTS(summation_y, S, LOWER_RE, VFNMADD231PD, C, LOWER_IM)
	ADD_PRODUCTS(summation_z, POLAR_C, LOWER_RE, VFMADD231PD, POLAR_S, LOWER_IM)
	ADD_PRODUCTS(summation_radial, RADIAL_C, POWER_RE, VFMADD231PD, RADIAL_S, POWER_IM)
	TIMES_POWER(summation_toLower, LOWER_RE, LOWER_IM)
	TIMES_POWER(summation_toPower, POWER_RE, POWER_IM)
	ADDQ         DX, SI
	SUBQ         $const_bandWidth, BX
	JG           band

	VZEROUPPER
	RET
