/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* System calls of the host, which is x86-64. User-Mode Linux exports the C library's function. */
#ifndef BENCH_HOST_H
#define BENCH_HOST_H

enum { HOST_WRITE = 1, HOST_MMAP = 9, HOST_MUNMAP = 11 };

long syscall(long number, ...);

#endif
