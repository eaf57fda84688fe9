# SPDX-License-Identifier: GPL-2.0-only OR MIT
# shellcheck shell=bash
# The interface for other modules, with a third party's worker.

# shellcheck disable=SC2034
SERVICE='stretch version=1'

start_both() {
	load_module "$@"
	modprobe gpucrypt_call_test
	start_stretch
}

# The module loads only if each bad task and name gets its error.
test_a_missing_service_runs_on_the_cpu_and_bad_calls_are_refused() {
	start
	modprobe gpucrypt_call_test
	guest-helper stretch-worker 2 &
	SERVICE='stretch version=2' eventually service_is workers -eq 1 2>/dev/null
	make_calls 100
	expect_service cpu_no_worker -eq 100
	expect_service cpu -eq 100
	expect attachments -eq 1
	expect_refusal 1 'in use by: gpucrypt_call_test' rmmod gpucrypt
}

test_modules_and_workers_come_and_go_in_any_order() {
	start_both
	served_during 250 make_calls 300
	expect_service verified -ge 64
	rmmod gpucrypt_call_test
	expect_service callers -eq 0
	modprobe gpucrypt_call_test
	served_during 100 make_calls 100
	expect_text '^Service stretch, version 1 \(callers: 1, workers: 1\)' gpucrypt status
	expect_text 'service_requests_total\{service="stretch",version="1",path="offloaded"\} [1-9]' \
		gpucrypt status --prometheus
	expect_text '"name": "stretch"' gpucrypt status --json
	kill "$STRETCH"
	wait "$STRETCH"
	make_calls 20
	expect_service replayed -eq 0
	rmmod gpucrypt_call_test
	expect_refusal 1 'no counter' service_counter callers
	# What is said of the ciphers and their workers has not changed.
	expect_equal "$(counter offloaded) $(counter attachments) $(state last_end)" '0 0 none'
}

test_a_stopped_or_killed_worker_loses_no_call() {
	start_both timeout_ms=1000
	kill -STOP "$STRETCH"
	make_calls 40
	expect_service timeouts -eq 1
	expect_service replayed -gt 0
	expect timeouts -eq 0
	echo 60000 >"$PARAMETERS/timeout_ms"
	kill -CONT "$STRETCH"
	eventually is_served
	served_during 20 make_calls 20

	local before unloader
	before=$(service_counter replayed)
	kill -STOP "$STRETCH"
	echo 7 >"$CALLS"/start
	# Unloading waits for the callbacks.
	rmmod gpucrypt_call_test &
	unloader=$!
	eventually grep -q going /sys/module/gpucrypt_call_test/initstate
	eventually grep -q '^State:.D' /proc/$unloader/status
	expect_service replayed -eq "$before"
	kill -KILL "$STRETCH"
	wait $unloader
}

test_a_withdrawn_call_has_its_whole_result_or_none() {
	start_both timeout_ms=60000
	served_during 70 make_calls 100
	echo 1 >"$CALLS"/too_late
	echo 8 >"$CALLS"/withdraw
	expect_equal "$(<"$CALLS"/withdrawn)" 0
	echo 0 >"$CALLS"/too_late
	echo 200 >"$CALLS"/withdraw
	make_calls 0
	local raced
	raced=$(<"$CALLS"/withdrawn)
	kill -STOP "$STRETCH"
	echo 8 >"$CALLS"/withdraw
	expect_equal "$(<"$CALLS"/withdrawn)" $((raced + 8))
	kill -CONT "$STRETCH"
	make_calls 0
	expect_service timeouts -eq 0
}

expect_only_its_service_in_quarantine() {
	local status=0
	wait "$STRETCH" || status=$?
	expect_equal "$status $(service_counter quarantine) $(state quarantine)" '3 1 0'
	expect_service mismatches -gt 0
	expect_text 'problem: The worker of the service stretch gave a wrong' gpucrypt doctor
	expect_text 'wrong result.*quarantine' guest-helper stretch-worker 1
}

test_a_wrong_result_bars_only_that_service() {
	load_module verify_every=0
	modprobe gpucrypt_call_test
	start_stretch wrong
	make_calls 100
	expect_service offloaded -eq 0
	expect_only_its_service_in_quarantine
	start_worker

	echo 0 >"$MODULE/quarantine"
	start_stretch
	served_during 100 make_calls 150
	echo 1 >"$PARAMETERS/verify_every"
	kill -USR1 "$STRETCH"
	make_calls 50
	expect_only_its_service_in_quarantine
	state_is serving 1
}

test_only_always_sends_a_call() {
	start_both offload=auto
	expect_equal "$(<"$CALLS"/forced)" 0
	make_calls 40
	expect_service cpu_unforeseen -ge 40
	expect_service offloaded -eq 0
	echo never >"$PARAMETERS/offload"
	make_calls 10
	expect_service cpu_disabled -eq 10
	echo always >"$PARAMETERS/offload"
	expect_equal "$(<"$CALLS"/forced)" 1
}

test_a_third_partys_arena_gets_no_key_and_no_plaintext() {
	local key marker=a-line-that-only-gpucryptd-may-see
	key=$(xxd -p -c 64 "$KEY")
	start_both
	open_volume
	{ yes $marker || true; } | head -c 65536 >/tmp/marked
	write_file /tmp/marked "$VOLUME"
	expect offloaded -eq 0
	start_worker
	dd if="$VOLUME" bs=65536 count=1 iflag=direct status=none | cmp - /tmp/marked
	served_during 20 make_calls 20
	expect_equal "$(guest-helper search-arena "$WORKER" "$key" $marker)" 'key round-keys plaintext'
	expect_equal "$(guest-helper search-arena "$STRETCH" "$key" $marker)" nothing
}
