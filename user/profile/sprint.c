// SPDX-License-Identifier: GPL-2.0-only
/* Formats frames, threads and amounts for display. */
#include "profile/sprint.h"

#include <ctype.h>

#include "base/text.h"

static const struct {
	const char *name, *suffix;
} kinds[KC_FRAME_KINDS] = {
	[KC_FRAME_NATIVE] = { "native", "" },
	[KC_FRAME_KERNEL] = { "kernel", "_[k]" },
	[KC_FRAME_JIT] = { "jit", "_[j]" },
	[KC_FRAME_C1] = { "c1", "_[1]" },
	[KC_FRAME_INTERPRETED] = { "interpreted", "_[0]" },
	[KC_FRAME_INLINED] = { "inlined", "_[i]" },
	[KC_FRAME_INLINED_NATIVE] = { "inlined-native", "_[i]" },
	[KC_FRAME_STUB] = { "stub", "" },
	[KC_FRAME_MARKER] = { "marker", "" },
	[KC_FRAME_INLINED_KERNEL] = { "inlined-kernel", "_[k]" },
};

const char *kc_kind_suffix(enum kc_frame_kind kind)
{
	return kinds[kind].suffix;
}

const char *kc_kind_name(enum kc_frame_kind kind)
{
	return kinds[kind].name;
}

const char *kc_unit_name(enum kc_weight_unit unit)
{
	static const char *const names[KC_WEIGHT_UNITS] = {
		[KC_WEIGHT_COUNT] = "count",
		[KC_WEIGHT_NANOSECONDS] = "nanoseconds",
		[KC_WEIGHT_BYTES] = "bytes",
	};

	return names[unit];
}

const char *kc_binary_name(const struct kc_profile *profile,
			   const struct kc_frame *frame)
{
	u32 path = profile->binaries.items[frame->binary].path;

	return kc_base_name(kc_string(profile, path));
}

void kc_sprint_frame(struct kc_buffer *out, const struct kc_profile *profile,
		     const struct kc_frame *frame, bool line)
{
	u32 name = profile->functions.items[frame->function].name;
	u32 path = profile->binaries.items[frame->binary].path;

	if (name)
		kc_buffer_add_text(out, kc_string(profile, name));
	else
		kc_buffer_printf(out, "%s+0x%llx",
				 path ? kc_binary_name(profile, frame) :
					"[unknown]",
				 frame->address);
	if (line && frame->line)
		kc_buffer_printf(out, ":%u", frame->line);
}

void kc_sprint_leaf(struct kc_buffer *out, const struct kc_profile *profile,
		    u32 stack, bool line)
{
	const struct kc_frame *frame = kc_leaf_frame(profile, stack);

	kc_sprint_frame(out, profile, frame, line);
	kc_buffer_add_text(out, kc_kind_suffix(frame->kind));
}

void kc_sprint_thread(struct kc_buffer *out, const struct kc_profile *profile,
		      u32 thread)
{
	const struct kc_profile_thread *row =
		&profile->threads.items[kc_current_thread(profile, thread)];

	kc_buffer_printf(out, "[%s tid=%u]", kc_string(profile, row->name),
			 row->tid);
}

void kc_sprint_pool(struct kc_buffer *out, const char *thread_name)
{
	for (const char *at = thread_name; *at;) {
		size_t digits = strspn(at, "0123456789");
		/*
		 * Keep the digit of a leading word such as "C2" in "C2
		 * Compiler" or "G1" in "G1 Conc#0": it is not a serial number.
		 */
		bool in_word = digits == 1 && at == thread_name + 1 &&
			       isupper((u8)at[-1]) && at[1] == ' ';

		kc_buffer_add_byte(out, digits && !in_word ? '*' : *at);
		at += digits ?: 1;
	}
}

static void sprint_stack(struct kc_buffer *out,
			 const struct kc_profile *profile, u32 stack)
{
	KC_VEC(u32) path = {};

	for (; stack; stack = profile->stacks.items[stack].parent)
		*kc_vec_add(&path) = stack;
	while (path.count--) {
		kc_sprint_leaf(out, profile, path.items[path.count], false);
		kc_buffer_add_text(out, path.count ? ";" : "");
	}
	kc_vec_free(&path);
}

void kc_sprint_value(struct kc_buffer *out, const struct kc_profile *profile,
		     const struct kc_profile_attribute *attribute)
{
	switch (attribute->type) {
	case KC_VALUE_STRING:
		kc_buffer_add_text(out, kc_string(profile, attribute->value));
		break;
	case KC_VALUE_THREAD:
		kc_sprint_thread(out, profile, attribute->value);
		break;
	case KC_VALUE_STACK:
		sprint_stack(out, profile, attribute->value);
		break;
	default:
		kc_buffer_printf(out, "%llu", attribute->value);
	}
}

void kc_sprint_weight(struct kc_buffer *out, enum kc_weight_unit unit,
		      u64 weight)
{
	static const char *const times[] = { "ns", "us", "ms", "s" };
	static const char *const sizes[] = { "B", "KiB", "MiB", "GiB" };
	bool is_time = unit == KC_WEIGHT_NANOSECONDS;
	double step = is_time ? 1000 : 1024, value = weight;
	size_t scale = 0;

	if (unit == KC_WEIGHT_COUNT) {
		kc_buffer_printf(out, "%llu", weight);
		return;
	}
	for (; value >= step && scale + 1 < ARRAY_SIZE(times); scale++)
		value /= step;
	kc_buffer_printf(out, "%.*f %s", scale ? 2 : 0, value,
			 is_time ? times[scale] : sizes[scale]);
}

void kc_sprint_clock(struct kc_buffer *out, const struct kc_meta *meta,
		     u64 clock)
{
	kc_sprint_utc(out, "%FT%T",
		      meta->start_epoch + (clock - meta->start_clock));
}
