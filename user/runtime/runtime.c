// SPDX-License-Identifier: GPL-2.0-only
#include "runtime/runtime.h"

#define RUNTIME_ROW(name) &kc_##name##_runtime,
static const struct kc_runtime_ops *const runtimes[] = { KC_RUNTIMES(
	RUNTIME_ROW) };

struct kc_runtime *kc_runtime_choose(struct kc_runtime *current,
				     const struct kc_runtime_env *env)
{
	for (size_t i = 0; i < ARRAY_SIZE(runtimes); i++) {
		struct kc_runtime *better;

		if (current && current->ops == runtimes[i])
			break;
		better = runtimes[i]->attach(env);
		if (!better)
			continue;
		better->ops = runtimes[i];
		if (current)
			current->ops->detach(current);
		return better;
	}
	return current;
}
