// SPDX-License-Identifier: GPL-2.0-only
/*
 * Symbolizes the unnamed frames of a saved profile (a recording), on a machine
 * that has the debug files.
 */
#include "symbolize/symbolizer.h"
#include "profile/rebuild.h"
#include "symbolize/unsized.h"

struct renaming {
	struct kc_symbolizer symbolizer;
	struct kc_binary **binaries; /* by their id in the recording */
};

static bool is_unnamed(const struct kc_frame *frame)
{
	return frame->kind == KC_FRAME_NATIVE && !frame->function &&
	       frame->binary;
}

static struct kc_binary *find_binary(struct kc_host *host,
				     struct kc_profile *profile, u32 id)
{
	struct kc_profile_binary row = profile->binaries.items[id];
	const char *path = kc_string(profile, row.path);
	struct kc_paths paths = {};
	struct kc_found found;

	if (!row.build_id)
		return NULL;
	found = kc_host_binary_by_id(host, kc_string(profile, row.build_id),
				     path, &paths);
	kc_note_load_problems(profile, path, found.refusals, found.debug_error);
	return found.binary;
}

/*
 * Turns the file offset of an unnamed @frame into an ELF virtual address, in
 * *@address. Returns the frame's binary, or NULL on failure. If the recording
 * has the binary's shift (virtual address minus file offset), the shift is
 * added. Otherwise the binary's program headers give the address.
 */
static struct kc_binary *locate(const struct renaming *renaming,
				const struct kc_profile *profile,
				const struct kc_frame *frame, u64 *address)
{
	const struct kc_profile_binary *row =
		&profile->binaries.items[frame->binary];
	struct kc_binary *binary = renaming->binaries[frame->binary];

	*address = frame->address + row->shift;
	if (!binary || !is_unnamed(frame))
		return NULL;
	return row->has_shift || kc_binary_address(binary, frame->address,
						   address) ?
		       binary :
		       NULL;
}

/* Looks for each binary once. Returns whether any frame will get a name. */
static bool find_binaries(struct renaming *renaming, struct kc_profile *profile)
{
	bool *sought __autofree =
		kc_calloc(profile->binaries.count, sizeof(bool));
	bool any = false;

	kc_vec_for_each(frame, &profile->frames) {
		struct kc_binary *binary;
		struct kc_symbol unsized;
		u64 address;

		if (is_unnamed(frame) && !sought[frame->binary]) {
			sought[frame->binary] = true;
			renaming->binaries[frame->binary] =
				find_binary(renaming->symbolizer.host, profile,
					    frame->binary);
		}
		binary = any ? NULL :
			       locate(renaming, profile, frame, &address);
		any |= binary && (kc_binary_function(binary, address) ||
				  kc_binary_stub(binary, address) ||
				  kc_find_unsized(binary, address, &unsized));
	}
	return any;
}

static size_t name_frame(struct kc_merge *merge, const struct kc_frame *frame,
			 u32 out[KC_MAX_EXPANSION])
{
	struct renaming *renaming = merge->context;
	struct kc_instruction insn = { .profile = merge->to, .out = out };
	u64 address;
	struct kc_binary *binary =
		locate(renaming, merge->from, frame, &address);

	if (!binary)
		return 0;
	insn.frame = kc_merge_translate(merge, frame);
	return kc_symbolize_native(&renaming->symbolizer, &insn, binary,
				   address);
}

void kc_symbolize_recording(struct kc_profile *profile,
			    const struct kc_symbolize_options *symbolize)
{
	struct kc_host host __cleanup(kc_host_free);
	struct renaming renaming = {
		.symbolizer.host = &host,
		.binaries = kc_calloc(profile->binaries.count,
				      sizeof(struct kc_binary *)),
	};

	kc_host_init(&host, NULL, NULL);
	host.debug = symbolize->debug;
	if (find_binaries(&renaming, profile))
		kc_profile_rebuild(profile,
				   (struct kc_merge){ .name_frame = name_frame,
						      .context = &renaming });
	kc_symbolizer_free(&renaming.symbolizer);
	free(renaming.binaries);
}
