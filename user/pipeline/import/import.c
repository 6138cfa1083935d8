// SPDX-License-Identifier: GPL-2.0-only
/* Recognizes the files of the perf tool, and gives each to its reader. */
#include "pipeline/import/import.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "base/file.h"
#include "format/perfscript/perfscript.h"
#include "pipeline/import/perf_data.h"
#include "symbolize/demangle.h"

struct importer {
	struct kc_importer importer;
	struct kc_import_options options;
};

static bool sniff(const struct kc_input *input)
{
	return kc_is_perf_data(input->bytes, input->size) ||
	       kc_perf_script_sniff(input);
}

static int load(struct kc_loaded *loaded, const struct kc_input *input,
		size_t timeline_limit, struct kc_error *error)
{
	const struct importer *importer =
		container_of(loaded->importer, const struct importer, importer);
	struct kc_profile *profile = kc_profile_create(timeline_limit);
	int err;

	loaded->profile = profile;
	if (kc_is_perf_data(input->bytes, input->size))
		err = kc_import_perf_data(profile, input, &importer->options,
					  error);
	else
		err = kc_perf_script_read(profile, input, kc_demangle, error);
	return err ?: kc_check_sums(profile, input->name, error);
}

/* Whether @path is what perf record --threads or --kcore writes. */
static bool is_perf_folder(const char *path)
{
	char *inner __autofree = kc_asprintf("%s/data", path);
	int fd __autoclose = kc_access_own_file(inner);
	u64 magic;

	return fd >= 0 && read(fd, &magic, sizeof(magic)) == sizeof(magic) &&
	       kc_is_perf_data(&magic, sizeof(magic));
}

/*
 * Maps @path, if it is a regular file. perf's files are often over
 * KC_MAX_INPUT, and are read from start to end, so they are not copied.
 */
static bool map_file(struct kc_input *input, const char *path, u64 *modified_at)
{
	bool is_stdin = !strcmp(path, "-");
	int fd __autoclose = is_stdin ? dup(STDIN_FILENO) :
					kc_access_own_file(path);
	struct stat file;

	if (fd < 0 || fstat(fd, &file) || !S_ISREG(file.st_mode) ||
	    lseek(fd, 0, SEEK_CUR))
		return false;
	*modified_at = kc_file_time(file.st_mtim);
	*input = (struct kc_input){
		is_stdin ? "standard input" : path,
		mmap(NULL, file.st_size, PROT_READ, MAP_PRIVATE, fd, 0),
		file.st_size,
	};
	return input->bytes != MAP_FAILED;
}

static void unmap_file(struct kc_input *input)
{
	if (input->bytes && input->bytes != MAP_FAILED)
		munmap((void *)input->bytes, input->size);
}

int kc_load_or_import(struct kc_loaded *loaded, const char *path,
		      size_t timeline_limit,
		      const struct kc_symbolize_options *options,
		      struct kc_error *error)
{
	struct importer importer = { { sniff, load },
				     { options, .written_by = UINT64_MAX } };
	struct kc_input input __cleanup(unmap_file) = {};
	int err;

	if (is_perf_folder(path))
		return kc_fail(
			error, -EISDIR, KC_USE_PERF_SCRIPT,
			"%s is a folder from perf record --threads or --kcore, which kcollect does not read",
			path);
	loaded->importer = &importer.importer;
	if (map_file(&input, path, &importer.options.written_by) &&
	    sniff(&input))
		err = load(loaded, &input, timeline_limit, error);
	else
		err = kc_load(loaded, path, timeline_limit, error);
	loaded->importer = NULL;
	return err;
}
