// SPDX-License-Identifier: GPL-2.0-only
/*
 * Aligns the profiles of two Java profilers for a diff. The "poor" profile is
 * the one whose profiler records less, and the "rich" one is the other.
 */
#include "profile/align.h"

#include "base/java_names.h"
#include "base/text.h"
#include "profile/sources.h"
#include "profile/sprint.h"
#include "profile/tree.h"

/* In the order of what they leave out. */
enum profiler {
	KCOLLECT,
	ASYNC_PROFILER,
	ASYNC_PROFILER_TEXT,
	JDK
};

/* What a stack has. */
enum trait {
	JAVA = 1,
	KERNEL = 2,
	NATIVE = 4,	   /* in a stack without Java frames */
	NATIVE_CALLEE = 8, /* called by Java */
	NATIVE_CALLER = 16 /* of Java, such as the thread's start */
};

/* async-profiler's collapsed text has names such as java/lang/Thread.run. */
static bool has_slashes(const struct kc_profile *profile,
			const struct kc_frame *frame)
{
	return frame->language == KC_LANGUAGE_JAVA &&
	       frame->kind != KC_FRAME_STUB &&
	       strchr(kc_function_name(profile, frame), '/') &&
	       !strchr(kc_function_name(profile, frame), ' ');
}

static enum profiler profiler_of(const struct kc_profile *profile)
{
	const char *source = kc_string(profile, profile->meta.source);

	if (!strcmp(source, KC_SOURCE_JDK))
		return JDK;
	if (!strcmp(source, KC_SOURCE_ASYNC_PROFILER))
		return ASYNC_PROFILER;
	kc_vec_for_each(frame, &profile->frames)
		if (!*source && has_slashes(profile, frame))
			return ASYNC_PROFILER_TEXT;
	return KCOLLECT;
}

/* Spells "pkg/Class.method" as kcollect does. */
static void add_java_name(struct kc_buffer *out, const char *name)
{
	const char *dot = strrchr(name, '.') ?: name;
	char *class __autofree = kc_strndup(name, dot - name);

	kc_jvm_add_class_name(out, class);
	kc_buffer_add_text(out, dot);
}

/* Only a function template has its return type in its symbol. */
static const char *skip_return_type(const char *name)
{
	const char *start = name;
	int depth = 0;

	if (!kc_ends_with(name, ">") || strstr(name, " thunk to "))
		return name;
	for (const char *at = name; *at; at++) {
		if (!depth && kc_starts_with(at, "operator"))
			break;
		depth += !!strchr("<({", *at) - !!strchr(">)}", *at);
		if (!depth && *at == ' ')
			start = at + 1;
	}
	return start;
}

/*
 * glibc has several symbols for most functions, such as open, open64, __open
 * and __GI___libc_open, and each profiler prefers another.
 */
static void add_plain_symbol(struct kc_buffer *out, const char *name)
{
	static const char *const prefixes[] = { "__GI_", "_",	"libc_",
						"new_",	 "IO_", NULL };
	const char *rest;
	size_t length;

	if (*name == '_')
		while ((rest = kc_after_prefix(name, prefixes)))
			name = rest;
	if (kc_starts_with(name, "memmove_")) {
		kc_buffer_add_text(out, "memcpy_");
		name += strlen("memmove_");
	}
	length = strlen(name);
	if (length > 2 && !memcmp(name + length - 2, "64", 2))
		length -= 2;
	kc_buffer_add(out, name, length);
}

/* Replaces @key by what all spellings of the name of @frame have in common. */
static void make_key(struct kc_buffer *key, const struct kc_profile *profile,
		     const struct kc_frame *frame)
{
	const char *whole = kc_function_name(profile, frame);
	char *name __autofree = kc_strndup(whole, strcspn(whole, "@"));

	kc_cut_parameters(name);
	key->size = 0;
	if (kc_kind_is_kernel(frame->kind))
		/* A compiler's copy of a function ends in ".isra.0" or so. */
		kc_buffer_printf(key, "%.*s_[k]", (int)strcspn(name, "."),
				 name);
	else if (!strcmp(name, "itable stub") || !strcmp(name, "vtable stub"))
		kc_buffer_add_text(key, "vtable chunks");
	else if (strchr(name, '.') && !strpbrk(name, ": "))
		add_java_name(key, name);
	else
		add_plain_symbol(key, skip_return_type(name));
}

/* Finds the frames of the rich profile by their names, and by their keys. */
struct index {
	const struct kc_profile *profile;
	struct kc_strings texts;
	KC_VEC(u32) frames; /* for each text */
};

static u32 *frame_for(struct index *index, struct kc_buffer *text)
{
	u32 id = kc_strings_intern(&index->texts, kc_buffer_text(text),
				   text->size);

	kc_vec_pad(&index->frames, id + 1);
	return &index->frames.items[id];
}

static void make_exact_key(struct kc_buffer *key,
			   const struct kc_profile *profile,
			   const struct kc_frame *frame)
{
	key->size = 0;
	kc_buffer_printf(key, "%d %s", kc_kind_is_kernel(frame->kind),
			 kc_function_name(profile, frame));
}

/* Collapsed text has "_[i]" for inlined native code too. */
static bool is_inlined_native(const struct kc_frame *frame)
{
	return frame->kind == KC_FRAME_INLINED_NATIVE ||
	       frame->kind == KC_FRAME_INLINED_KERNEL ||
	       (frame->kind == KC_FRAME_INLINED && !frame->language);
}

static void fill_index(struct index *index)
{
	const struct kc_profile *profile = index->profile;
	KC_BUFFER(key);

	for (u32 id = profile->frames.count - 1; id; id--) {
		const struct kc_frame *frame = &profile->frames.items[id];

		if (!frame->function || is_inlined_native(frame))
			continue;
		make_exact_key(&key, profile, frame);
		*frame_for(index, &key) = id;
		make_key(&key, profile, frame);
		*frame_for(index, &key) = id;
	}
}

/* Returns the frame @id of @poor, spelled as in the rich profile. */
static u32 respell(struct kc_profile *poor, u32 id, struct index *index)
{
	struct kc_frame frame = poor->frames.items[id];
	const char *name = kc_function_name(poor, &frame);
	const struct kc_frame *twin;
	KC_BUFFER(key);
	u32 found;

	if (*name == '/')
		return kc_intern_unnamed_in(poor, name);
	if (!frame.function || frame.kind == KC_FRAME_MARKER)
		return id;
	make_exact_key(&key, poor, &frame);
	found = *frame_for(index, &key);
	make_key(&key, poor, &frame);
	found = found ?: *frame_for(index, &key);
	twin = &index->profile->frames.items[found];
	if (found) {
		name = kc_function_name(index->profile, twin);
		frame.kind = kc_kind_without_tier(twin->kind);
		frame.language = twin->language;
	} else if (has_slashes(poor, &frame)) {
		name = kc_buffer_text(&key);
		frame.kind = KC_FRAME_JIT;
	}
	frame.function = kc_intern_function(poor, name, NULL);
	return kc_intern_frame(poor, &frame);
}

static void move_totals(struct kc_profile *profile, const u32 *stacks)
{
	kc_vec_for_each(total, &profile->totals)
		total->key.stack = stacks[total->key.stack];
}

static void respell_all(struct kc_profile *poor, const struct kc_profile *rich)
{
	size_t frame_count = poor->frames.count, count = poor->stacks.count;
	u32 *frames __autofree = kc_calloc(frame_count, sizeof(u32));
	u32 *stacks __autofree = kc_calloc(count, sizeof(u32));
	struct index index = { .profile = rich };

	fill_index(&index);
	for (u32 id = 1; id < frame_count; id++)
		frames[id] = respell(poor, id, &index);
	for (u32 id = 1; id < count; id++) {
		struct kc_stack stack = poor->stacks.items[id];

		stacks[id] = kc_intern_stack(poor, stacks[stack.parent],
					     frames[stack.frame]);
	}
	move_totals(poor, stacks);
	kc_strings_free(&index.texts);
	kc_vec_free(&index.frames);
}

/* The trait that @frame adds to a stack that has @traits. Markers add none. */
static unsigned int trait_of(const struct kc_frame *frame, unsigned int traits)
{
	if (frame->kind == KC_FRAME_MARKER && !frame->binary)
		return 0;
	if (kc_kind_is_kernel(frame->kind))
		return KERNEL;
	if (!kc_kind_is_managed(frame->kind) || is_inlined_native(frame))
		return traits & JAVA ? NATIVE_CALLEE : NATIVE;
	return JAVA;
}

/*
 * The traits that the stacks of @event have. A few broken stacks can have
 * NATIVE_CALLER by accident, so that counts only if most with Java frames do.
 */
static unsigned int traits_of(const struct kc_profile *profile, u32 event)
{
	u8 *traits __autofree = kc_calloc(profile->stacks.count, 1);
	u64 with_java = 0, with_caller = 0;
	unsigned int all = 0;

	for (u32 id = 1; id < profile->stacks.count; id++) {
		u8 above = traits[profile->stacks.items[id].parent];

		traits[id] = above |
			     trait_of(kc_leaf_frame(profile, id), above);
	}
	kc_vec_for_each(total, &profile->totals) {
		u8 own = total->key.event == event ? traits[total->key.stack] :
						     0;

		all |= own;
		with_java += own & JAVA ? total->cost.weight : 0;
		with_caller += own & JAVA && own & NATIVE ? total->cost.weight :
							    0;
	}
	return all | (with_caller > with_java / 2 ? NATIVE_CALLER : 0);
}

/* What has become of a stack of the rich profile. */
struct trimmed {
	u32 stack;
	u32 java; /* the same, up to its last Java frame */
	bool has_java;
};

static struct trimmed trim(struct kc_profile *rich, struct trimmed above,
			   u32 id, unsigned int kept)
{
	const struct kc_frame frame = rich->frames.items[id];
	unsigned int trait = trait_of(&frame, above.has_java ? JAVA : 0);
	struct trimmed own = above;

	if (is_inlined_native(&frame) ||
	    (trait & (KERNEL | NATIVE_CALLEE) & ~kept))
		return own;
	if (!frame.function && frame.binary && trait != KERNEL)
		id = kc_intern_unnamed_in(rich, kc_binary_name(rich, &frame));
	if (trait == JAVA && !(kept & NATIVE_CALLER))
		own.stack = above.java;
	own.stack = kc_intern_stack(rich, own.stack, id);
	own.has_java |= trait == JAVA;
	/* A marker at the root, or among Java's frames, stays with those. */
	if (trait == JAVA || (!trait && above.stack == above.java))
		own.java = own.stack;
	return own;
}

static void trim_all(struct kc_profile *rich, unsigned int kept)
{
	size_t count = rich->stacks.count;
	struct trimmed *stacks __autofree = kc_calloc(count, sizeof(*stacks));

	for (u32 id = 1; id < count; id++) {
		struct kc_stack stack = rich->stacks.items[id];

		stacks[id] =
			trim(rich, stacks[stack.parent], stack.frame, kept);
	}
	kc_vec_for_each(total, &rich->totals) {
		const struct trimmed *own = &stacks[total->key.stack];

		/* The JDK does not sample its collectors and compilers. */
		if (!(kept & NATIVE) && !own->has_java &&
		    own->stack != own->java)
			total->cost = (struct kc_cost){};
		total->key.stack = own->stack;
	}
}

bool kc_align(struct kc_profile *one, u32 one_event, struct kc_profile *other,
	      u32 other_event)
{
	enum profiler first = profiler_of(one), second = profiler_of(other);
	struct kc_profile *poor = first > second ? one : other;
	struct kc_profile *rich = first > second ? other : one;
	u32 event = first > second ? one_event : other_event;
	bool is_jdk = max(first, second) == JDK;

	if (first == second ||
	    !(traits_of(rich, first > second ? other_event : one_event) & JAVA))
		return false;
	respell_all(poor, rich);
	trim_all(rich, traits_of(poor, event) | (is_jdk ? 0 : NATIVE));
	return true;
}
