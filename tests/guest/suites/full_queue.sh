# SPDX-License-Identifier: GPL-2.0-only OR MIT
# shellcheck shell=bash
# Under no_write_workqueue, dm-crypt encrypts in the writer, which then sleeps on a full queue.

test_a_saturated_disk_loses_nothing_to_a_killed_worker() {
	export NEVER_WAITS=1
	# The debug kernel has no scheduler, so there the limit falls on the device's own tags.
	is_debug_kernel || echo mq-deadline >/sys/block/vda/queue/scheduler
	echo 4 >/sys/block/vda/queue/nr_requests
	echo 2 >/sys/block/vda/queue/nomerges
	start
	open_volume --perf-no_read_workqueue --perf-no_write_workqueue
	start_load --iodepth=128
	sleep "$(by_effort 2 30)"
	expect_tried 128
	kill_with_requests_waiting
	start_worker
	expect_progress
	finish_load
}
