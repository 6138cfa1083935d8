# SPDX-License-Identifier: GPL-2.0-only
# build/workloads/x86_64/NAME-KIND, with its allocator linked in.

JEMALLOC := -u malloc /usr/lib/x86_64-linux-gnu/libjemalloc_pic.a -Wl,--no-as-needed -lm

$(eval $(call workload_rule,x86_64,-glibc-static,c,gcc,-static))
$(eval $(call workload_rule,x86_64,-jemalloc,c,gcc,$$(JEMALLOC)))
