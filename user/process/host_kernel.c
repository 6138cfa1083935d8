// SPDX-License-Identifier: GPL-2.0-only
/*
 * Reads the kernel's symbols and build ids: from the running kernel or, in a
 * replay of a --save-raw file, from what was saved (process/replay_log.h).
 */
#include <errno.h>
#include <string.h>
#include <zlib.h>

#include "base/file.h"
#include "elf/debug.h"
#include "process/origin.h"

#define MAX_KERNEL_FILE_BYTES BIT(30)

static int read_entry(struct kc_host *host, struct kc_replay_key key,
		      const char *path, struct kc_buffer *out)
{
	int err;

	if (host->replay_log)
		return kc_replay_log_read(host->replay_log, key, 0, out);
	err = kc_read_file(path, MAX_KERNEL_FILE_BYTES, out);
	kc_replay_writer_add(host->replay_writer, key, 0, err, out->bytes,
			     out->size);
	return err;
}

int kc_host_kernel_symbols(struct kc_host *host, u64 reading,
			   struct kc_buffer *out)
{
	struct kc_replay_key key = { .kind = KC_REPLAY_KERNEL_SYMBOLS,
				     .id = reading };

	return read_entry(host, key, "/proc/kallsyms", out);
}

bool kc_host_kernel_build_id(struct kc_host *host, const char *module,
			     struct kc_buffer *out)
{
	struct kc_replay_key key = {
		.kind = KC_REPLAY_KERNEL_NOTES,
		.id = crc32(0, (const u8 *)module, strlen(module)),
	};
	char *path __autofree =
		module[0] ?
			kc_asprintf("/sys/module/%s/notes/.note.gnu.build-id",
				    module) :
			kc_strdup("/sys/kernel/notes");
	KC_BUFFER(notes);

	if (host->origin) {
		const char *id =
			host->origin->kernel_build_id(host->origin, module);

		kc_buffer_add_text(out, id ?: "");
		return id;
	}
	return !read_entry(host, key, path, &notes) &&
	       kc_build_id_in_notes(notes.bytes, notes.size, out);
}

static int saved_symbol(const struct kc_replay_entry *entry,
			struct kc_symbol_spec *spec)
{
	if (!entry || entry->length != sizeof(*spec))
		return entry && entry->error ? entry->error : -EOPNOTSUPP;
	memcpy(spec, entry->bytes, sizeof(*spec));
	return 0;
}

int kc_host_kernel_symbol(struct kc_host *host, u64 time,
			  struct kc_symbol_spec *spec)
{
	struct kc_replay_key key = { .kind = KC_REPLAY_KERNEL_SYMBOL,
				     .id = spec->address };
	struct kc_source *source = host->source;
	int err = -EOPNOTSUPP;

	if (host->origin) {
		host->origin->kernel_symbol(host->origin, time, spec);
		return 0;
	}
	if (host->replay_log)
		err = saved_symbol(
			kc_replay_log_find(host->replay_log, key, time), spec);
	else if (source && source->ops->kernel_symbol)
		err = source->ops->kernel_symbol(source, spec);
	if (err == -EOPNOTSUPP)
		return err;
	spec->name[sizeof(spec->name) - 1] = '\0';
	spec->module[sizeof(spec->module) - 1] = '\0';
	kc_replay_writer_add(host->replay_writer, key, time, err, spec,
			     sizeof(*spec));
	return err;
}
