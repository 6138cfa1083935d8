// SPDX-License-Identifier: GPL-2.0-only
/* The least FUSE server that a program can be run from. */
#include <errno.h>
#include <fcntl.h>
#include <linux/fuse.h>
#include <stdio.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

#include "torture.h"

struct request {
	struct fuse_in_header header;
	union {
		struct fuse_read_in read;
		char space[FUSE_MIN_READ_BUFFER];
	};
};

static void reply(int device, const struct request *request, int error,
		  void *data, size_t size)
{
	struct fuse_out_header header = { .len = sizeof(header) + size,
					  .error = -error,
					  .unique = request->header.unique };
	struct iovec parts[] = { { &header, sizeof(header) }, { data, size } };

	/* Whoever asked may have been killed. */
	CHECK(writev(device, parts, LENGTH(parts)) > 0 || errno == ENOENT);
}

static void reply_attributes(int device, const struct request *request)
{
	struct fuse_attr_out out = { .attr = { .mode = S_IFREG | 0755,
					       .nlink = 1 } };
	struct stat status;

	CHECK(!fstat(own_program(), &status));
	out.attr.size = status.st_size;
	reply(device, request, 0, &out, sizeof(out));
}

static void reply_bytes(int device, const struct request *request)
{
	static char bytes[MIB];
	ssize_t got;

	CHECK(request->read.size <= sizeof(bytes));
	got = pread(own_program(), bytes, request->read.size,
		    (off_t)request->read.offset);
	CHECK(got >= 0);
	reply(device, request, 0, bytes, got);
}

static void answer(int device, const struct request *request)
{
	struct fuse_init_out init = { .major = FUSE_KERNEL_VERSION,
				      .minor = FUSE_KERNEL_MINOR_VERSION };
	/* Without FOPEN_KEEP_CACHE, each exec has its pages read anew. */
	struct fuse_open_out opened = { 0 };

	switch (request->header.opcode) {
	case FUSE_INIT:
		reply(device, request, 0, &init, sizeof(init));
		break;
	case FUSE_OPEN:
		reply(device, request, 0, &opened, sizeof(opened));
		break;
	case FUSE_GETATTR:
		reply_attributes(device, request);
		break;
	case FUSE_READ:
		reply_bytes(device, request);
		break;
	default:
		reply(device, request, ENOSYS, NULL, 0);
	}
}

void body_fuse_server(struct mailbox *box)
{
	int device = open("/dev/fuse", O_RDWR);
	struct request request;
	char options[64];

	snprintf(options, sizeof(options),
		 "fd=%d,rootmode=%o,user_id=0,group_id=0", device, S_IFREG);
	CHECK(!mount("torture", box->address, "fuse", 0, options));
	box->tid = getpid();
	for (;;) {
		CHECK(read(device, &request, sizeof(request)) > 0);
		answer(device, &request);
	}
}
