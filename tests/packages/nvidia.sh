#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only OR MIT
# Runs in the Debian guest: the units beside a stand-in for NVIDIA's driver, with emulated engines.
set -eEuo pipefail
trap 'echo "failed at line $LINENO: $BASH_COMMAND"; journalctl -b -n 60 --no-pager' ERR
workers=(gpucryptd@0 gpucryptd-guest@vm1)
units=/etc/systemd/system

eventually() { timeout 120 bash -c "until $*; do sleep 0.5; done"; }

# add_gpu ADDRESS MINOR
add_gpu() {
	mkdir -p "/proc/driver/nvidia/gpus/$1"
	printf 'Model: \t\t A stand-in\nBus Location: \t %s\nDevice Minor: \t %s\n' "$1" "$2" \
		>"/proc/driver/nvidia/gpus/$1/information"
}

# The real nvidia-modprobe makes one node a call, and minor numbers are in no particular order.
install_stand_in() {
	mount -t tmpfs driver /proc/driver
	add_gpu 0000:01:00.0 3
	add_gpu 0000:02:00.0 1
	install /dev/stdin /usr/bin/nvidia-modprobe <<-'END'
		#!/bin/sh
		echo "$*" >>/run/nvidia-modprobe
		case $* in
		'-u -c 0') node=nvidia-uvm ;;
		'-c 255') node=nvidiactl ;;
		-c\ [0-9]*) node=nvidia$2 ;;
		*) exit 1 ;;
		esac
		[ -e "/dev/$node" ] || mknod -m 666 "/dev/$node" c 1 3
	END
	# They are ordered as NVIDIA orders its own, and fail if a worker is running.
	cat >$units/nvidia-suspend.service <<-'END'
		[Unit]
		Before=systemd-suspend.service
		[Service]
		Type=oneshot
		ExecStart=sh -c '! pidof gpucryptd && echo suspend >>/run/nvidia'
		[Install]
		WantedBy=systemd-suspend.service
	END
	cat >$units/nvidia-resume.service <<-'END'
		[Unit]
		After=systemd-suspend.service
		[Service]
		Type=oneshot
		ExecStart=sh -c '! pidof gpucryptd && echo resume >>/run/nvidia'
		[Install]
		WantedBy=systemd-suspend.service
	END
	systemctl enable nvidia-suspend nvidia-resume
}

# Each worker opens the nodes from inside its sandbox, as CUDA would.
install_workers() {
	local unit
	modprobe -a aesni-intel cbc ctr ecb xts
	insmod /mnt/gpucrypt.ko
	useradd --system libvirt-qemu
	mkdir -p /etc/gpucrypt
	echo 'OPTIONS="--engine emulated"' | tee /etc/gpucrypt/{gpucryptd-0,guest-vm1}.conf
	for unit in gpucryptd@ gpucryptd-guest@; do
		mkdir $units/$unit.service.d
		printf '%s\n' '[Service]' RestartSec=1 \
			'ExecStartPre=sh -c ": </dev/nvidiactl </dev/nvidia-uvm </dev/nvidia1 </dev/nvidia3"' \
			>$units/$unit.service.d/nodes.conf
	done
	dpkg --install /mnt/build/gpucrypt_*.deb
	systemctl start "${workers[@]}"
}

main_pid() { systemctl show --value --property MainPID "$1"; }

check_nodes() {
	local unit
	[[ ! -e /dev/nvidia0 ]]
	for unit in "${workers[@]}"; do
		[[ $(<"/proc/$(main_pid "$unit")/oom_score_adj") == -1000 ]]
	done
	add_gpu 0000:03:00.0 7
	systemctl kill --signal KILL gpucryptd@0
	eventually test -e /dev/nvidia7
	gpucrypt wait
}

# nvidia-modprobe loads modules whatever the blacklist says.
check_that_no_unwanted_driver_is_loaded() {
	rm /run/nvidia-modprobe
	mv /proc/driver/nvidia{,.unloaded}
	systemctl start gpucrypt-nvidia-nodes
	mv /proc/driver/nvidia{.unloaded,}
	echo 'blacklist nvidia-uvm' >/etc/modprobe.d/no-cuda.conf
	systemctl start gpucrypt-nvidia-nodes
	rm /etc/modprobe.d/no-cuda.conf
	[[ ! -e /run/nvidia-modprobe ]]
}

# Each worker can write its own cache of compiled code, and no other's.
check_caches() {
	local unit pid path paths=()
	for unit in "${workers[@]}"; do
		pid=$(main_pid "$unit")
		path=$(tr '\0' '\n' <"/proc/$pid/environ" | sed -n 's/^CUDA_CACHE_PATH=//p')
		nsenter --target "$pid" --mount --setuid "$(ps -o uid= -p "$pid" | tr -d ' ')" \
			sh -c "touch $path/entry && ! touch ${paths[0]-/usr}/entry"
		paths+=("$path")
	done
}

check_sleep() {
	[[ $(systemctl show --value --property After gpucrypt-resume) == *nvidia-resume.service* ]]
	echo freezer >/sys/power/pm_test
	printf '[Sleep]\nSuspendState=freeze\n' >/etc/systemd/sleep.conf
	systemctl suspend
	eventually grep -qs resume /run/nvidia
	[[ $(</run/nvidia) == $'suspend\nresume' ]]
	dmesg | grep 'PM: suspend exit'
	eventually systemctl --quiet is-active "${workers[0]}"
	eventually systemctl --quiet is-active "${workers[1]}"
	gpucrypt wait
	[[ $(</sys/class/misc/gpucrypt/last_end) == detached ]]
}

# The restart that releases the GPU must work inside each sandbox.
check_standby() {
	local unit
	echo 'OPTIONS="--engine emulated --release-after 3"' | tee /etc/gpucrypt/{gpucryptd-0,guest-vm1}.conf
	systemctl restart "${workers[@]}"
	for unit in "${workers[@]}"; do
		eventually "systemctl show --property StatusText $unit | grep standby"
		[[ $(systemctl show --value --property NRestarts "$unit") == 0 ]]
	done
	gpucrypt selftest
}

install_stand_in
install_workers
check_nodes
check_that_no_unwanted_driver_is_loaded
check_caches
check_sleep
check_standby
[[ $(journalctl -b --unit 'gpucryptd*') != *'running without'* ]]
echo passed
