// SPDX-License-Identifier: GPL-2.0-only
/*
 * The text log of "kcollect watch". A stall is a time when a thread was stuck
 * (stall.h). Stalls of one kind with the same callers form a group. The log
 * shows each group's first stall, counts the later ones, and ends with a
 * ranking of the groups.
 */
#include "analysis/offcpu/stall_text.h"

#include "base/text.h"
#include "profile/attributes.h"
#include "profile/sprint.h"
#include "profile/syscalls.h"
#include "report/call_site.h"
#include "report/why/wording.h"

/*
 * A group's stack is printed again after this long, since it may have scrolled
 * out of the user's log.
 */
#define REPRINT_NS (3600 * NSEC_PER_SEC)
#define RANKED_GROUPS 10
#define RANKED_CALLERS 3

struct kc_stall_group {
	size_t number;
	char *summary; /* describes the group in the final ranking */
	u64 ended, total, longest;
	s64 ongoing; /* the stalls that have begun, and not yet ended */

	/*
	 * A repeat is a stall that is only counted, and not printed. These
	 * fields cover the repeats since the last kc_stall_groups_repeats().
	 */
	u64 repeats, longest_repeat, last_start;
	bool has_unprinted_start;
	struct kc_buffer last_thread;
};

/*
 * The parts of a group's output that is_new() keeps from being printed twice:
 * its stack, the line for a stall's end, and each distinct stack of a holder.
 * The holder is the thread that held the awaited lock, or that ended a wait of
 * another kind.
 */
enum part {
	STACK,
	END,
	HOLDER
};

static u64 rounded_ms(u64 ns)
{
	return (ns + NSEC_PER_MSEC / 2) / NSEC_PER_MSEC;
}

static void add_thread(struct kc_buffer *out, const struct kc_profile *profile,
		       u32 id)
{
	const struct kc_profile_thread *thread = &profile->threads.items[id];

	kc_buffer_printf(out, "thread %u (%s)", thread->tid,
			 kc_string(profile, thread->name));
}

/*
 * The outermost frame of @stack that is worth printing. The frames outside it
 * only start the thread. They are the C library's frames or, in a JVM, any
 * frames that are not Java.
 */
static u32 outermost_own(const struct kc_profile *profile, u32 stack)
{
	bool has_managed = false;
	u32 own = 0;

	for (; stack; stack = profile->stacks.items[stack].parent) {
		const struct kc_frame *frame = kc_leaf_frame(profile, stack);

		if (kc_kind_is_kernel(frame->kind))
			continue;
		has_managed |= kc_kind_is_managed(frame->kind);
		if (frame->kind == KC_FRAME_MARKER ||
		    kc_kind_is_managed(frame->kind) ||
		    (!has_managed &&
		     kc_code_rank_of(profile, frame) > KC_SYSTEM_LIBRARY &&
		     strcmp(kc_function_name(profile, frame), "_start") != 0))
			own = stack;
	}
	return own;
}

/*
 * Appends @stack, without the scheduler's frames and those that start a thread.
 */
static void add_stack(const struct kc_stall_format *format, u32 stack)
{
	const struct kc_stack *tree = format->profile->stacks.items;
	u32 first = kc_kernel_call_site_of(format->profile, stack);
	u32 end = tree[outermost_own(format->profile, stack)].parent;

	while (first && tree[stack].frame != first)
		stack = tree[stack].parent;
	for (; stack && stack != end; stack = tree[stack].parent) {
		kc_buffer_add_text(format->out, "      ");
		kc_sprint_leaf(format->out, format->profile, stack,
			       format->lines);
		kc_buffer_add_byte(format->out, '\n');
	}
}

/*
 * Appends, as far as they are known, the system call and the file or socket
 * that the thread waited on, or the cause of a JVM's pause.
 */
static void add_object(struct kc_buffer *out, const struct kc_profile *profile,
		       const struct kc_stall *stall)
{
	const char *call =
		kc_attribute_text(profile, stall->attributes, KC_SYSCALL);
	const char *device =
		kc_attribute_text(profile, stall->attributes, KC_DEVICE);
	const char *object = kc_stall_object(profile, stall);

	if (*object && *call)
		kc_buffer_printf(out, " in %s", call);
	if (*object)
		kc_buffer_printf(out, " %s %s",
				 stall->kind == KC_STALL_PAUSED ? "for" : "on",
				 object);
	if (*device)
		kc_buffer_printf(out, " (%s)", device);
}

static void add_pinning(struct kc_buffer *out, const struct kc_profile *profile,
			u32 set)
{
	const char *name = kc_attribute_text(profile, set, KC_VIRTUAL_THREAD);
	const char *id = kc_attribute_text(profile, set, KC_VIRTUAL_THREAD_ID);

	if (*id && *kc_attribute_text(profile, set, KC_PINNED))
		kc_buffer_printf(
			out, ", with the virtual thread #%s%s%s pinned to it",
			id, *name ? " " : "", name);
}

static void add_lock(struct kc_buffer *out, const struct kc_profile *profile,
		     const struct kc_wait_reason *lock)
{
	kc_buffer_add_text(out, " on lock");
	if (lock->address)
		kc_buffer_printf(out, " %#llx", lock->address);
	kc_buffer_printf(out, " (%s)",
			 lock->class ? kc_string(profile, lock->class) :
				       lock->lock_kind);
}

static void add_what(struct kc_buffer *out, const struct kc_profile *profile,
		     const struct kc_stall *stall)
{
	if (stall->kind == KC_STALL_PAUSED)
		kc_buffer_printf(out, "process %u",
				 profile->threads.items[stall->thread].pid);
	else
		add_thread(out, profile, stall->thread);
	if (stall->reason.kind == KC_WAITS_FOR_LOCK) {
		kc_buffer_printf(out, " %s %llu ms",
				 stall->ongoing ? "has waited" : "waited",
				 rounded_ms(stall->length));
		add_lock(out, profile, &stall->reason);
	} else {
		kc_buffer_printf(out, " %s %s for %llu ms",
				 stall->ongoing ? "has been" : "was",
				 kc_stall_kind_name(stall->kind),
				 rounded_ms(stall->length));
		if (stall->kind == KC_STALL_BUSY)
			kc_buffer_add_text(out, ", with no poll for events");
		else if (stall->kind != KC_STALL_SPINNING)
			kc_buffer_printf(out, " (%s)", stall->state);
	}
	add_object(out, profile, stall);
	add_pinning(out, profile, stall->attributes);
	if (stall->end_unseen)
		kc_buffer_add_text(out, ", or longer: its end was lost");
}

static void add_holder(const struct kc_stall_format *format,
		       const struct kc_stall *stall)
{
	const struct kc_holder *holder = &stall->holder;
	bool on_lock = stall->reason.kind == KC_WAITS_FOR_LOCK;
	struct kc_buffer *out = format->out;

	if (!holder->thread) {
		if (on_lock)
			kc_buffer_add_text(out, "  its holder is unknown\n");
		return;
	}
	kc_buffer_add_text(out, on_lock ? "  held by " : "  woken by ");
	add_thread(out, format->profile, holder->thread);
	if (on_lock && !strcmp(holder->source, KC_HOLDER_INFERRED))
		kc_buffer_add_text(out, ", as inferred from the wake-up");
	if (holder->meanwhile.stack)
		kc_buffer_printf(out, ", which was %s meanwhile in\n",
				 holder->meanwhile.state);
	else
		kc_buffer_add_text(out, ", which was not sampled meanwhile\n");
	add_stack(format, holder->meanwhile.stack);
	if (holder->release_stack)
		kc_buffer_add_text(out, "  and released it in\n");
	add_stack(format, holder->release_stack);
}

static void add_cycle(struct kc_buffer *out, const struct kc_profile *profile,
		      const struct kc_stall *stall)
{
	kc_buffer_add_text(out, "  DEADLOCK: ");
	for (unsigned int i = 0; i < stall->cycle_length; i++) {
		add_thread(out, profile, stall->cycle[i]);
		kc_buffer_add_text(out,
				   i ? ", which waits for " : " waits for ");
	}
	add_thread(out, profile, stall->thread);
	kc_buffer_add_byte(out, '\n');
}

/*
 * Hashes the names of @stack's user frames, or of its kernel frames if it has
 * no user frames. Kernel frames are otherwise left out, since one system call
 * can sleep in several kernel functions. The stack's id would not do as a key:
 * it changes when a method is compiled, and in kc_profile_renew().
 */
static u64 hash_callers(const struct kc_stall_format *format, u32 stack)
{
	const struct kc_profile *profile = format->profile;
	bool has_user = kc_last_call_of(profile, stack);
	KC_BUFFER(names);

	for (; stack; stack = profile->stacks.items[stack].parent) {
		const struct kc_frame *frame = kc_leaf_frame(profile, stack);

		if (!has_user || !kc_kind_is_kernel(frame->kind))
			kc_sprint_frame(&names, profile, frame, format->lines);
	}
	return kc_hash_bytes(kc_buffer_text(&names), names.size);
}

static char *summarize(const struct kc_profile *profile,
		       const struct kc_stall *stall)
{
	KC_BUFFER(text);

	kc_buffer_add_text(&text, kc_stall_kind_name(stall->kind));
	if (stall->reason.kind == KC_WAITS_FOR_LOCK)
		add_lock(&text, profile, &stall->reason);
	add_object(&text, profile, stall);
	if (stall->kind != KC_STALL_PAUSED) {
		kc_buffer_add_text(&text, " in ");
		kc_sprint_callers(&text, profile, stall->stack, RANKED_CALLERS);
	}
	return kc_strdup(kc_buffer_text(&text));
}

/*
 * Finds or creates the group of @stall. A JVM's pauses (KC_STALL_PAUSED) are
 * grouped by their cause, since their stacks vary by chance.
 */
static struct kc_stall_group *group_of(struct kc_stall_groups *groups,
				       const struct kc_stall_format *format,
				       const struct kc_stall *stall)
{
	const char *object = kc_stall_object(format->profile, stall);
	u64 key = kc_hash_mix(stall->kind,
			      stall->kind == KC_STALL_PAUSED ?
				      kc_hash_text(object) :
				      hash_callers(format, stall->stack));
	struct kc_stall_group *group = kc_map_get(&groups->by_stack, key);

	if (group)
		return group;
	group = kc_map_get_or_add(&groups->by_stack, key, sizeof(*group));
	*kc_vec_add(&groups->list) = group;
	group->number = groups->list.count;
	group->summary = summarize(format->profile, stall);
	return group;
}

/*
 * Adds this @part of @group to @groups->printed, and returns true if it was not
 * there yet. @detail tells different holders apart.
 */
static bool is_new(struct kc_stall_groups *groups,
		   const struct kc_stall_group *group, enum part part,
		   u64 detail)
{
	u64 key = kc_hash_mix(kc_hash_mix(kc_hash_u64(group->number), part),
			      detail);

	return !kc_map_put(&groups->printed, key, groups);
}

/*
 * A stall may be reported while it is ongoing, and again when it ends. This is
 * like group_of(), but a later report goes to the group of the first, even if
 * its stack has changed meanwhile. Also updates the group's count of ongoing
 * stalls.
 */
static struct kc_stall_group *track(struct kc_stall_groups *groups,
				    const struct kc_stall_format *format,
				    const struct kc_stall *stall)
{
	const struct kc_profile_thread *thread =
		&format->profile->threads.items[stall->thread];
	u64 key = stall->kind == KC_STALL_PAUSED ?
			  thread->pid :
			  kc_hash_mix(kc_hash_u64(stall->start + stall->kind),
				      thread->tid);
	struct kc_stall_group *group = kc_map_remove(&groups->ongoing, key);

	if (group)
		group->ongoing--;
	/* A pause's cause may be known only at its end. */
	if (!group || stall->kind == KC_STALL_PAUSED)
		group = group_of(groups, format, stall);
	if (stall->ongoing) {
		kc_map_put(&groups->ongoing, key, group);
		group->ongoing++;
	}
	return group;
}

static void count(struct kc_stall_group *group, const struct kc_stall *stall)
{
	group->longest = max(group->longest, stall->length);
	group->ended += !stall->ongoing;
	group->total += stall->ongoing ? 0 : stall->length;
}

static void count_repeat(struct kc_stall_group *group,
			 const struct kc_profile *profile,
			 const struct kc_stall *stall)
{
	group->last_start = stall->start;
	group->last_thread.size = 0;
	add_thread(&group->last_thread, profile, stall->thread);
	group->has_unprinted_start |= stall->ongoing;
	if (stall->ongoing)
		return;
	group->repeats++;
	group->longest_repeat = max(group->longest_repeat, stall->length);
}

void kc_stall_as_text(struct kc_stall_groups *groups,
		      const struct kc_stall_format *format,
		      const struct kc_stall *stall)
{
	struct kc_stall_group *group = track(groups, format, stall);
	bool has_stack, has_end, has_holder;

	if (stall->start > groups->printed_since + REPRINT_NS) {
		kc_map_free(&groups->printed, NULL);
		groups->printed_since = stall->start;
	}
	has_stack = is_new(groups, group, STACK, 0);
	has_end = !stall->ongoing && is_new(groups, group, END, 0);
	has_holder =
		is_new(groups, group, HOLDER,
		       hash_callers(format, stall->holder.meanwhile.stack));
	count(group, stall);
	if (!has_stack && !has_end && !has_holder && !stall->cycle_length) {
		count_repeat(group, format->profile, stall);
		return;
	}

	kc_sprint_clock(format->out, format->meta, stall->start);
	kc_buffer_printf(format->out, " #%zu ", group->number);
	add_what(format->out, format->profile, stall);
	kc_buffer_add_byte(format->out, '\n');
	if (stall->cycle_length)
		add_cycle(format->out, format->profile, stall);
	if (has_stack)
		add_stack(format, stall->stack);
	if (has_holder)
		add_holder(format, stall);
}

void kc_stall_groups_repeats(struct kc_stall_groups *groups,
			     struct kc_buffer *out, const struct kc_meta *meta)
{
	kc_vec_for_each(each, &groups->list) {
		struct kc_stall_group *group = *each;
		bool goes_on = group->has_unprinted_start && group->ongoing;

		group->has_unprinted_start = false;
		if (!group->repeats && !goes_on)
			continue;
		kc_sprint_clock(out, meta, group->last_start);
		if (group->repeats)
			kc_buffer_printf(
				out,
				" %llu more like #%zu ended, after up to %llu ms%s",
				group->repeats, group->number,
				rounded_ms(group->longest_repeat),
				goes_on ? ", and" : "");
		if (goes_on)
			kc_buffer_printf(out, " %lld like #%zu %s on",
					 group->ongoing, group->number,
					 group->ongoing > 1 ? "go" : "goes");
		kc_buffer_printf(out, "; the last in %s\n",
				 kc_buffer_text(&group->last_thread));
		group->repeats = 0;
		group->longest_repeat = 0;
	}
}

/*
 * Orders groups by the total length of their ended stalls, largest first. A
 * group whose stalls are all still ongoing has a total of 0, but sorts first.
 */
static int most_costly_first(const void *a, const void *b)
{
	const struct kc_stall_group *left = *(struct kc_stall_group *const *)a;
	const struct kc_stall_group *right = *(struct kc_stall_group *const *)b;

	return kc_compare(right->total ?: UINT64_MAX, left->total ?: UINT64_MAX) ?:
		       kc_compare(left->number, right->number);
}

void kc_stall_groups_ranking(struct kc_stall_groups *groups,
			     struct kc_buffer *out)
{
	size_t rows = min(groups->list.count, (size_t)RANKED_GROUPS);

	if (!rows)
		return;
	kc_vec_sort(&groups->list, most_costly_first);
	kc_buffer_printf(out, "\n%5s %7s %7s %9s %11s  %s\n", "stall", "ended",
			 "ongoing", "total ms", "longest ms", "what");
	for (size_t i = 0; i < rows; i++) {
		const struct kc_stall_group *group = groups->list.items[i];

		kc_buffer_printf(out, "#%-4zu %7llu %7lld %9llu %11llu  %s\n",
				 group->number, group->ended, group->ongoing,
				 rounded_ms(group->total),
				 rounded_ms(group->longest), group->summary);
	}
	if (rows < groups->list.count)
		kc_buffer_printf(out, "(%zu more)\n",
				 groups->list.count - rows);
}

void kc_stall_groups_free(struct kc_stall_groups *groups)
{
	kc_vec_for_each(group, &groups->list) {
		free((*group)->summary);
		kc_buffer_free(&(*group)->last_thread);
	}
	kc_vec_free(&groups->list);
	kc_map_free(&groups->by_stack, free);
	kc_map_free(&groups->ongoing, NULL);
	kc_map_free(&groups->printed, NULL);
}
