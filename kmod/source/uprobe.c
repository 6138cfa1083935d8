// SPDX-License-Identifier: GPL-2.0-only
/* The "uprobe" source: one instruction of a file, in the targets alone. */
#include <linux/file.h>
#include <linux/fs.h>
#include <linux/path.h>
#include <linux/slab.h>

#include "source/hit.h"

#ifdef CONFIG_UPROBES
#include "compat/uprobe.h"

struct kc_uprobe {
	struct kc_uprobe_site site;
	const struct kc_event *event;
	struct path path; /* the kernel holds neither inode nor mount for us */
	bool armed;
};

static const struct kc_event *kc_uprobe_event(struct uprobe_consumer *consumer)
{
	return container_of(consumer, struct kc_uprobe, site.consumer)->event;
}

/* Process context, with the mmap_lock of @mm held. */
static bool kc_uprobe_filter(struct uprobe_consumer *consumer,
			     KC_UPROBE_FILTER_PROTO)
{
	return kc_threads_use_mm(&kc_uprobe_event(consumer)->scope->threads,
				 mm);
}

/* Process context. A child that is no target has inherited the breakpoint. */
static int kc_uprobe_hit(struct uprobe_consumer *consumer,
			 KC_UPROBE_HANDLER_PROTO)
{
	const struct kc_event *event = kc_uprobe_event(consumer);

	if (kc_hit(event, regs, true) ||
	    kc_threads_use_mm(&event->scope->threads, current->mm))
		return 0;
	return UPROBE_HANDLER_REMOVE;
}

static int kc_uprobe_locate(struct kc_uprobe *probe, struct file *file,
			    u64 offset)
{
	struct inode *inode = d_real_inode(file->f_path.dentry);

	if (!S_ISREG(inode->i_mode) || !(file->f_mode & FMODE_READ))
		return -EBADF;
	if (offset >= i_size_read(inode))
		return -ERANGE;
	probe->path = file->f_path;
	path_get(&probe->path);
	probe->site.inode = inode;
	probe->site.offset = offset;
	return 0;
}

static int kc_uprobe_attach(struct kc_event *event)
{
	const struct kc_event_spec *spec = &event->spec;
	int err = kc_spec_uses(spec, 2);
	struct kc_uprobe *probe;
	struct file *file;

	if (err)
		return err;
	/* A breakpoint inside an instruction changes what the program does. */
	if (!capable(CAP_SYS_ADMIN))
		return -EPERM;
	file = spec->config[0] <= INT_MAX ? fget(spec->config[0]) : NULL;
	if (!file)
		return -EBADF;
	probe = kzalloc(sizeof(*probe), GFP_KERNEL);
	err = probe ? kc_uprobe_locate(probe, file, spec->config[1]) : -ENOMEM;
	fput(file);
	if (err) {
		kfree(probe);
		return err;
	}

	probe->event = event;
	probe->site.consumer.handler = kc_uprobe_hit;
	probe->site.consumer.filter = kc_uprobe_filter;
	event->uprobe = probe;
	return 0;
}

/* Only now, since the filter is asked just once about what is mapped. */
static int kc_uprobe_arm(struct kc_event *event)
{
	struct kc_uprobe *probe = event->uprobe;
	int err;

	/* There may be more targets since an earlier attempt. */
	if (probe->armed)
		kc_uprobe_unregister(&probe->site);
	err = kc_uprobe_register(&probe->site);
	probe->armed = !err;
	return err && err != -ENOMEM ? -EOPNOTSUPP : err;
}

static void kc_uprobe_detach(struct kc_event *event)
{
	struct kc_uprobe *probe = event->uprobe;

	if (probe->armed)
		kc_uprobe_unregister(&probe->site);
	path_put(&probe->path);
	kfree(probe);
}

const struct kc_source kc_source_uprobe = {
	.name = "uprobe",
	.unit = KC_UNIT_COUNT,
	.feature = KC_FEATURE_UPROBES,
	.default_period = 1,
	.state_size = sizeof(struct kc_hits),
	.attach = kc_uprobe_attach,
	.arm = kc_uprobe_arm,
	.detach = kc_uprobe_detach,
	.start = kc_hits_start,
	.stop = kc_hits_stop,
};
#endif
