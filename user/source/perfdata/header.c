// SPDX-License-Identifier: GPL-2.0-only
/*
 * Parses the header of a perf.data file. Linux documents the layout in
 * tools/perf/Documentation/perf.data-file-format.txt.
 */
#include "source/perfdata/header.h"

#include <errno.h>

#include "source/perfdata/events.h"
#include "source/perfdata/files.h"

#define MAGIC "PERFILE2"
#define SWAPPED_MAGIC "2ELIFREP"
#define FIRST_MAGIC "PERFFILE"
#define MAGIC_BYTES 8
#define PIPE_HEADER_BYTES 16
#define SECTION_BYTES 16
#define FEATURE_BITS 256
#define UPDATE_NAME 2
#define MISC_BUILD_ID_SIZE BIT(15)
#define BUILD_ID_ROOM 24

enum feature {
	BUILD_ID = 2,
	HOSTNAME = 3,
	OSRELEASE = 4,
	ARCH = 6,
	EVENT_DESC = 12,
	DIR_FORMAT = 24,
	CLOCK_DATA = 29,
};

bool kc_is_perf_data(const void *bytes, size_t size)
{
	return size >= MAGIC_BYTES &&
	       (!memcmp(bytes, MAGIC, MAGIC_BYTES) ||
		!memcmp(bytes, SWAPPED_MAGIC, MAGIC_BYTES) ||
		!memcmp(bytes, FIRST_MAGIC, MAGIC_BYTES));
}

/* Consumes @size bytes. The result has failed if @in has fewer. */
static struct kc_reader read_part(struct kc_reader *in, u64 size)
{
	const u8 *start = kc_read_bytes(in, size);

	return (struct kc_reader){ start, start ? size : 0, in->failed };
}

/* Reads an offset and a size, and returns that part of the file. */
static struct kc_reader read_section(const struct kc_perf_data *data,
				     struct kc_reader *in)
{
	struct kc_reader file = data->file;

	kc_read_bytes(&file, kc_read_u64(in));
	return read_part(&file, kc_read_u64(in));
}

static const char *read_text(struct kc_perf_data *data, struct kc_reader *in)
{
	struct kc_reader padded = read_part(in, kc_read_u32(in));

	return kc_perf_read_text(data, &padded);
}

static void take_build_id(struct kc_perf_data *data, u16 misc,
			  struct kc_reader in)
{
	u16 mode = misc & PERF_RECORD_MISC_CPUMODE_MASK;
	const char *path;
	const u8 *id;

	kc_read_u32(&in); /* the machine's pid */
	id = kc_read_bytes(&in, BUILD_ID_ROOM);
	path = kc_perf_read_text(data, &in);
	if (!path || mode == PERF_RECORD_MISC_GUEST_KERNEL ||
	    mode == PERF_RECORD_MISC_GUEST_USER)
		return;
	/* perf names the kernel by its vmlinux, if it has found one. */
	if (mode == PERF_RECORD_MISC_KERNEL && strstr(path, "vmlinux"))
		path = KC_PERF_KERNEL;
	kc_perf_add_build_id(data, path, id,
			     misc & MISC_BUILD_ID_SIZE ?
				     id[KC_PERF_BUILD_ID_BYTES] :
				     KC_PERF_BUILD_ID_BYTES);
}

static void take_build_ids(struct kc_perf_data *data, struct kc_reader in)
{
	while (in.left) {
		u16 misc, size;

		kc_read_u32(&in); /* the type */
		misc = kc_read_u16(&in);
		size = kc_read_u16(&in);
		take_build_id(
			data, misc,
			read_part(&in,
				  size - sizeof(struct perf_event_header)));
	}
}

static void take_event_names(struct kc_perf_data *data, struct kc_reader in)
{
	u32 count = kc_read_u32(&in), attr_size = kc_read_u32(&in);

	for (u32 i = 0; i < count && i < data->events.count; i++) {
		struct kc_reader ids;
		const char *name;
		u64 id_count;

		kc_read_bytes(&in, attr_size);
		id_count = kc_read_u32(&in);
		name = read_text(data, &in);
		ids = read_part(&in, id_count * sizeof(u64));
		kc_perf_name_event(
			kc_map_get(&data->events_by_id, kc_read_u64(&ids)) ?:
				data->events.items[i],
			name);
	}
}

static void take_clock(struct kc_perf_data *data, struct kc_reader in)
{
	u64 epoch, clock;

	kc_read_u64(&in); /* a version, and the clock's id */
	epoch = kc_read_u64(&in);
	clock = kc_read_u64(&in);
	if (!in.failed)
		data->epoch_shift = epoch - clock;
}

static void take_feature(struct kc_perf_data *data, u64 feature,
			 struct kc_reader in)
{
	switch (feature) {
	case BUILD_ID:
		take_build_ids(data, in);
		break;
	case HOSTNAME:
		data->host = read_text(data, &in);
		break;
	case OSRELEASE:
		data->release = read_text(data, &in);
		break;
	case ARCH:
		data->architecture = read_text(data, &in);
		break;
	case EVENT_DESC:
		take_event_names(data, in);
		break;
	case CLOCK_DATA:
		take_clock(data, in);
		break;
	}
}

/* @table has a section for each bit that is set in @bits. */
static void take_features(struct kc_perf_data *data, const u8 *bits,
			  struct kc_reader table)
{
	for (u32 feature = 0; feature < FEATURE_BITS; feature++) {
		struct kc_reader section;

		if (!(bits[feature / 8] & BIT(feature % 8)))
			continue;
		data->is_in_folder |= feature == DIR_FORMAT;
		section = read_section(data, &table);
		data->is_unfinished |= table.failed || section.failed;
		take_feature(data, feature, section);
	}
}

static void take_attrs(struct kc_perf_data *data, struct kc_reader in, u64 size)
{
	while (size > SECTION_BYTES && in.left >= size && !data->exceeded) {
		struct kc_reader attr = read_part(&in, size - SECTION_BYTES);

		kc_perf_add_event(data, attr, read_section(data, &in));
	}
}

/*
 * perf fills in the size of the records, and appends the features, only when it
 * ends. If it was killed, the records go on to the end of the file.
 */
static void take_file_header(struct kc_perf_data *data, struct kc_reader in)
{
	u64 attr_size = kc_read_u64(&in), size;
	struct kc_reader rest = data->file;
	const u8 *bits;

	take_attrs(data, read_section(data, &in), attr_size);
	kc_read_bytes(&rest, kc_read_u64(&in));
	size = kc_read_u64(&in);
	kc_read_bytes(&in, SECTION_BYTES); /* no longer in use */
	bits = kc_read_bytes(&in, FEATURE_BITS / 8);
	data->is_unfinished = !size || size > rest.left;
	data->records =
		read_part(&rest, data->is_unfinished ? rest.left : size);
	if (bits)
		take_features(data, bits, rest);
}

int kc_perf_read_header(struct kc_perf_data *data, struct kc_error *error)
{
	struct kc_reader in = data->file;
	const u8 *magic = kc_read_bytes(&in, MAGIC_BYTES);

	if (memcmp(magic, MAGIC, MAGIC_BYTES) != 0)
		return kc_fail(
			error, -EOPNOTSUPP, KC_USE_PERF_SCRIPT,
			"%s is a perf.data file %s, which kcollect does not read",
			data->name,
			*magic == *SWAPPED_MAGIC ? "of a big-endian machine" :
						   "from before Linux 3.4");
	if (kc_read_u64(&in) == PIPE_HEADER_BYTES)
		data->records = in;
	else
		take_file_header(data, in);
	return 0;
}

void kc_perf_take_header_record(struct kc_perf_data *data,
				const struct perf_event_header *record)
{
	struct kc_reader in = kc_perf_body(record), attr;
	struct kc_perf_data_event *event;
	u64 kind;

	switch (record->type) {
	case KC_PERF_ATTR:
		attr = read_part(&in, kc_u32_at(in, sizeof(u32)) ?:
					      PERF_ATTR_SIZE_VER0);
		kc_perf_add_event(data, attr, in);
		break;
	case KC_PERF_BUILD_ID:
		take_build_id(data, record->misc, in);
		break;
	case KC_PERF_EVENT_UPDATE:
		kind = kc_read_u64(&in);
		event = kc_map_get(&data->events_by_id, kc_read_u64(&in));
		if (event && kind == UPDATE_NAME)
			kc_perf_name_event(event, kc_perf_read_text(data, &in));
		break;
	case KC_PERF_FEATURE:
		kind = kc_read_u64(&in);
		take_feature(data, kind, in);
		break;
	}
}
