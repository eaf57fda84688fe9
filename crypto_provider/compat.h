/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Differences between kernels, found by probing rather than by version. */
#ifndef GPUCRYPT_COMPAT_H
#define GPUCRYPT_COMPAT_H

#include <linux/crypto.h>
#include <linux/hrtimer.h>
#include <linux/workqueue.h>

/* A completion callback gets the request in older kernels, and its data in newer ones. */
#define GPUCRYPT_CALLBACK_GETS_REQUEST \
	__builtin_types_compatible_p(crypto_completion_t, \
				     void (*)(struct crypto_async_request *, int))

#define GPUCRYPT_CALLBACK_ARG \
	typeof(__builtin_choose_expr(GPUCRYPT_CALLBACK_GETS_REQUEST, \
				     (struct crypto_async_request *)NULL, NULL))

static inline void *gpucrypt_callback_data(void *arg)
{
	return GPUCRYPT_CALLBACK_GETS_REQUEST ? ((struct crypto_async_request *)arg)->data : arg;
}

#ifdef GPUCRYPT_HAVE_WQ_PERCPU
#define GPUCRYPT_WQ_PERCPU WQ_PERCPU
#else
#define GPUCRYPT_WQ_PERCPU 0
#endif

static inline void gpucrypt_hrtimer_setup(struct hrtimer *timer,
					  enum hrtimer_restart (*function)(struct hrtimer *),
					  enum hrtimer_mode mode)
{
#ifdef GPUCRYPT_HAVE_HRTIMER_SETUP
	hrtimer_setup(timer, function, CLOCK_MONOTONIC, mode);
#else
	hrtimer_init(timer, CLOCK_MONOTONIC, mode);
	timer->function = function;
#endif
}

#endif /* GPUCRYPT_COMPAT_H */
