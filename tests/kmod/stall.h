/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
#ifndef GPUCRYPT_TEST_STALL_H
#define GPUCRYPT_TEST_STALL_H

void gpucrypt_test_release(void);

#endif /* GPUCRYPT_TEST_STALL_H */
