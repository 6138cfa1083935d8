/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Decides when what is cached about a JVM must be checked or dropped. The JVM
 * announces no changes, and each check costs a system call.
 *
 * Two of the JVM's counters (see epoch.h) are polled for each batch of samples:
 * one for unloaded classes, and one for freed code. No counter covers stubs and
 * redefined classes, so each CodeBlob in use is also checked periodically, and
 * whenever unwinding a sample fails. The periodic checks are more frequent if
 * the JVM has recently replaced code.
 */
#ifndef KC_RUNTIME_HOTSPOT_FRESHNESS_H
#define KC_RUNTIME_HOTSPOT_FRESHNESS_H

#include "runtime/hotspot/pc_cache.h"

/*
 * @replaced is the last value seen of kc_jvm_code.replaced, the count of cached
 * CodeBlobs that were found replaced or freed. The other members are
 * CLOCK_MONOTONIC times, like the samples'.
 */
struct kc_jvm_freshness {
	u64 replaced;
	u64 next_poll, next_clear, last_tick, last_change;
};

void kc_jvm_freshness_init(struct kc_jvm_freshness *freshness,
			   struct kc_jvm_cache *cache,
			   struct kc_mapping *libjvm, u64 now);

/*
 * Polls the JVM's counters if that is due, and drops or marks for revalidation
 * whatever in @cache may be stale. Call this before unwinding each sample.
 */
void kc_jvm_refresh(struct kc_jvm_freshness *freshness,
		    struct kc_jvm_cache *cache,
		    const struct kc_sample_view *sample);

/*
 * Polls the JVM's counters now, and marks the cached code for revalidation,
 * unless that was done very recently and the counters show no change. Returns
 * true if the code was marked, so that unwinding which has failed might succeed
 * at a second try.
 */
bool kc_jvm_recheck(struct kc_jvm_freshness *freshness,
		    struct kc_jvm_cache *cache, u64 now);

#endif
