// SPDX-License-Identifier: GPL-2.0-only
/* Recognizes the JDK's built-in class loaders, whose classes stay loaded. */
#include "runtime/hotspot/loader.h"

#include "base/text.h"

#define MAX_SUPERS 64
#define LOADER_BYTES 128

static u64 find_boot(const struct kc_jvm *vm, u64 class)
{
	for (size_t i = 0; class && i < MAX_SUPERS; i++) {
		u64 super = kc_jvm_get(vm, class, JVM_CLASS_SUPER);

		if (!super)
			break;
		class = super;
	}
	return kc_jvm_get(vm, kc_jvm_ancestor(vm, class, "java/lang/Object"),
			  JVM_CLASS_LOADER_DATA);
}

/*
 * Whether @data is the main ClassLoaderData of the object @loader. A hidden
 * class may have a ClassLoaderData of its own, which can be freed while the
 * loader lives. The loader object points only to its main ClassLoaderData.
 * VMStructs does not give that field's offset, so the object's first words are
 * searched for @data.
 */
static bool owns(const struct kc_jvm *vm, u64 loader, u64 data)
{
	struct kc_jvm_copy copy;
	struct kc_reader fields;

	kc_jvm_fetch(vm, loader, LOADER_BYTES, &copy);
	for (fields = kc_reader_over(copy.bytes, copy.size); fields.left;)
		if (kc_read_u64(&fields) == data)
			return true;
	return false;
}

static void identify(struct kc_jvm_loaders *loaders, u64 data)
{
	const struct kc_jvm *vm = loaders->objects->vm;
	u64 loader = kc_jvm_get(vm, data, JVM_DATA_LOADER), class;
	KC_BUFFER(symbol);
	const char *name;

	if (kc_jvm_has(vm, JVM_DATA_HAS_HANDLE))
		loader = kc_jvm_root(loaders->objects, loader);
	class = loader ? kc_jvm_class_of(loaders->objects, loader) : 0;
	if (!class ||
	    !kc_jvm_symbol(vm, kc_jvm_get(vm, class, JVM_CLASS_NAME), &symbol))
		return;
	name = kc_buffer_text(&symbol);
	if ((!kc_starts_with(name, "jdk/internal/loader/ClassLoaders$") &&
	     !kc_starts_with(name, "sun/misc/Launcher$")) ||
	    !owns(vm, loader, data))
		return;
	if (kc_ends_with(name, "$AppClassLoader"))
		loaders->application = data;
	else
		loaders->platform = data;
}

static bool is_known(const struct kc_jvm_loaders *loaders, u64 data)
{
	return data == loaders->boot || data == loaders->platform ||
	       data == loaders->application;
}

bool kc_jvm_is_permanent(struct kc_jvm_loaders *loaders, u64 class)
{
	const struct kc_jvm *vm = loaders->objects->vm;
	u64 data = kc_jvm_get(vm, class, JVM_CLASS_LOADER_DATA);

	if (!data)
		return false;
	if (!loaders->boot)
		loaders->boot = find_boot(vm, class);
	if (!is_known(loaders, data))
		identify(loaders, data);
	return is_known(loaders, data);
}
