/* SPDX-License-Identifier: GPL-2.0-only */
/* Processes to be sampled. They die with the thread that started them. */
#ifndef SELFTEST_TARGET_H
#define SELFTEST_TARGET_H

#include <pthread.h>
#include <uapi/kcollect.h>

#include "system.h"

/* The module's stacks end this far above the sp that they start with. */
#define STACK_SLACK 32

/* Spins at spin_loop with this sp, and 0x100 + N in each other register N. */
_Noreturn void spin_at(const void *sp);
extern const char spin_loop[];

/* Writes to @address from store_instruction, with this sp meanwhile. */
void store_at(const void *sp, void *address);
extern const char store_instruction[];

/* Sleeps again and again, with this sp. */
_Noreturn void nap_at(const void *sp, const struct timespec *length);

#ifdef __x86_64__
/* Makes a system call of i386, whose first argument is 0. */
int int_0x80(int number);
#else
/* Gives the 16 bytes at @address the memory tag of that pointer. */
void set_tag(const void *address);
#endif

/* A page that a target shares with its test. */
struct mailbox {
	volatile int step; /* how far the test lets the target go */
	volatile int done; /* how far the target has come */
	volatile pid_t tid;
	void *volatile address;
};

struct target {
	pid_t pid;
	struct mailbox *box;
};

typedef void target_body(struct mailbox *box);

/* Runs @body in a child, whose mailbox starts with @address. */
struct target target_start(target_body *body, void *address);
/* Lets it pass its next target_pause(). */
void target_resume(struct target target);
/* Waits until it has come to a target_pause() that it may not pass. */
void target_await_pause(struct target target);
/* Waits until it has named a thread in its mailbox. */
pid_t target_tid(struct target target);
/* Waits for its end, which must be a success. */
void target_join(struct target target);
void target_kill(struct target target);

/* For bodies. */
void target_pause(struct mailbox *box);
pid_t fork_child(void);
pthread_t start_thread(void *(*body)(void *), void *argument);
/* A sleeping thread that takes 512 bytes of user memory, so thousands fit. */
pid_t start_small_sleeper(void);
/* Executes a program that spins at spin_loop, or one that exits at once. */
_Noreturn void exec_spinner(void);
_Noreturn void exec_quitter(void);

/* Executes a 32-bit program that spins at COMPAT_PC, with COMPAT_MARK in r0. */
#define COMPAT_PC 0x10060UL
#define COMPAT_MARK 0x42
_Noreturn void exec_compat_spinner(void);

/* Bodies. The first spins with the mailbox's address, or else its own sp. */
_Noreturn void body_spin(struct mailbox *box);
_Noreturn void body_spin_on_cpu_0(struct mailbox *box);
_Noreturn void body_sleep(struct mailbox *box);
/*
 * After a pause, starts as many sleeping threads as the mailbox's address says,
 * and puts the last one's tid in the mailbox.
 */
_Noreturn void body_crowd(struct mailbox *box);
/* Starts one short-lived program after another. */
_Noreturn void body_exec_storm(struct mailbox *box);
/* A thread that names itself in @box, a mailbox, and spins on its own stack. */
void *thread_spin(void *box);
void *thread_sleep(void *unused);

/* Private memory in which each byte tells its own address. */
unsigned char *pattern_map(size_t size);
/* The same, aligned to a huge page, and in huge pages if the kernel has any. */
unsigned char *pattern_map_huge(size_t size);
bool run_has_pattern(const struct kc_user_memory *run);

#endif
