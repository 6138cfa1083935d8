// SPDX-License-Identifier: GPL-2.0-only
/* Reads a file, detects its format, and loads it as a profile. */
#include "format/load.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "base/file.h"
#include "format/bpf/bpf.h"
#include "format/foreign.h"
#include "format/gzip.h"
#include "format/kcr/kcr.h"
#include "profile/loss.h"

#define MAX_SUM BIT(62)
#define READABLE \
	"give a .kcr recording, a JFR, pprof or perf.data file, collapsed text, or stacks from perf script, bpftrace or bcc"

int kc_check_sums(const struct kc_profile *profile, const char *name,
		  struct kc_error *error)
{
	struct kc_cost sum = {};

	kc_vec_for_each(total, &profile->totals)
		kc_cost_add(&sum, total->cost);
	if (sum.samples > MAX_SUM || sum.weight > MAX_SUM)
		return kc_fail(error, -ERANGE, "use a larger unit",
			       "the counts in %s add up to more than 2^62",
			       name);
	return 0;
}

/* Finds the format among those that can tell their own files from any text. */
static const struct kc_format *find_format(const struct kc_input *input)
{
	for (const struct kc_format *const *format = kc_formats; *format;
	     format++)
		if (*format != &kc_format_collapsed && (*format)->sniff &&
		    (*format)->sniff(input))
			return *format;
	return NULL;
}

/* Nearly any text passes for collapsed stacks, so those come last. */
static const struct kc_format *find_text_format(const struct kc_input *input)
{
	if (!kc_format_collapsed.sniff(input))
		return NULL;
	if (kc_format_bpftrace.sniff(input))
		return &kc_format_bpftrace;
	return kc_format_bcc.sniff(input) ? &kc_format_bcc :
					    &kc_format_collapsed;
}

int kc_load_bytes(struct kc_loaded *loaded, const struct kc_input *input,
		  size_t timeline_limit, struct kc_error *error)
{
	const struct kc_format *format;
	int err = 0;

	if (!input->size)
		return kc_fail(error, -ENODATA, READABLE, "%s is empty",
			       input->name);
	format = find_format(input);
	/* pprof has no magic number, so another file can look like it. */
	if (!format || format == &kc_format_pprof)
		err = kc_refuse_foreign(input, error);
	if (err)
		return err;
	loaded->format = format ?: find_text_format(input);
	if (!loaded->format)
		return kc_fail(error, -EBADMSG, READABLE, "%s is not a profile",
			       input->name);
	loaded->profile = kc_profile_create(timeline_limit);
	err = loaded->format->read(loaded->profile, input, error);
	if (err)
		return err;
	kc_count_marked_losses(loaded->profile);
	return kc_check_sums(loaded->profile, input->name, error);
}

static int read_file(const char *path, struct kc_buffer *out)
{
	int fd __autoclose = strcmp(path, "-") ?
				     open(path, O_RDONLY | O_CLOEXEC) :
				     dup(STDIN_FILENO);
	struct stat file;

	if (fd < 0 || fstat(fd, &file))
		return -errno;
	if ((u64)file.st_size > KC_MAX_INPUT)
		return -EFBIG;
	return kc_read_all(fd, KC_MAX_INPUT, out);
}

static int explain(int err, const char *name, struct kc_error *error)
{
	if (err == -EFBIG)
		return kc_fail(error, err, "split it, or record for less time",
			       "%s holds more than the limit of 1 GiB", name);
	if (err == -EBADMSG)
		return kc_fail(error, err, "copy it again from its source",
			       "%s is a damaged or incomplete gzip file", name);
	return kc_fail(error, err, "check the path and its permissions",
		       "cannot read %s: %s", name, strerror(-err));
}

/*
 * Maps a file that is over KC_MAX_INPUT, if it is a .kcr or JFR recording. A
 * recording grows for as long as it runs, so its size is not limited.
 */
static bool map_recording(struct kc_input *input, const char *path)
{
	int fd __autoclose = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	struct stat file;

	if (fd < 0 || fstat(fd, &file))
		return false;
	input->size = file.st_size;
	input->bytes = mmap(NULL, input->size, PROT_READ, MAP_PRIVATE, fd, 0);
	if (input->bytes == MAP_FAILED)
		return false;
	if (kc_kcr_sniff(input) || kc_format_jfr.sniff(input))
		return true;
	munmap((void *)input->bytes, input->size);
	return false;
}

int kc_load(struct kc_loaded *loaded, const char *path, size_t timeline_limit,
	    struct kc_error *error)
{
	struct kc_input input = { .name = strcmp(path, "-") ?
						  path :
						  "standard input" };
	KC_BUFFER(bytes);
	int err = read_file(path, &bytes);

	if (err == -EFBIG && input.name == path &&
	    map_recording(&input, path)) {
		err = kc_load_bytes(loaded, &input, timeline_limit, error);
		munmap((void *)input.bytes, input.size);
		return err;
	}
	if (!err && kc_is_gzip(&bytes)) {
		struct kc_buffer packed __cleanup(kc_buffer_free) = bytes;

		bytes = (struct kc_buffer){};
		err = kc_gunzip(&packed, KC_MAX_INPUT, &bytes);
	}
	if (err)
		return explain(err, input.name, error);
	input.bytes = bytes.bytes;
	input.size = bytes.size;
	if (loaded->importer && loaded->importer->sniff(&input))
		return loaded->importer->load(loaded, &input, timeline_limit,
					      error);
	return kc_load_bytes(loaded, &input, timeline_limit, error);
}
