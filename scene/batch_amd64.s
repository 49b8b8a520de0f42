//go:build !purego

#include "go_asm.h"
#include "textflag.h"

// A register holds one row, column or point, so the data stays as the device
// and the portable loops want it. No load or store strays outside its struct.

// LANES is the operand of a shuffle: where each lane of the result comes from.
#define LANES(a, b, c, d) $((a) | (b)<<2 | (c)<<4 | (d)<<6)

// Sliding 16 bytes along these puts the middle word in any one lane.
DATA oneLane<>+12(SB)/4, $0xffffffff
GLOBL oneLane<>(SB), RODATA|NOPTR, $28
#define KEEP_LANE(n) oneLane<>+(12-4*(n))(SB)

DATA oneSign<>+12(SB)/4, $0x80000000
GLOBL oneSign<>(SB), RODATA|NOPTR, $28
#define SIGN_OF_LANE(n) oneSign<>+(12-4*(n))(SB)

DATA two<>+0(SB)/4, $0x40000000
GLOBL two<>(SB), RODATA|NOPTR, $4

// For a quaternion q = (w, v) of any length, row i of the rotation is
//	(v[i]*v + w*u) * 2/|q|² - (row i of the identity)
// where u is (w, -z, y), (z, w, -x) or (-y, x, w): q shuffled, with a lane negated.
// LOCAL_ROW also scales it and appends the translation.
#define LOCAL_ROW(i, shuffle, negated, row) \
	VPERMILPS    shuffle, X0, row                    \
	VXORPS       SIGN_OF_LANE(negated), row, row     \
	VMULPS       X1, row, row                        \
	VBROADCASTSS (Transform_Rotation+4+4*i)(AX), X5  \
	VFMADD231PS  X2, X5, row                         \
	VANDPS       KEEP_LANE(i), X3, X5                \
	VFMSUB213PS  X5, X4, row                         \
	VINSERTPS    $0x30, (Transform_Translation+4*i)(AX), row, row

#define WORLD_ROW(i) \
	VANDPS       (16*i)(BX), X13, X0 \
	VBROADCASTSS (16*i)(BX), X1      \
	VBROADCASTSS (16*i+4)(BX), X2    \
	VBROADCASTSS (16*i+8)(BX), X3    \
	VFMADD231PS  X6, X1, X0          \
	VFMADD231PS  X7, X2, X0          \
	VFMADD231PS  X8, X3, X0          \
	VMOVUPS      X0, (16*i)(DI)

// func composeNodesAVX(jobs []nodeJob)
TEXT ·composeNodesAVX(SB), NOSPLIT, $0-24
	MOVQ         jobs_base+0(FP), SI
	MOVQ         jobs_len+8(FP), CX
	VBROADCASTSS two<>(SB), X12
	VMOVUPS      KEEP_LANE(3), X13
	JMP          next

loop:
	MOVQ nodeJob_local(SI), AX
	MOVQ nodeJob_parent(SI), BX
	MOVQ nodeJob_world(SI), DI
	ADDQ $nodeJob__size, SI

	VMOVUPS      Transform_Rotation(AX), X0                      // w, x, y, z
	VBROADCASTSS Transform_Rotation(AX), X1                      // w
	VPERMILPS    LANES(1, 2, 3, 3), X0, X2                       // v
	VPERMILPS    LANES(1, 2, 3, 3), (Transform_Scale-4)(AX), X3  // scale

	// X4 = scale * 2/|q|²
	VMULPS    X0, X0, X4
	VPERMILPS LANES(1, 0, 3, 2), X4, X5
	VADDPS    X5, X4, X4
	VPERMILPS LANES(2, 3, 0, 1), X4, X5
	VADDPS    X5, X4, X4
	VDIVPS    X4, X12, X4
	VMULPS    X3, X4, X4

	LOCAL_ROW(0, LANES(0, 3, 2, 0), 1, X6)
	LOCAL_ROW(1, LANES(3, 0, 1, 0), 2, X7)
	LOCAL_ROW(2, LANES(2, 1, 0, 0), 0, X8)
	WORLD_ROW(0)
	WORLD_ROW(1)
	WORLD_ROW(2)

next:
	DECQ CX
	JGE  loop
	RET

// func multiplyAllAVX(jobs []productJob)
TEXT ·multiplyAllAVX(SB), NOSPLIT, $0-24
	MOVQ    jobs_base+0(FP), SI
	MOVQ    jobs_len+8(FP), CX
	VMOVUPS KEEP_LANE(3), X13
	JMP     next

loop:
	MOVQ productJob_right(SI), AX
	MOVQ productJob_left(SI), BX
	MOVQ productJob_product(SI), DI
	ADDQ $productJob__size, SI

	VMOVUPS (AX), X6
	VMOVUPS 16(AX), X7
	VMOVUPS 32(AX), X8
	WORLD_ROW(0)
	WORLD_ROW(1)
	WORLD_ROW(2)

next:
	DECQ CX
	JGE  loop
	RET

// func placeItemsAVX(jobs []itemJob)
TEXT ·placeItemsAVX(SB), NOSPLIT, $0-24
	MOVQ         jobs_base+0(FP), SI
	MOVQ         jobs_len+8(FP), CX
	VBROADCASTSS SIGN_OF_LANE(0), X13
	VXORPS       X12, X12, X12
	JMP          next

loop:
	MOVQ itemJob_world(SI), AX
	MOVQ itemJob_local(SI), BX
	MOVQ itemJob_bounds(SI), DI
	MOVQ itemJob_state(SI), R8
	ADDQ $itemJob__size, SI

	// X0 to X3 are the columns. Lane 3 repeats lane 2.
	VMOVUPS   (AX), X0
	VMOVUPS   32(AX), X6
	VUNPCKLPS 16(AX), X0, X4
	VUNPCKHPS 16(AX), X0, X5
	VSHUFPS   LANES(0, 1, 0, 0), X6, X4, X0
	VSHUFPS   LANES(2, 3, 1, 1), X6, X4, X1
	VSHUFPS   LANES(0, 1, 2, 2), X6, X5, X2
	VSHUFPS   LANES(2, 3, 3, 3), X6, X5, X3

	// X3 becomes the centre.
	VBROADCASTSS extent_center(BX), X4
	VBROADCASTSS (extent_center+4)(BX), X5
	VBROADCASTSS (extent_center+8)(BX), X6
	VFMADD231PS  X0, X4, X3
	VFMADD231PS  X1, X5, X3
	VFMADD231PS  X2, X6, X3

	// X4 becomes the half size, from the columns' magnitudes in X7 to X9.
	VANDNPS      X0, X13, X7
	VANDNPS      X1, X13, X8
	VANDNPS      X2, X13, X9
	VBROADCASTSS extent_half(BX), X4
	VBROADCASTSS (extent_half+4)(BX), X5
	VBROADCASTSS (extent_half+8)(BX), X6
	VMULPS       X7, X4, X4
	VFMADD231PS  X8, X5, X4
	VFMADD231PS  X9, X6, X4

	VMOVUPS    X3, extent_center(DI)
	VMOVQ      X4, extent_half(DI)
	VEXTRACTPS $2, X4, (extent_half+8)(DI)

	// The determinant is X0 · (X1 × X2), and its sign gives stateMirrored.
	VPERMILPS    LANES(1, 2, 0, 0), X2, X5
	VPERMILPS    LANES(1, 2, 0, 0), X1, X6
	VPERMILPS    LANES(2, 0, 1, 1), X0, X0
	VMULPS       X1, X5, X5
	VFNMADD231PS X2, X6, X5
	VMULPS       X0, X5, X5
	VMOVSHDUP    X5, X6
	VMOVHLPS     X5, X5, X0
	VADDSS       X6, X5, X5
	VADDSS       X0, X5, X5
	VCMPSS       $1, X12, X5, X5 // less than zero
	VMOVD        X5, AX
	ANDL         $const_stateMirrored, AX
	MOVL         (R8), DX
	ANDL         $~(const_stateMirrored|const_stateDegenerate), DX
	ORL          AX, DX

	// It is degenerate if every column is zero, or unless x - x is zero for the bounds.
	VORPS   X8, X7, X7
	VORPS   X9, X7, X7
	VPTEST  X7, X7
	JEQ     degenerate
	VANDNPS X3, X13, X3
	VADDPS  X4, X3, X3
	VSUBPS  X3, X3, X3
	VPTEST  X3, X3
	JNE     degenerate

store:
	MOVL DX, (R8)

next:
	DECQ CX
	JGE  loop
	RET

degenerate:
	ORL $const_stateDegenerate, DX
	JMP store

// func boxAroundAVX(box *Box, bounds []extent, states []uint32)
TEXT ·boxAroundAVX(SB), NOSPLIT, $0-56
	MOVQ      box+0(FP), DI
	MOVQ      bounds_base+8(FP), SI
	MOVQ      states_base+32(FP), BX
	MOVQ      states_len+40(FP), CX
	VMOVUPS   Box_Min(DI), X0
	VPERMILPS LANES(1, 2, 3, 3), (Box_Max-4)(DI), X1
	JMP       next

loop:
	CMPL      (BX), $const_stateGroup
	JHI       skip
	VMOVUPS   extent_center(SI), X2
	VPERMILPS LANES(1, 2, 3, 3), (extent_half-4)(SI), X3
	VSUBPS    X3, X2, X4
	VADDPS    X3, X2, X5
	VMINPS    X0, X4, X0
	VMAXPS    X1, X5, X1

skip:
	ADDQ $extent__size, SI
	ADDQ $4, BX

next:
	DECQ CX
	JGE  loop

	VMOVUPS    X0, Box_Min(DI)
	VMOVQ      X1, Box_Max(DI)
	VEXTRACTPS $2, X1, (Box_Max+8)(DI)
	RET

DATA one<>+0(SB)/4, $0x3f800000
GLOBL one<>(SB), RODATA|NOPTR, $4

DATA negligible<>+0(SB)/4, $0x35000000 // 2⁻²¹
GLOBL negligible<>(SB), RODATA|NOPTR, $4

// SLERP_TERM adds the term at R8 to the sums in X5. X3 is the gap, X4 the last term and X6 the squared shares.
#define SLERP_TERM \
	VBROADCASTSS (R8), X7   \
	VBROADCASTSS 4(R8), X8  \
	ADDQ         $8, R8     \
	VSUBPS       X6, X7, X7 \
	VMULPS       X3, X8, X8 \
	VMULPS       X8, X7, X7 \
	VMULPS       X7, X4, X4 \
	VADDPS       X4, X5, X5

// SLERP sets X0 to the rotation that is the share X2 of the way from X0 to X1.
// The series for the two ends run in alternate lanes.
#define SLERP(more) \
	VMULPS      X0, X1, X3                \
	VPERMILPS   LANES(1, 0, 3, 2), X3, X4 \
	VADDPS      X4, X3, X3                \
	VPERMILPS   LANES(2, 3, 0, 1), X3, X4 \
	VADDPS      X4, X3, X3                \
	VANDPS      X13, X3, X4               \
	VXORPS      X4, X1, X1                \
	VXORPS      X4, X3, X3                \
	VSUBPS      X3, X12, X3               \
	VSUBPS      X2, X12, X4               \
	VUNPCKLPS   X2, X4, X4                \
	VMOVAPS     X4, X5                    \
	VMULPS      X4, X4, X6                \
	LEAQ        ·slerpTerms(SB), R8       \
	SLERP_TERM                            \
more:                                     \
	SLERP_TERM                            \
	VMULPS      X3, X4, X7                \
	VCMPPS      $1, X7, X11, X7           \
	VTESTPS     X7, X7                    \
	JNE         more                      \
	VMOVSLDUP   X5, X4                    \
	VMOVSHDUP   X5, X5                    \
	VMULPS      X4, X0, X0                \
	VFMADD231PS X5, X1, X0

// MEAN_OR_STORE stores X0 if it is the first value of the blend at DI. Otherwise it
// leaves the mean so far in X0, the new value in X1 and its share in X2.
#define MEAN_OR_STORE \
	VBROADCASTSS blend_weight(DI), X2 \
	VANDPS       X14, X2, X2          \
	VPTEST       X2, X2               \
	VADDPS       X10, X2, X2          \
	VMOVSS       X2, blend_weight(DI) \
	JEQ          store                \
	VDIVPS       X2, X10, X2          \
	VMOVAPS      X0, X1               \
	VMOVUPS      blend_value(DI), X0

// func blendPlainAVX(blends []blend, tracks []track, key int, share, weight float32, replace bool)
TEXT ·blendPlainAVX(SB), NOSPLIT, $0-65
	MOVQ         blends_base+0(FP), BX
	MOVQ         tracks_base+24(FP), SI
	MOVQ         tracks_len+32(FP), CX
	MOVQ         key+48(FP), DX
	VBROADCASTSS share+56(FP), X9
	VBROADCASTSS weight+60(FP), X10
	VBROADCASTSS negligible<>(SB), X11
	VBROADCASTSS one<>(SB), X12
	VBROADCASTSS SIGN_OF_LANE(0), X13

	// X14 masks out the weight so far, to replace.
	MOVBLZX   replace+64(FP), AX
	DECL      AX
	VMOVD     AX, X14
	VPERMILPS $0, X14, X14
	JMP       next

loop:
	MOVQ   track_Channel(SI), AX
	MOVQ   Channel_Values(AX), AX
	IMUL3Q $blend__size, (track_run+run_first)(SI), DI
	ADDQ   BX, DI
	MOVQ   track_width(SI), R9
	ADDQ   $track__size, SI
	MOVQ   R9, R8
	IMULQ  DX, R8
	LEAQ   (AX)(R8*4), AX
	CMPQ   R9, $4
	JEQ    rotation

	// The fourth lane of a vector repeats the third.
	VPERMILPS   LANES(0, 1, 2, 2), (AX), X0
	VPERMILPS   LANES(1, 2, 3, 3), 8(AX), X1
	VSUBPS      X0, X1, X1
	VFMADD231PS X9, X1, X0
	MEAN_OR_STORE
	VSUBPS      X0, X1, X1
	VFMADD231PS X2, X1, X0
	JMP         store

rotation:
	VMOVUPS (AX), X0
	VMOVUPS 16(AX), X1
	VMOVAPS X9, X2
	SLERP(betweenKeys)
	MEAN_OR_STORE
	SLERP(betweenLayers)

store:
	VMOVUPS X0, blend_value(DI)

next:
	DECQ CX
	JGE  loop
	RET
