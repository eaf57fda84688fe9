/* SPDX-License-Identifier: (GPL-2.0-only WITH Linux-syscall-note) OR MIT */
/*
 * The interface between gpucrypt.ko and a worker: the arena that they share,
 * and the operations on /dev/gpucrypt. Fields are in the machine's byte order.
 * It is internal, and may change with any release.
 *
 * Neither side trusts the arena. Each keeps its own ring positions, reads a
 * value once and checks it before use.
 */
#ifndef _UAPI_GPUCRYPT_H
#define _UAPI_GPUCRYPT_H

#include <linux/ioctl.h>
#include <linux/types.h>

/* Count it up with every change to this file's structures or ioctls. Both sides must match. */
#define GPUCRYPT_PROTOCOL	8U

#define GPUCRYPT_MAGIC		0x7470797263757067ULL	/* "gpucrypt" */
#define GPUCRYPT_PAGE		4096U
#define GPUCRYPT_LINE		128U	/* a GPU's cache line */
#define GPUCRYPT_ROW		512U	/* the part of a cell that has an IV and sums of its own */
#define GPUCRYPT_ROWS		(GPUCRYPT_PAGE / GPUCRYPT_ROW)
#define GPUCRYPT_MAX_REQUEST	(256U * 1024U)
#define GPUCRYPT_MAX_KEY	64U
#define GPUCRYPT_IV_BYTES	16U
#define GPUCRYPT_MAX_RINGS	64U
#define GPUCRYPT_MAX_DEPTH	4096U
#define GPUCRYPT_MAX_KEY_SLOTS	4096U
#define GPUCRYPT_WARM_UP_NS	700000000U

/**
 * struct gpucrypt_geometry - the numbers from which an arena's layout follows
 * @ring_count: 1 to GPUCRYPT_MAX_RINGS
 * @ring_depth: cells in a ring; a power of two up to GPUCRYPT_MAX_DEPTH
 * @key_slots: 1 to GPUCRYPT_MAX_KEY_SLOTS
 * @reserved: zero
 */
struct gpucrypt_geometry {
	__u32 ring_count;
	__u32 ring_depth;
	__u32 key_slots;
	__u32 reserved;
};

/**
 * struct gpucrypt_control - the start of the arena
 * @magic: GPUCRYPT_MAGIC, from the worker
 * @arena_id: random, from the worker. The module writes to no memory that
 *	lacks it, so naming the wrong device does no harm.
 * @pad0: unused
 * @need_wakeup: from the worker: zero while it watches the rings, else a value
 *	that differs from that of its last sleep. The module wakes it once a value.
 * @erase_confirmed: from the worker: the last @erase_requested that it saw
 *	while its engine held no key
 * @crowded: from the worker: not zero while it leaves the GPU to another program.
 *	It still serves what it is sent.
 * @warm_up: the module sets it to 1 to have the GPU kept busy for GPUCRYPT_WARM_UP_NS,
 *	so that its clocks rise. The worker clears it.
 * @reset_confirmed: from the worker: the last @reset_requested for which it has
 *	destroyed its GPU context
 * @reset_finished: from the worker: the same, once it has a new context
 * @pad1: unused
 * @erase_requested: from the module, which counts it up after clearing a key
 * @reset_requested: from the module, which changes it to have the worker empty the
 *	rings and then replace its GPU context. It sends nothing until that is finished.
 * @pad2: unused
 */
struct gpucrypt_control {
	__u64 magic;
	__u8 arena_id[16];
	__u8 pad0[104];
	__u32 need_wakeup;
	__u32 erase_confirmed;
	__u32 crowded;
	__u32 warm_up;
	__u32 reset_confirmed;
	__u32 reset_finished;
	__u8 pad1[104];
	__u32 erase_requested;
	__u32 reset_requested;
	__u8 pad2[120];
};

/*
 * A slot of the key table is so many equal copies of the structure below, one after another.
 * A GPU's reads of one address take turns, and all its multiprocessors want the key at once.
 */
#define GPUCRYPT_KEY_COPIES	16UL

/* The generation is zero in an empty slot, and new for each key that it holds. */
struct gpucrypt_key_slot {
	__u8 key[GPUCRYPT_MAX_KEY];
	__u32 generation;
	__u8 pad[60];
};

/* A key whose bytes count up from zero is public, so its erasure causes no reset. */
static inline int gpucrypt_key_is_public(const __u8 *key, __u32 length)
{
	__u32 differences = 0, i;

	for (i = 0; i < length; i++)
		differences |= key[i] ^ i;
	return !differences;
}

/* What a worker can offer. Each has one or two operations. */
enum gpucrypt_algorithm {
	GPUCRYPT_XTS_AES,
	GPUCRYPT_CBC_AES,
	GPUCRYPT_CTR_AES,
	GPUCRYPT_ECB_AES,
	GPUCRYPT_XTS_SERPENT,
	GPUCRYPT_XTS_TWOFISH,
	GPUCRYPT_XTS_CAMELLIA,
	GPUCRYPT_XTS_SM4,
	GPUCRYPT_ALGORITHM_COUNT
};

static inline const char *gpucrypt_algorithm_name(__u32 algorithm)
{
	static const char *const names[GPUCRYPT_ALGORITHM_COUNT] = {
		"xts-aes", "cbc-aes", "ctr-aes", "ecb-aes",
		"xts-serpent", "xts-twofish", "xts-camellia", "xts-sm4",
	};

	return algorithm < GPUCRYPT_ALGORITHM_COUNT ? names[algorithm] : "unknown";
}

/* A worker is sent only the algorithms whose bits it sets. sysfs shows them as `offer`. */
#define GPUCRYPT_ALGORITHM_BIT(algorithm)	(2ULL << (algorithm))
#define GPUCRYPT_ALL_ALGORITHMS \
	(GPUCRYPT_ALGORITHM_BIT(GPUCRYPT_ALGORITHM_COUNT) - GPUCRYPT_ALGORITHM_BIT(0))

enum gpucrypt_op {
	GPUCRYPT_OP_COPY,	/* no cipher and no key: measures the transport */
	GPUCRYPT_OP_XTS_ENCRYPT,
	GPUCRYPT_OP_XTS_DECRYPT,
	GPUCRYPT_OP_CBC_ENCRYPT,
	GPUCRYPT_OP_CBC_DECRYPT,
	GPUCRYPT_OP_ECB_ENCRYPT,
	GPUCRYPT_OP_ECB_DECRYPT,
	GPUCRYPT_OP_CTR,
	/* Those above use AES, and those below use XTS. */
	GPUCRYPT_OP_SERPENT_ENCRYPT,
	GPUCRYPT_OP_SERPENT_DECRYPT,
	GPUCRYPT_OP_TWOFISH_ENCRYPT,
	GPUCRYPT_OP_TWOFISH_DECRYPT,
	GPUCRYPT_OP_CAMELLIA_ENCRYPT,
	GPUCRYPT_OP_CAMELLIA_DECRYPT,
	GPUCRYPT_OP_SM4_ENCRYPT,
	GPUCRYPT_OP_SM4_DECRYPT,
	GPUCRYPT_OP_COUNT
};

/* A job of the worker's named service. */
#define GPUCRYPT_OP_SERVICE	128U

#define GPUCRYPT_SERVICE_NAME_BYTES	32U

struct gpucrypt_service_id {
	__u32 version;
	char name[GPUCRYPT_SERVICE_NAME_BYTES];
};

/* Versions start at 1. A name has 1 to 31 of the characters a-z, 0-9, _ and -. */
static inline int gpucrypt_service_valid(const char *name, __u32 version)
{
	__u32 i = 0;

	while (i < GPUCRYPT_SERVICE_NAME_BYTES - 1 &&
	       ((name[i] >= 'a' && name[i] <= 'z') || (name[i] >= '0' && name[i] <= '9') ||
		name[i] == '_' || name[i] == '-'))
		i++;
	return version && i && !name[i];
}

struct gpucrypt_op_info {
	const char *name;
	__u64 algorithm_bit;
};

static inline const struct gpucrypt_op_info *gpucrypt_op_row(__u32 op)
{
	static const struct gpucrypt_op_info rows[GPUCRYPT_OP_COUNT + 1] = {
		{ "copy", 0 },
		{ "xts-encrypt", GPUCRYPT_ALGORITHM_BIT(GPUCRYPT_XTS_AES) },
		{ "xts-decrypt", GPUCRYPT_ALGORITHM_BIT(GPUCRYPT_XTS_AES) },
		{ "cbc-encrypt", GPUCRYPT_ALGORITHM_BIT(GPUCRYPT_CBC_AES) },
		{ "cbc-decrypt", GPUCRYPT_ALGORITHM_BIT(GPUCRYPT_CBC_AES) },
		{ "ecb-encrypt", GPUCRYPT_ALGORITHM_BIT(GPUCRYPT_ECB_AES) },
		{ "ecb-decrypt", GPUCRYPT_ALGORITHM_BIT(GPUCRYPT_ECB_AES) },
		{ "ctr", GPUCRYPT_ALGORITHM_BIT(GPUCRYPT_CTR_AES) },
		{ "serpent-encrypt", GPUCRYPT_ALGORITHM_BIT(GPUCRYPT_XTS_SERPENT) },
		{ "serpent-decrypt", GPUCRYPT_ALGORITHM_BIT(GPUCRYPT_XTS_SERPENT) },
		{ "twofish-encrypt", GPUCRYPT_ALGORITHM_BIT(GPUCRYPT_XTS_TWOFISH) },
		{ "twofish-decrypt", GPUCRYPT_ALGORITHM_BIT(GPUCRYPT_XTS_TWOFISH) },
		{ "camellia-encrypt", GPUCRYPT_ALGORITHM_BIT(GPUCRYPT_XTS_CAMELLIA) },
		{ "camellia-decrypt", GPUCRYPT_ALGORITHM_BIT(GPUCRYPT_XTS_CAMELLIA) },
		{ "sm4-encrypt", GPUCRYPT_ALGORITHM_BIT(GPUCRYPT_XTS_SM4) },
		{ "sm4-decrypt", GPUCRYPT_ALGORITHM_BIT(GPUCRYPT_XTS_SM4) },
		{ "unknown", 0 },
	};

	return &rows[op < GPUCRYPT_OP_COUNT ? op : (__u32)GPUCRYPT_OP_COUNT];
}

static inline const char *gpucrypt_op_name(__u32 op)
{
	return gpucrypt_op_row(op)->name;
}

/*
 * A cell is an order, a page of data and a receipt. A ring's cells are numbered from zero,
 * modulo 2^32, and number N has the place N modulo the ring's depth. The module fills a cell
 * and counts up the ring's tail. The engine replaces the data by the result, and writes the
 * receipt. Cells finish in any order.
 */

/**
 * struct gpucrypt_heading - what all the rows of a cell have in common
 * @op: an enum gpucrypt_op, or GPUCRYPT_OP_SERVICE
 * @key_bytes: both halves together for XTS; zero for a service
 * @key_slot: index into the key table; zero for a service
 * @key_generation: what that slot must hold
 * @result_length: for a service, at least 1. See gpucrypt_result_offset().
 * @length: one to GPUCRYPT_ROWS whole rows. For a service, the bytes of input, at least 1.
 * @reserved: zero
 */
struct gpucrypt_heading {
	__u8 op;
	__u8 key_bytes;
	__u16 key_slot;
	union {
		__u32 key_generation;
		__u32 result_length;
	};
	__u32 length;
	__u32 reserved;
};

/**
 * struct gpucrypt_order - what to do with a cell
 * @heading: see above
 * @offsets: for XTS and CBC encryption, how many rows of its sector come before each row.
 *	A CBC sector lies within one cell. Other modes have zeros.
 * @ivs: for XTS and CBC encryption, that of each row's sector. For other modes, the row's own.
 *	For a service, the first has its parameters.
 * @pad: unused
 */
struct gpucrypt_order {
	struct gpucrypt_heading heading;
	__u16 offsets[GPUCRYPT_ROWS];
	__u8 ivs[GPUCRYPT_ROWS][GPUCRYPT_IV_BYTES];
	__u8 pad[32];
};

/*
 * A service's job has one order and one receipt, but all the ring's pages, so it is alone there.
 * Its input starts at the first page, and its result follows at this offset.
 */
static inline __u64 gpucrypt_result_offset(__u32 input_length)
{
	return ((__u64)input_length + GPUCRYPT_ROW - 1) / GPUCRYPT_ROW * GPUCRYPT_ROW;
}

enum gpucrypt_status {
	GPUCRYPT_STATUS_OK,
	GPUCRYPT_STATUS_BAD_ORDER,
	GPUCRYPT_STATUS_STALE_KEY,
};

/**
 * struct gpucrypt_sums - a row's checksums, as arena/checksum.h defines them
 * @input: for a cipher, of what its inverse made of the result; for a service, of its input
 * @result: of the result
 */
struct gpucrypt_sums {
	__u64 input;
	__u64 result;
};

/**
 * struct gpucrypt_receipt - says that the engine has finished with a cell
 * @sums: of each row. A service has only the first. They may arrive before the result.
 * @word: arrives last. Its low half is one more than the cell's number, and its high half an
 *	enum gpucrypt_status. At the attach, the module makes up the receipts of the lap before.
 * @pad: unused
 */
struct gpucrypt_receipt {
	struct gpucrypt_sums sums[GPUCRYPT_ROWS];
	__u64 word;
	__u8 pad[56];
};

/* What found a wrong result. */
enum gpucrypt_check {
	GPUCRYPT_CHECK_NONE,
	GPUCRYPT_CHECK_INPUT,
	GPUCRYPT_CHECK_RESULT,
	GPUCRYPT_CHECK_PROBE,
	/* These find what the checksums of a serving worker have missed. */
	GPUCRYPT_CHECK_SELFTEST,
	GPUCRYPT_CHECK_SAMPLE,
	GPUCRYPT_CHECK_COUNT
};

static inline const char *gpucrypt_check_name(__u32 check)
{
	static const char *const names[GPUCRYPT_CHECK_COUNT] = {
		"none", "input_sum", "result_sum", "probe", "selftest", "sample",
	};

	return check < GPUCRYPT_CHECK_COUNT ? names[check] : "unknown";
}

/* Whether earlier wrong results can have reached their callers. */
static inline int gpucrypt_check_is_late(__u32 check)
{
	return check >= GPUCRYPT_CHECK_SELFTEST;
}

/**
 * struct gpucrypt_layout - where the parts of an arena are, in bytes
 * @keys: the key table
 * @rings: the first ring. It starts with a line that has its tail, a __u32: the count of cells sent.
 * @ring_stride: from one ring to the next
 * @orders: from the start of a ring
 * @receipts: from the start of a ring
 * @data: the first ring's pages; those of the others follow
 * @size: of the whole
 */
struct gpucrypt_layout {
	__u64 keys;
	__u64 rings;
	__u64 ring_stride;
	__u64 orders;
	__u64 receipts;
	__u64 data;
	__u64 size;
};

static inline int gpucrypt_geometry_valid(const struct gpucrypt_geometry *g)
{
	return g->ring_count >= 1 && g->ring_count <= GPUCRYPT_MAX_RINGS &&
	       g->ring_depth >= 1 && g->ring_depth <= GPUCRYPT_MAX_DEPTH &&
	       !(g->ring_depth & (g->ring_depth - 1)) &&
	       g->key_slots >= 1 && g->key_slots <= GPUCRYPT_MAX_KEY_SLOTS &&
	       !g->reserved;
}

static inline __u64 gpucrypt_round_up(__u64 bytes, __u64 unit)
{
	return (bytes + unit - 1) & ~(unit - 1);
}

static inline struct gpucrypt_layout gpucrypt_layout_of(const struct gpucrypt_geometry *g)
{
	const __u64 depth = g->ring_depth;
	struct gpucrypt_layout l;

	l.keys = GPUCRYPT_PAGE;
	l.rings = l.keys + gpucrypt_round_up(g->key_slots * GPUCRYPT_KEY_COPIES *
					     sizeof(struct gpucrypt_key_slot), GPUCRYPT_PAGE);
	l.orders = GPUCRYPT_LINE;
	l.receipts = l.orders + gpucrypt_round_up(depth * sizeof(struct gpucrypt_order),
						  GPUCRYPT_LINE);
	l.ring_stride = gpucrypt_round_up(l.receipts + depth * sizeof(struct gpucrypt_receipt),
					  GPUCRYPT_PAGE);
	l.data = l.rings + g->ring_count * l.ring_stride;
	l.size = l.data + g->ring_count * depth * GPUCRYPT_PAGE;
	return l;
}

enum gpucrypt_memory {
	GPUCRYPT_MEMORY_USER,		/* address: page-aligned, in the caller */
	GPUCRYPT_MEMORY_IVSHMEM,	/* address: PCI domain << 16 | bus << 8 | devfn */
};

#define GPUCRYPT_UUID_BYTES	48U

/* A GPU's UUID has up to 47 letters, digits and hyphens, so it is safe as a file's name. */
static inline int gpucrypt_uuid_valid(const char *uuid)
{
	__u32 i = 0;

	while (i < GPUCRYPT_UUID_BYTES - 1 &&
	       (((uuid[i] | 0x20) >= 'a' && (uuid[i] | 0x20) <= 'z') ||
		(uuid[i] >= '0' && uuid[i] <= '9') || uuid[i] == '-'))
		i++;
	return !uuid[i];
}

/**
 * struct gpucrypt_attach - argument of GPUCRYPT_IOC_ATTACH
 * @protocol: the worker's. On return the module's, after a refusal too.
 * @memory: an enum gpucrypt_memory
 * @algorithms: a GPUCRYPT_ALGORITHM_BIT() for each that the worker serves
 * @address: see enum gpucrypt_memory
 * @size: bytes at @address; at least what @geometry needs
 * @geometry: of the arena
 * @arena_id: as in the control page
 * @numa_node: nearest to the GPU, or -1
 * @service: zero, unless @algorithms is. So a service's arena gets no key.
 * @engine: one word, for display
 * @device: the GPU's name, for display
 * @uuid: the GPU's. It is empty for a service, whose worker cannot tell.
 */
struct gpucrypt_attach {
	__u32 protocol;
	__u32 memory;
	__u64 algorithms;
	__u64 address;
	__u64 size;
	struct gpucrypt_geometry geometry;
	__u8 arena_id[16];
	__s32 numa_node;
	struct gpucrypt_service_id service;
	char engine[16];
	char device[64];
	char uuid[GPUCRYPT_UUID_BYTES];
};

enum gpucrypt_state {
	GPUCRYPT_STATE_PROBING,	/* working on the module's known answers */
	GPUCRYPT_STATE_SERVING,
	GPUCRYPT_STATE_ENDED,	/* for good: attach afresh, on a new descriptor */
};

enum gpucrypt_end {
	GPUCRYPT_END_NONE,
	GPUCRYPT_END_DETACHED,
	GPUCRYPT_END_CLOSED,
	GPUCRYPT_END_TIMEOUT,
	GPUCRYPT_END_BAD_COMPLETION,
	GPUCRYPT_END_PROBE_FAILED,
	GPUCRYPT_END_WRONG_RESULT,
	GPUCRYPT_END_ERASE_TIMEOUT,
	GPUCRYPT_END_SUSPEND,
	GPUCRYPT_END_PROBE_ERROR,	/* the module could not run its probe: attach again */
	GPUCRYPT_END_UNPLUGGED,
	GPUCRYPT_END_PAUSED,
	GPUCRYPT_END_COUNT
};

static inline const char *gpucrypt_end_name(__u32 end)
{
	static const char *const names[GPUCRYPT_END_COUNT] = {
		"none", "detached", "closed", "timeout", "bad_completion",
		"probe_failed", "wrong_result", "erase_timeout", "suspend",
		"probe_error", "unplugged", "paused",
	};

	return end < GPUCRYPT_END_COUNT ? names[end] : "unknown";
}

/*
 * What read() returns, without ever blocking. poll() reports input from a
 * change of state or a wake-up until the next read(), and always after the end.
 */
struct gpucrypt_event {
	__u32 state;	/* enum gpucrypt_state */
	__u32 end;	/* enum gpucrypt_end */
};

/* Limits of the module's parameters. Templates multiply a priority by ten. */
#define GPUCRYPT_MIN_TIMEOUT_MS	10U
#define GPUCRYPT_MAX_TIMEOUT_MS	60000U
#define GPUCRYPT_MAX_LINGER_S	86400U
#define GPUCRYPT_MAX_PRIORITY	100000U

/* The module's `offload` parameter is one of the first three. A volume's setting is any. */
enum gpucrypt_offload {
	GPUCRYPT_OFFLOAD_AUTO,
	GPUCRYPT_OFFLOAD_ALWAYS,
	GPUCRYPT_OFFLOAD_NEVER,
	GPUCRYPT_OFFLOAD_DEFAULT,	/* as the parameter says */
	GPUCRYPT_OFFLOAD_UNSET,		/* the same, but never while sysfs's `hold` is 1 */
	GPUCRYPT_OFFLOAD_COUNT
};

static inline const char *gpucrypt_offload_name(__u32 offload)
{
	static const char *const names[GPUCRYPT_OFFLOAD_COUNT] = {
		"auto", "always", "never", "default", "unset",
	};

	return offload < GPUCRYPT_OFFLOAD_COUNT ? names[offload] : "unknown";
}

/**
 * struct gpucrypt_usage - what a worker needs to judge whether to keep a GPU open
 * @auto_served: requests that this descriptor's attachment has served under offload=auto;
 *	zero with no attachment
 * @bytes: of all requests for ciphers since the module loaded, on any path
 * @offload: the parameter, or GPUCRYPT_OFFLOAD_ALWAYS if that is in force for any volume
 * @selftests: calls of GPUCRYPT_IOC_SELFTEST so far, which need a worker
 * @paused: not zero while the GPU is to be left closed
 * @reserved: zero
 */
struct gpucrypt_usage {
	__u64 auto_served;
	__u64 bytes;
	__u32 offload;
	__u32 selftests;
	__u32 paused;
	__u32 reserved;
};

/**
 * struct gpucrypt_setting - argument of GPUCRYPT_IOC_SET
 * @sequence: the volume's `diskseq`. Unlike a device number, that is never used again.
 * @major: of the volume's block device
 * @minor: likewise
 * @offload: an enum gpucrypt_offload
 * @reserved: zero
 */
struct gpucrypt_setting {
	__u64 sequence;
	__u32 major;
	__u32 minor;
	__u32 offload;
	__u32 reserved;
};

/**
 * struct gpucrypt_finding - argument of GPUCRYPT_IOC_QUARANTINE
 * @uuid: the GPU's
 * @check: the enum gpucrypt_check that it failed, GPUCRYPT_CHECK_COUNT if that is not
 *	known, or GPUCRYPT_CHECK_NONE to clear it
 */
struct gpucrypt_finding {
	char uuid[GPUCRYPT_UUID_BYTES];
	__u32 check;
};

#define GPUCRYPT_IOC_TYPE	0xB8

/*
 * Hands over an arena, which the module clears. The engine must be stopped,
 * and starts from ring position zero once this returns. The attachment ends
 * when the calling process closes the descriptor, whoever else holds it.
 *
 * EPROTONOSUPPORT  another protocol
 * EINVAL           bad geometry, size, alignment, algorithm, service, UUID or reserved field
 * EFAULT           the memory is not writable, or cannot be pinned
 * ENODEV           no such ivshmem device
 * ENXIO            the memory does not hold the magic number and @arena_id
 * EBUSY            this descriptor or this arena is attached already, or
 *                  another driver has the device
 * EUSERS           too many workers or services
 * EAGAIN           the system is suspending, or gpucrypt is paused
 * EKEYREJECTED     its GPU or its service is in quarantine; without a UUID, any GPU is
 */
#define GPUCRYPT_IOC_ATTACH	_IOWR(GPUCRYPT_IOC_TYPE, 0x40, struct gpucrypt_attach)

/* Ends the attachment if need be, and vouches that the engine is stopped and holds no key. */
#define GPUCRYPT_IOC_DETACH	_IO(GPUCRYPT_IOC_TYPE, 0x41)

/*
 * Repeats the known answers on every serving worker for ciphers, and returns
 * their number, or fails with EIO or ENOMEM. The descriptor needs no attachment.
 */
#define GPUCRYPT_IOC_SELFTEST	_IO(GPUCRYPT_IOC_TYPE, 0x42)

/*
 * Says that the caller is a worker which has released its GPU, and will attach
 * again when that seems worthwhile. It is counted in sysfs's `standby` until
 * this descriptor is closed or attached. EBUSY if it is attached now.
 */
#define GPUCRYPT_IOC_STANDBY	_IO(GPUCRYPT_IOC_TYPE, 0x43)

#define GPUCRYPT_IOC_USAGE	_IOR(GPUCRYPT_IOC_TYPE, 0x44, struct gpucrypt_usage)

/* Puts a GPU in quarantine, or takes it out. */
#define GPUCRYPT_IOC_QUARANTINE	_IOW(GPUCRYPT_IOC_TYPE, 0x48, struct gpucrypt_finding)

/*
 * Sets a volume's `offload`, for its present transforms and those of any later table, and
 * returns what it was. Keys that may no longer be offloaded are erased by the next write to
 * sysfs's `hold`, so that one reset of the GPU does for many volumes. ESTALE if a later
 * volume with that device number has a setting.
 */
#define GPUCRYPT_IOC_SET	_IOW(GPUCRYPT_IOC_TYPE, 0x49, struct gpucrypt_setting)

/* Ends the attachment, so that the CPU serves while the worker gets ready to detach. */
#define GPUCRYPT_IOC_LEAVE	_IO(GPUCRYPT_IOC_TYPE, 0x4a)

/* Keeps workers for ciphers from serving, until this descriptor is closed. */
#define GPUCRYPT_IOC_PAUSE	_IO(GPUCRYPT_IOC_TYPE, 0x4b)

/*
 * For a measurement: has the CPU serve the volume with this `diskseq`, and erases nothing. Zero
 * ends that for all volumes, and so does closing the descriptor. EBUSY until another descriptor
 * that has called this is closed.
 */
#define GPUCRYPT_IOC_BYPASS	_IOW(GPUCRYPT_IOC_TYPE, 0x4c, __u64)

#endif /* _UAPI_GPUCRYPT_H */
