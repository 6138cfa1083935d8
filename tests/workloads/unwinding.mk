# SPDX-License-Identifier: GPL-2.0-only
# More kinds of build/workloads/ARCH/NAME-KIND, each of which is hard to unwind in its own way.

NO_EH_FRAME := -fno-asynchronous-unwind-tables -fno-unwind-tables
MUSL := -specs /usr/lib/x86_64-linux-musl/musl-gcc.specs -D'__always_inline=inline __attribute__((always_inline))'

$(foreach arch,$(TEST_ARCHES), \
	$(eval $(call workload_rule,$(arch),-blind,c,gcc,-g0 $$(NO_EH_FRAME))) \
	$(eval $(call workload_rule,$(arch),-static,c,gcc,-static)) \
	$(eval $(call workload_rule,$(arch),-debug-frame,c,gcc,$$(NO_EH_FRAME))) \
	$(eval $(call workload_rule,$(arch),-debug-frame-zlib,c,gcc,$$(NO_EH_FRAME) -gz=zlib)) \
	$(eval $(call workload_rule,$(arch),-debug-frame-gnu,c,gcc,$$(NO_EH_FRAME) -gz=zlib-gnu)))

$(eval $(call workload_rule,x86_64,-lld-plt,c,gcc,-fuse-ld=lld))
$(eval $(call workload_rule,x86_64,-musl,c,gcc,$$(MUSL) -fno-omit-frame-pointer))
$(eval $(call workload_rule,x86_64,-musl-static,c,gcc,$$(MUSL) -static))
$(eval $(call workload_rule,x86_64,-i386,c,gcc,$$(I386)))
$(eval $(call workload_rule,x86_64,-i386-no-cfi,c,gcc,$$(I386) $$(NO_CFI)))

build/workloads/x86_64/%-split: build/workloads/x86_64/%
	objcopy --only-keep-debug $< $@.debug
	objcopy --strip-all --add-gnu-debuglink=$@.debug $< $@
	@$(backdate)

# The link /usr/include/asm is in gcc-multilib, which conflicts with the cross compilers.
I386 := -m32 -idirafter /usr/include/x86_64-linux-gnu

build/workloads/aarch64/bare-arm32: tests/workloads/bare.c tests/workloads/unwinding.mk
	@mkdir -p $(@D)
	clang --target=armv7a-linux-gnueabi -marm -O1 -Wall -Werror $(NO_CFI) \
		-fno-optimize-sibling-calls -ffreestanding -nostdlib -static -fuse-ld=lld -o $@ $<
	@$(backdate)

# go-KIND, where KIND may have any of the words stripped, cgo and pie.
GO ?= go
GOARCH_x86_64 := amd64
GOARCH_aarch64 := arm64

define go_rule
build/workloads/$(1)/go-%: $(wildcard tests/workloads/service/*)
	cd tests/workloads/service && GOARCH=$(GOARCH_$(1)) GOFLAGS=-buildvcs=false \
		CGO_ENABLED=$$(if $$(findstring cgo,$$*),1,0) CC=$(1)-linux-gnu-gcc $$(GO) build \
		$$(if $$(findstring pie,$$*),-buildmode=pie) \
		$$(if $$(findstring stripped,$$*),-ldflags='-s -w') -o $(CURDIR)/$$@
	@$$(backdate)
endef

$(foreach arch,$(TEST_ARCHES),$(eval $(call go_rule,$(arch))))
