// SPDX-License-Identifier: GPL-2.0-only
/*
 * Builds the constant pools of a JFR file. Native and kernel frames follow
 * async-profiler's conventions, which other tools know.
 */
#include "format/jfr/pools.h"

#include <string.h>

#include "profile/language.h"
#include "profile/sprint.h"

#define MODIFIER_NATIVE 0x100
/* No Linux tid exceeds this (PID_MAX_LIMIT). */
#define TID_LIMIT (1U << 22)

/*
 * Starts the entry @key in the pool of @type, and returns the buffer for the
 * entry's fields.
 */
static struct kc_buffer *add_entry(struct jfr_pools *pools, enum jfr_type type,
				   u64 key)
{
	struct jfr_pool *pool = &pools->of[type];

	pool->count++;
	kc_jfr_add_number(&pool->entries, key);
	return &pool->entries;
}

/*
 * Interns @text in @table, and sets @key to its id, which is never JFR's null
 * key, 0. Returns true if @text is new.
 */
static bool find_key(struct kc_strings *table, const char *text, u32 *key)
{
	char *nonempty __autofree = kc_asprintf(":%s", text);
	size_t known = kc_strings_count(table);

	*key = kc_strings_intern(table, nonempty, strlen(nonempty));
	return *key == known;
}

u32 kc_jfr_symbol(struct jfr_pools *pools, const char *text)
{
	u32 key;

	if (find_key(&pools->symbols, text, &key))
		kc_jfr_add_string(add_entry(pools, JFR_SYMBOL, key), text);
	return key;
}

static u32 class_named(struct jfr_pools *pools, const char *name)
{
	u32 key, text = kc_jfr_symbol(pools, name);

	if (find_key(&pools->classes, name, &key))
		kc_jfr_add_fields(add_entry(pools, JFR_CLASS, key), 0, text, 0,
				  0);
	return key;
}

static void use_slashes(char *name)
{
	for (char *at = strchr(name, '.'); at; at = strchr(at, '.'))
		*at = '/';
}

u32 kc_jfr_class(struct jfr_pools *pools, const char *name)
{
	char *internal __autofree = kc_strdup(name);

	use_slashes(internal);
	return *name ? class_named(pools, internal) : 0;
}

/*
 * Turns "pkg.Class.method" into "pkg/Class" in place, and returns the method.
 * Returns NULL if @name has another form.
 */
static const char *split_java_name(char *name)
{
	char *dot = strrchr(name, '.');

	if (!dot || dot == name || !dot[1] || strchr(name, ' '))
		return NULL;
	*dot = '\0';
	use_slashes(name);
	return dot + 1;
}

/*
 * JFR tools need a class for every frame. For a frame that has none, returns a
 * substitute: the name of its binary, language or kind.
 */
static const char *substitute_class(const struct kc_profile *profile,
				    const struct kc_frame *frame)
{
	if (profile->binaries.items[frame->binary].path)
		return kc_binary_name(profile, frame);
	return frame->language && frame->language != KC_LANGUAGE_JAVA ?
		       kc_language_name(frame->language) :
		       kc_kind_name(frame->kind);
}

/*
 * Only Java methods may get JFR's interpreted, compiled and inlined frame
 * types, since readers assume that frames of those types are Java.
 */
static bool is_java_method(const struct kc_frame *frame)
{
	return kc_kind_is_managed(frame->kind) &&
	       frame->language == KC_LANGUAGE_JAVA;
}

static u32 add_method(struct jfr_pools *pools, const struct kc_frame *frame)
{
	const struct kc_profile *profile = pools->profile;
	bool managed = is_java_method(frame);
	u32 key, holder, name, descriptor;
	char *identity __autofree = NULL;
	const char *method;
	KC_BUFFER(text);

	kc_sprint_frame(&text, profile, frame, false);
	method = managed ? split_java_name(kc_buffer_text(&text)) : NULL;
	holder = class_named(pools, method ? kc_buffer_text(&text) :
					     substitute_class(profile, frame));
	name = kc_jfr_symbol(pools, method ?: kc_buffer_text(&text));
	descriptor = kc_jfr_symbol(pools, managed ? "()V" :
					  kc_kind_is_kernel(frame->kind) ?
						    JFR_KERNEL_DESCRIPTOR :
						    JFR_NATIVE_DESCRIPTOR);
	identity = kc_asprintf("%u %u %u", holder, name, descriptor);
	if (find_key(&pools->methods, identity, &key))
		kc_jfr_add_fields(add_entry(pools, JFR_METHOD, key), holder,
				  name, descriptor,
				  managed ? 0 : MODIFIER_NATIVE, false);
	return key;
}

enum frame_type {
	INTERPRETED,
	COMPILED,
	INLINED,
	NATIVE,
	CPP,
	KERNEL,
	C1
};

static const char *const frame_types[] = {
	[INTERPRETED] = "Interpreted",
	[COMPILED] = "JIT compiled",
	[INLINED] = "Inlined",
	[NATIVE] = "Native",
	[CPP] = "C++",
	[KERNEL] = "Kernel",
	[C1] = "C1 compiled",
};

static void add_frame(struct jfr_pools *pools, struct kc_buffer *out, u32 id)
{
	static const enum frame_type types[KC_FRAME_KINDS] = {
		[KC_FRAME_NATIVE] = NATIVE,
		[KC_FRAME_KERNEL] = KERNEL,
		[KC_FRAME_JIT] = COMPILED,
		[KC_FRAME_C1] = C1,
		[KC_FRAME_INTERPRETED] = INTERPRETED,
		[KC_FRAME_INLINED] = INLINED,
		[KC_FRAME_INLINED_NATIVE] = NATIVE,
		[KC_FRAME_STUB] = NATIVE,
		[KC_FRAME_MARKER] = NATIVE,
		[KC_FRAME_INLINED_KERNEL] = KERNEL,
	};
	const struct kc_frame *frame = &pools->profile->frames.items[id];
	bool is_other_language = kc_kind_is_managed(frame->kind) &&
				 !is_java_method(frame);

	if (!pools->frame_methods[id])
		pools->frame_methods[id] = add_method(pools, frame);
	kc_jfr_add_fields(out, pools->frame_methods[id], frame->line, 0,
			  is_other_language ? NATIVE : types[frame->kind]);
}

u64 kc_jfr_stack_trace(struct jfr_pools *pools, u32 stack)
{
	const struct kc_profile *profile = pools->profile;
	const struct kc_stack *stacks = profile->stacks.items;
	struct kc_buffer *out;
	u32 depth = 0, root = 0;

	if (pools->stack_written[stack])
		return stack + 1ULL;
	pools->stack_written[stack] = true;
	for (u32 id = stack; id; id = stacks[id].parent, depth++)
		root = stacks[id].frame;
	out = add_entry(pools, JFR_STACK_TRACE, stack + 1ULL);
	kc_jfr_add_fields(out,
			  kc_is_marker(profile, root, KC_TRUNCATED) ||
				  kc_is_marker(profile, root, KC_BROKEN) ||
				  kc_is_marker(profile, root, KC_LOST),
			  depth);
	for (u32 id = stack; id; id = stacks[id].parent)
		add_frame(pools, out, stacks[id].frame);
	return stack + 1ULL;
}

/*
 * async-profiler's jfrconv shows a thread's key in the pool as its tid. So the
 * key is the tid, unless the tid is invalid or another thread has used it
 * already. In those cases the key is a number above TID_LIMIT.
 */
u32 kc_jfr_thread(struct jfr_pools *pools, u32 thread)
{
	const struct kc_profile *profile = pools->profile;
	u32 id = kc_current_thread(profile, thread);
	const struct kc_profile_thread *row = &profile->threads.items[id];
	u32 *key = &pools->thread_keys[id];
	struct kc_buffer *out;

	if (*key)
		return *key;
	*key = row->tid;
	if (!*key || *key > TID_LIMIT ||
	    kc_map_put(&pools->used_tids, *key, key))
		*key = TID_LIMIT + 1 + id;
	out = add_entry(pools, JFR_THREAD, *key);
	/* Write the name and tid twice: as the OS's, and as Java's. */
	for (int copy = 0; copy < 2; copy++) {
		kc_jfr_add_string(out, kc_string(profile, row->name));
		kc_jfr_add_number(out, row->tid);
	}
	return *key;
}

static const char *const states[] = {
	[JFR_STATE_DEFAULT] = "STATE_DEFAULT",
	[JFR_STATE_RUNNABLE] = "STATE_RUNNABLE",
	[JFR_STATE_SLEEPING] = "STATE_SLEEPING",
};

u32 kc_jfr_attributes(struct jfr_pools *pools, u32 set)
{
	const struct kc_profile *profile = pools->profile;
	const struct kc_profile_attribute *attributes =
		profile->attributes.items;

	for (u32 id = set; id && !pools->set_written[id];
	     id = attributes[id].rest) {
		const char *key = kc_string(profile, attributes[id].key);
		const char *type = kc_jfr_value_type_name(attributes[id].type);
		KC_BUFFER(value);

		pools->set_written[id] = true;
		kc_sprint_value(&value, profile, &attributes[id]);
		kc_jfr_add_fields(add_entry(pools, JFR_ATTRIBUTE, id),
				  kc_jfr_symbol(pools, key),
				  kc_jfr_symbol(pools, kc_buffer_text(&value)),
				  attributes[id].rest,
				  kc_jfr_symbol(pools, type));
	}
	return set;
}

void kc_jfr_pools_begin(struct jfr_pools *pools,
			const struct kc_profile *profile)
{
	*pools = (struct jfr_pools){
		.profile = profile,
		.stack_written = kc_calloc(profile->stacks.count, sizeof(bool)),
		.set_written =
			kc_calloc(profile->attributes.count, sizeof(bool)),
		.frame_methods = kc_calloc(profile->frames.count, sizeof(u32)),
		.thread_keys = kc_calloc(profile->threads.count, sizeof(u32)),
	};
	for (size_t key = 0; key < ARRAY_SIZE(frame_types); key++)
		kc_jfr_add_string(add_entry(pools, JFR_FRAME_TYPE, key),
				  frame_types[key]);
	for (size_t key = JFR_STATE_DEFAULT; key < ARRAY_SIZE(states); key++)
		kc_jfr_add_string(add_entry(pools, JFR_THREAD_STATE, key),
				  states[key]);
}

/*
 * Appends the record that holds the pools. Empty pools are left out, since the
 * JDK rejects them.
 */
static void add_record(struct jfr_pools *pools, struct kc_buffer *out)
{
	size_t count = 0;
	KC_BUFFER(fields);

	for (int type = 0; type < JFR_TYPES; type++)
		count += pools->of[type].count > 0;
	/*
	 * The record's start time, duration, distance to an earlier such record
	 * and flags, and the number of pools.
	 */
	kc_jfr_add_fields(&fields, 0, 0, 0, 1, count);
	for (int type = 0; type < JFR_TYPES; type++) {
		struct jfr_pool *pool = &pools->of[type];

		if (!pool->count)
			continue;
		kc_jfr_add_fields(&fields, type, pool->count);
		kc_buffer_add(&fields, pool->entries.bytes, pool->entries.size);
		kc_buffer_free(&pool->entries);
	}
	kc_jfr_add_record(out, JFR_POOLS, &fields);
}

void kc_jfr_pools_end(struct jfr_pools *pools, struct kc_buffer *out)
{
	add_record(pools, out);
	kc_strings_free(&pools->symbols);
	kc_strings_free(&pools->classes);
	kc_strings_free(&pools->methods);
	free(pools->stack_written);
	free(pools->set_written);
	free(pools->frame_methods);
	free(pools->thread_keys);
	kc_map_free(&pools->used_tids, NULL);
}
