# SPDX-License-Identifier: GPL-2.0-only OR MIT
# shellcheck shell=bash
# A guest whose CPU has no AES instructions, served from outside.

LOAD+=(--bs=256k --iodepth=1)

load_under_auto() {
	! grep -qw aes /proc/cpuinfo || fail "this CPU has AES"
	modprobe gpucrypt
	start_worker
	open_volume
	start_load
}

test_auto_tries_the_worker_with_no_tuning() {
	load_under_auto
	expect_text 'gpu-ctr-aes.*by name only' gpucrypt status --verbose
	expect_text '^op=xts-encrypt bytes=4096' state costs
	expect_tried 1
	finish_load
}

test_auto_offloads_most_bulk_io_to_a_gpu() {
	load_under_auto
	grep -q engine=cuda "$MODULE/workers" || skip "the emulated engine may well be the slower"
	eventually mostly_offloads
	expect_served 1024
	finish_load
}
