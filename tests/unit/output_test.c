// SPDX-License-Identifier: GPL-2.0-only
/* A name that others can foresee leads to none of their files. */
#include <sys/stat.h>

#include "base/file.h"
#include "format/output.h"
#include "test.h"

static void write_new(const char *path)
{
	struct kc_profile *profile __autoprofile = kc_profile_create(0);
	struct kc_output output __cleanup(kc_output_close);
	struct kc_write_options options = {};
	struct kc_error error;
	struct stat file;

	CHECK(!kc_output_open_new(&output, path, &kc_format_collapsed, &options,
				  &error));
	CHECK(!kc_output_finish(&output, profile, &error));
	CHECK(!lstat(path, &file));
	CHECK_EQ(file.st_mode, S_IFREG | 0640);
	CHECK(!unlink(path));
}

TEST(new_file_replaces_a_link_or_a_fifo)
{
	char folder[] = "/tmp/kcollect-output-XXXXXX";
	struct stat victim;

	umask(027);
	CHECK(mkdtemp(folder) && !chdir(folder));
	CHECK(!mkfifo("pipe", 0666) && !mkfifo("victim", 0666));
	CHECK(!symlink("victim", "link"));
	write_new("link");
	write_new("pipe");
	CHECK(!stat("victim", &victim) && S_ISFIFO(victim.st_mode));
	CHECK(!unlink("victim") && !rmdir(folder));
}
