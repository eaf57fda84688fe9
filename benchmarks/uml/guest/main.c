// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include <linux/module.h>

#include "bench.h"

/* It is never unloaded. */
static int __init bench_init(void)
{
	return sink_init();
}

module_init(bench_init);

MODULE_DESCRIPTION("Load, a disk and a profiler for gpucrypt's native benchmark");
MODULE_LICENSE("Dual MIT/GPL");
