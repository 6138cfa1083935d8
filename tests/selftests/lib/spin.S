// SPDX-License-Identifier: GPL-2.0-only
// The functions of target.h that need control of the registers.

#include <sys/syscall.h>

	.text
	.globl spin_at, spin_loop, store_at, store_instruction, nap_at

#ifdef __x86_64__

spin_at:
	mov	%rdi, %rsp
	.set	number, 0
	.irp	register, rax, rdx, rcx, rbx, rsi, rdi, rbp, rsp, r8, r9, r10, r11, r12, r13, r14, r15
	.if	number != 7
	mov	$(0x100 + number), %\register
	.endif
	.set	number, number + 1
	.endr
spin_loop:
	jmp	spin_loop

store_at:
	xchg	%rdi, %rsp
store_instruction:
	movb	$1, (%rsi)
	mov	%rdi, %rsp
	ret

nap_at:
	mov	%rdi, %rsp
	mov	%rsi, %rdi
	xor	%esi, %esi
1:	mov	$SYS_nanosleep, %eax
	syscall
	jmp	1b

	.globl	int_0x80
int_0x80:
	push	%rbx
	mov	%edi, %eax
	xor	%ebx, %ebx
	int	$0x80
	pop	%rbx
	ret

#else

spin_at:
	mov	sp, x0
	.irp	n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30
	mov	x\n, #(0x100 + \n)
	.endr
spin_loop:
	b	spin_loop

store_at:
	mov	x2, sp
	mov	sp, x0
store_instruction:
	strb	w2, [x1]
	mov	sp, x2
	ret

nap_at:
	mov	sp, x0
	mov	x2, x1
1:	mov	x0, x2
	mov	x1, #0
	mov	x8, #SYS_nanosleep
	svc	#0
	b	1b

	.arch	armv8.5-a+memtag
	.globl	set_tag
set_tag:
	stg	x0, [x0]
	ret

#endif

	.section .note.GNU-stack, "", %progbits
