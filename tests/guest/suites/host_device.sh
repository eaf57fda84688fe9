# SPDX-License-Identifier: GPL-2.0-only OR MIT
# shellcheck shell=bash
# The ivshmem device that holds the arena, and a host whose worker releases its GPU after 3 s.

device() { dirname "$(grep -lx 0x1110 /sys/bus/pci/devices/*/device)"; }

has_device() { grep -qsx 0x1110 /sys/bus/pci/devices/*/device; }

has_no_device() { ! has_device; }

test_the_arena_is_mapped_with_the_cache_on() {
	local bar
	grep -qw vmap_pfn /proc/kallsyms || skip "this kernel has no vmap_pfn"
	start
	bar=$(sed -n '3s/ .*//p' "$(device)/resource")
	expect_text 'uncached' cat /sys/kernel/debug/x86/pat_memtype_list
	! grep "mem $bar-.*uncached" /sys/kernel/debug/x86/pat_memtype_list || fail "it is uncached"
	open_volume
	start_load
	finish_load
}

test_the_device_is_bound_only_while_attached() {
	load_module
	[[ ! -e $(device)/driver ]]
	start_worker
	[[ $(readlink "$(device)/driver") == */gpucrypt ]]
	stop_worker
	[[ ! -e $(device)/driver ]]
}

test_unplugging_the_arena_under_load_loses_nothing() {
	local round
	load_module timeout_ms=60000
	start_worker
	open_volume
	start_load
	for ((round = 1; round <= $(by_effort 2 8); round++)); do
		# The first time, it goes with requests that will never be answered.
		((round > 1)) || signal_host_worker STOP
		tell_qemu device_del ivshmem
		eventually has_no_device
		signal_host_worker CONT
		expect_equal "$(state last_end) $(state serving)" 'unplugged 0'
		eventually is cpu_no_worker -gt $(($(counter cpu_no_worker) + 256))
		stop_worker KILL 2>/dev/null || true
		ask_driver plug $round
		eventually has_device
		start_worker
		expect_progress
	done
	expect replayed -gt 0
	expect timeouts -eq 0
	finish_load
}

test_the_host_releases_its_gpu_for_an_idle_guest_and_takes_it_again() {
	load_module offload=auto
	start_worker
	eventually state_is standby 1
	ask_driver released 'Wait until the worker has no arena and no GPU.'
	echo always >"$PARAMETERS/offload"
	gpucrypt wait
	open_volume
	start_load
	expect_served 500
	state_is erasure_unconfirmed 0
	finish_load
}
