/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A perf.data file, as "perf record" writes it to a file or to a pipe. It is
 * untrusted. Much of what its samples need, such as build ids, may come after
 * them, so kc_perf_data_open() surveys the whole file before it is played.
 */
#ifndef KC_SOURCE_PERFDATA_DATA_H
#define KC_SOURCE_PERFDATA_DATA_H

#include "base/error.h"
#include "base/map.h"
#include "base/rows.h"
#include "source/perf/fields.h"

/* How to get a profile from a perf.data file that kcollect cannot read. */
#define KC_USE_PERF_SCRIPT \
	"convert it with 'perf script -i FILE > out.txt', and give that"
#define KC_PERF_KERNEL "[kernel.kallsyms]"
#define KC_PERF_BUILD_ID_BYTES 20

struct kc_perf_build_id {
	/* Older versions of perf pad a short id with zeros. Empty if unknown.
	 */
	char hex[2 * KC_PERF_BUILD_ID_BYTES + 1];
};

struct kc_perf_data_event {
	struct perf_event_attr attr;
	char *name; /* as perf spells it */
	u64 samples, weight;
	u32 position; /* among the events that have samples */
};

/*
 * A file that some process mapped executable. In the records that
 * kc_perf_data_play() emits, a mapping's inode is the position of its file in
 * kc_perf_data.files, plus 1.
 */
struct kc_perf_mapped_file {
	const char *path;
	u64 inode, generation; /* each is 0 if unknown */
	struct kc_perf_build_id build_id;
};

/* The code of the kernel, of a module, or of a BPF program. */
struct kc_perf_kernel_code {
	u64 start, end;
	u64 since;
	const char *name; /* a module's path, or a symbol */
};

KC_NAMED_VEC(kc_perf_kernel_codes, struct kc_perf_kernel_code);

struct kc_perf_data {
	const char *name; /* the file's, for messages */
	struct kc_reader file, records;

	KC_VEC(struct kc_perf_data_event *) events;
	KC_VEC(struct kc_perf_data_event *) sampled; /* those with samples */
	struct kc_map events_by_id;
	u64 id_count;
	u64 first_time, last_time; /* of the samples */
	/* The sum of the counts in all PERF_RECORD_LOST. */
	u64 lost;

	/* Each of these three is NULL if the file does not say. */
	const char *host, *release, *architecture;
	enum kc_regs_abi machine;
	/* The time since 1970, less the samples' time; or 0 if unknown. */
	u64 epoch_shift;

	KC_TABLE(struct kc_perf_mapped_file) files;
	/* The strings above, by hash. For a path, there is also its build id.
	 */
	struct kc_map texts;
	/*
	 * The kernel's code. Its name is that of a symbol, such as "_text",
	 * which was at @kernel_anchor. All zero if the addresses were hidden.
	 */
	struct kc_perf_kernel_code kernel;
	u64 kernel_anchor;
	struct kc_perf_kernel_codes modules, programs; /* sorted by start */

	/* perf did not finish the file, or its end is missing. */
	bool is_unfinished;
	bool is_in_folder; /* the other files of a folder have the samples */
	bool has_trace;	   /* from Intel PT, Arm SPE or the like */
	bool has_deferred_callchains;
	bool was_throttled;
	/* What the file has too many of, such as "4,096 events"; or NULL. */
	const char *exceeded;
};

bool kc_is_perf_data(const void *bytes, size_t size);

/*
 * Fills in @data, which must be zeroed. @name and @bytes must outlive it. Call
 * kc_perf_data_close() even on failure.
 */
int kc_perf_data_open(struct kc_perf_data *data, const char *name,
		      const void *bytes, size_t size, struct kc_error *error);
void kc_perf_data_close(struct kc_perf_data *data);

/*
 * The build id of the file @path or of KC_PERF_KERNEL. NULL if none was
 * recorded, or if different files had that path, as in several containers.
 */
const char *kc_perf_data_build_id(const struct kc_perf_data *data,
				  const char *path);

/*
 * A setup record has room for only KC_MAX_EVENTS, so a file with more is played
 * several times. These two cover that many of @data->sampled, from @first on.
 * The first builds the setup record in @out. The second emits the other records
 * in order of time, and ends early once @data->exceeded is set, also by @sink.
 */
void kc_perf_data_describe(const struct kc_perf_data *data, u32 first,
			   struct kc_buffer *out);
void kc_perf_data_play(struct kc_perf_data *data, u32 first,
		       struct kc_record_sink *sink);

/* Fails if @data->exceeded is set. */
int kc_perf_data_check_limits(const struct kc_perf_data *data,
			      struct kc_error *error);

#endif
