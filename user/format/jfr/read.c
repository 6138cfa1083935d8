// SPDX-License-Identifier: GPL-2.0-only
/*
 * Reads a Java Flight Recorder file: a series of chunks, each of which has its
 * own metadata and constant pools. So damage costs at most the chunk it is in.
 */
#include <endian.h>
#include <errno.h>

#include "format/dialect.h"
#include "format/jfr/reader.h"

#define MAGIC "FLR"
#define GAPS_NAMED 20
/* This byte of the flags is 0 once the JDK has finished the chunk. */
#define STATE_MASK 0xff000000
#define FINISH_IT \
	"copy the file after the recording has stopped, or dump it with 'jcmd PID JFR.dump'"

struct file {
	const struct kc_input *input;
	struct jfr_reader reader;
	u64 whole_chunks, gaps;
	u64 start, end; /* in ns since 1970 */
};

/* Reads the header at @offset. Returns false if no chunk starts there. */
static bool read_header(const struct kc_input *input, size_t offset,
			struct jfr_header *header)
{
	u16 major;

	if (input->size - offset < sizeof(*header))
		return false;
	memcpy(header, input->bytes + offset, sizeof(*header));
	major = be16toh(header->major);
	return !memcmp(header->magic, MAGIC, sizeof(MAGIC)) &&
	       (major == 1 || major == 2) && header->ticks_per_second;
}

/*
 * Whether a chunk starts at @offset. With each flush of the chunk @current, the
 * JDK also writes a copy of its header, as an array of bytes in a pool.
 */
static bool starts_chunk(const struct kc_input *input, size_t offset,
			 const struct jfr_header *current)
{
	struct jfr_header header;

	return read_header(input, offset, &header) &&
	       !(current && input->bytes[offset - 1] == sizeof(header) &&
		 header.start_epoch == current->start_epoch);
}

/*
 * The offset of the first chunk from @offset on, or else the file's size.
 * @current is the header of the chunk that @offset is in, or NULL.
 */
static size_t find_chunk(const struct kc_input *input, size_t offset,
			 const struct jfr_header *current)
{
	while (offset < input->size && !starts_chunk(input, offset, current)) {
		const u8 *next = memmem(input->bytes + offset + 1,
					input->size - offset - 1, MAGIC,
					sizeof(MAGIC));

		offset = next ? (size_t)(next - input->bytes) : input->size;
	}
	return offset;
}

static enum jfr_producer producer_of(const struct jfr_schema *schema)
{
	if (kc_jfr_declares(schema, "kcollect.Recording"))
		return JFR_BY_KCOLLECT;
	/* The JDK declares all its events, whether or not they are enabled. */
	return kc_jfr_declares(schema, "jdk.NativeMethodSample") ? JFR_BY_JDK :
								   JFR_BY_AGENT;
}

bool kc_jfr_is_over_limit(const struct jfr_reader *reader)
{
	const struct kc_profile *profile = reader->profile;

	return reader->chunk.budget < 0 || kc_is_too_large(profile) ||
	       profile->events.count > JFR_MAX_EVENTS ||
	       max(reader->frames.count, reader->path.count) > KC_MAX_ROWS;
}

static void note_gap(struct file *file, size_t from, size_t to, u64 stackless)
{
	KC_BUFFER(cost);

	if (++file->gaps > GAPS_NAMED)
		return;
	if (stackless)
		kc_buffer_printf(
			&cost,
			", and %llu samples there have no stacks and are left out",
			stackless);
	kc_profile_note(
		file->reader.profile, FINISH_IT,
		"%s is cut short or damaged between byte %zu and byte %zu%s",
		file->input->name, from, to, kc_buffer_text(&cost));
}

static void take_chunk(struct file *file, const struct jfr_header *header)
{
	struct jfr_reader *reader = &file->reader;
	u64 start = be64toh(header->start_epoch);

	reader->producer = producer_of(&reader->chunk.schema);
	reader->start_epoch = start;
	reader->start_ticks = be64toh(header->start_ticks);
	reader->ticks_per_second = be64toh(header->ticks_per_second);
	reader->last_time = start;
	kc_jfr_take_events(reader);
	file->start = min(file->start, start);
	file->end =
		max(file->end,
		    reader->is_cut_short ?
			    reader->last_time :
			    kc_add_capped(start, be64toh(header->duration)));
}

/* Reads the chunk at @offset, and returns the offset of the next. */
static size_t read_chunk(struct file *file, const struct jfr_header *header,
			 size_t offset)
{
	const struct kc_input *input = file->input;
	struct jfr_reader *reader = &file->reader;
	struct jfr_chunk *chunk = &reader->chunk;
	size_t body = offset + sizeof(*header), next, end;
	u64 size = be64toh(header->size);
	bool is_sized = !(be32toh(header->flags) & STATE_MASK) &&
			size >= sizeof(*header) && size <= input->size - offset;
	struct jfr_header following;
	bool is_open;

	if (is_sized && (offset + size == input->size ||
			 read_header(input, offset + size, &following)))
		next = offset + size;
	else
		next = find_chunk(input, body, header);
	is_sized = is_sized && offset + size <= next;
	end = is_sized ? offset + size : next;

	is_open = kc_jfr_open_chunk(chunk, kc_reader_over(input->bytes + body,
							  end - body));
	reader->is_cut_short = !is_open || !is_sized || chunk->is_damaged ||
			       chunk->records.left < end - body;
	reader->stackless = 0;
	if (is_open)
		take_chunk(file, header);
	file->whole_chunks += !reader->is_cut_short;
	if (reader->is_cut_short || chunk->is_damaged)
		note_gap(file, offset, next, reader->stackless);
	else if (end < next)
		note_gap(file, end, next, 0);
	kc_jfr_close_chunk(chunk);
	return next;
}

static void add_notes(const struct file *file)
{
	const struct jfr_reader *reader = &file->reader;
	struct kc_profile *profile = reader->profile;
	const char *name = file->input->name;

	if (file->gaps > GAPS_NAMED)
		kc_profile_note(profile, NULL, "%s has %llu more gaps", name,
				file->gaps - GAPS_NAMED);
	if (reader->lost_bytes)
		kc_profile_note(
			profile,
			"raise memorysize in -XX:FlightRecorderOptions",
			"the JVM lost %llu bytes of events while it recorded %s",
			reader->lost_bytes, name);
	if (!profile->samples)
		kc_profile_note(
			profile,
			"record with -XX:StartFlightRecording=settings=profile",
			"%s has no samples of CPU time, wall time, allocations or locks",
			name);
}

static int conclude(struct file *file, struct kc_error *error)
{
	struct kc_profile *profile = file->reader.profile;
	const char *name = file->input->name;

	if (kc_is_too_large(profile))
		return kc_fail_too_large(error, name);
	if (kc_jfr_is_over_limit(&file->reader))
		return kc_fail(
			error, -EFBIG, "copy it again from its source",
			"%s has a chunk with more events or constants than the limits of kcollect-formats(5)",
			name);
	if (!file->whole_chunks && !profile->samples)
		return kc_fail(
			error, -EBADMSG, FINISH_IT,
			"%s is a JFR file that is cut short or damaged before its first stack",
			name);
	kc_jfr_finish_events(&file->reader);
	profile->meta.start_epoch = file->start;
	profile->meta.start_clock = file->start;
	profile->meta.duration = file->end - file->start;
	add_notes(file);
	return 0;
}

bool kc_jfr_sniff(const struct kc_input *input)
{
	return input->size >= sizeof(MAGIC) &&
	       !memcmp(input->bytes, MAGIC, sizeof(MAGIC));
}

static int check_version(const struct kc_input *input, struct kc_error *error)
{
	struct kc_reader in = kc_reader_over(input->bytes, input->size);
	u16 major, minor;

	kc_read_bytes(&in, sizeof(MAGIC));
	major = be16toh(kc_read_u16(&in));
	minor = be16toh(kc_read_u16(&in));
	if (in.failed || major == 1 || major == 2)
		return 0;
	return kc_fail(
		error, -EPROTONOSUPPORT,
		major ? "use a newer kcollect" :
			"that is the format of Oracle's JDK 7 and 8 and of async-profiler 1, which JDK Mission Control opens",
		"%s is a JFR file of version %u.%u, and kcollect reads versions 1 and 2",
		input->name, major, minor);
}

int kc_jfr_read(struct kc_profile *profile, const struct kc_input *input,
		struct kc_error *error)
{
	struct file file = { .input = input,
			     .reader.profile = profile,
			     .start = UINT64_MAX };
	size_t offset = find_chunk(input, 0, NULL);
	int err = check_version(input, error);
	struct jfr_header header;

	if (err)
		return err;
	if (offset)
		note_gap(&file, 0, offset, 0);
	while (!kc_jfr_is_over_limit(&file.reader) &&
	       read_header(input, offset, &header))
		offset = read_chunk(&file, &header, offset);
	err = conclude(&file, error);
	kc_buffer_free(&file.reader.text);
	kc_rows_free(&file.reader.frames);
	kc_vec_free(&file.reader.path);
	return err;
}
