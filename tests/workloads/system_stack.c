// SPDX-License-Identifier: GPL-2.0-only
/*
 * system_stack WAYS: a runtime in small that does its work on a system stack.
 * The CFI of the function that switches leads back to the first stack: by a
 * register (r in WAYS), or by a word at the top of the system stack (w). One
 * thread's system stack lies below its own stack, and the other's above.
 */
#include <pthread.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "workload.h"

#define STACK_BYTES (256 * 1024L)

#ifdef __x86_64__
#define SWITCH_BY_REGISTER                                             \
	"push %rbp\n .cfi_def_cfa_offset 16\n .cfi_offset %rbp, -16\n" \
	"mov %rsp, %rbp\n .cfi_def_cfa_register %rbp\n"                \
	"mov %rsi, %rsp\n call *%rdi\n"                                \
	"leave\n .cfi_def_cfa %rsp, 8\n .cfi_restore %rbp\n ret\n"
/* The escape says that the CFA is *sp + 8. */
#define SWITCH_BY_WORD                                               \
	"mov %rsp, -16(%rsi)\n lea -16(%rsi), %rsp\n"                \
	".cfi_escape 0x0f, 5, 0x77, 0, 0x06, 0x23, 8\n call *%rdi\n" \
	"mov (%rsp), %rsp\n .cfi_def_cfa %rsp, 8\n ret\n"
#else
#define ENTER                                                 \
	"stp x29, x30, [sp, -16]!\n .cfi_def_cfa_offset 16\n" \
	".cfi_offset x29, -16\n .cfi_offset x30, -8\n"
#define LEAVE                                            \
	".cfi_def_cfa sp, 16\n ldp x29, x30, [sp], 16\n" \
	".cfi_def_cfa_offset 0\n .cfi_restore x29\n .cfi_restore x30\n ret\n"
#define SWITCH_BY_REGISTER                                \
	ENTER "mov x29, sp\n .cfi_def_cfa_register x29\n" \
	      "mov sp, x1\n blr x0\n mov sp, x29\n" LEAVE
/* The escape says that the CFA is *sp + 16. */
#define SWITCH_BY_WORD                                                  \
	ENTER "mov x2, sp\n str x2, [x1, -16]!\n mov sp, x1\n"          \
	      ".cfi_escape 0x0f, 5, 0x8f, 0, 0x06, 0x23, 16\n blr x0\n" \
	      "ldr x2, [sp]\n mov sp, x2\n" LEAVE
#endif

#define DEFINE(name, body)                                            \
	void name(void (*work)(void), char *top);                     \
	asm(".text\n .type " #name ", %function\n" #name              \
	    ":\n .cfi_startproc\n" body ".cfi_endproc\n .size " #name \
	    ", . - " #name)

DEFINE(switch_by_register, SWITCH_BY_REGISTER);
DEFINE(switch_by_word, SWITCH_BY_WORD);

static const char *ways;

static FRAME void collect(void)
{
	for (int turn = 0; turn < 100000; turn++)
		asm volatile("");
}

static FRAME void interpret(unsigned int depth, char *top, unsigned int round)
{
	if (depth)
		interpret(depth - 1, top, round);
	else if (ways[round % strlen(ways)] == 'w')
		switch_by_word(collect, top);
	else
		switch_by_register(collect, top);
	asm volatile("");
}

static FRAME void *serve(void *top)
{
	for (unsigned int round = 0;; round++)
		interpret(round % 7, top, round);
	return NULL;
}

static void start(char *stack, char *system_stack)
{
	pthread_attr_t attributes;
	pthread_t thread;

	pthread_attr_init(&attributes);
	pthread_attr_setstack(&attributes, stack, STACK_BYTES);
	pthread_create(&thread, &attributes, serve, system_stack + STACK_BYTES);
}

int main(int argc, char **argv)
{
	char *memory = mmap(NULL, 8 * STACK_BYTES, PROT_READ | PROT_WRITE,
			    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	ways = argv[argc - 1];
	start(memory + 2 * STACK_BYTES, memory);
	start(memory + 4 * STACK_BYTES, memory + 6 * STACK_BYTES);
	announce_ready();
	return pause();
}
