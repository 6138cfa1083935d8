// SPDX-License-Identifier: GPL-2.0-only
/*
 * Looks up and formats attributes, the key-value pairs that a sample carries.
 * Also implements --frames, which shows attributes as extra stack frames.
 */
#include "profile/attributes.h"

#include "base/text.h"
#include "profile/memory.h"
#include "profile/sprint.h"
#include "profile/syscalls.h"

/*
 * The keys that kcollect reserves for its own attributes and for the labels in
 * its pprof files. kc_with_label() renames a program's label that has one of
 * these keys.
 */
static const char *const own_keys[] = {
	"thread",
	"tid",
	KC_PROCESS,
	KC_PID,
	KC_CONTEXT,
	KC_CGROUP,
	KC_CONTAINER,
	KC_NAMESPACE,
	KC_POD,
	KC_CONTAINER_NAME,
	KC_SIZE,
	KC_CLASS,
	KC_TLAB,
	KC_UNFREED,
	KC_SYSCALL,
	KC_ERRNO,
	KC_ZERO,
	KC_TRANSFERRED,
	KC_STATE,
	KC_WAIT_REASON,
	KC_WAKER,
	KC_WAKER_CONTEXT,
	KC_WAKER_STACK,
	KC_OBJECT,
	KC_OBJECT_KIND,
	KC_DEVICE,
	KC_AWAITS_REPLY,
	KC_SAME_CALL,
	KC_ON_LOCK,
	KC_HINT,
	KC_SLOW,
	KC_GAP_SLEPT,
	KC_GAP_READS,
	KC_GAP_WRITES,
	KC_PAUSE_KIND,
	KC_TIME_TO_SAFEPOINT,
	KC_VM_OPERATION,
	KC_PAUSE_LENGTH,
	KC_LOCK,
	KC_LOCK_CLASS,
	KC_LOCK_KIND,
	KC_HOLDER,
	KC_HOLDER_SOURCE,
	KC_HOLDER_STACK,
	KC_HOLDER_STATE,
	KC_RELEASE_STACK,
	KC_NO_DESCRIPTORS,
};

static bool is_own_key(const char *key)
{
	for (size_t i = 0; i < ARRAY_SIZE(own_keys); i++)
		if (*key == *own_keys[i] && !strcmp(key, own_keys[i]))
			return true;
	return false;
}

u32 kc_with_label(struct kc_profile *profile, u32 set, const char *key,
		  const char *value)
{
	char *renamed __autofree =
		is_own_key(key) ? kc_asprintf("label.%s", key) : NULL;

	return kc_with_text(profile, set, renamed ?: key, value);
}

u64 kc_attribute_value(const struct kc_profile *profile, u32 set,
		       const char *key, enum kc_value_type type)
{
	const struct kc_profile_attribute *attribute =
		kc_find_attribute(profile, set, key, type);

	return attribute ? attribute->value : 0;
}

const char *kc_attribute_text(const struct kc_profile *profile, u32 set,
			      const char *key)
{
	return kc_string(profile, kc_attribute_value(profile, set, key,
						     KC_VALUE_STRING));
}

bool kc_is_parked(const struct kc_profile *profile, u32 set)
{
	return !strcmp(kc_attribute_text(profile, set, KC_STATE),
		       KC_STATE_PARKED);
}

bool kc_has_waits(const struct kc_profile *profile)
{
	kc_vec_for_each(attribute, &profile->attributes) {
		const char *key = kc_string(profile, attribute->key);

		if (!strcmp(key, KC_STATE) || !strcmp(key, KC_LOCK_KIND))
			return true;
	}
	return false;
}

bool kc_event_has_leaks(const struct kc_profile *profile, u32 event)
{
	kc_vec_for_each(count, &profile->counts)
		if (count->event == event &&
		    !strcmp(kc_string(profile, count->subject), KC_BLOCKS))
			return true;
	kc_vec_for_each(total, &profile->totals)
		if (total->key.event == event &&
		    kc_attribute_value(profile, total->key.attributes,
				       KC_UNFREED, KC_VALUE_NUMBER))
			return true;
	return false;
}

void kc_sprint_pool_or_thread(struct kc_buffer *out,
			      const struct kc_profile *profile, u32 thread,
			      bool by_thread)
{
	u32 name = kc_thread_row(profile, thread)->name;

	if (name && !by_thread)
		kc_sprint_pool(out, kc_string(profile, name));
	else if (thread)
		kc_sprint_thread(out, profile, thread);
}

void kc_sprint_thread_attribute(struct kc_buffer *out,
				const struct kc_profile *profile, u32 set,
				const char *key, bool by_thread)
{
	/* In a profile read from pprof, the thread is text: "[NAME tid=N]". */
	const char *text = kc_attribute_text(profile, set, key);
	const char *tid = strstr(text, " tid=");

	if (!by_thread && *text == '[' && tid && tid > text + 1) {
		char *name __autofree = kc_strndup(text + 1, tid - text - 1);

		kc_sprint_pool(out, name);
	} else if (*text) {
		kc_buffer_add_text(out, text);
	} else {
		kc_sprint_pool_or_thread(out, profile,
					 kc_attribute_value(profile, set, key,
							    KC_VALUE_THREAD),
					 by_thread);
	}
}

/*
 * Kernel functions that show what caused an interrupt. The innermost match in a
 * stack wins. If @name is NULL, the interrupt is named after the handler that
 * the matching function called.
 */
static const struct {
	const char *prefix, *name;
} interrupts[] = {
	{ "hrtimer_wakeup", "timer" },
	{ "hrtimer_interrupt", "timer" },
	{ "__hrtimer_run_queues", "timer" },
	{ "process_timeout", "timer" },
	{ "call_timer_fn", "timer" },
	{ "run_timer_softirq", "timer" },
	{ "net_rx_action", "network" },
	{ "net_tx_action", "network" },
	{ "blk_update_request", "disk" },
	{ "blk_mq_end_request", "disk" },
	{ "blk_done_softirq", "disk" },
	{ "__handle_irq_event_percpu", NULL },
	{ "tasklet_action", NULL },
	{ "handle_softirqs", NULL },
	{ "__do_softirq", NULL },
	{ "__softirqentry_text_start", NULL },
};

void kc_sprint_interrupt(struct kc_buffer *out,
			 const struct kc_profile *profile, u32 stack,
			 const char *context)
{
	const char *callee = "";

	for (; stack; stack = profile->stacks.items[stack].parent) {
		const struct kc_frame *frame = kc_leaf_frame(profile, stack);
		const char *name = kc_function_name(profile, frame);

		for (size_t i = 0; i < ARRAY_SIZE(interrupts); i++) {
			if (!kc_starts_with(name, interrupts[i].prefix))
				continue;
			name = interrupts[i].name ?: callee;
			kc_buffer_add_text(out, *name ? name : context);
			return;
		}
		/*
		 * Frames beyond the interrupt's entry are the interrupted code.
		 */
		if (kc_starts_with(name, "asm_") ||
		    kc_starts_with(name, "el1h_64_irq"))
			break;
		callee = name;
	}
	kc_buffer_add_text(out, context);
}

struct framer {
	struct kc_profile *profile;
	bool by_thread;
	u32 thread; /* the thread of the stack that is being extended */
	struct kc_buffer value;
};

static void sprint_text(struct framer *framer, u32 set, const char *key)
{
	kc_buffer_add_text(&framer->value,
			   kc_attribute_text(framer->profile, set, key));
}

static void sprint_waker(struct framer *framer, u32 set, const char *key)
{
	const struct kc_profile *profile = framer->profile;
	const char *context = kc_attribute_text(profile, set, KC_WAKER_CONTEXT);

	if (*context)
		kc_sprint_interrupt(&framer->value, profile,
				    kc_attribute_value(profile, set,
						       KC_WAKER_STACK,
						       KC_VALUE_STACK),
				    context);
	else
		kc_sprint_thread_attribute(&framer->value, profile, set, key,
					   framer->by_thread);
}

static void sprint_lock(struct framer *framer, u32 set, const char *key)
{
	u64 address =
		kc_attribute_value(framer->profile, set, key, KC_VALUE_NUMBER);

	sprint_text(framer, set, KC_LOCK_CLASS);
	if (!framer->value.size)
		sprint_text(framer, set, KC_LOCK_KIND);
	if (address)
		kc_buffer_printf(&framer->value, "%s0x%llx",
				 framer->value.size ? " " : "", address);
}

static void sprint_holder(struct framer *framer, u32 set, const char *key)
{
	const char *source =
		kc_attribute_text(framer->profile, set, KC_HOLDER_SOURCE);

	kc_sprint_thread_attribute(&framer->value, framer->profile, set, key,
				   framer->by_thread);
	if (!framer->value.size)
		kc_buffer_add_text(&framer->value, source);
	else if (!strcmp(source, KC_HOLDER_INFERRED))
		kc_buffer_printf(&framer->value, " (%s)", source);
}

static void sprint_process(struct framer *framer, u32 set, const char *key)
{
	const struct kc_profile *profile = framer->profile;

	kc_buffer_add_text(
		&framer->value,
		kc_string(profile,
			  kc_thread_row(profile, framer->thread)->process));
}

static void sprint_labels(struct framer *framer, u32 set, const char *key)
{
	const struct kc_profile *profile = framer->profile;

	for (; set; set = profile->attributes.items[set].rest) {
		const struct kc_profile_attribute *label =
			&profile->attributes.items[set];
		const char *name = kc_string(profile, label->key);

		if (label->type == KC_VALUE_STRING && !is_own_key(name))
			kc_buffer_printf(&framer->value, "%s%s=%s",
					 framer->value.size ? ", " : "", name,
					 kc_string(profile, label->value));
	}
}

/*
 * The attributes that --frames accepts. If @sprint is NULL, the attribute's
 * value is a stack, whose frames are all added. Frames are added at the leaf,
 * unless @at_root is set.
 */
static const struct {
	const char *key;
	void (*sprint)(struct framer *framer, u32 set, const char *key);
	bool at_root;
} framed[KC_FRAMING_KEYS] = {
	{ KC_STATE, sprint_text, false },
	{ KC_WAKER, sprint_waker, false },
	{ KC_WAKER_STACK, NULL, false },
	{ KC_LOCK, sprint_lock, false },
	{ KC_HOLDER, sprint_holder, false },
	{ KC_HOLDER_STACK, NULL, false },
	{ KC_RELEASE_STACK, NULL, false },
	{ KC_CONTEXT, sprint_text, false },
	{ KC_ERRNO, sprint_text, false },
	{ KC_SYSCALL, sprint_text, false },
	{ KC_OBJECT, sprint_text, false },
	{ KC_DEVICE, sprint_text, false },
	{ KC_PINNED, sprint_text, false },
	{ KC_PROCESS, sprint_process, true },
	{ KC_CGROUP, sprint_text, true },
	{ KC_CONTAINER, sprint_text, true },
	{ KC_NAMESPACE, sprint_text, true },
	{ KC_POD, sprint_text, true },
	{ KC_CONTAINER_NAME, sprint_text, true },
	{ "labels", sprint_labels, true },
	{ KC_VIRTUAL_THREAD, sprint_text, true },
};

static int add_key(struct kc_framing *framing, const char *key,
		   struct kc_error *error)
{
	KC_BUFFER(remedy);

	for (size_t i = 0; i < ARRAY_SIZE(framed); i++) {
		kc_buffer_printf(&remedy, "%s %s", i ? "," : "choose from",
				 framed[i].key);
		if (strcmp(key, framed[i].key) != 0)
			continue;
		if (!memchr(framing->keys, i, framing->count))
			framing->keys[framing->count++] = i;
		return 0;
	}
	return kc_fail_usage(error, kc_buffer_text(&remedy),
			     "there are no frames for '%s'", key);
}

int kc_framing_add(struct kc_framing *framing, const char *list,
		   struct kc_error *error)
{
	char *copy __autofree = kc_strdup(list);
	int err = 0;

	for (char *rest = copy; rest && !err;)
		err = add_key(framing, strsep(&rest, ","), error);
	return err;
}

static u32 push_label(struct kc_profile *profile, u32 stack, const char *key,
		      const char *value)
{
	char *name __autofree =
		kc_asprintf("[%s%s%s]", key, *value ? ": " : "", value);

	return kc_push_marker(profile, stack, name);
}

static u32 push_stack(struct kc_profile *profile, u32 stack, u32 other)
{
	KC_VEC(u32) frames = {};

	for (; other; other = profile->stacks.items[other].parent)
		*kc_vec_add(&frames) = profile->stacks.items[other].frame;
	while (frames.count)
		stack = kc_intern_stack(profile, stack,
					frames.items[--frames.count]);
	kc_vec_free(&frames);
	return stack;
}

static void extend(struct framer *framer, struct kc_sample_key *key, u8 choice)
{
	struct kc_profile *profile = framer->profile;
	const char *name = framed[choice].key;
	u32 other = 0;

	framer->value.size = 0;
	framer->thread = key->thread;
	if (framed[choice].sprint)
		framed[choice].sprint(framer, key->attributes, name);
	else
		other = kc_attribute_value(profile, key->attributes, name,
					   KC_VALUE_STACK);
	if (!other && !framer->value.size)
		return;
	if (!key->stack)
		key->stack = kc_push_marker(profile, 0, "[no stack]");
	if (framed[choice].at_root) {
		other = key->stack;
		key->stack = 0;
	}
	key->stack = push_label(profile, key->stack, name,
				kc_buffer_text(&framer->value));
	key->stack = push_stack(profile, key->stack, other);
}

void kc_framing_apply(const struct kc_framing *framing,
		      struct kc_profile *profile, bool by_thread)
{
	struct framer framer = { .profile = profile, .by_thread = by_thread };

	kc_vec_for_each(total, &profile->totals) {
		for (size_t i = 0; i < framing->count; i++)
			if (!framed[framing->keys[i]].at_root)
				extend(&framer, &total->key, framing->keys[i]);
		for (size_t i = framing->count; i--;)
			if (framed[framing->keys[i]].at_root)
				extend(&framer, &total->key, framing->keys[i]);
	}
	kc_buffer_free(&framer.value);
}
