// SPDX-License-Identifier: GPL-2.0-only
/* What the host's kernel tells of its own code: live, journaled or replayed. */
#include <errno.h>
#include <string.h>
#include <zlib.h>

#include "base/file.h"
#include "elf/debug.h"
#include "process/host.h"

#define MAX_KERNEL_FILE_BYTES BIT(30)

static int read_fact(struct kc_host *host, struct kc_fact_key key,
		     const char *path, struct kc_buffer *out)
{
	int err;

	if (host->facts)
		return kc_facts_read(host->facts, key, 0, out);
	err = kc_read_file(path, MAX_KERNEL_FILE_BYTES, out);
	if (host->journal)
		kc_journal_add(host->journal, key, 0, err, out->bytes,
			       out->size);
	return err;
}

int kc_host_kernel_symbols(struct kc_host *host, u64 reading,
			   struct kc_buffer *out)
{
	struct kc_fact_key key = { .kind = KC_FACT_KERNEL_SYMBOLS,
				   .id = reading };

	return read_fact(host, key, "/proc/kallsyms", out);
}

bool kc_host_kernel_build_id(struct kc_host *host, const char *module,
			     struct kc_buffer *out)
{
	struct kc_fact_key key = {
		.kind = KC_FACT_KERNEL_NOTES,
		.id = crc32(0, (const u8 *)module, strlen(module)),
	};
	char *path __autofree =
		module[0] ? kc_format("/sys/module/%s/notes/.note.gnu.build-id",
				      module) :
			    kc_strdup("/sys/kernel/notes");
	KC_BUFFER(notes);

	return !read_fact(host, key, path, &notes) &&
	       kc_build_id_in_notes(notes.bytes, notes.size, out);
}

static int saved_symbol(const struct kc_fact *fact, struct kc_symbol_spec *spec)
{
	if (!fact || fact->length != sizeof(*spec))
		return fact && fact->error ? fact->error : -EOPNOTSUPP;
	memcpy(spec, fact->bytes, sizeof(*spec));
	return 0;
}

int kc_host_kernel_symbol(struct kc_host *host, u64 time,
			  struct kc_symbol_spec *spec)
{
	struct kc_fact_key key = { .kind = KC_FACT_KERNEL_SYMBOL,
				   .id = spec->address };
	struct kc_source *source = host->source;
	int err = -EOPNOTSUPP;

	if (host->facts)
		err = saved_symbol(kc_facts_find(host->facts, key, time), spec);
	else if (source && source->ops->kernel_symbol)
		err = source->ops->kernel_symbol(source, spec);
	/* An older module does not know the request. */
	if (err == -ENOTTY || err == -EOPNOTSUPP)
		return -EOPNOTSUPP;
	spec->name[sizeof(spec->name) - 1] = '\0';
	spec->module[sizeof(spec->module) - 1] = '\0';
	if (host->journal)
		kc_journal_add(host->journal, key, time, err, spec,
			       sizeof(*spec));
	return err;
}
