# SPDX-License-Identifier: GPL-2.0-only OR MIT
# shellcheck shell=bash
# fio with verification, running while a test injects faults.

# While a write is held up, a timed load goes round again and reads blocks that it is rewriting.
# Any disk may answer such a read with sectors of both writes, so serialize_overlap makes it wait.
LOAD=(--name=load --size=2m --bs=16k --direct=1 --ioengine=libaio --iodepth=32 --thread
	--serialize_overlap=1 --verify=crc32c --verify_fatal=1 --verify_state_save=0
	--output-format=terse)

# start_load [OPTION...]: on VOLUME.
start_load() {
	local before
	before=$(sent)
	LOAD_GOAL=$(($(sectors_written) + 5000))
	fio "${LOAD[@]}" --filename="$VOLUME" --rw=randwrite --verify_backlog=64 --time_based \
		--runtime=1h "$@" >/tmp/load.out 2>&1 &
	LOAD_PID=$!
	eventually has_written_everything
	eventually has_sent "$before"
}

sent() { echo $(($(counter offloaded) + $(counter cpu_late))); }

has_sent() { (($(sent) > $1)); }

sectors_written() {
	local fields
	read -ra fields <"/sys/block/${DISK##*/}/stat"
	echo "${fields[6]}"
}

has_written_everything() { ! kill -0 "$LOAD_PID" || (($(sectors_written) > LOAD_GOAL)); }

# Waits until a worker has done more of the load. With NEVER_WAITS set, its results may be late.
expect_progress() {
	if [[ ${NEVER_WAITS-} ]]; then
		eventually has_sent $(($(sent) + 32))
	else
		eventually is offloaded -gt $(($(counter offloaded) + 32))
	fi
}

has_done() { (($(counter offloaded) + $(counter cpu) > $1)); }

# Whether a worker does over four fifths of the load's next requests.
mostly_offloads() {
	local offloaded cpu
	offloaded=$(counter offloaded) cpu=$(counter cpu)
	eventually has_done $((offloaded + cpu + 1024)) &&
		is offloaded -gt $((offloaded + 4 * ($(counter cpu) - cpu)))
}

stop_load() {
	kill -TERM "$LOAD_PID" || fail "fio ended early: $(</tmp/load.out)"
	wait "$LOAD_PID" || true
	# The fifth field is the error number.
	[[ $(grep '^3;' /tmp/load.out | cut -d';' -f5 | sort -u) == 0 ]] || fail "$(</tmp/load.out)"
}

# finish_load [OPTION...]: the stock kernel, with these volume options, verifies every block.
finish_load() {
	stop_load
	echo "offloaded $(counter offloaded), cpu $(counter cpu), replayed $(counter replayed)"
	shut_down
	open_volume "$@"
	fio "${LOAD[@]}" --filename="$VOLUME" --rw=read >/dev/null
}

# Stops the worker until the module has work that it is waiting for.
strand_requests() {
	signal_worker STOP
	sleep 0.2
}

kill_with_requests_waiting() {
	strand_requests
	stop_worker KILL
	! has_host_worker || signal_worker CONT
}

# kill_and_restart COUNT
kill_and_restart() {
	local round signals=(KILL TERM)
	for ((round = 0; round < $1; round++)); do
		# Every fourth dies at some point of its start.
		((round % 4 == 3)) || expect_progress
		sleep "0.$((RANDOM % 3))$((RANDOM % 10))"
		stop_worker "${signals[RANDOM % 2]}"
		spawn_worker
	done
	expect_progress
}
