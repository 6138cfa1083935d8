// SPDX-License-Identifier: GPL-2.0-only
/*
 * Reads .kcr recordings. A recording is a series of self-contained chunks, each
 * made of parts that have a header and a checksummed, compressed body; see
 * kcr.h. After damage, reading resumes at the next chunk, and a warning is
 * added to the profile.
 */
#include <errno.h>
#include <zlib.h>

#include "format/kcr/parser.h"

/* The highest compression ratio that deflate can reach. */
#define BEST_RATIO 1032
/*
 * A file may decompress to this many times its size, or to KC_MAX_INPUT bytes
 * if that is more. This bounds the work that a large hostile file can cause. No
 * real recording compresses nearly this well overall.
 */
#define LIKELY_RATIO 64
/*
 * Limits the bytes checksummed to this many times the file's size. After a bad
 * checksum, the search for the next header starts inside the bad body. So a
 * hostile file full of headers with large, overlapping bodies could have the
 * same bytes checksummed many times. In a real file, a body overlaps the next
 * part only if some of its bytes are missing, so few bytes are checked twice.
 */
#define MAX_CHECKS_PER_BYTE 4
/*
 * If a file does not start with the magic, kc_kcr_sniff() searches this many
 * bytes for an intact header.
 */
#define SNIFFED_BYTES (16UL << 20)
#define NAMED_GAPS 20

struct walk {
	const struct kc_input *input;
	struct kc_reader file;
	struct kcr_parser parser;
	size_t plain_left, checks_left;

	/*
	 * Where in the file the next part should start, and what its header
	 * should have as @number and @samples_before.
	 */
	size_t offset;
	u64 number, samples_before;
	bool has_ended;

	u64 gaps, unnamed_samples;
};

static void note_gap(struct walk *walk, const struct kcr_part *next,
		     size_t offset)
{
	u64 samples = next->samples_before -
		      min(walk->samples_before, next->samples_before);
	struct kc_profile *profile = walk->parser.profile;

	if (++walk->gaps > NAMED_GAPS)
		walk->unnamed_samples += samples;
	else if (offset == walk->offset)
		kc_profile_note(profile, "the chunks that it has were read",
				"%s lacks %llu samples before byte %zu",
				walk->input->name, samples, offset);
	else
		kc_profile_note(
			profile, "the other chunks were read",
			"%s is damaged from byte %zu to %zu, which cost %llu samples",
			walk->input->name, walk->offset, offset, samples);
}

static void note_end(struct walk *walk, bool another_follows)
{
	struct kc_profile *profile = walk->parser.profile;
	const struct kc_input *input = walk->input;
	size_t left = input->size - walk->offset;

	if (walk->gaps > NAMED_GAPS)
		kc_profile_note(
			profile, "the other chunks were read",
			"%s has %llu more gaps, which cost %llu samples",
			input->name, walk->gaps - NAMED_GAPS,
			walk->unnamed_samples);
	if (left && (walk->has_ended || another_follows))
		kc_profile_note(
			profile, "to join recordings, use 'kcollect convert'",
			"the last %zu bytes of %s follow its end, and were ignored",
			left, input->name);
	else if (left)
		kc_profile_note(profile, "what came before was read",
				"%s is cut short or damaged at byte %zu of %zu",
				input->name, walk->offset, input->size);
	else if (!walk->has_ended)
		kc_profile_note(
			profile, "all that it holds was read",
			"%s is unfinished: its recorder was killed, or is still running",
			input->name);
}

static int read_body(struct walk *walk, const struct kcr_part *part,
		     const u8 *body)
{
	uLongf size = part->plain_size;
	KC_BUFFER(plain);

	if (size / BEST_RATIO > part->size)
		return -EBADMSG;
	if (size > min(walk->plain_left, KC_MAX_INPUT))
		return -EFBIG;
	walk->plain_left -= size;
	if (uncompress(kc_buffer_extend(&plain, size), &size, body,
		       part->size) != Z_OK ||
	    size != plain.size)
		return -EBADMSG;
	return kc_kcr_parse(&walk->parser, kc_reader_over(plain.bytes, size));
}

/*
 * Reads one part, whose header is at @offset in the file. The caller has
 * verified the body's checksum.
 */
static int take_part(struct walk *walk, const struct kcr_part *part,
		     size_t offset)
{
	const u8 *body = kc_read_bytes(&walk->file, part->size);
	bool is_next = walk->offset && part->number == walk->number;
	u64 samples = walk->parser.profile->samples;
	int err = 0;

	if (part->flags & KCR_STARTS_CHUNK)
		kc_kcr_start_chunk(&walk->parser);
	else if (!is_next)
		return 0; /* an earlier part of this chunk is missing */
	if (offset != walk->offset || part->number != walk->number)
		note_gap(walk, part, offset);
	walk->parser.infers_renames = part->minor < KCR_MINOR_RENAMES;
	if (part->type == KCR_PART_DATA)
		err = read_body(walk, part, body);
	walk->offset = walk->input->size - walk->file.left;
	walk->number = part->number + 1ULL;
	walk->samples_before =
		part->samples_before + walk->parser.profile->samples - samples;
	walk->has_ended = part->flags & KCR_ENDS_RECORDING;
	return err;
}

static int read_parts(struct walk *walk)
{
	bool another_follows = false;
	int err = 0;

	while (!err && !walk->has_ended) {
		struct kcr_part part;
		const u8 *start = kc_kcr_find_header(&walk->file, &part);

		another_follows = start && part.number < walk->number;
		if (!start || another_follows)
			break;
		if (part.size > walk->file.left)
			continue;
		if (part.size > walk->checks_left)
			return -EBADMSG;
		walk->checks_left -= part.size;
		if (kc_kcr_has_body(&walk->file, &part))
			err = take_part(walk, &part,
					start - walk->input->bytes);
	}
	note_end(walk, another_follows);
	return walk->offset ? err : -EBADMSG;
}

bool kc_kcr_sniff(const struct kc_input *input)
{
	struct kc_reader start =
		kc_reader_over(input->bytes, min(input->size, SNIFFED_BYTES));
	struct kcr_part part;

	/*
	 * Check only half the magic: a text-mode transfer may alter the rest.
	 */
	return (input->size >= 4 && !memcmp(input->bytes, KCR_MAGIC, 4)) ||
	       kc_kcr_find_header(&start, &part);
}

static int refuse(const struct kc_input *input, struct kc_error *error)
{
	struct kc_reader file = kc_reader_over(input->bytes, input->size);
	const u8 *magic = kc_read_bytes(&file, strlen(KCR_MAGIC));
	u16 major = kc_read_u16(&file), minor = kc_read_u16(&file);

	if (magic && !file.failed && major != KCR_MAJOR &&
	    !memcmp(magic, KCR_MAGIC, strlen(KCR_MAGIC)))
		return kc_fail(
			error, -EPROTO, "read it with a newer kcollect",
			"%s is a recording of version %u.%u, and this kcollect reads version %d",
			input->name, major, minor, KCR_MAJOR);
	return kc_fail(error, -EBADMSG, "copy it again from its source",
		       "%s is a damaged recording", input->name);
}

int kc_kcr_read(struct kc_profile *profile, const struct kc_input *input,
		struct kc_error *error)
{
	struct walk walk = {
		.input = input,
		.file = kc_reader_over(input->bytes, input->size),
		.parser.profile = profile,
		.plain_left = max(LIKELY_RATIO * input->size, KC_MAX_INPUT),
		.checks_left = MAX_CHECKS_PER_BYTE * input->size,
	};
	int err = read_parts(&walk);

	kc_kcr_parser_free(&walk.parser);
	if (err == -EFBIG)
		return kc_fail(
			error, err, "record for less time",
			"%s is over the limit of 1 GiB in a part, or of %u rows in a table",
			input->name, KC_MAX_ROWS);
	return err ? refuse(input, error) : 0;
}
