// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * Writing 1 to the parameter `profile` starts sampling every CPU, and 0 stops it.
 * Reading then gives a line "SAMPLES FUNCTION" for each of the busiest functions.
 */
#include <linux/kallsyms.h>
#include <linux/module.h>
#include <linux/smp.h>
#include <linux/sort.h>

/* A prime, so as not to fall in step with any timer. */
#define PERIOD_NS	499979
#define MOST_SAMPLES	65536
#define MOST_FUNCTIONS	1024

struct function {
	unsigned int samples;
	char name[60];
};

static unsigned long samples[MOST_SAMPLES];
static atomic_t taken;
static struct function functions[MOST_FUNCTIONS];

static void take(unsigned long address)
{
	unsigned int place = atomic_fetch_inc(&taken);

	if (place < MOST_SAMPLES)
		samples[place] = address;
}

static int set_running(const char *text, const struct kernel_param *unused)
{
	bool running;
	int err = kstrtobool(text, &running);

	if (err)
		return err;
	if (running)
		atomic_set(&taken, 0);
	native_sample_cpus(take, running ? PERIOD_NS : 0);
	return 0;
}

static int by_address(const void *a, const void *b)
{
	return cmp_int(*(const unsigned long *)a, *(const unsigned long *)b);
}

static int by_samples(const void *a, const void *b)
{
	return cmp_int(((const struct function *)b)->samples, ((const struct function *)a)->samples);
}

static int show(char *text, const struct kernel_param *unused)
{
	unsigned int count = min(atomic_read(&taken), MOST_SAMPLES), found = 0, i;
	char name[sizeof_field(struct function, name)];
	int at = sysfs_emit(text, "%u all\n", count);

	sort(samples, count, sizeof(*samples), by_address, NULL);
	for (i = 0; i < count && found < MOST_FUNCTIONS; i++) {
		if (!i || samples[i] != samples[i - 1])
			snprintf(name, sizeof(name), "%ps", (void *)samples[i]);
		/* Only the host's C library and vDSO have no symbols. */
		if (str_has_prefix(name, "0x"))
			strscpy(name, "the host");
		if (!found || strcmp(name, functions[found - 1].name)) {
			strscpy(functions[found].name, name);
			functions[found++].samples = 0;
		}
		functions[found - 1].samples++;
	}
	sort(functions, found, sizeof(*functions), by_samples, NULL);
	for (i = 0; i < min(found, 50U); i++)
		at += sysfs_emit_at(text, at, "%u %s\n", functions[i].samples, functions[i].name);
	return at;
}

static const struct kernel_param_ops operations = { .set = set_running, .get = show };
module_param_cb(profile, &operations, NULL, 0600);
