/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A sample is unwound some time after it was taken, and the JVM may have put
 * something else at its addresses by then. But the JVM increments some counter
 * before it frees a class or code that was in use. So if that counter has not
 * changed between a sample and a read of the JVM's memory, the read shows the
 * class or code that the sample saw. An epoch is the period between two
 * increments, and struct kc_jvm_epoch tracks one counter.
 */
#ifndef KC_RUNTIME_HOTSPOT_EPOCH_H
#define KC_RUNTIME_HOTSPOT_EPOCH_H

#include "process/process.h"

/* One counter in the JVM. Times are CLOCK_MONOTONIC, like the samples'. */
struct kc_jvm_epoch {
	/*
	 * The counter's address in the JVM. 0 if this JVM has no such counter,
	 * and then no increment is ever seen.
	 */
	u64 counter;
	/*
	 * 1 if the JVM increments the counter twice before it frees something
	 * that was in use, so that a single increment is harmless. Otherwise 0.
	 */
	u32 grace;

	u32 count;
	bool gone;   /* the counter cannot be read: the JVM has exited */
	u64 stepped; /* when an increment was last noticed, or 0 */
	/*
	 * The time of the oldest sample for which a read of the JVM's memory
	 * still shows what was there at the sample.
	 */
	u64 since;

	u32 reviewed_count;
	u64 next_review;
};

/*
 * Reads the counter's first value. The caller has set @epoch->counter and
 * @epoch->grace, and zeroed the rest.
 */
void kc_jvm_epoch_start(struct kc_jvm_epoch *epoch, struct kc_process *process);

/*
 * Reads the counter and updates @epoch->since. Call this after reading the
 * JVM's memory, to learn for which samples those reads are valid.
 */
void kc_jvm_epoch_poll(struct kc_jvm_epoch *epoch, struct kc_process *process);

/*
 * Moves @epoch->since back to @time. Call this when other evidence shows that
 * nothing was freed from @time on.
 */
static inline void kc_jvm_epoch_prove(struct kc_jvm_epoch *epoch, u64 time)
{
	if (epoch->gone || time >= epoch->since)
		return;
	epoch->since = time;
	epoch->next_review = time;
}

/*
 * Returns the time of the oldest sample to trust: @epoch->since once a poll has
 * seen an increment, and until then 0, which trusts all samples. The JVM may
 * have freed something before the counter was first read, but that risk is
 * accepted, or all earlier samples would lose their method names.
 */
static inline u64 kc_jvm_epoch_stable_since(const struct kc_jvm_epoch *epoch)
{
	return epoch->stepped ? epoch->since : 0;
}

/*
 * Whether the caller must revalidate what it has cached. @now is the time of
 * the current sample. True once after an increment, and once more when the
 * samples from before the increment have been processed. The second time is
 * needed because freed memory looks valid until it is overwritten, so those
 * samples may have put freed classes or code back into the cache.
 */
static inline bool kc_jvm_epoch_turns(struct kc_jvm_epoch *epoch, u64 now)
{
	if (likely(epoch->count == epoch->reviewed_count &&
		   now < epoch->next_review))
		return false;
	epoch->reviewed_count = epoch->count;
	epoch->next_review = now < epoch->since ? epoch->since : UINT64_MAX;
	return true;
}

#endif
