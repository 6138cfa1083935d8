// SPDX-License-Identifier: GPL-2.0-only
/*
 * Records of every type go through a worker as in a replay, and no sample may
 * vanish. The input is a series of: type, length in words, contents.
 */
#include "base/reader.h"
#include "collect/worker.h"
#include "fuzz.h"
#include "../unit/records.h"

static void add_sections(struct kc_buffer *out, struct kc_reader *in)
{
	u64 regs[KC_MAX_REGS] = {}, pc = kc_read_u16(in), sp = kc_read_u8(in);

	for (size_t i = 0; i < KC_MAX_REGS; i++)
		regs[i] = sp;
	sample_add_regs(out, 1 + kc_read_u8(in) % 4, pc, regs);
	sample_add_memory(out, sp, in->next, in->left);
}

/* Half of the samples start out sound, so that they get as far as a walk. */
static void add_record(struct kc_buffer *file, u8 type, struct kc_reader body)
{
	struct kc_record header = {
		.type = type & 0x80 ? KC_RECORD_PRIVATE + type % 16 : type % 4,
		.time = file->size << 20
	};
	KC_BUFFER(record);

	if (!header.type) {
		sample_begin(&record, type / 4);
		add_sections(&record, &body);
	} else {
		kc_buffer_add(&record, &header, sizeof(header));
		kc_buffer_add(&record, body.next, body.left);
	}
	kc_record_seal(&record);
	if (kc_record_valid((const struct kc_record *)record.bytes,
			    record.size))
		kc_buffer_add(file, record.bytes, record.size);
}

static void replay(const struct kc_raw_file *file)
{
	static const struct kc_setup_record setup = {
		.event_count = 2,
		.events = { { "cpu", 1, 1, 0 }, { "cycles", 7, 0, 0 } }
	};
	struct kc_facts facts __cleanup(kc_facts_free) = {};
	struct kc_profile *result __autoprofile = kc_profile_create(1000);
	struct kc_host host __cleanup(kc_host_free);
	struct kc_kernel_names names = { .host = &host };
	struct kc_worker_config config = { .setup = &setup,
					   .host = &host,
					   .kernel_names = &names,
					   .result = result,
					   .timeline_limit = 1000 };
	const struct kc_record *record;
	struct kc_worker worker;
	size_t position = 0;
	u64 counted = 0;

	kc_facts_load(&facts, file);
	kc_host_init(&host, NULL, &facts);
	kc_worker_init(&worker, &config, 0);
	while ((record = kc_raw_next(file, &position))) {
		const struct kc_profile *partial = worker.profile;
		u64 before = partial->samples + partial->events.items[0].lost;

		kc_worker_take(&worker, record);
		require(record->type != KC_RECORD_SAMPLE ||
			partial->samples + partial->events.items[0].lost ==
				before + 1);
		counted = partial->samples;
	}
	kc_worker_finish(&worker);
	kc_merge_run(&worker.merge);
	require(position == file->size && result->samples == counted);
	kc_worker_free(&worker);
	kc_kallsyms_free(&names.table);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct kc_reader in = kc_reader_over(data, size);
	KC_BUFFER(file);

	kc_buffer_add(&file, KC_RAW_MAGIC, sizeof(KC_RAW_MAGIC));
	while (in.left > 2) {
		u8 type = kc_read_u8(&in);
		size_t length = 8UL * kc_read_u8(&in);

		length = min(length, in.left);
		add_record(&file, type,
			   kc_reader_over(kc_read_bytes(&in, length), length));
	}
	replay(&(struct kc_raw_file){ file.bytes, file.size });
	return 0;
}
