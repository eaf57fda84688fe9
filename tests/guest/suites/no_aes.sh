# SPDX-License-Identifier: GPL-2.0-only OR MIT
# shellcheck shell=bash
# A guest whose CPU has no AES instructions, served from outside.

test_auto_offloads_bulk_io_with_no_tuning() {
	! grep -qw aes /proc/cpuinfo || fail "this CPU has AES"
	modprobe gpucrypt
	start_worker
	expect_text 'gpu-ctr-aes.*by name only' gpucrypt status
	open_volume
	start_load
	sleep 3
	gpucrypt status
	cat "$MODULE/costs"
	expect replayed -eq 0
	# The emulated engine shares its cores with the guest, and may well be the slower.
	! grep -q engine=cuda "$MODULE/workers" || expect offloaded -gt $((4 * $(counter cpu)))
	finish_load
}
