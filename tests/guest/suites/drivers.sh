# SPDX-License-Identifier: GPL-2.0-only OR MIT
# shellcheck shell=bash
# AES's four drivers, the device and the parameters.

# counted COUNT COMMAND...: so many requests were each counted once, as a worker's or the CPU's.
counted() {
	local before=$(($(counter offloaded) + $(counter cpu)))
	"${@:2}"
	expect_equal $(($(counter offloaded) + $(counter cpu) - before)) "$1"
}

test_kernel_self_tests_pass_without_and_with_a_worker() {
	load_module
	expect offloaded -eq 0
	start_worker
	local fuzzing=/sys/module/cryptomgr/parameters/fuzz_iterations
	[[ ! -e $fuzzing ]] || echo 100 >$fuzzing
	compare testmgr=1 requests=0
	[[ ! -e $fuzzing ]] || echo 2 >$fuzzing
	# Only the few that say that they may sleep go to a worker.
	expect_served 30
	expect_text '^module: passed' gpucrypt selftest --engine emulated
}

test_split_and_misaligned_requests_match_the_generic_ciphers() {
	start
	compare requests="$(by_effort 320 2048)" in_flight=64
	expect_served 700
	expect from_softirq -gt 0
	counted 48 compare requests=12 in_flight=4 max_length=400000 seed=2
	expect cpu_too_long -gt 0
	expect replayed -eq 0
}

test_every_short_length_and_chained_iv_matches_the_generic_ciphers() {
	start
	compare requests=768 in_flight=256 max_length=100 keys=1
	expect_served 1200
}

test_the_cpu_path_matches_the_generic_ciphers() {
	load_module
	compare requests=128
	expect cpu_no_worker -gt 300
	expect offloaded -eq 0
}

test_a_short_ring_and_a_small_key_table_lose_no_request() {
	start --rings 1 --ring-depth 4 --key-slots 2
	counted 1024 compare requests=256 in_flight=128 keys=16 max_length=40000
	expect_served 400
	! has_host_worker || skip "the host's worker has room for all of them"
	expect key_loads -gt 256
}

test_published_vectors_pass_through_libkcapi() {
	need_af_alg
	start
	local count
	count=$(guest-helper kcapi-vectors aes-vectors.txt)
	((count > 150))
	# The CPU does those with ciphertext stealing.
	expect offloaded -eq $((count - $(counter cpu_unknown_iv)))
	expect offloaded -gt 100
	expect replayed -eq 0
}

test_every_measured_cost_is_reported() {
	local rows
	load_module
	load_test_module requests=0
	# Two sizes of each of AES's seven operations, and of any other cipher that has been used.
	rows=$(grep -c . "$MODULE/costs")
	expect_equal "$(grep -cE '^op=(xts|cbc|ecb|ctr)' "$MODULE/costs")" 14
	expect_equal "$(cat "$MODULE"/costs_by_op/* | grep -c '^op=.* copies_ns=[0-9]*$')" "$rows"
	expect_equal "$(gpucrypt status --json | grep -c cipher_ns)" "$rows"
	expect_equal "$(grep -vc '^op=.* copies_ns=[0-9]*$' "$MODULE/costs")" 0
}

test_no_wake_up_is_lost_around_the_idle_time() {
	need_af_alg
	start
	guest-helper sweep-gaps "$(by_effort 4 1)" 1600
	expect_served 400
	expect wakeups -gt 10
}

test_bad_attaches_get_their_error_codes() {
	load_module
	guest-helper bad-attach
	start_worker
}

test_an_unprivileged_user_cannot_attach() {
	load_module
	local nobody=(setpriv --reuid=65534 --regid=65534 --clear-groups)
	expect_equal "$(stat -c %a /dev/gpucrypt)" 600
	expect_refusal 1 'no permission.*root' "${nobody[@]}" gpucryptd --engine emulated
	chmod 666 /dev/gpucrypt
	expect_refusal 1 'no permission.*root' "${nobody[@]}" gpucryptd --engine emulated
	expect_text 'no worker is serving' "${nobody[@]}" gpucrypt status
}

test_bad_parameters_are_refused() {
	local setting
	for setting in offload=sometimes timeout_ms=0 xts_priority=-1; do
		expect_refusal 1 'Invalid argument' modprobe gpucrypt "$setting"
	done
	load_module ctr_priority=2000 xts_priority=1
	expect_text 'gpu-ctr-aes.*wins ctr' gpucrypt status --verbose
	expect_text 'gpu-xts-aes.*by name only' gpucrypt status --verbose
	for setting in offload=7 timeout_ms=60001 verify_every=x; do
		! echo "${setting#*=}" 2>/dev/null >"$PARAMETERS/${setting%=*}" || fail "took $setting"
	done
	expect_equal "$(<"$PARAMETERS/offload")" always
}
