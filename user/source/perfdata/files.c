// SPDX-License-Identifier: GPL-2.0-only
/*
 * Parses the mappings of a perf.data file, and keeps what identifies each
 * mapped file: a build id, or else an inode.
 */
#include "source/perfdata/files.h"

#include <limits.h>

#include "base/sort.h"
#include "base/text.h"
#include "source/perfdata/header.h"

#define MAX_ITEMS BIT(20)
#define TOO_MANY_ITEMS "2^20 files or kernel symbols"
#define MISC_MMAP_BUILD_ID BIT(14)
#define KSYMBOL_UNREGISTER BIT(0)
/* The part of a struct kc_perf_mapped_file that its mappings give. */
#define FILE_KEY_BYTES offsetof(struct kc_perf_mapped_file, build_id)

/* An interned string. The other members are for a path. */
struct text {
	struct kc_perf_build_id build_id;
	u64 inode;
	bool is_ambiguous; /* files with other ids or inodes had this path too
			    */
	char chars[];
};

struct mapping {
	struct kc_map_record map;
	struct kc_perf_mapped_file file;
	bool in_kernel;
};

/* The paths that the kernel gives to anonymous and to shared memory. */
static const char *const memory_paths[] = {
	"//", "/dev/zero", "/anon_hugepage", "/SYSV", "/memfd:", NULL,
};

/* Returns the key of @chars in @texts, or a free key if it is not there. */
static u64 key_of(const struct kc_map *texts, const char *chars)
{
	u64 key = kc_hash_text(chars);
	const struct text *text;

	while ((text = kc_map_get(texts, key)) &&
	       strcmp(text->chars, chars) != 0)
		key++;
	return key;
}

static struct text *intern(struct kc_perf_data *data, const char *chars)
{
	size_t size = strlen(chars) + 1;
	struct text *text = kc_map_get_or_add(&data->texts,
					      key_of(&data->texts, chars),
					      sizeof(*text) + size);

	memmove(text->chars, chars, size);
	if (data->texts.count > MAX_ITEMS)
		data->exceeded = TOO_MANY_ITEMS;
	return text;
}

const char *kc_perf_read_text(struct kc_perf_data *data, struct kc_reader *in)
{
	const char *chars = kc_read_string(in, min(in->left, (size_t)PATH_MAX));

	return chars && !data->exceeded ? intern(data, chars)->chars : NULL;
}

static struct kc_perf_build_id build_id_of(const u8 *bytes, size_t size)
{
	struct kc_perf_build_id id = {};

	for (size_t i = 0; i < size && i < KC_PERF_BUILD_ID_BYTES; i++)
		snprintf(&id.hex[2 * i], 3, "%02x", bytes[i]);
	return id.hex[strspn(id.hex, "0")] ? id : (struct kc_perf_build_id){};
}

static void set_build_id(struct text *path, const struct kc_perf_build_id *id)
{
	if (!*id->hex)
		return;
	path->is_ambiguous |= *path->build_id.hex &&
			      strcmp(path->build_id.hex, id->hex) != 0;
	path->build_id = *id;
}

void kc_perf_add_build_id(struct kc_perf_data *data, const char *path,
			  const u8 *id, size_t size)
{
	struct kc_perf_build_id parsed = build_id_of(id, size);

	set_build_id(intern(data, path), &parsed);
}

const char *kc_perf_data_build_id(const struct kc_perf_data *data,
				  const char *path)
{
	const struct text *text =
		kc_map_get(&data->texts, key_of(&data->texts, path));

	return text && *text->build_id.hex && !text->is_ambiguous ?
		       text->build_id.hex :
		       NULL;
}

static void parse_identity(struct kc_perf_mapped_file *file, u16 misc,
			   struct kc_reader *in)
{
	if (misc & MISC_MMAP_BUILD_ID) {
		u8 size = kc_read_u32(in);
		const u8 *id = kc_read_bytes(in, KC_PERF_BUILD_ID_BYTES);

		file->build_id = build_id_of(id, id ? size : 0);
	} else {
		kc_read_u64(in); /* the device, whose number may have changed */
		file->inode = kc_read_u64(in);
		file->generation = kc_read_u64(in);
	}
	kc_read_u64(in); /* the protection, and flags */
}

/* Returns false unless @record is a valid mapping of the host's code. */
static bool parse_mapping(struct mapping *out, struct kc_perf_data *data,
			  const struct perf_event_header *record)
{
	u16 mode = record->misc & PERF_RECORD_MISC_CPUMODE_MASK;
	struct kc_reader in = kc_perf_body(record);
	u64 length;

	if (record->misc & PERF_RECORD_MISC_MMAP_DATA ||
	    mode > PERF_RECORD_MISC_USER)
		return false;
	*out = (struct mapping){ .map.header.type = KC_RECORD_MAP,
				 .in_kernel = mode == PERF_RECORD_MISC_KERNEL };
	out->map.pid = kc_read_u64(&in);
	out->map.start = kc_read_u64(&in);
	length = kc_read_u64(&in);
	out->map.end = out->map.start + min(length, ~out->map.start);
	out->map.offset = kc_read_u64(&in);
	if (record->type == PERF_RECORD_MMAP2)
		parse_identity(&out->file, record->misc, &in);
	out->file.path = kc_perf_read_text(data, &in);
	return out->file.path;
}

/* Returns the position of @file in @data->files plus 1, or 0 for memory. */
static u64 number_file(struct kc_perf_data *data,
		       const struct kc_perf_mapped_file *file)
{
	struct kc_perf_mapped_file row = *file;

	if (file->path[0] != '/' || kc_after_prefix(file->path, memory_paths))
		return 0;
	if (data->files.count > MAX_ITEMS)
		data->exceeded = TOO_MANY_ITEMS;
	/* A mapping has either a build id or an inode, so this tells it apart.
	 */
	if (*row.build_id.hex)
		row.generation = kc_hash_text(row.build_id.hex);
	return kc_intern_row_by(&data->files, row, FILE_KEY_BYTES) + 1;
}

static void add_code(struct kc_perf_data *data,
		     struct kc_perf_kernel_codes *codes,
		     struct kc_perf_kernel_code code)
{
	if (codes->count == MAX_ITEMS)
		data->exceeded = TOO_MANY_ITEMS;
	else if (code.name && code.start && code.start < code.end)
		*kc_vec_add(codes) = code;
}

static void take_kernel_mapping(struct kc_perf_data *data,
				const struct mapping *mapping)
{
	struct kc_perf_kernel_code code = { mapping->map.start,
					    mapping->map.end, 0,
					    mapping->file.path };
	bool is_module = !kc_starts_with(code.name, KC_PERF_KERNEL);

	set_build_id(intern(data, is_module ? code.name : KC_PERF_KERNEL),
		     &mapping->file.build_id);
	if (is_module) {
		add_code(data, &data->modules, code);
	} else if (mapping->map.offset) {
		data->kernel = code;
		data->kernel.name += strlen(KC_PERF_KERNEL);
		data->kernel_anchor = mapping->map.offset;
	}
}

static void take_kernel_symbol(struct kc_perf_data *data, struct kc_reader in,
			       u64 time)
{
	struct kc_perf_kernel_code code = { kc_read_u64(&in), .since = time };

	code.end = code.start + kc_read_u32(&in);
	kc_read_u16(&in); /* the type */
	if (kc_read_u16(&in) & KSYMBOL_UNREGISTER)
		return;
	code.name = kc_perf_read_text(data, &in);
	add_code(data, &data->programs, code);
}

static void take_user_mapping(struct kc_perf_data *data,
			      const struct kc_perf_mapped_file *file)
{
	struct text *path = intern(data, file->path);

	set_build_id(path, &file->build_id);
	if (!number_file(data, file) || !file->inode)
		return;
	path->is_ambiguous |= path->inode && path->inode != file->inode;
	path->inode = file->inode;
}

void kc_perf_survey_code(struct kc_perf_data *data,
			 const struct perf_event_header *record, u64 time)
{
	struct mapping mapping;

	if (record->type == KC_PERF_KSYMBOL)
		take_kernel_symbol(data, kc_perf_body(record), time);
	else if (!parse_mapping(&mapping, data, record))
		return;
	else if (mapping.in_kernel)
		take_kernel_mapping(data, &mapping);
	else
		take_user_mapping(data, &mapping.file);
}

/*
 * An inode is reused at once when a program is built again, so one path can
 * stand for two files that differ only in their generation. perf gives the
 * generation 0 to the mappings that it finds in /proc.
 */
static void find_reused_inodes(struct kc_perf_data *data)
{
	struct kc_map generations = {};

	kc_vec_for_each(file, &data->files)
		if (file->inode && file->generation &&
		    kc_map_put(&generations, (uintptr_t)file->path, file))
			intern(data, file->path)->is_ambiguous = true;
	kc_map_free(&generations, NULL);
}

void kc_perf_finish_files(struct kc_perf_data *data)
{
	find_reused_inodes(data);
	kc_vec_for_each(file, &data->files) {
		const char *id = kc_perf_data_build_id(data, file->path);

		if (id && !*file->build_id.hex)
			memcpy(file->build_id.hex, id, strlen(id));
	}
	kc_vec_sort_by_key(&data->modules, NULL);
	kc_vec_sort_by_key(&data->programs, NULL);
}

void kc_perf_put_mapping(struct kc_perf_data *data,
			 const struct perf_event_header *record, u64 time,
			 struct kc_record_sink *sink)
{
	struct mapping mapping;

	if (!parse_mapping(&mapping, data, record) || mapping.in_kernel)
		return;
	mapping.map.header.time = time;
	mapping.map.inode = number_file(data, &mapping.file);
	kc_put_map(sink, &mapping.map, mapping.file.path);
}
