# SPDX-License-Identifier: GPL-2.0-only OR MIT
# shellcheck shell=bash
# Suspend and hibernation, which freeze the worker with every other task.

# On Linux 7 the usual output port, a virtio-serial one, is dead after a resume.
exec >/dev/console 2>&1

# When the freezer interrupts fio 3.33's libaio engine, it can wait for results that it has had.
FROZEN_LOAD=(--ioengine=psync)

test_suspend_with_open_volumes_drains_to_the_cpu() {
	start
	open_volume
	start_load "${FROZEN_LOAD[@]}"
	echo freezer >/sys/power/pm_test
	echo freeze >/sys/power/state
	echo none >/sys/power/pm_test
	expect_equal "$(<"$MODULE/last_end")" suspend
	eventually is attachments -eq 2
	expect_progress
	expect timeouts -eq 0
	finish_load
}

rebind_9p() {
	local driver=/sys/bus/virtio/drivers/9pnet_virtio device
	for device in "$driver"/virtio*; do
		echo "${device##*/}" >"$driver/unbind"
		echo "${device##*/}" >"$driver/bind"
	done
}

open_swap() { NAME=swap open_volume --offset 16384; }

name_resume_device() { dmsetup info -c --noheadings -o major,minor swap >/sys/power/resume; }

# The boot after a hibernation gets here, and reads the image without gpucrypt.
if [[ -e /share/swap.key ]]; then
	mv /share/swap.key "$KEY"
	umount /share
	modprobe dm-crypt
	open_swap
	name_resume_device
	fail "the guest did not resume" || exit
fi

# It takes a real reset, because on 6.1 the kernel's test_resume cannot reopen the swap device.
test_hibernation_to_encrypted_swap_needs_no_worker() {
	start
	open_volume
	open_swap
	mkswap /dev/mapper/swap >/dev/null
	swapon /dev/mapper/swap
	start_load "${FROZEN_LOAD[@]}"
	cp "$KEY" /share/swap.key
	umount /share
	name_resume_device
	echo reboot >/sys/power/disk
	echo disk >/sys/power/state
	rebind_9p
	# The image is on the disk, and this kernel, which came from it, knows nothing of writing it.
	expect_text differ cmp "$DISK" /dev/zero $((12 << 20))
	[[ $(dmesg) != *'Image saving'* ]]
	eventually is attachments -eq 2
	expect_progress
	expect timeouts -eq 0
	swapoff /dev/mapper/swap
	finish_load
}
