// SPDX-License-Identifier: GPL-2.0-only
/*
 * Splits a profile into uploads: pprof files of one event each, small enough
 * for a Pyroscope server to accept. The profile is read as totals (struct
 * kc_total), each the sum of the samples that share a stack, thread and
 * attributes.
 */
#include "daemon/upload.h"

#include <ctype.h>

#include "base/clock.h"
#include "base/reader.h"
#include "base/text.h"
#include "format/format.h"
#include "format/pprof/pprof.h"
#include "profile/attributes.h"
#include "profile/memory.h"
#include "profile/merge.h"
#include "profile/waits.h"

/*
 * These keep an upload within Pyroscope's default limits. The server accepts
 * bursts of 2 MB, uncompressed, and silently drops the leaf end of a stack that
 * is deeper than MAX_DEPTH.
 */
#define MAX_SAMPLES 16000
#define MAX_PLAIN_BYTES 1500000
#define MAX_DEPTH 1000
#define MAX_LABEL_BYTES 2048
/*
 * With more --label options than this, samples are not labelled with their
 * Kubernetes namespace, pod and container name. Those three could take the
 * profile over the server's limit of 30 labels, and the server would refuse it.
 */
#define MAX_LABELS_BESIDE_POD 17

struct splitter {
	struct kc_uploads *uploads;
	struct kc_profile *from;
	bool threads, pod_names;
	u32 event;
	KC_VEC(const struct kc_total *) totals; /* those of @event */
	/*
	 * The next upload has @count of @totals, from index @first, with stacks
	 * of at most @depth frames.
	 */
	size_t first, count, depth;
};

/*
 * The server files a profile under CPU, memory, mutex, block or goroutines if
 * one of the profile's pprof sample types contains "cpu" or one of @words, in
 * lower case. @type names an event that belongs to none of those groups, so
 * alter any such word in it.
 */
static void disguise_group_words(char *type)
{
	static const char *const words[] = { "alloc_", "inuse_",     "mutex_",
					     "block_", "goroutines", NULL };

	for (char *at = type; *at; at++) {
		if (kc_starts_with(at, "cpu"))
			at[2] = 'x';
		if (kc_after_prefix(at, words))
			*at = toupper(*at);
	}
}

static char *type_name(const char *event)
{
	char *name;

	if (!strcmp(event, "cpu"))
		return kc_strdup(event);
	if (!strcmp(event, "offcpu"))
		return kc_strdup("waiting");
	/*
	 * If this event kept the name "nativemem", the pprof writer would give
	 * it the sample types "alloc_*", which the server would mix with Java
	 * allocations.
	 */
	if (!strcmp(event, KC_NATIVEMEM))
		return kc_strdup("native_alloc");
	if (!strcmp(event, KC_ALLOC))
		return kc_strdup(event);
	/*
	 * The pprof writer derives the sample type NAME_samples from the name,
	 * and the added "_" can complete a word such as "block_". So append a
	 * "_" for disguise_group_words() to see, and remove it afterwards.
	 */
	name = kc_asprintf("%s_", event);
	for (char *at = name; *at; at++)
		if (!isalnum((u8)*at))
			*at = '_';
	disguise_group_words(name);
	name[strlen(name) - 1] = '\0';
	return name;
}

/*
 * Copies the stack @id from @merge->from to @merge->to, and returns its id
 * there. Of a stack deeper than @most frames, the leaf end is kept. @frames
 * caches the new id of each frame by its old id, and has 0 for those not yet
 * copied.
 */
static u32 copy_stack(struct kc_merge *merge, u32 *frames, u32 id, size_t most)
{
	const struct kc_profile *from = merge->from;
	u32 path[MAX_DEPTH], stack = 0;
	size_t depth = 0;

	for (; id && depth < most; id = from->stacks.items[id].parent) {
		u32 frame = from->stacks.items[id].frame;

		if (!frames[frame]) {
			struct kc_frame copy = kc_merge_translate(
				merge, &from->frames.items[frame]);

			frames[frame] = kc_intern_frame(merge->to, &copy);
		}
		path[depth++] = frames[frame];
	}
	if (id && depth)
		path[depth - 1] = kc_intern_marker(merge->to, KC_TRUNCATED);
	while (depth)
		stack = kc_intern_stack(merge->to, stack, path[--depth]);
	return stack;
}

static const char *as_label(const struct kc_profile *profile, u32 string)
{
	const char *text = kc_string(profile, string);

	return strlen(text) > MAX_LABEL_BYTES ? "[too long]" : text;
}

/*
 * Copies the thread and the attributes of @old to @key, where they become pprof
 * labels. Each distinct value of a label makes another time series on the
 * server, so only a few attributes are copied.
 */
static void copy_labels(const struct splitter *splitter, struct kc_profile *to,
			const struct kc_sample_key *old,
			struct kc_sample_key *key)
{
	static const char *const keys[] = { KC_CONTAINER, KC_STATE,
					    KC_NAMESPACE, KC_POD,
					    KC_CONTAINER_NAME };
	size_t count = ARRAY_SIZE(keys) - (splitter->pod_names ? 0 : 3);
	const struct kc_profile *from = splitter->from;
	const struct kc_profile_thread *thread =
		kc_thread_row(from, old->thread);

	key->thread = kc_intern_thread(
		to, 0, 0,
		splitter->threads ? as_label(from, thread->name) : NULL,
		as_label(from, thread->process));
	for (size_t i = 0; i < count; i++) {
		const struct kc_profile_attribute *found = kc_find_attribute(
			from, old->attributes, keys[i], KC_VALUE_STRING);

		if (found)
			key->attributes =
				kc_with_text(to, key->attributes, keys[i],
					     as_label(from, found->value));
	}
}

static struct kc_profile *copy_part(const struct splitter *splitter)
{
	struct kc_profile *from = splitter->from, *to = kc_profile_create(0);
	const struct kc_profile_event *event =
		&from->events.items[splitter->event];
	char *name __autofree = type_name(kc_string(from, event->name));
	u32 *frames __autofree = kc_calloc(from->frames.count, sizeof(u32));
	struct kc_merge merge = { .from = from, .to = to };

	kc_intern_event(to, name, event->unit, event->tally, event->period);
	/*
	 * Give each upload a different start time, or the server would drop the
	 * upload as a duplicate.
	 */
	to->meta.start_epoch = from->meta.start_epoch +
			       splitter->uploads->count * NSEC_PER_MSEC;
	to->meta.duration = from->meta.duration;
	for (size_t i = 0; i < splitter->count; i++) {
		const struct kc_total *total =
			splitter->totals.items[splitter->first + i];
		struct kc_sample_key key = {
			.stack = copy_stack(&merge, frames, total->key.stack,
					    splitter->depth),
		};

		copy_labels(splitter, to, &total->key, &key);
		/*
		 * For a heap event, the count is a number of objects that is
		 * estimated from their sizes. Compute it here, since the sizes
		 * are not copied.
		 */
		kc_profile_add_total(
			to, &key,
			(struct kc_cost){ kc_pprof_count(from, total),
					  total->cost.weight });
	}
	return to;
}

static struct kc_upload pack(const struct splitter *splitter)
{
	struct kc_profile *part __autoprofile = copy_part(splitter);
	struct kc_sink sink = { .fd = -1 };
	const char *type = kc_event_name(part, 0);
	/*
	 * The server treats the sample type "samples" as CPU time, unless the
	 * type "wall" is there too. So events other than "cpu" and "wall" use
	 * the sample type EVENT_samples for their counts.
	 */
	struct kc_write_options options = {
		.named_counts = strcmp(type, "cpu") != 0 &&
				strcmp(type, "wall") != 0,
	};
	struct kc_reader trailer;

	kc_format_pprof.write(&sink, part, &options);
	/* A pprof file is gzipped, and so ends with its uncompressed size. */
	trailer = kc_reader_over(sink.buffer.bytes + sink.buffer.size -
					 sizeof(u32),
				 sizeof(u32));
	return (struct kc_upload){ .body = sink.buffer,
				   .plain_bytes = kc_read_u32(&trailer),
				   .start_epoch = part->meta.start_epoch,
				   .duration = part->meta.duration };
}

/*
 * Halves the upload until it fits, since one that is too large would exceed the
 * server's rate limit at every attempt.
 */
static struct kc_upload pack_what_fits(struct splitter *splitter)
{
	splitter->depth = MAX_DEPTH;
	for (;;) {
		struct kc_upload upload = pack(splitter);

		if (upload.plain_bytes <= MAX_PLAIN_BYTES ||
		    splitter->depth == 1)
			return upload;
		kc_buffer_free(&upload.body);
		if (splitter->count > 1)
			splitter->count /= 2;
		else
			splitter->depth /= 2;
	}
}

static void split_event(struct splitter *splitter)
{
	size_t wanted = MAX_SAMPLES;

	for (splitter->first = 0; splitter->first < splitter->totals.count;
	     splitter->first += splitter->count) {
		struct kc_upload upload;

		splitter->count =
			min(wanted, splitter->totals.count - splitter->first);
		upload = pack_what_fits(splitter);
		*kc_vec_add(splitter->uploads) = upload;
		wanted = upload.plain_bytes > MAX_PLAIN_BYTES / 2 ?
				 splitter->count :
				 MAX_SAMPLES;
	}
}

void kc_uploads_split(struct kc_uploads *uploads, struct kc_profile *profile,
		      bool threads, size_t labels)
{
	struct splitter splitter = {
		.uploads = uploads,
		.from = profile,
		.threads = threads,
		.pod_names = labels <= MAX_LABELS_BESIDE_POD,
	};

	for (; splitter.event < profile->events.count; splitter.event++) {
		if (kc_is_side_event(profile, splitter.event))
			continue;
		splitter.totals.count = 0;
		kc_vec_for_each(total, &profile->totals)
			if (total->key.event == splitter.event)
				*kc_vec_add(&splitter.totals) = total;
		split_event(&splitter);
	}
	kc_vec_free(&splitter.totals);
}

void kc_uploads_free(struct kc_uploads *uploads)
{
	kc_vec_for_each(upload, uploads)
		kc_buffer_free(&upload->body);
	kc_vec_free(uploads);
}
