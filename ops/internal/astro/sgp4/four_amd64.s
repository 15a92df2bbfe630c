#include "go_asm.h"
#include "textflag.h"

// AX points at the propagator and BX at the constants. Y12 has the lanes that are within the limits. Y13 to Y15 are
// scratch.

#define INITIAL(field, to) VBROADCASTSD (Propagator_initial+field)(AX), to
#define RATE(field, to) VBROADCASTSD (Propagator_rates+field)(AX), to
#define DRAG(field, to) VBROADCASTSD (Propagator_drag+field)(AX), to
#define INCLINED(field, to) VBROADCASTSD (Propagator_inclination+field)(AX), to

// REQUIRE keeps the lanes in which low < high.
#define REQUIRE(low, high) VCMPPD $14, low, high, Y15; VANDPD Y15, Y12, Y12

// CUBIC evaluates at x the polynomial whose coefficients are a field of drag.
#define CUBIC(field, x, to) \
	DRAG(field+24, to); \
	DRAG(field+16, Y15); VFMADD213PD Y15, x, to; \
	DRAG(field+8, Y15); VFMADD213PD Y15, x, to; \
	DRAG(field, Y15); VFMADD213PD Y15, x, to

#define TERM(i, sin, cos) VFMADD213PD (wide_sine+32*i)(BX), Y15, sin; VFMADD213PD (wide_cosine+32*i)(BX), Y15, cos

// SINCOS takes out whole turns, sums the series of half the angle, and doubles that. It is good to 2e-10.
#define SINCOS(angle, sin, cos) \
	VMULPD wide_perTurn(BX), angle, Y14; VROUNDPD $0, Y14, Y15; VSUBPD Y15, Y14, Y14; \
	VMULPD wide_pi(BX), Y14, Y14; VMULPD Y14, Y14, Y15; \
	VMOVUPD (wide_sine+32*7)(BX), sin; VMOVUPD (wide_cosine+32*7)(BX), cos; \
	TERM(6, sin, cos); TERM(5, sin, cos); TERM(4, sin, cos); TERM(3, sin, cos); \
	TERM(2, sin, cos); TERM(1, sin, cos); TERM(0, sin, cos); \
	VMULPD Y14, sin, Y15; VADDPD Y15, Y15, Y14; VMULPD Y14, cos, sin; \
	VMOVUPD wide_one(BX), cos; VFNMADD231PD Y14, Y15, cos

// TURN is addAngle for a step of a milliradian or less, which it overwrites.
#define TURN(sin, cos, step) \
	VMULPD step, step, Y13; VMULPD wide_sixth(BX), Y13, Y14; VFNMADD231PD Y14, step, step; \
	VMOVUPD wide_one(BX), Y14; VFNMADD231PD wide_half(BX), Y13, Y14; \
	VMULPD step, sin, Y15; VMULPD Y14, sin, sin; VFMADD231PD step, cos, sin; VFMSUB213PD Y15, Y14, cos

// STORE writes a vector from its parts towards the node and the apex.
#define STORE(field, node, apex) \
	VMULPD Y7, apex, Y13; \
	VMULPD Y4, node, Y14; VFNMADD231PD Y2, Y13, Y14; VMOVUPD Y14, (field)(DI); \
	VMULPD Y2, node, Y14; VFMADD231PD Y4, Y13, Y14; VMOVUPD Y14, (field+32)(DI); \
	VMULPD Y6, apex, Y14; VMOVUPD Y14, (field+64)(DI)

// func nearEarthAVX2(p *Propagator, w *wide, minutes *lanes, states *Four, j3Latitude float64) bool
TEXT ·nearEarthAVX2(SB), NOSPLIT, $0-41
	MOVQ    p+0(FP), AX
	MOVQ    w+8(FP), BX
	MOVQ    minutes+16(FP), SI
	MOVQ    states+24(FP), DI
	VMOVUPD (SI), Y0

	// The mean elements: Y1 anomaly, Y2 perigee, Y3 node, Y4 axis, Y5 eccentricity.
	INITIAL(meanElements_meanAnomaly, Y1)
	RATE(meanElements_meanAnomaly, Y13)
	VFMADD231PD Y13, Y0, Y1
	INITIAL(meanElements_argPerigee, Y2)
	RATE(meanElements_argPerigee, Y13)
	VFMADD231PD Y13, Y0, Y2
	INITIAL(meanElements_raan, Y3)
	RATE(meanElements_raan, Y13)
	DRAG(drag_nodeAcceleration, Y14)
	VFMADD231PD Y14, Y0, Y13
	VFMADD231PD Y13, Y0, Y3

	CUBIC(drag_axisDecay, Y0, Y6)
	VFNMADD213PD wide_one(BX), Y0, Y6
	VXORPD       Y13, Y13, Y13
	VCMPPD       $14, Y13, Y6, Y12
	INITIAL(meanElements_axis, Y4)
	VMULPD       Y6, Y6, Y6
	VMULPD       Y6, Y4, Y4
	INITIAL(meanElements_eccentricity, Y5)
	DRAG(drag_c4, Y13)
	VFNMADD231PD Y13, Y0, Y5

	// The higher-order terms of drag. Their coefficients are zero where the theory drops them.
	SINCOS(Y1, Y6, Y7)
	DRAG(drag_eta, Y8)
	VFMADD213PD  wide_one(BX), Y7, Y8
	VMULPD       Y8, Y8, Y9
	DRAG(drag_cubeAtEpoch, Y13)
	VFMSUB213PD  Y13, Y9, Y8
	DRAG(drag_cubeCoefficient, Y13)
	VMULPD       Y13, Y8, Y8
	DRAG(drag_perigeeRate, Y13)
	VFMADD231PD  Y13, Y0, Y8
	VADDPD       Y8, Y1, Y1
	VSUBPD       Y8, Y2, Y2
	SINCOS(Y1, Y6, Y7)
	DRAG(drag_sinAtEpoch, Y13)
	VSUBPD       Y13, Y6, Y6
	DRAG(drag_c5, Y13)
	VFNMADD231PD Y13, Y6, Y5
	CUBIC(drag_anomalyDrift, Y0, Y6)
	VMULPD       Y0, Y0, Y7
	VFMADD231PD  Y6, Y7, Y1

	REQUIRE(wide_lowEccentricity(BX), Y5)
	VMOVUPD      wide_highEccentricity(BX), Y13
	REQUIRE(Y5, Y13)
	VMOVUPD      wide_largestAxis(BX), Y13
	REQUIRE(Y4, Y13)
	VMAXPD       wide_leastEccentricity(BX), Y5, Y5
	VMOVAPD      Y4, Y13
	VFNMADD231PD Y4, Y5, Y13
	REQUIRE(wide_lowestRadius(BX), Y13)

	// J3's shift: Y7 ex, Y6 ey, Y1 the mean latitude.
	SINCOS(Y2, Y6, Y7)
	VMOVAPD      Y5, Y9
	VFNMADD213PD wide_one(BX), Y5, Y9
	VMULPD       Y4, Y9, Y9
	INCLINED(inclinationTerms_sin, Y8)
	VMULPD       wide_j3Shift(BX), Y8, Y8
	VDIVPD       Y9, Y8, Y8
	VMULPD       Y5, Y7, Y7
	VFMADD213PD  Y8, Y5, Y6
	VADDPD       Y2, Y1, Y1
	VBROADCASTSD j3Latitude+32(FP), Y13
	VMULPD       Y13, Y8, Y8
	VFMADD231PD  Y8, Y7, Y1

	// Kepler's equation: Y2 the angle, Y8 its sine, Y9 its cosine, Y10 Newton's step.
	VMOVAPD Y1, Y2
	MOVQ    $8, CX

kepler:
	SINCOS(Y2, Y8, Y9)
	VSUBPD       Y2, Y1, Y10
	VFMADD231PD  Y7, Y8, Y10
	VFNMADD231PD Y6, Y9, Y10
	VMOVUPD      wide_one(BX), Y11
	VFNMADD231PD Y7, Y9, Y11
	VFNMADD231PD Y6, Y8, Y11
	VDIVPD       Y11, Y10, Y10
	VADDPD       Y10, Y2, Y2
	VMULPD       Y10, Y10, Y11
	VCMPPD       $1, wide_settled(BX), Y11, Y11
	VMOVMSKPD    Y11, DX
	CMPL         DX, $15
	JEQ          solved
	DECQ         CX
	JNZ          kepler

solved:
	VANDPD Y11, Y12, Y12
	TURN(Y8, Y9, Y10)

	// Y0 r/a, Y10 a/r, Y1 e sin E, Y2 β², Y5 β; then Y8 sin u, Y9 cos u, Y6 sin 2u, Y7 cos 2u.
	VMOVUPD      wide_one(BX), Y13
	VMOVAPD      Y13, Y0
	VFNMADD231PD Y7, Y9, Y0
	VFNMADD231PD Y6, Y8, Y0
	VDIVPD       Y0, Y13, Y10
	VMULPD       Y7, Y8, Y1
	VFNMADD231PD Y6, Y9, Y1
	VMOVAPD      Y13, Y2
	VFNMADD231PD Y7, Y7, Y2
	VFNMADD231PD Y6, Y6, Y2
	VSQRTPD      Y2, Y5
	VADDPD       Y13, Y5, Y11
	VDIVPD       Y11, Y1, Y11
	VSUBPD       Y6, Y8, Y8
	VFNMADD231PD Y7, Y11, Y8
	VMULPD       Y10, Y8, Y8
	VSUBPD       Y7, Y9, Y9
	VFMADD231PD  Y6, Y11, Y9
	VMULPD       Y10, Y9, Y9
	VADDPD       Y8, Y8, Y7
	VMULPD       Y7, Y9, Y6
	VFNMADD213PD Y13, Y8, Y7

	// J2's short-period terms: Y11 k1, Y2 k2, Y0 the radius.
	VMULPD       Y4, Y2, Y2
	VDIVPD       Y2, Y13, Y2
	VMULPD       wide_halfJ2(BX), Y2, Y11
	VMULPD       Y11, Y2, Y2
	INCLINED(inclinationTerms_p2, Y14)
	VMULPD       wide_threeHalves(BX), Y14, Y14
	VMULPD       Y2, Y5, Y15
	VFNMADD231PD Y14, Y15, Y13
	VMULPD       Y4, Y0, Y0
	VMULPD       Y13, Y0, Y0
	INCLINED(inclinationTerms_sin2, Y13)
	VMULPD       Y13, Y7, Y15
	VADDPD       Y15, Y14, Y14
	VMULPD       wide_half(BX), Y15, Y15
	VFMADD231PD  Y15, Y11, Y0
	REQUIRE(wide_lowestRadius(BX), Y0)

	// Y1 the radial speed, Y5 the transverse.
	VMULPD       Y6, Y13, Y13
	VDIVPD       Y4, Y11, Y11
	VSQRTPD      Y4, Y4
	VMOVUPD      wide_ke(BX), Y15
	VDIVPD       Y4, Y15, Y4
	VMULPD       Y10, Y1, Y1
	VFNMADD231PD Y11, Y13, Y1
	VMULPD       Y10, Y5, Y5
	VFMADD231PD  Y11, Y14, Y5
	VMULPD       wide_toKmPerSecond(BX), Y4, Y4
	VMULPD       Y4, Y1, Y1
	VMULPD       Y4, Y5, Y5

	// The three angles: u in Y8 and Y9, the inclination in Y6 and Y7, the node in Y2 and Y4.
	INCLINED(inclinationTerms_cos2, Y13)
	VMOVUPD      wide_one(BX), Y10
	VFNMADD231PD wide_seven(BX), Y13, Y10
	VMULPD       wide_quarter(BX), Y10, Y10
	VMULPD       Y2, Y10, Y10
	VMULPD       Y6, Y10, Y10
	TURN(Y8, Y9, Y10)
	INCLINED(inclinationTerms_cos, Y11)
	VMULPD       wide_threeHalves(BX), Y2, Y2
	VMULPD       Y11, Y2, Y2
	VFMADD231PD  Y2, Y6, Y3
	INCLINED(inclinationTerms_sin, Y6)
	VMULPD       Y2, Y7, Y10
	VMULPD       Y6, Y10, Y10
	VMOVAPD      Y11, Y7
	TURN(Y6, Y7, Y10)
	SINCOS(Y3, Y2, Y4)

	VMULPD       wide_toKm(BX), Y0, Y0
	VMULPD       Y0, Y9, Y10
	VMULPD       Y0, Y8, Y11
	STORE(Four_position, Y10, Y11)
	VMULPD       Y1, Y9, Y10
	VFNMADD231PD Y5, Y8, Y10
	VMULPD       Y1, Y8, Y11
	VFMADD231PD  Y5, Y9, Y11
	STORE(Four_velocity, Y10, Y11)

	VMOVMSKPD Y12, DX
	CMPL      DX, $15
	SETEQ     ret+40(FP)
	VZEROUPPER
	RET
