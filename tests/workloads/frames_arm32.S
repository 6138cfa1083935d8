/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Frames of 32-bit arm for unit/arm32_test.c, which never runs them. The CFI is
 * the known answer, at every instruction.
 */
	.syntax unified
	.cfi_sections .debug_frame

	.macro	begin name, mode=thumb
	.\mode
	.type	\name, %function
\name:	.cfi_startproc
	.endm

	.macro	finish name
	.cfi_endproc
	.size	\name, . - \name
	.endm

	/* After a push whose last two registers are \fp and lr. */
	.macro	pushed size, fp=r7
	.cfi_def_cfa sp, \size
	.cfi_offset lr, -4
	.cfi_offset \fp, -8
	.endm

	.macro	popped fp=r7
	.cfi_def_cfa sp, 0
	.cfi_restore lr
	.cfi_restore \fp
	.endm

	.thumb
	.globl	_start
	.type	_start, %function
_start:	bl	like_gcc
in_start:
	udf	#0

/* It is as near to the entry point as _start's own code could be. */
begin leaf
	subs	r0, #1
	bne	leaf
	bx	lr
finish leaf

begin like_gcc
	push	{r4, r5, r7, lr};	pushed 16
	sub.w	sp, sp, #4992;		.cfi_def_cfa_offset 5008
	sub	sp, #8;			.cfi_def_cfa_offset 5016
	add.w	r7, sp, #4992;		.cfi_def_cfa r7, 24
	sub.w	sp, sp, r0
	blx	in_arm_code
in_like_gcc:
	adds	r7, #8;			.cfi_def_cfa_offset 16
	mov	sp, r7;			.cfi_def_cfa sp, 16
	pop	{r4, r5, r7, lr};	popped
	b.w	leaf
finish like_gcc

	.align	2
begin in_arm_code, arm
	push	{r4, r7, fp, lr};	pushed 16, r11; .cfi_offset r7, -12
	add	fp, sp, #12;		.cfi_def_cfa r11, 4
	mov	r7, #0
	blx	like_clang
in_in_arm_code:
	sub	sp, fp, #12;		.cfi_def_cfa sp, 16
	pop	{r4, r7, fp, pc}
finish in_arm_code

begin like_clang
	push	{r4, r6, r7, lr};	pushed 16
	add	r7, sp, #8;		.cfi_def_cfa r7, 8
	vpush	{d8-d9}
	mov	sp, r0
	bl	leaf
in_like_clang:
	sub.w	r4, r7, #24
	mov	sp, r4;			.cfi_def_cfa sp, 32
	vpop	{d8-d9};		.cfi_def_cfa_offset 16
	pop	{r4, r6, r7, pc}
finish like_clang

begin leaf_of_gcc
	push	{r7};			.cfi_def_cfa_offset 4; .cfi_offset r7, -4
	add	r7, sp, #0;		.cfi_def_cfa_register r7
	mov	sp, r7;			.cfi_def_cfa_register sp
	ldr	r7, [sp], #4;		popped
	bx	lr
finish leaf_of_gcc

/* What follows a call that never returns has a frame of its own. */
begin returns_early
	cmp	r0, #3
	itt	lt
	movlt	r0, #1
	bxlt	lr
	cbz	r1, 1f
	push	{r7, lr};		pushed 8
	mov	r7, sp
	bl	leaf;			popped
1:	movs	r0, #0
	bx	lr
finish returns_early

begin returns_on_a_condition
	push	{r7, lr};		pushed 8
	mov	r7, sp;			.cfi_def_cfa_register r7
	sub	sp, #8
	cmp	r0, #0
	itt	eq
	addeq	sp, #8
	popeq	{r7, pc};		.cfi_def_cfa sp, 16
	bl	leaf
	add	sp, #8;			.cfi_def_cfa_offset 8
	pop	{r7, pc}
finish returns_on_a_condition

/* Taken for instructions, its constant would push, and run into the return. */
begin has_a_constant
	push	{r7, lr};		pushed 8
	ldr	r0, 1f
	cbz	r0, 2f
	nop
	bl	leaf
	.align	2
1:	.word	0xb401b401
2:	pop	{r7, pc}
finish has_a_constant

/* The rest have no CFI, and no frame that can be known. */
	.macro	blind name
	.type	\name, %function
\name:
	.endm

blind loses_its_frame
	push	{r7, lr}
	mov	sp, r0
	bl	leaf
in_loses_its_frame:
	pop	{r7, pc}
	.size	loses_its_frame, . - loses_its_frame

blind paths_disagree
	push	{r7, lr}
	cbz	r0, 1f
	sub	sp, #8
1:	bl	leaf
in_paths_disagree:
	udf	#0
	.size	paths_disagree, . - paths_disagree

blind forgets_lr
	bl	leaf
in_forgets_lr:
	udf	#0
	.size	forgets_lr, . - forgets_lr
