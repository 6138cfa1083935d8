// SPDX-License-Identifier: GPL-2.0-only
/*
 * Interns the frames that one unwinding thread finds, in that thread's own
 * profile. Generated (JIT) code is interned by name. Native and kernel code is
 * interned as raw frames, which only say where the code is. They are symbolized
 * when the thread's profile is merged into the final one.
 */
#include "symbolize/frame_table.h"

#include <ctype.h>
#include <errno.h>
#include <stdio.h>

#include "base/markers.h"
#include "base/note_phrases.h"
#include "base/text.h"
#include "process/origin.h"

/*
 * The bytes that a frame interned by name takes in the profile's tables and
 * their hash indexes, besides the text of the name.
 */
#define NAME_OVERHEAD 128
#define BPF_PROGRAM "bpf_prog_"
#define BPF_TAG_DIGITS 16
#define BPF_TRAMPOLINE "bpf_trampoline_"
#define KERNEL_CACHE_NS (250 * NSEC_PER_MSEC)

struct cached_symbol {
	u32 frame;
	u64 good_until;
};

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
			"%s " KC_PHRASE_DELETED ", so it is not unwound", name);
	else if (error)
		kc_profile_note(profile,
				error == -EMFILE ? "raise ulimit -n" :
						   "run kcollect as root",
				"%s " KC_PHRASE_NOT_UNWOUND "%s", name,
				strerror(-error));
}

struct kc_raw_frame kc_raw_frame_of(const struct kc_frame_table *frames, u32 id)
{
	return id < frames->raw.count ? frames->raw.items[id] :
					(struct kc_raw_frame){};
}

static u32 intern_raw(struct kc_frame_table *frames,
		      const struct kc_raw_frame *raw)
{
	u32 hash = kc_hash_bytes(raw, sizeof(*raw));
	u32 id = frames->profile->frames.count;

	kc_index_for_each(match, &frames->raw_index, hash)
		if (!memcmp(&frames->raw.items[match.id], raw, sizeof(*raw)))
			return match.id;
	kc_index_add(&frames->raw_index, hash, id);
	*kc_vec_add(&frames->profile->frames) = (struct kc_frame){};
	kc_vec_pad(&frames->raw, id);
	*kc_vec_add(&frames->raw) = *raw;
	return id;
}

static u32 intern_native(struct kc_frame_sink *sink,
			 const struct kc_mapping *mapping, u64 address)
{
	struct kc_frame_table *frames =
		container_of(sink, struct kc_frame_table, sink);
	char *path __autofree =
		kc_strndup(mapping->path, kc_path_length(mapping->path));
	struct kc_raw_frame raw = {
		.kind = KC_RAW_NATIVE,
		.offset = address - mapping->start + mapping->offset,
		.identity = mapping->identity,
		.path = kc_intern_text(frames->profile, path),
	};

	explain_unread(frames->profile, kc_base_name(path), mapping->error);
	kc_note_load_problems(frames->profile, path, mapping->refusals,
			      mapping->debug_error);
	return intern_raw(frames, &raw);
}

bool kc_frame_table_has_room(struct kc_frame_table *frames)
{
	if (frames->name_bytes < KC_MAX_NAME_BYTES)
		return true;
	kc_profile_note(
		frames->profile,
		"profile for a shorter time, or fewer processes",
		"the names of generated code and threads are over the limit of %u MiB, so new frames are %s and threads have the kernel's names",
		KC_MAX_NAME_BYTES >> 20, KC_TOO_MANY_NAMES);
	return false;
}

static u32 hash_named(const struct kc_named_frame *named)
{
	return kc_hash_mix(kc_hash_text(named->name),
			   (u64)named->line << 8 | named->kind);
}

static bool is_named(const struct kc_profile *profile, u32 id,
		     const struct kc_named_frame *named)
{
	const struct kc_frame *frame = &profile->frames.items[id];

	return frame->line == named->line && frame->kind == named->kind &&
	       !strcmp(kc_function_name(profile, frame), named->name) &&
	       !strcmp(kc_function_file(profile, frame), named->file ?: "");
}

static u32 add_named(struct kc_frame_table *frames,
		     const struct kc_named_frame *named, u32 hash)
{
	struct kc_profile *profile = frames->profile;
	size_t functions = profile->functions.count;
	size_t known = profile->frames.count;
	struct kc_frame frame = {
		.function =
			kc_intern_function(profile, named->name, named->file),
		.line = named->line,
		.kind = named->kind,
		.language = named->language,
	};
	u32 id = kc_intern_frame(profile, &frame);

	if (frame.function == functions)
		frames->name_bytes +=
			strlen(named->name) + strlen(named->file ?: "");
	if (id == known) {
		frames->name_bytes += NAME_OVERHEAD;
		kc_index_add(&frames->named_index, hash, id);
	}
	return id;
}

static u32 intern_named(struct kc_frame_sink *sink,
			const struct kc_named_frame *named)
{
	struct kc_frame_table *frames =
		container_of(sink, struct kc_frame_table, sink);
	u32 hash = hash_named(named);

	kc_index_for_each(match, &frames->named_index, hash)
		if (is_named(frames->profile, match.id, named))
			return match.id;
	if (named->kind != KC_FRAME_MARKER && !kc_frame_table_has_room(frames))
		return kc_intern_marker(frames->profile, KC_TOO_MANY_NAMES);
	return add_named(frames, named, hash);
}

/*
 * Whether @name is the symbol of a BPF program or trampoline. The prefix alone
 * does not show that: bpf_prog_load() is a function of the kernel itself.
 */
static bool is_bpf(const char *name)
{
	if (kc_starts_with(name, BPF_PROGRAM))
		return strspn(name + strlen(BPF_PROGRAM), "0123456789abcdef") ==
		       BPF_TAG_DIGITS;
	return kc_starts_with(name, BPF_TRAMPOLINE) &&
	       isdigit((u8)name[strlen(BPF_TRAMPOLINE)]);
}

static u32 intern_kernel(struct kc_frame_table *frames,
			 const struct kc_symbol_spec *symbol)
{
	const char *module = is_bpf(symbol->name) ? "bpf" : symbol->module;
	struct kc_raw_frame raw = {
		.kind = KC_RAW_KERNEL_SYMBOL,
		.offset = symbol->offset,
		.path = kc_intern_text(frames->profile, module),
		.symbol = kc_intern_text(frames->profile, symbol->name),
		.symbol_size = symbol->size,
	};

	return intern_raw(frames, &raw);
}

/*
 * Modules and BPF programs can be unloaded, and their addresses reused. So
 * their symbols are cached for only KERNEL_CACHE_NS, while those of the kernel
 * image never expire.
 */
static noinline struct cached_symbol *
look_up_kernel(struct kc_frame_table *frames, u64 address, u64 time)
{
	struct cached_symbol *cached = kc_map_get_or_add(
		&frames->kernel_cache, address, sizeof(*cached));
	struct kc_raw_frame unnamed = { .kind = KC_RAW_KERNEL_ADDRESS,
					.offset = address };
	struct kc_symbol_spec symbol = { .address = address };
	int err =
		kc_host_kernel_symbol(frames->symbolizer->host, time, &symbol);
	bool is_final = err == -EPERM;

	if (err == -EOPNOTSUPP) {
		frames->symbolizer->needs_kallsyms = true;
		cached->frame = intern_raw(frames, &unnamed);
		is_final = true;
	} else if (!err) {
		cached->frame = intern_kernel(frames, &symbol);
		is_final = !*frames->raw.items[cached->frame].path;
	} else if (!cached->frame) {
		cached->frame =
			intern_kernel(frames, &(struct kc_symbol_spec){});
	}
	if (err == -EPERM)
		kc_note_hidden_kernel(frames->profile);
	cached->good_until = is_final ? UINT64_MAX : time + KERNEL_CACHE_NS;
	return cached;
}

static noinline u32 as_call(struct kc_frame_table *frames, u32 id)
{
	struct kc_raw_frame raw = kc_raw_frame_of(frames, id);

	raw.is_call = true;
	return raw.kind ? intern_raw(frames, &raw) : id;
}

u32 kc_frame_table_kernel(struct kc_frame_table *frames, u64 address,
			  bool is_return, u64 time)
{
	struct cached_symbol *cached;

	/* A return address may lie past the end of the function that called. */
	address -= is_return;
	cached = kc_map_get(&frames->kernel_cache, address);
	if (unlikely(!cached || time >= cached->good_until))
		cached = look_up_kernel(frames, address, time);
	return is_return && frames->symbolizer->offsets ?
		       as_call(frames, cached->frame) :
		       cached->frame;
}

void kc_frame_table_mark_calls(struct kc_frame_table *frames, u32 *walked,
			       size_t count)
{
	for (size_t i = 1; i < count; i++)
		walked[i] = as_call(frames, walked[i]);
}

static void add_late_name(struct kc_frame_sink *sink, u32 native, u32 named)
{
	struct kc_frame_table *frames =
		container_of(sink, struct kc_frame_table, sink);

	*kc_vec_add(&frames->late_names) =
		(struct kc_late_name){ native, named };
}

void kc_frame_table_init(struct kc_frame_table *frames,
			 struct kc_profile *profile,
			 struct kc_symbolizer *symbolizer)
{
	*frames = (struct kc_frame_table){
		.sink = { intern_native, intern_named, add_late_name },
		.profile = profile,
		.symbolizer = symbolizer,
	};
}

void kc_frame_table_free(struct kc_frame_table *frames)
{
	kc_vec_free(&frames->raw);
	kc_index_free(&frames->raw_index);
	kc_index_free(&frames->named_index);
	kc_map_free(&frames->kernel_cache, free);
	kc_vec_free(&frames->late_names);
}

static size_t symbolize_kernel(struct kc_symbolizer *symbolizer,
			       struct kc_instruction *insn,
			       const struct kc_raw_frame *raw)
{
	struct kc_symbol_spec symbol = { .offset = raw->offset,
					 .size = raw->symbol_size };

	snprintf(symbol.name, sizeof(symbol.name), "%s", raw->symbol);
	snprintf(symbol.module, sizeof(symbol.module), "%s", raw->path);
	if (!*raw->symbol)
		insn->frame.address = raw->offset;
	return kc_symbolize_kernel(symbolizer, insn, &symbol);
}

/*
 * An imported recording may have the build id of a binary that is missing. With
 * that id, the frames can still be symbolized where the binary is at hand.
 */
static const char *build_id_of(const struct kc_host *host,
			       const struct kc_binary *binary, const char *path)
{
	if (binary)
		return kc_binary_build_id(binary);
	return host->origin ? host->origin->build_id(host->origin, path) : NULL;
}

static size_t symbolize_native(struct kc_symbolizer *symbolizer,
			       struct kc_instruction *insn,
			       const struct kc_raw_frame *raw)
{
	struct kc_binary *binary =
		kc_host_binary(symbolizer->host, raw->identity);
	u64 address = 0;
	bool is_code = binary &&
		       kc_binary_address(binary, raw->offset, &address);
	u64 shift = address - raw->offset;

	insn->frame.address = raw->offset;
	insn->frame.binary = kc_intern_shifted(insn->profile, raw->path,
					       build_id_of(symbolizer->host,
							   binary, raw->path),
					       is_code ? &shift : NULL);
	if (is_code)
		return kc_symbolize_native(symbolizer, insn, binary, address);
	return kc_symbolize_function(symbolizer, insn,
				     &(struct kc_symbol_match){});
}

static size_t symbolize(struct kc_merge *merge, const struct kc_raw_frame *raw,
			u32 out[KC_MAX_EXPANSION])
{
	const struct kc_frame_table *frames = merge->context;
	struct kc_instruction insn = { .profile = merge->to,
				       .is_call = raw->is_call,
				       .out = out };

	switch (raw->kind) {
	case KC_RAW_NATIVE:
		return symbolize_native(frames->symbolizer, &insn, raw);
	case KC_RAW_KERNEL_SYMBOL:
		return symbolize_kernel(frames->symbolizer, &insn, raw);
	case KC_RAW_KERNEL_ADDRESS:
		return kc_symbolize_by_kallsyms(frames->symbolizer, &insn,
						raw->offset);
	default:
		return 0;
	}
}

size_t kc_frame_table_symbolize(struct kc_merge *merge,
				const struct kc_frame *frame,
				u32 out[KC_MAX_EXPANSION])
{
	struct kc_raw_frame raw = kc_raw_frame_of(
		merge->context, frame - merge->from->frames.items);

	return symbolize(merge, &raw, out);
}

void kc_frame_table_copy_new(struct kc_merge *merge)
{
	struct kc_frame_table *frames = merge->context;

	for (size_t id = frames->first_new; id < frames->raw.count; id++)
		*kc_vec_add(&frames->new) = frames->raw.items[id];
}

void kc_frame_table_symbolize_new(struct kc_merge *merge)
{
	struct kc_frame_table *frames = merge->context;
	u32 out[KC_MAX_EXPANSION];

	kc_vec_for_each(raw, &frames->new) {
		if (raw->kind)
			kc_merge_map_frame(merge, frames->first_new, out,
					   symbolize(merge, raw, out));
		frames->first_new++;
	}
	kc_vec_free(&frames->new);
}

/*
 * Names the JIT code whose name was found only after it had been sampled. The
 * merged profile's stacks already refer to the unnamed frames, so each is
 * overwritten in place with its named version. That profile may then have two
 * equal frames, which does no harm.
 */
void kc_frame_table_apply_late_names(struct kc_merge *merge)
{
	struct kc_frame_table *frames = merge->context;
	u32 merged[KC_MAX_EXPANSION];

	kc_vec_for_each(late, &frames->late_names) {
		struct kc_frame named = kc_merge_translate(
			merge, &merge->from->frames.items[late->named]);
		struct kc_raw_frame raw = frames->raw.items[late->native];

		for (; raw.is_call <= frames->symbolizer->offsets;
		     raw.is_call++)
			if (symbolize(merge, &raw, merged) == 1)
				kc_merge_replace_frame(merge, merged[0], named);
	}
	frames->late_names.count = 0;
}
