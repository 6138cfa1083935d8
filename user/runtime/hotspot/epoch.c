// SPDX-License-Identifier: GPL-2.0-only
/* Polls a counter that the JVM increments before it frees classes or code. */
#include "runtime/hotspot/epoch.h"

/*
 * Added to the count when the JVM has exited, since its last increments were
 * not seen. The value exceeds any kc_jvm_epoch.grace (the number of increments
 * that can pass before the JVM frees anything), so an exit is treated as if
 * classes or code had been freed.
 */
#define UNSEEN_STEPS 2

void kc_jvm_epoch_start(struct kc_jvm_epoch *epoch, struct kc_process *process)
{
	if (epoch->counter)
		kc_process_read(process, epoch->counter, &epoch->count,
				sizeof(epoch->count));
	if (epoch->count)
		epoch->since = kc_process_now(process);
}

void kc_jvm_epoch_poll(struct kc_jvm_epoch *epoch, struct kc_process *process)
{
	u64 before = epoch->stepped;
	u32 count;

	if (!epoch->counter || epoch->gone)
		return;
	if (kc_process_read(process, epoch->counter, &count, sizeof(count))) {
		epoch->gone = true;
		epoch->count += UNSEEN_STEPS;
		epoch->stepped = UINT64_MAX;
		epoch->since = UINT64_MAX;
	} else if (count != epoch->count) {
		epoch->stepped = kc_process_now(process);
		epoch->since = count - epoch->count <= epoch->grace ?
				       before :
				       epoch->stepped;
		epoch->count = count;
	}
}
