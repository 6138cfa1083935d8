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
 * CLOCK_MONOTONIC times, which are compared with a sample's timestamp: when the
 * JVM's counters are next polled (@next_poll), when the whole cache is next
 * cleared (@next_clear), when the cached code was last marked for revalidation
 * (@last_tick), and when @replaced last changed (@last_change).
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
 * Call this when unwinding has failed. It polls the JVM's counters at once. It
 * then marks the cached code for revalidation if the counters have changed, or
 * if the code has not been marked in the last few milliseconds. Returns true if
 * it marked the code, in which case a second try at unwinding might succeed.
 */
bool kc_jvm_recheck(struct kc_jvm_freshness *freshness,
		    struct kc_jvm_cache *cache, u64 now);

#endif
