// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * A program: attach ARENA_FD SOCKET_FD ALGORITHMS RINGS DEPTH KEY_SLOTS SIZE ARENA_ID
 * Offers the host worker's arena to the module, says "attached", and holds the attachment.
 */
#include <err.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "crypto_provider/uapi/gpucrypt.h"

int main(int count, char **words)
{
	struct gpucrypt_attach request = {
		.protocol = GPUCRYPT_PROTOCOL,
		.memory = GPUCRYPT_MEMORY_IVSHMEM,
		.numa_node = -1,
		.engine = "host",
		.device = "the host",
		.uuid = "host",
	};
	int device = open("/dev/gpucrypt", O_RDWR);
	int doorbell = open("/sys/module/bench/parameters/doorbell", O_WRONLY);

	if (count != 9)
		errx(1, "it takes eight arguments");
	request.address = strtoull(words[1], NULL, 10);
	request.algorithms = strtoull(words[3], NULL, 10);
	request.geometry.ring_count = strtoul(words[4], NULL, 10);
	request.geometry.ring_depth = strtoul(words[5], NULL, 10);
	request.geometry.key_slots = strtoul(words[6], NULL, 10);
	request.size = strtoull(words[7], NULL, 10);
	for (size_t i = 0; i < sizeof(request.arena_id); i++)
		if (sscanf(words[8] + 2 * i, "%2hhx", &request.arena_id[i]) != 1)
			errx(1, "the arena's id is not 32 hex digits");
	if (dprintf(doorbell, "%d %s", device, words[2]) < 0 ||
	    ioctl(device, GPUCRYPT_IOC_ATTACH, &request))
		err(1, "cannot attach");
	dprintf(STDOUT_FILENO, "attached\n");
	return pause();
}
