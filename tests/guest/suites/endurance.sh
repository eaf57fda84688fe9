# SPDX-License-Identifier: GPL-2.0-only OR MIT
# shellcheck shell=bash
# Kills and stalls of a worker, here or on the host, at random moments under verified I/O.

# strike SIGNAL: returns once the module has ended that attachment, and has admitted another.
strike() {
	local attachments
	attachments=$(counter attachments)
	signal_worker "$1"
	if [[ $1 == STOP ]]; then
		eventually state_is serving 0
		signal_worker CONT
	fi
	# A process that attaches again and again pauses for longer each time, so start another.
	if [[ $1 != STOP ]]; then
		! has_host_worker || kill -KILL "$WORKER"
		wait "$WORKER" 2>/dev/null || true
		spawn_worker
	fi
	eventually is attachments -gt "$attachments"
}

test_kills_and_stalls_lose_nothing() {
	local round signals=(KILL STOP KILL TERM) options=(--cipher serpent-xts-plain64 --sector-size 512)
	start
	open_volume "${options[@]}"
	start_load --iodepth=4
	for ((round = 0; round < $(by_effort 4 100); round++)); do
		expect_progress
		nap "0.0$((RANDOM % 10))"
		strike "${signals[round % 4]}"
	done
	echo "$round strikes, $(counter timeouts) time-outs"
	expect mismatches -eq 0
	finish_load "${options[@]}"
}
