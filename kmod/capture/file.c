// SPDX-License-Identifier: GPL-2.0-only
/*
 * Describes the file of a system call or a page fault, as a struct kc_file.
 * Another thread can close the file meanwhile, and RCU does not keep all of its
 * parts allocated. So every read may fail or return garbage, and the result
 * counts only if the thread still has the same file afterwards. Every function
 * here is safe in any context.
 */
#include <linux/mount.h>
#include <linux/percpu.h>
#include <linux/poll.h>
#include <asm/unistd.h>

#include "compat/compat.h"
#include "capture/file.h"
#include "capture/run.h"
#include "capture/slab.h"
#include "capture/socket.h"

/* A struct file, and those of its pointers that this code reads through. */
struct kc_file_parts {
	struct file *file;
	struct path path;
	struct inode *inode;
	void *private_data;
};

/* A path is built here from its end, since a dentry knows only its parent. */
static DEFINE_PER_CPU(char[KC_MAX_PATH_BYTES], kc_path_buffer);

static bool kc_takes_descriptor(long number)
{
	switch (number) {
	case __NR_read:
	case __NR_readv:
	case __NR_pread64:
	case __NR_preadv:
	case __NR_preadv2:
	case __NR_write:
	case __NR_writev:
	case __NR_pwrite64:
	case __NR_pwritev:
	case __NR_pwritev2:
	case __NR_sendfile:
	case __NR_vmsplice:
	case __NR_readahead:
	case __NR_fadvise64:
	case __NR_lseek:
	case __NR_fsync:
	case __NR_fdatasync:
	case __NR_syncfs:
	case __NR_sync_file_range:
	case __NR_ftruncate:
	case __NR_fallocate:
	case __NR_fstat:
	case __NR_fstatfs:
	case __NR_fchmod:
	case __NR_fchown:
	case __NR_getdents64:
	case __NR_flock:
	case __NR_fcntl:
	case __NR_ioctl:
	case __NR_connect:
	case __NR_accept:
	case __NR_accept4:
	case __NR_recvfrom:
	case __NR_recvmsg:
	case __NR_recvmmsg:
	case __NR_sendto:
	case __NR_sendmsg:
	case __NR_sendmmsg:
	case __NR_shutdown:
#ifdef __NR_getdents
	case __NR_getdents:
#endif
		return true;
	default:
		return false;
	}
}

/* The only descriptor of a poll() or ppoll(), or -1. */
static int kc_polled_descriptor(const struct kc_syscall *call)
{
	unsigned long address = kc_untagged(call->args[0]);
	bool polls = call->number == __NR_ppoll;
	int fd;

#ifdef __NR_poll
	polls |= call->number == __NR_poll;
#endif
	if (!polls || (u32)call->args[1] != 1 ||
	    address > KC_USER_LIMIT - sizeof(struct pollfd) ||
	    kc_copy_user(&fd, kc_user_address_nospec(address), sizeof(fd)) !=
		    sizeof(fd))
		return -1;
	return fd;
}

/*
 * The file at @task's descriptor @fd, or NULL. A task other than current can
 * resume, exit and free its table of descriptors meanwhile, so every read of
 * the table may fail. The slot is read with get_kernel_nofault(), since
 * kc_slab_read() reads only slabs, and a large table is not in one.
 */
static struct file *kc_file_at(const struct task_struct *task, unsigned int fd)
{
	const struct files_struct *files = READ_ONCE(task->files);
	struct file **slots, *file;
	struct fdtable *table;
	unsigned int count;

	if (!kc_slab_read(table, files->fdt) ||
	    !kc_slab_read(count, table->max_fds) || fd >= count ||
	    !kc_slab_read(slots, table->fd))
		return NULL;
	/* If the task still has @files after the reads, @slots is valid. */
	smp_rmb();
	if (READ_ONCE(task->files) != files ||
	    get_kernel_nofault(file, &slots[array_index_nospec(fd, count)]))
		return NULL;
	return file;
}

static struct file *kc_used_file(const struct task_struct *task,
				 const struct kc_file_use *use)
{
	const struct kc_syscall *call = use->call;
	struct file *file;

	if (call->number < 0)
		return kc_fault_file(&use->fault, current->mm);
	/*
	 * An uninterruptible sendfile() waits to read its input, args[1], and
	 * not to write its output.
	 */
	if (call->number == __NR_sendfile && use->uninterruptible)
		return kc_file_at(task, call->args[1]);
	if (!kc_takes_descriptor(call->number))
		return kc_file_at(task, kc_polled_descriptor(call));
	file = kc_file_at(task, call->args[0]);
	return !use->id || use->id == kc_id_of_file(file) ? file : NULL;
}

static bool kc_find_parts(struct kc_file_parts *parts,
			  const struct task_struct *task,
			  const struct kc_file_use *use)
{
	struct file *file = kc_used_file(task, use);
	fmode_t mode;

	parts->file = file;
	return file && kc_slab_read(mode, file->f_mode) &&
	       kc_slab_read(parts->path, *kc_user_path(file, mode)) &&
	       kc_slab_read(parts->inode, file->f_inode) &&
	       kc_slab_read(parts->private_data, file->private_data);
}

/*
 * Puts the name of @dentry before *@start, and returns the dentry's parent.
 * Fails with -ENAMETOOLONG if the name would reach down to @limit, or with
 * -EAGAIN if the dentry was renamed or freed. The sequence count is read as a
 * plain number, since on PREEMPT_RT the kernel's own readers take the writer's
 * lock.
 */
static struct dentry *kc_prepend_name(char **start, const char *limit,
				      const struct dentry *dentry)
{
	const seqcount_t *count = (const seqcount_t *)&dentry->d_seq;
	unsigned int before, after;
	struct dentry *parent;
	struct qstr name;

	if (!kc_slab_read(before, count->sequence))
		return ERR_PTR(-EAGAIN);
	smp_rmb(); /* as in read_seqcount_begin() */
	if (!kc_slab_read(parent, dentry->d_parent) ||
	    !kc_slab_read(name, dentry->d_name))
		return ERR_PTR(-EAGAIN);
	if (name.len >= *start - limit)
		return ERR_PTR(-ENAMETOOLONG);
	if (!kc_slab_copy(*start - name.len, name.name, name.len))
		return ERR_PTR(-EAGAIN);
	smp_rmb(); /* as in read_seqcount_retry() */
	if (!kc_slab_read(after, count->sequence) || after != before ||
	    (before & 1))
		return ERR_PTR(-EAGAIN);
	*start -= name.len;
	return parent;
}

/*
 * Writes @path as text into @buffer, backwards from @end, and sets the flags
 * and mount_root of @out. Returns the start of the text, or NULL.
 */
static char *kc_build_path(struct kc_file *out, const struct path *path,
			   const char *buffer, char *end)
{
	struct dentry *dentry = path->dentry, *parent, *root;
	char *start = end, *below_root = NULL, *name;
	unsigned int depth;

	if (!kc_slab_read(root, path->mnt->mnt_root))
		return NULL;
	for (depth = 0; depth <= KC_MAX_PATH_DEPTH; depth++, dentry = parent) {
		name = start;
		if (dentry == root)
			below_root = start;
		parent = kc_prepend_name(&name, buffer, dentry);
		if (parent == ERR_PTR(-ENAMETOOLONG))
			break;
		if (IS_ERR(parent))
			return NULL;
		if (parent == dentry) {
			if (below_root) {
				out->header.flags |= KC_FILE_MOUNTED;
				out->mount_root = below_root - start;
			}
			return depth ? start : name;
		}
		start = name - 1;
		*start = '/';
	}
	out->header.flags |= KC_FILE_CUT;
	return start;
}

/* As d_unlinked(), but safe on a dentry that may have been freed. */
static bool kc_is_unlinked(const struct dentry *dentry)
{
	struct hlist_bl_node **hashed;
	struct dentry *parent;

	return kc_slab_read(hashed, dentry->d_hash.pprev) && !hashed &&
	       kc_slab_read(parent, dentry->d_parent) && parent != dentry;
}

static bool kc_describe_inode(struct kc_file *out,
			      const struct kc_file_parts *parts)
{
	struct super_block *of_path, *of_inode;
	char name[sizeof(out->device_name)];
	umode_t mode;

	if (!kc_slab_read(mode, parts->inode->i_mode) ||
	    !kc_slab_read(out->inode, parts->inode->i_ino) ||
	    !kc_slab_read(of_inode, parts->inode->i_sb) ||
	    !kc_slab_read(name, of_inode->s_id) ||
	    !kc_slab_read(of_path, parts->path.dentry->d_sb) ||
	    !kc_slab_read(out->device, of_path->s_dev))
		return false;
	out->type = mode & S_IFMT;
	memcpy(out->device_name, name, strnlen(name, sizeof(name) - 1));
	return true;
}

/*
 * Fills in all of @out except the path. Returns the path, or NULL on failure.
 */
static const char *kc_describe(struct kc_file *out,
			       const struct kc_file_parts *parts)
{
	char *buffer = *this_cpu_ptr(&kc_path_buffer);
	char *end = buffer + KC_MAX_PATH_BYTES - 1;

	*end = '\0';
	if (!kc_describe_inode(out, parts))
		return NULL;
	if (S_ISSOCK(out->type))
		return kc_describe_socket(out, buffer, parts->private_data) ?
			       buffer :
			       NULL;
	if (kc_is_unlinked(parts->path.dentry))
		out->header.flags |= KC_FILE_DELETED;
	return kc_build_path(out, &parts->path, buffer, end);
}

void kc_capture_file(struct kc_writer *writer, const struct task_struct *task,
		     const struct kc_file_use *use)
{
	struct kc_file file = { .header.kind = KC_SECTION_FILE }, *out;
	struct kc_file_parts before, after;
	const char *path;
	size_t length;

	if (!kc_find_parts(&before, task, use))
		return;
	path = kc_describe(&file, &before);
	/* Check that the file is the same only once all of it has been read. */
	smp_rmb();
	if (!path || !kc_find_parts(&after, task, use) ||
	    memcmp(&before, &after, sizeof(before)))
		return;

	length = strlen(path);
	file.mount_root = min_t(size_t, file.mount_root, length);
	file.header.size = sizeof(file) + ALIGN(length + 1, 8);
	if (use->call->number < 0)
		file.header.flags |= KC_FILE_FAULT;
	out = kc_writer_take(writer, file.header.size);
	if (!out)
		return;
	*out = file;
	memset(out->path + ALIGN_DOWN(length, 8), 0, 8);
	memcpy(out->path, path, length);
}
