// SPDX-License-Identifier: GPL-2.0-only
#include "collect/frames.h"

#include <errno.h>
#include <stdio.h>

#include "base/text.h"
#include "symbol/demangle.h"

#define DELETED " (deleted)"
#define OVER_LIMIT "[too many names]"
#define NAME_OVERHEAD 128 /* its rows, and their slots in indexes */

static void explain_unread(struct kc_profile *profile, const char *name,
			   int error)
{
	if (error == -EFBIG)
		kc_profile_note(
			profile,
			"profile fewer programs at once, or a smaller build",
			"the symbols of %s are over the limit of 512 MiB a file, or 2 GiB in all",
			name);
	else if (error == -ESTALE || error == -ENOENT)
		kc_profile_note(
			profile,
			"root can read it for as long as the process lives",
			"%s was deleted or replaced, so it is not unwound",
			name);
	else if (error)
		kc_profile_note(profile,
				error == -EMFILE ? "raise ulimit -n" :
						   "run kcollect as root",
				"%s is not unwound: %s", name,
				strerror(-error));
}

static u32 intern_binary(struct kc_frames *frames,
			 const struct kc_mapping *mapping)
{
	size_t length = strlen(mapping->path);
	char *path __autofree = NULL;
	char which[32];
	u32 id;

	if (kc_ends_with(mapping->path, DELETED))
		length -= strlen(DELETED);
	path = kc_strndup(mapping->path, length);
	explain_unread(frames->profile, kc_base_name(path), mapping->error);
	/*
	 * Two files may share a path and have no build id to tell them apart.
	 */
	snprintf(which, sizeof(which), "%p", mapping->binary);
	id = kc_intern_binary(frames->profile, path, which);
	while (frames->binaries.count <= id)
		*kc_vec_add(&frames->binaries) = NULL;
	frames->binaries.items[id] = mapping->binary;
	return id;
}

static u32 intern_native(struct kc_frame_sink *sink,
			 const struct kc_mapping *mapping, u64 address)
{
	struct kc_frames *frames = container_of(sink, struct kc_frames, sink);
	struct kc_frame frame = {
		.address = address - mapping->start + mapping->offset,
		.binary = intern_binary(frames, mapping),
		.kind = KC_FRAME_NATIVE,
	};

	return kc_intern_frame(frames->profile, &frame);
}

bool kc_frames_have_room(struct kc_frames *frames)
{
	if (frames->name_bytes < KC_MAX_NAME_BYTES)
		return true;
	kc_profile_note(
		frames->profile,
		"profile for a shorter time, or fewer processes",
		"the names of generated code and threads are over the limit of %u MiB, so new frames are %s and threads have the kernel's names",
		KC_MAX_NAME_BYTES >> 20, OVER_LIMIT);
	return false;
}

static enum kc_frame_kind kind_of(const struct kc_named_frame *named)
{
	static const enum kc_frame_kind kinds[] = {
		[KC_CODE_COMPILED] = KC_FRAME_JIT,
		[KC_CODE_C1] = KC_FRAME_C1,
		[KC_CODE_INTERPRETED] = KC_FRAME_INTERPRETED,
		[KC_CODE_INLINED] = KC_FRAME_INLINED,
		[KC_CODE_STUB] = KC_FRAME_STUB,
		[KC_CODE_MARKER] = KC_FRAME_MARKER,
	};

	return kinds[named->kind];
}

static u32 hash_named(const struct kc_named_frame *named)
{
	return kc_hash_mix(kc_hash_bytes(named->name, strlen(named->name)),
			   (u64)named->line << 8 | named->kind);
}

static bool is_named(const struct kc_profile *profile, u32 id,
		     const struct kc_named_frame *named)
{
	const struct kc_frame *frame = &profile->frames.items[id];
	const struct kc_function *function =
		&profile->functions.items[frame->function];

	return frame->line == named->line && frame->kind == kind_of(named) &&
	       !strcmp(kc_string(profile, function->name), named->name) &&
	       !strcmp(kc_string(profile, function->file), named->file ?: "");
}

static u32 add_named(struct kc_frames *frames,
		     const struct kc_named_frame *named, u32 hash)
{
	struct kc_profile *profile = frames->profile;
	size_t functions = profile->functions.count;
	size_t known = profile->frames.count;
	struct kc_frame frame = {
		.function =
			kc_intern_function(profile, named->name, named->file),
		.line = named->line,
		.kind = kind_of(named),
	};
	u32 id = kc_intern_frame(profile, &frame);

	if (frame.function == functions)
		frames->name_bytes +=
			strlen(named->name) + strlen(named->file ?: "");
	if (id == known) {
		frames->name_bytes += NAME_OVERHEAD;
		kc_index_add(&frames->named, hash, id);
	}
	return id;
}

static u32 intern_named(struct kc_frame_sink *sink,
			const struct kc_named_frame *named)
{
	struct kc_frames *frames = container_of(sink, struct kc_frames, sink);
	u32 hash = hash_named(named);

	kc_index_for_each(match, &frames->named, hash)
		if (is_named(frames->profile, match.id, named))
			return match.id;
	if (named->kind != KC_CODE_MARKER && !kc_frames_have_room(frames))
		return kc_intern_marker(frames->profile, OVER_LIMIT);
	return add_named(frames, named, hash);
}

u32 kc_frames_kernel(struct kc_frames *frames, u64 address)
{
	struct kc_frame frame = { .address = address, .kind = KC_FRAME_KERNEL };

	return kc_intern_frame(frames->profile, &frame);
}

void kc_frames_init(struct kc_frames *frames, struct kc_profile *profile,
		    struct kc_kernel_names *kernel)
{
	*frames = (struct kc_frames){ .sink = { intern_native, intern_named },
				      .profile = profile,
				      .kernel = kernel };
}

void kc_frames_free(struct kc_frames *frames)
{
	kc_vec_free(&frames->binaries);
	kc_index_free(&frames->named);
}

void kc_kernel_names_read(struct kc_kernel_names *names)
{
	KC_BUFFER(text);

	if (!kc_host_kernel_symbols(names->host, names->readings++, &text))
		kc_kallsyms_load(&names->table, &text);
	names->fresh = true;
}

static struct kc_frame name_kernel(struct kc_kernel_names *names,
				   struct kc_profile *to, u64 address)
{
	const struct kc_kernel_symbol *symbol =
		kc_kallsyms_find(&names->table, address);
	struct kc_frame frame = { .kind = KC_FRAME_KERNEL };

	/* A module may have come since, or a BPF program between two others. */
	if (!names->fresh && (!symbol || !strcmp(symbol->module, "bpf"))) {
		kc_kernel_names_read(names);
		symbol = kc_kallsyms_find(&names->table, address);
	}
	if (!names->table.symbols.count)
		kc_profile_note(
			to, "run as root, and set kernel.kptr_restrict to 1",
			"kernel frames have no names, since /proc/kallsyms hides its addresses");
	frame.binary = kc_intern_binary(
		to, symbol && symbol->module[0] ? symbol->module : "kernel",
		NULL);
	if (symbol)
		frame.function = kc_intern_function(to, symbol->name, NULL);
	else if (names->table.base) /* profiles must not tell where it lies */
		frame.address = address - names->table.base;
	return frame;
}

static struct kc_frame name_native(struct kc_frames *frames,
				   struct kc_profile *to,
				   const struct kc_frame *raw)
{
	const struct kc_profile *from = frames->profile;
	const char *path =
		kc_string(from, from->binaries.items[raw->binary].path);
	struct kc_binary *binary = frames->binaries.items[raw->binary];
	const struct kc_symbol *symbol = NULL;
	struct kc_frame frame = *raw;
	KC_BUFFER(name);
	u64 address;

	frame.binary = kc_intern_binary(
		to, path, binary ? kc_binary_build_id(binary) : NULL);
	if (binary && kc_binary_address(binary, raw->address, &address))
		symbol = kc_binary_function(binary, address);
	if (symbol) {
		kc_demangle(&name, symbol->name);
		frame.function =
			kc_intern_function(to, kc_buffer_text(&name), NULL);
		frame.address = 0;
	}
	return frame;
}

size_t kc_frames_name(struct kc_merge *merge, const struct kc_frame *frame,
		      u32 out[KC_MAX_EXPANSION])
{
	struct kc_frames *frames = merge->context;
	struct kc_frame named;

	if (frame->kind == KC_FRAME_KERNEL)
		named = name_kernel(frames->kernel, merge->to, frame->address);
	else if (frame->kind == KC_FRAME_NATIVE)
		named = name_native(frames, merge->to, frame);
	else
		return 0;
	out[0] = kc_intern_frame(merge->to, &named);
	return 1;
}
