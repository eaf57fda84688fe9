# SPDX-License-Identifier: GPL-2.0-only OR MIT
# shellcheck shell=bash
# The worker is outside the guest. It must write nothing but the arena, whoever dies.

start_under_pattern() {
	start
	open_volume
	start_load
	guest-helper hold-pattern $(($(awk '/^MemAvailable/ { print $2 }' /proc/meminfo) / 1024 - 48)) \
		>/tmp/holder &
	HOLDER=$!
	eventually grep -q filled /tmp/holder
}

finish_under_pattern() {
	expect_progress
	kill "$HOLDER"
	wait "$HOLDER"
	finish_load
}

# The guest boots into this suite again, so this test comes first.
test_a_reset_with_requests_outstanding_harms_no_memory() {
	if [[ ! -e /share/key-before-reset ]]; then
		cp "$KEY" /share/key-before-reset
		start
		open_volume
		start_load
		signal_host_worker STOP
		sleep 0.3
		echo b >/proc/sysrq-trigger
	fi
	guest-helper hold-pattern $(($(awk '/^MemAvailable/ { print $2 }' /proc/meminfo) / 1024 - 64)) \
		>/tmp/holder &
	HOLDER=$!
	eventually grep -q filled /tmp/holder
	signal_host_worker CONT
	KEY=/share/key-before-reset
	start
	open_volume
	fio "${LOAD[@]}" --filename="$VOLUME" --rw=read >/dev/null
	start_load
	finish_under_pattern
}

test_killing_the_hosts_worker_loses_nothing() {
	local round signals=(KILL TERM)
	start_under_pattern
	for ((round = 1; round <= $(by_effort 2 10); round++)); do
		((round > 1)) || signal_host_worker STOP
		signal_host_worker "${signals[round % 2 == 0]}"
		eventually is attachments -gt $round
		expect_progress
	done
	expect replayed -gt 0
	finish_under_pattern
}

test_late_results_of_the_hosts_worker_are_ignored() {
	start_under_pattern
	signal_host_worker STOP
	eventually is timeouts -gt 0
	signal_host_worker CONT
	eventually is attachments -eq 2
	expect replayed -gt 0
	finish_under_pattern
}

test_killing_the_agent_loses_nothing() {
	start_under_pattern
	kill_and_restart "$(by_effort 4 40)"
	expect attachments -gt 2
	finish_under_pattern
}
