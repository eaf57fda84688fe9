/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Differences between kernels, found by probing rather than by version. */
#ifndef GPUCRYPT_COMPAT_H
#define GPUCRYPT_COMPAT_H

#include <linux/crypto.h>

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

/* Keeps a kernel that clears every variable from doing so on a hot path. */
#ifndef __uninitialized
#if __has_attribute(__uninitialized__)
#define __uninitialized __attribute__((__uninitialized__))
#else
#define __uninitialized
#endif
#endif

#endif /* GPUCRYPT_COMPAT_H */
