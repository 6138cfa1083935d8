// SPDX-License-Identifier: GPL-2.0-only
/* Targets whose stack or code takes I/O to reach, which no sample may do. */
#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/mount.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/swap.h>
#include <sys/wait.h>
#include <unistd.h>

#include "torture.h"

#define SWAP_DEVICE "/dev/ram0"
#define SWAP_BYTES (4 * MIB)

static void swap_on(void)
{
	static const char magic[] = "SWAPSPACE2";
	const size_t length = strlen(magic);
	uint32_t version_and_last_page[] = { 1, SWAP_BYTES / page_size() - 1 };
	int fd = open(SWAP_DEVICE, O_WRONLY | O_SYNC);

	CHECK(pwrite(fd, version_and_last_page, 8, KIB) == 8);
	CHECK(pwrite(fd, magic, length, (off_t)(page_size() - length)) > 0);
	CHECK(!close(fd) && !swapon(SWAP_DEVICE, 0));
}

static bool area_is_swapped(pid_t pid)
{
	char path[40];

	/* VmSwap in /proc/PID/status is only approximate on RHEL 9. */
	snprintf(path, sizeof(path), "/proc/%d/smaps_rollup", pid);
	return (size_t)read_number(path, "Swap:") * KIB >= AREA_BYTES;
}

static void *thread_pattern(void *box)
{
	body_pattern(box);
	return NULL;
}

static void body_swapped(struct mailbox *box)
{
	unsigned char *area = box->address;

	start_thread(thread_pattern, box);
	start_thread(thread_nap_in_pattern, area);
	/* Only this CPU's new pages are sure to be found for paging out. */
	pin_to_cpu(0);
	area_touch(area);
	AWAIT(!madvise(area, AREA_BYTES, MADV_PAGEOUT) &&
	      area_is_swapped(getpid()));
	target_pause(box);
	for (;;) {
		area_touch(area);
		pause_for(MSEC);
		CHECK(!madvise(area, AREA_BYTES, MADV_PAGEOUT));
	}
}

/* The stack stays in swap while it is sampled; then it comes and goes. */
void swapped_out_stacks(struct round *round)
{
	struct session session;
	struct target target;

	swap_on();
	target = round_spawn(round, body_swapped);
	target_await_pause(target);
	round_start(round, &session, DEFAULT_CONFIG);
	round_read(round, &session, 500 * MSEC);
	CHECK(area_is_swapped(target.pid));
	target_resume(target);
	round_read(round, &session, SEC);
	round_end(&session);
	round_disperse(round);
	CHECK(!swapoff(SWAP_DEVICE));
}

/* The program that the mailbox names. */
static void body_runs_program(struct mailbox *box)
{
	for (int status;;) {
		if (!fork_child()) {
			execl(box->address, "quitter", NULL);
			_exit(1);
		}
		CHECK(wait(&status) > 0 && !status);
	}
}

/* Its uprobe keeps @mount_point busy, but only while the session lasts. */
static void probe_program(struct round *round, char *program,
			  const char *mount_point)
{
	struct kc_event_spec *probe = &round->events[round->nr_events++];
	uint64_t deadline = now() + HANG_TIMEOUT;
	struct session session;
	struct target runner;

	*probe = uprobe_event((uintptr_t)_exit, 1);
	CHECK(!close((int)probe->config[0]));
	probe->config[0] = open(program, O_RDONLY);
	/* FUSE learns a file's size only when someone asks. */
	CHECK(lseek((int)probe->config[0], 0, SEEK_END) > 0);
	round_start(round, &session, DEFAULT_CONFIG);
	CHECK(!close((int)probe->config[0]));

	runner = round_spawn_with(round, body_runs_program, program);
	CHECK(!session_add_target(&session, runner.pid, KC_TARGET_CHILDREN));
	while (session.seen[round->nr_events - 1].samples < 3) {
		CHECK(now() < deadline);
		round_read(round, &session, 100 * MSEC);
	}
	round_disperse(round);
	while (wait(NULL) > 0)
		;
	CHECK(umount(mount_point) && errno == EBUSY);
	round_end(&session);
	AWAIT(!umount(mount_point));
}

void programs_on_an_overlay(struct round *round)
{
	char program[] = "merged/program";
	off_t offset = 0;
	int copy;

	enter_scratch();
	CHECK(!mkdir("lower", 0700) && !mkdir("upper", 0700) &&
	      !mkdir("work", 0700) && !mkdir("merged", 0700));
	copy = creat("lower/program", 0700);
	while (sendfile(copy, own_program(), &offset, MIB) > 0)
		;
	CHECK(offset && !close(copy));
	CHECK(!mount("torture", "merged", "overlay", 0,
		     "lowerdir=lower,upperdir=upper,workdir=work"));
	probe_program(round, program, "merged");
	leave_scratch();
}

/* The server is a target too, and is dead when the uprobe is taken out. */
void programs_on_fuse(struct round *round)
{
	char program[] = "program";

	enter_scratch();
	CHECK(!close(creat(program, 0700)));
	target_tid(round_spawn_with(round, body_fuse_server, program));
	probe_program(round, program, program);
	leave_scratch();
}
