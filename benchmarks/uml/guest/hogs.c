// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* While the parameter `hogs` is 1, every CPU has other work to do, at the usual priority. */
#include <linux/kthread.h>
#include <linux/module.h>

#include "bench.h"

static struct task_struct *hogs[NR_CPUS];

static int spin(void *unused)
{
	while (!kthread_should_stop())
		cond_resched();
	return 0;
}

u64 hogs_cpu_ns(void)
{
	u64 total = 0;
	int cpu;

	for_each_online_cpu(cpu)
		total += hogs[cpu] ? READ_ONCE(hogs[cpu]->se.sum_exec_runtime) : 0;
	return total;
}

static int set_running(const char *text, const struct kernel_param *unused)
{
	struct task_struct *hog;
	bool running;
	int cpu;

	if (kstrtobool(text, &running) || running == !!hogs[0])
		return -EINVAL;
	for_each_online_cpu(cpu) {
		if (!running)
			kthread_stop(hogs[cpu]);
		hog = running ? kthread_run_on_cpu(spin, NULL, cpu, "hog/%u") : NULL;
		if (IS_ERR(hog))
			return PTR_ERR(hog);
		hogs[cpu] = hog;
	}
	return 0;
}

static const struct kernel_param_ops operations = { .set = set_running };
module_param_cb(hogs, &operations, NULL, 0200);
