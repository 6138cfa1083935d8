// SPDX-License-Identifier: GPL-2.0-only
/*
 * Services for the language runtimes of runtime.h: notes, which the user sees
 * in the summary of a profile's quality; new samples of blocked threads; and
 * side reads, the small ranges of memory that each sample of a thread copies
 * besides its stack.
 */
#include "runtime/host.h"

#include <stdarg.h>
#include <stdio.h>

#define MAX_NOTE_BYTES 512

void kc_runtime_note(const struct kc_runtime *runtime, const char *remedy,
		     const char *format, ...)
{
	struct kc_runtime_host *host = runtime->set->env.host;
	char text[MAX_NOTE_BYTES];
	va_list args;

	va_start(args, format);
	vsnprintf(text, sizeof(text), format, args);
	va_end(args);
	host->note(host, text, remedy);
}

void kc_add_side_read(struct kc_thread_spec *spec, u64 address, u64 length)
{
	for (size_t i = 0; i < KC_MAX_SIDE_READS; i++) {
		struct kc_user_range *side = &spec->side[i];
		u64 start = side->length ? min(side->address, address) :
					   address;
		u64 end = max(side->address + side->length, address + length);

		if (end - start <= KC_MAX_SIDE_BYTES) {
			*side = (struct kc_user_range){ start, end - start };
			return;
		}
	}
}

void kc_runtime_update_side_reads(const struct kc_runtime *runtime, u32 tid)
{
	struct kc_thread_spec spec = { .tid = tid,
				       .flags = KC_THREAD_SIDE_READS };
	struct kc_runtime_host *host = runtime->set->env.host;

	kc_for_each_runtime(each, runtime->set)
		if (each->ops->side_reads)
			each->ops->side_reads(each, tid, &spec);
	/*
	 * This fails when kcollect replays samples from a file, which does no
	 * harm: the recorded samples already contain the side reads.
	 */
	host->set_thread(host, &spec);
}

void kc_resample_if_blocked(struct kc_runtime_host *host,
			    const struct kc_sample_view *sample)
{
	struct kc_thread_spec spec = { .tid = sample->head->tid,
				       .flags = KC_THREAD_LOOK };

	if (sample->wait && kc_wait_is_ongoing(sample->wait))
		host->set_thread(host, &spec);
}
