/* SPDX-License-Identifier: GPL-2.0-only */
/* What the tests need from the machine. Whatever fails here ends the test. */
#ifndef SELFTEST_SYSTEM_H
#define SELFTEST_SYSTEM_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

#define KIB ((size_t)1024)
#define MIB (1024 * KIB)
#define USEC 1000ULL
#define MSEC (1000 * USEC)
#define SEC (1000 * MSEC)

/* Only a hang should take this long, even under emulation on a busy host. */
#define HANG_TIMEOUT (120 * SEC)

#define LENGTH(array) (sizeof(array) / sizeof((array)[0]))

/* For code outside a TEST(), where the harness's own checks do not work. */
#define CHECK(condition) \
	((condition) ? (void)0 : check_failed(__FILE__, __LINE__, #condition))

#define AWAIT(condition)                                 \
	do {                                             \
		uint64_t give_up = now() + HANG_TIMEOUT; \
		while (!(condition)) {                   \
			CHECK(now() < give_up);          \
			pause_for(MSEC);                 \
		}                                        \
	} while (0)

_Noreturn void check_failed(const char *file, int line, const char *condition);

uint64_t now(void);
void pause_for(uint64_t ns);
void spin_for(uint64_t ns);
size_t page_size(void);
/* What one page table maps. */
size_t huge_page_size(void);
/* Whether there are several nodes, and a kernel that can balance them. */
bool can_balance_numa(void);
/* gettid(), which glibc before 2.30 lacks. */
pid_t own_tid(void);

/* A number below @bound, from a generator whose state is the caller's. */
uint64_t random_below(uint64_t *state, uint64_t bound);

/* These two return whether the kernel accepted it. */
bool write_file(const char *path, const char *text);
bool set_cpu_online(int cpu, bool online);

/* The number after @label in a file, or at its start for "". */
long long read_number(const char *path, const char *label);

void pin_to_cpu(int cpu);
/* @path is that of a cgroup's folder. */
void move_to_cgroup(const char *path, pid_t pid);

/* An empty working folder, which goes with this process or when it is left. */
void enter_scratch(void);
void leave_scratch(void);

/* Keeps only the capabilities whose bits are in @mask. */
void keep_capabilities(uint64_t mask);

/* Optional. It is slow, above all in a process that is being sampled. */
void load_kernel_symbols(void);
/* The kernel's symbol that holds @address, as "name" or "name\t[module]". */
const char *kernel_symbol(uint64_t address);
uint64_t kernel_address(const char *name);

#endif
