// SPDX-License-Identifier: GPL-2.0-only
/*
 * Labels samples with their cgroup, container, pod and interrupt context, and
 * with labels from the profiled program's runtime, such as Go's pprof labels or
 * the name of a Java virtual thread.
 */
#include "pipeline/labels.h"

#include "base/reader.h"
#include "process/pod.h"
#include "profile/attributes.h"

static u32 with_pod_names(struct kc_profile *profile, u32 set,
			  const struct kc_cgroup_record *record)
{
	static const char *const keys[] = { KC_NAMESPACE, KC_POD,
					    KC_CONTAINER_NAME };
	const char *text = record->path;

	for (size_t i = 0; i < ARRAY_SIZE(keys); i++) {
		text = kc_record_second_text(text);
		if (*text)
			set = kc_with_text(profile, set, keys[i], text);
	}
	return set;
}

void kc_labels_take_cgroup(struct kc_labels *labels,
			   const struct kc_cgroup_record *record)
{
	char *container __autofree = kc_container_of_cgroup(record->path);
	u32 set = kc_with_text(labels->profile, 0, KC_CGROUP, record->path);

	if (container)
		set = kc_with_text(labels->profile, set, KC_CONTAINER,
				   container);
	if (record->header.flags & KC_CGROUP_IN_POD)
		set = with_pod_names(labels->profile, set, record);
	free(kc_map_put(&labels->cgroups, record->key,
			kc_memdup(&set, sizeof(set))));
}

void kc_labels_inherit(struct kc_labels *labels, u32 pid, u32 parent)
{
	const u32 *set = kc_map_get(&labels->cgroups, kc_cgroup_key(0, parent));

	if (set)
		free(kc_map_put(&labels->cgroups, kc_cgroup_key(0, pid),
				kc_memdup(set, sizeof(*set))));
}

void kc_labels_forget_process(struct kc_labels *labels, u32 pid)
{
	free(kc_map_remove(&labels->cgroups, kc_cgroup_key(0, pid)));
	free(kc_map_remove(&labels->cgroups, kc_process_cgroup_key(pid)));
}

u32 kc_labels_of_process(const struct kc_labels *labels, u32 pid)
{
	const u32 *set =
		kc_map_get(&labels->cgroups, kc_process_cgroup_key(pid));

	return set ? *set : 0;
}

u32 kc_labels_add(struct kc_frame_table *frames, u32 set,
		  const struct kc_buffer *pairs)
{
	struct kc_profile *profile = frames->profile;
	struct kc_reader in = kc_reader_over(pairs->bytes, pairs->size);
	size_t known = profile->attributes.count;

	/*
	 * A program may give each request a label of its own, so labels count
	 * towards the limit on the memory for names in @frames
	 * (symbolize/frame_table.h).
	 */
	while (in.left && kc_frame_table_has_room(frames)) {
		const char *key = kc_read_string(&in, in.left);
		const char *value = kc_read_string(&in, in.left);

		if (!key || !value)
			break;
		set = kc_with_label(profile, set, key, value);
	}
	if (profile->attributes.count > known)
		frames->name_bytes +=
			pairs->size +
			(profile->attributes.count - known) *
				sizeof(*profile->attributes.items);
	return set;
}

void kc_labels_apply(struct kc_labels *labels, struct kc_unwound_sample *sample)
{
	static const char *const contexts[] = {
		[KC_CONTEXT_SOFTIRQ] = "softirq",
		[KC_CONTEXT_HARDIRQ] = "hardirq",
		[KC_CONTEXT_NMI] = "nmi",
	};
	const struct kc_sample *head = sample->view.head;
	const u32 *cgroup = kc_map_get(&labels->cgroups,
				       kc_cgroup_key(head->cgroup, head->pid));
	u32 set = cgroup ? *cgroup : 0;

	labels->pairs.size = 0;
	if (sample->view.regs)
		kc_runtimes_labels(sample->runtimes, &sample->view,
				   &labels->pairs);
	if (labels->pairs.size)
		set = kc_labels_add(labels->frames, set, &labels->pairs);
	sample->cgroup_labels = set;
	if (head->context < ARRAY_SIZE(contexts) && contexts[head->context])
		set = kc_with_text(labels->profile, set, KC_CONTEXT,
				   contexts[head->context]);
	sample->row.key.attributes = set;
}

void kc_labels_translate(struct kc_labels *labels, struct kc_merge *carry)
{
	u32 *set;

	kc_map_for_each(set, &labels->cgroups)
		*set = kc_merge_attributes(carry, *set);
}

void kc_labels_free(struct kc_labels *labels)
{
	kc_map_free(&labels->cgroups, free);
	kc_buffer_free(&labels->pairs);
}
