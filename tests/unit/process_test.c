// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "base/file.h"
#include "process/process.h"
#include "records.h"
#include "test.h"

#define PAGES 64

TEST(later_mappings_replace_what_they_overlap)
{
	struct kc_replay_log no_facts = {};
	struct {
		u64 inode, offset;
	} pages[PAGES] = {};
	struct kc_process process;
	struct kc_host host;

	kc_host_init(&host, NULL, &no_facts);
	kc_process_init(&process, &host, 1);
	for (u64 inode = 1; inode < 3000; inode++) {
		u64 first = test_below(PAGES),
		    count = 1 + test_below(min(PAGES - first, 9ULL));
		struct kc_map_record map = { .start = first << 12,
					     .end = (first + count) << 12,
					     .offset = inode << 20,
					     .inode = inode };
		struct record_log log;

		record_log_init(&log);
		kc_put_map(&log.sink, &map, "file");
		kc_process_map(&process, kc_record_as(record_log_at(&log, 0),
						      struct kc_map_record));
		kc_buffer_free(&log.records);
		for (u64 i = 0; i < count; i++) {
			pages[first + i].inode = inode;
			pages[first + i].offset = map.offset + (i << 12);
		}
		for (u64 page = 0; page < PAGES; page++) {
			const struct kc_mapping *found =
				kc_process_mapping(&process, page << 12);

			CHECK_EQ(found ? found->inode : 0, pages[page].inode);
			CHECK_EQ(found ? found->offset + (page << 12) -
						 found->start :
					 0,
				 pages[page].offset);
		}
	}
	kc_process_free(&process);
}

/* Only "[anon]" is taken for generated code, which a perf map could name. */
TEST(page_of_uprobes_is_not_anonymous_code)
{
	static const char *const names[][2] = { { "[uprobes]", "[uprobes]" },
						{ "[heap]", "[anon]" } };
	struct kc_map_record map = { .start = 4096, .end = 8192 };
	struct kc_replay_log no_facts = {};
	struct kc_process process;
	struct kc_host host;

	kc_host_init(&host, NULL, &no_facts);
	kc_process_init(&process, &host, 1);
	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		struct record_log log;

		record_log_init(&log);
		kc_put_map(&log.sink, &map, names[i][0]);
		kc_process_map(&process, kc_record_as(record_log_at(&log, 0),
						      struct kc_map_record));
		kc_buffer_free(&log.records);
		CHECK_TEXT(kc_process_mapping(&process, 4096)->path,
			   names[i][1]);
	}
	kc_process_free(&process);
}

TEST(memory_is_replayed_as_it_was_at_the_time)
{
	char *path __autofree =
		kc_asprintf("%s/facts.raw", getenv("TMPDIR") ?: "/tmp");
	int fd __autoclose = open(path, O_WRONLY | O_CREAT | O_TRUNC, 0600);
	struct kc_raw_writer writer;
	struct kc_replay_writer replay_writer;
	struct kc_process process;
	struct kc_replay_log replay_log = {};
	struct kc_raw_file file;
	struct kc_error error;
	struct kc_host host;
	static u64 changing;
	u64 seen;

	kc_raw_writer_init(&writer, fd);
	kc_replay_writer_init(&replay_writer, &writer);
	kc_host_init(&host, &replay_writer, NULL);
	kc_process_init(&process, &host, getpid());
	for (process.time = 10; process.time <= 30; process.time += 10) {
		changing = process.time * 2;
		CHECK_EQ(kc_process_read(&process, (u64)&changing, &seen, 8),
			 0);
	}
	CHECK_EQ(kc_process_read(&process, 8, &seen, 8), -EFAULT);
	CHECK_EQ(kc_raw_writer_finish(&writer), 0);
	kc_replay_writer_free(&replay_writer);

	CHECK_EQ(kc_raw_open(&file, path, &error), 0);
	kc_replay_log_load(&replay_log, &file);
	kc_host_init(&host, NULL, &replay_log);
	for (process.time = 5; process.time <= 35; process.time += 10) {
		CHECK_EQ(kc_process_read(&process, (u64)&changing, &seen, 8),
			 0);
		CHECK_EQ(seen, max(process.time - 5, 10ULL) * 2);
	}
	CHECK_EQ(kc_process_read(&process, 8, &seen, 8), -EFAULT);
	kc_process_free(&process);
	kc_replay_log_free(&replay_log);
	kc_raw_close(&file);
	unlink(path);
}

/* This process, as if it lived in a root of its own. */
struct jail {
	struct kc_access access;
	char *root;
	char *map_path;
};

static void jail_init(struct jail *jail)
{
	jail->root = kc_asprintf("%s/root-XXXXXX", getenv("TMPDIR") ?: "/tmp");
	CHECK(mkdtemp(jail->root));
	jail->map_path =
		kc_asprintf("%s/tmp/perf-%d.map", jail->root, getpid());
	kc_access_init(&jail->access, getpid(), NULL);
	kc_access_open(&jail->access);
	jail->access.has_our_root = false;
	jail->access.root = open(jail->root, O_PATH);
	CHECK_EQ(mkdirat(jail->access.root, "tmp", 0700), 0);
}

static void jail_free(struct jail *jail)
{
	unlink(jail->map_path);
	unlinkat(jail->access.root, "tmp", AT_REMOVEDIR);
	rmdir(jail->root);
	kc_access_close(&jail->access);
	free(jail->map_path);
	free(jail->root);
}

static int read_map(struct jail *jail)
{
	KC_BUFFER(text);

	kc_close(&jail->access.perf_map);
	return kc_access_perf_map(&jail->access, 2, 100, &text) ?:
								  (int)text.size;
}

static void write_map(const char *path)
{
	int fd __autoclose = creat(path, 0600);

	CHECK_EQ(kc_write_all(fd, "1 1 f\n", 6), 0);
}

TEST(perf_map_must_be_a_fresh_regular_file_of_a_sane_size)
{
	const struct timespec long_ago[2] = { { 1000, 0 }, { 1000, 0 } };
	struct jail jail __cleanup(jail_free);

	jail_init(&jail);
	CHECK_EQ(read_map(&jail), -ENOENT);
	CHECK_EQ(mkfifo(jail.map_path, 0600), 0);
	CHECK_EQ(read_map(&jail), -EINVAL);
	unlink(jail.map_path);
	CHECK_EQ(symlink("/etc/passwd", jail.map_path), 0);
	CHECK_EQ(read_map(&jail), -EINVAL);
	unlink(jail.map_path);

	write_map(jail.map_path);
	CHECK_EQ(read_map(&jail), 4);
	CHECK_EQ(truncate(jail.map_path, KC_MAX_PERF_MAP_BYTES + 1), 0);
	CHECK_EQ(read_map(&jail), -EFBIG);
	CHECK_EQ(utimensat(AT_FDCWD, jail.map_path, long_ago, 0), 0);
	CHECK_EQ(read_map(&jail), -ESTALE);
}

TEST(link_to_a_folder_does_not_lead_out_of_the_root)
{
	struct jail outside __cleanup(jail_free), jail __cleanup(jail_free);
	char *folder __autofree = NULL;

	jail_init(&outside);
	jail_init(&jail);
	write_map(outside.map_path);
	folder = kc_asprintf("%s/tmp", outside.root);
	CHECK_EQ(unlinkat(jail.access.root, "tmp", AT_REMOVEDIR), 0);
	CHECK_EQ(symlinkat(folder, jail.access.root, "tmp"), 0);
	CHECK_EQ(access(jail.map_path, R_OK), 0);
	/* Inside the root the link leads nowhere, or back to itself. */
	CHECK(read_map(&jail) == -ENOENT || read_map(&jail) == -ELOOP);
	unlinkat(jail.access.root, "tmp", 0);
}

TEST(another_file_at_a_mapped_path_is_refused)
{
	struct jail jail __cleanup(jail_free);
	int fd __autoclose = -1;
	struct kc_mapping mapping = {};
	struct stat file;

	jail_init(&jail);
	write_map(jail.map_path);
	mapping.path = jail.map_path + strlen(jail.root);
	CHECK_EQ(stat(jail.map_path, &file), 0);
	usleep(30000); /* file times are coarse */
	mapping.time = kc_now();
	mapping.inode = file.st_ino + 1;
	CHECK(kc_access_mapped_file(&jail.access, &mapping) < 0);
	mapping.inode = file.st_ino;
	fd = kc_access_mapped_file(&jail.access, &mapping);
	CHECK(fd >= 0);

	usleep(30000);
	write_map(jail.map_path);
	CHECK(kc_access_mapped_file(&jail.access, &mapping) < 0);
}

TEST(the_kernels_own_files_are_not_opened)
{
	int program __autoclose = kc_access_own_file("/proc/self/exe");

	CHECK(program >= 0);
	CHECK_EQ(kc_access_own_file("/proc/self/status"), -EINVAL);
}
