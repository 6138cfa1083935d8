// SPDX-License-Identifier: GPL-2.0-only
/*
 * PROT_NONE stacks, which the module finds in the page tables itself, while
 * their pages and page tables are replaced and freed.
 */
#include <errno.h>
#include <linux/mempolicy.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "torture.h"

#define NUMA_BALANCING "/proc/sys/kernel/numa_balancing"

static void *thread_spin_at(void *sp)
{
	spin_at(sp);
}

/* Returns whether all pages are on @node now. A busy page stays behind. */
static bool move_to_node(void *area, int node)
{
	unsigned long nodes = 1UL << node;
	long err = syscall(SYS_mbind, area, AREA_BYTES, MPOL_BIND, &nodes,
			   8 * sizeof(nodes), MPOL_MF_MOVE | MPOL_MF_STRICT);

	CHECK(!err || errno == EIO);
	return !err;
}

/*
 * Each move frees the pages that a sample may be reading. The mailbox counts
 * the moves.
 */
static void body_migrates(struct mailbox *box)
{
	area_touch(box->address); /* Only a process's own pages are moved. */
	CHECK(!mprotect(box->address, AREA_BYTES, PROT_NONE));
	start_thread(thread_spin_at, (char *)box->address + AREA_BYTES / 2);
	start_thread(thread_nap_in_pattern, box->address);
	for (;;)
		box->done += move_to_node(box->address, box->done % 2);
}

/* Huge pages and whole page tables come, are split, and go. */
static void body_remaps(struct mailbox *box)
{
	size_t size = huge_page_size();
	unsigned char *area = pattern_map_huge(size);

	start_thread(thread_spin_at, area + size / 2);
	for (unsigned int turn = 0;; turn++) {
		CHECK(mmap(area, size, PROT_READ | PROT_WRITE,
			   MAP_FIXED | MAP_PRIVATE | MAP_ANONYMOUS, -1,
			   0) == area);
		madvise(area, size, turn % 2 ? MADV_HUGEPAGE : MADV_NOHUGEPAGE);
		area[size / 2] = 1;
		CHECK(!mprotect(area, size, PROT_NONE));
		pause_for(MSEC);
		CHECK(!madvise(area, page_size(), MADV_DONTNEED));
	}
}

void migrating_stacks(struct round *round)
{
	struct target mover;

	if (!can_balance_numa())
		round_skip();
	CHECK(write_file(NUMA_BALANCING, "1"));
	mover = round_spawn(round, body_migrates);
	AWAIT(mover.box->done > 2);
	round_spawn(round, body_remaps);
	round_spawn(round, body_memory_storm);
	round_profile(round, 2 * SEC);
	CHECK(write_file(NUMA_BALANCING, "0"));
}
