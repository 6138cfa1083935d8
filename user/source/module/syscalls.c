// SPDX-License-Identifier: GPL-2.0-only
/*
 * Reads the totals that kcollect's kernel module keeps for each system call,
 * and emits a record for each one that has changed.
 */
#include "source/module/syscalls.h"

#include <asm/unistd.h>
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>

#include "base/clock.h"
#include "base/memory.h"

/*
 * Returns the name of system call @row, or NULL. This uses a switch, since a
 * table of pointers would need a relocation for each name.
 */
static const char *name_of(u32 row)
{
	switch (row) {
#include "syscall_names.h"
	case KC_SYSCALL_OTHER:
		return "32_bit_or_invalid";
	default:
		return NULL;
	}
}

static struct kc_syscall_totals since(const struct kc_syscall_totals *now,
				      const struct kc_syscall_totals *before)
{
	return (struct kc_syscall_totals){
		.calls = now->calls - before->calls,
		.errors = now->errors - before->errors,
		.zeros = now->zeros - before->zeros,
		.results = now->results - before->results,
		.ns = now->ns - before->ns,
		.slept = now->slept - before->slept,
		.slept_ns = now->slept_ns - before->slept_ns,
		.timeouts = now->timeouts - before->timeouts,
	};
}

int kc_syscalls_put(struct kc_syscall_state *state, int device, u32 event,
		    struct kc_record_sink *sink)
{
	struct kc_syscall_totals *now =
		kc_calloc(KC_SYSCALL_ROWS, sizeof(*now));
	struct kc_syscall_totals *before __autofree = state->reported;
	struct kc_syscalls_spec spec = { .buffer = (uintptr_t)now };
	struct kc_syscall_record record = {
		.header = { sizeof(record), KC_RECORD_SYSCALL, 0, kc_now() },
		.event = event,
	};

	state->reported = now;
	state->reported_at = record.header.time;
	if (ioctl(device, KC_IOC_SYSCALLS, &spec)) {
		if (before)
			memcpy(now, before, KC_SYSCALL_ROWS * sizeof(*now));
		return -errno;
	}
	for (u32 row = 0; row < KC_SYSCALL_ROWS; row++) {
		const struct kc_syscall_totals none = {};
		const struct kc_syscall_totals *old = before ? &before[row] :
							       &none;

		if (!memcmp(&now[row], old, sizeof(*old)) &&
		    (before || !name_of(row)))
			continue;
		record.row = row;
		record.totals = since(&now[row], old);
		snprintf(record.name, sizeof(record.name), "%s",
			 name_of(row) ?: "");
		sink->put(sink, &record.header);
	}
	return 0;
}

void kc_syscalls_put_names(struct kc_record_sink *sink)
{
	struct kc_syscall_record record = {
		.header = { sizeof(record), KC_RECORD_SYSCALL, 0, kc_now() },
		.event = KC_MAX_EVENTS,
	};

	for (; record.row < KC_SYSCALL_OTHER; record.row++) {
		if (!name_of(record.row))
			continue;
		snprintf(record.name, sizeof(record.name), "%s",
			 name_of(record.row));
		sink->put(sink, &record.header);
	}
}

const char *kc_native_syscall_name(u64 number)
{
	return number < KC_SYSCALL_OTHER ? name_of(number) : NULL;
}
