/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * The two ways to a worker: working ahead of dm-crypt, and waiting for a message. A function that
 * returns an enum gpucrypt_stat gives the counter for the request. With any but
 * GPUCRYPT_STAT_OFFLOADED, the source is as it was, and the caller has the CPU do it.
 */
#ifndef GPUCRYPT_OFFLOAD_H
#define GPUCRYPT_OFFLOAD_H

#include <crypto/skcipher.h>
#include <linux/bio.h>
#include <linux/scatterlist.h>

#include "arena/arena.h"
#include "offload/policy.h"

struct crypto_cipher;
struct seq_file;

/* One direction of a client's requests. */
struct gpucrypt_direction {
	u32 least_length;	/* shorter requests cannot gain */
	u32 cipher_ns;		/* for a page, on the CPU */
	unsigned long busy;	/* bit 0 is a lock for the policy, which is only ever tried */
	struct gpucrypt_policy policy;
};

/* How a volume's IVs follow from its sector numbers. */
struct gpucrypt_iv_rule {
	u32 rule;		/* zero until it is known */
	unsigned long busy;	/* bit 0 is a lock for the last request's place and IV */
	sector_t last_sector;
	u64 last_iv[2];
};

/* One transform of a cipher. */
struct gpucrypt_client {
	struct gpucrypt_stats __percpu *stats;
	enum gpucrypt_offload offload;
	dev_t volume;
	u64 sequence;			/* the volume's, or zero if it has none */
	crypto_completion_t callback;	/* dm-crypt's, once it has one */
	bool unrecognised;		/* it looks like dm-crypt's, but not as we know it */
	bool has_other_callers;
	bool bypassed;			/* see GPUCRYPT_IOC_BYPASS */
	struct crypto_cipher *essiv;	/* encrypts each IV, or NULL */
	struct gpucrypt_iv_rule ivs;
	struct gpucrypt_key key;

	u32 id;
	enum gpucrypt_algorithm algorithm;
	const char *fallback_name;	/* of the CPU's driver */
	struct gpucrypt_direction directions[2];	/* encryption, then decryption */
};

static inline enum gpucrypt_key_owner gpucrypt_client_owner(const struct gpucrypt_client *client)
{
	return READ_ONCE(client->sequence) ? GPUCRYPT_KEY_OF_DISK : GPUCRYPT_KEY_OF_CALLER;
}

/* Whether the settings let the client's key go to a worker. */
static inline enum gpucrypt_stat gpucrypt_client_allowed(const struct gpucrypt_client *client)
{
	enum gpucrypt_offload own = READ_ONCE(client->offload);

	if (READ_ONCE(gpucrypt_params.offload) == GPUCRYPT_OFFLOAD_NEVER)
		return GPUCRYPT_CPU_DISABLED;
	if (own == GPUCRYPT_OFFLOAD_NEVER)
		return GPUCRYPT_CPU_VOLUME_NEVER;
	if (READ_ONCE(gpucrypt_params.hold) && own == GPUCRYPT_OFFLOAD_UNSET)
		return GPUCRYPT_CPU_HELD;
	return GPUCRYPT_STAT_OFFLOADED;
}

/* For a client that is allowed. */
static inline bool gpucrypt_client_is_forced(const struct gpucrypt_client *client)
{
	enum gpucrypt_offload own = READ_ONCE(client->offload);

	return (own < GPUCRYPT_OFFLOAD_DEFAULT ? own : READ_ONCE(gpucrypt_params.offload)) ==
	       GPUCRYPT_OFFLOAD_ALWAYS;
}

/* volumes.c */
int gpucrypt_clients_add(struct gpucrypt_client *client, enum gpucrypt_algorithm algorithm);
void gpucrypt_clients_remove(struct gpucrypt_client *client);
void gpucrypt_clients_bind(struct gpucrypt_client *client, dev_t volume, u64 sequence);
int gpucrypt_clients_set(const struct gpucrypt_setting *setting);
void gpucrypt_clients_hold(bool hold);
void gpucrypt_clients_bypass(u64 sequence);
bool gpucrypt_clients_any_always(void);
int gpucrypt_clients_show(struct seq_file *file, void *unused);
void gpucrypt_clients_exit(void);

/* buffers.c. Private memory for one request: two halves that start a page each, and are clear. */
struct gpucrypt_buffer {
	u8 *input;	/* NULL if it has none */
	u8 *result;	/* a worker's */
	struct scatterlist *list;	/* of the input's pages */
	struct gpucrypt_attachment *sampled_from;	/* if set, the CPU must confirm the result */
	u8 iv[GPUCRYPT_IV_BYTES];			/* with this IV */
};

int gpucrypt_buffers_init(void);
void gpucrypt_buffers_exit(void);
bool gpucrypt_buffer_get(struct gpucrypt_buffer *buffer, unsigned int length);
void gpucrypt_buffer_put(struct gpucrypt_buffer *buffer);
enum gpucrypt_stat gpucrypt_sample_judge(struct gpucrypt_buffer *buffer, unsigned int offset,
					 unsigned int length, enum gpucrypt_op op, dev_t volume);

/*
 * A named service has no probe, since its worker may come before its CPU function.
 * Instead all its results are sampled until so many have passed.
 */
#define GPUCRYPT_SAMPLES_FOR_TRUST 64

/* It stays due until a result has been counted. */
static inline bool gpucrypt_sample_is_due(const struct gpucrypt_ring *ring)
{
	unsigned int every = READ_ONCE(gpucrypt_params.verify_every);

	return (every && !reciprocal_scale(ring->sample_dice >> 32, every)) ||
	       (ring->attachment->service &&
		atomic_read(&ring->attachment->checks_passed) < GPUCRYPT_SAMPLES_FOR_TRUST);
}

/* For each result that has passed its check, with its buffer if it is a sample. */
static inline void gpucrypt_sample_count(struct gpucrypt_ring *ring, struct gpucrypt_buffer *sample)
{
	/* Knuth's linear congruential generator. The choice need not be secret, only irregular. */
	ring->sample_dice = ring->sample_dice * 6364136223846793005ULL + 1442695040888963407ULL;
	WRITE_ONCE(ring->finished, ring->finished + 1);
	if (sample) {
		kref_get(&ring->attachment->refs);
		sample->sampled_from = ring->attachment;
	}
}

/* dm_crypt.c */
enum gpucrypt_caller {
	GPUCRYPT_CALLER_OTHER,
	GPUCRYPT_CALLER_DM_CRYPT,
	GPUCRYPT_CALLER_UNRECOGNISED,
};

/* Where one of dm-crypt's requests lies. It holds only during that call. */
struct gpucrypt_place {
	struct bio *bio;
	struct bvec_iter iter;	/* from the request to the end of the bio */
};

enum gpucrypt_caller gpucrypt_dm_crypt_recognise(struct gpucrypt_client *client,
						 const struct skcipher_request *req);
bool gpucrypt_dm_crypt_locate(const struct skcipher_request *req, struct gpucrypt_place *place);
bool gpucrypt_dm_crypt_may_sleep(const struct skcipher_request *req);

/* iv_rule.c */
u32 gpucrypt_iv_rule_learn(struct gpucrypt_iv_rule *ivs, const u8 *iv, sector_t sector,
			   unsigned int rows);

#define GPUCRYPT_IV_BIG_ENDIAN	BIT(31)

/*
 * A rule has the order of the IV's bytes, and how much its number grows with each sector. That is
 * a power of two, and here it is in eighths for each row, since a sector may have eight.
 */
static inline u64 gpucrypt_iv_rule_distance(u32 rule, sector_t rows)
{
	return rows * (rule & ~GPUCRYPT_IV_BIG_ENDIAN) / GPUCRYPT_ROWS;
}

static inline u64 gpucrypt_iv_rule_number(u32 rule, const u64 iv[2])
{
	return rule & GPUCRYPT_IV_BIG_ENDIAN ? be64_to_cpu((__force __be64)iv[1]) :
					       le64_to_cpu((__force __le64)iv[0]);
}

static inline void gpucrypt_iv_rule_write(u32 rule, u64 number, u64 iv[2])
{
	iv[0] = rule & GPUCRYPT_IV_BIG_ENDIAN ? 0 : (__force u64)cpu_to_le64(number);
	iv[1] = rule & GPUCRYPT_IV_BIG_ENDIAN ? (__force u64)cpu_to_be64(number) : 0;
}

/* ahead.c. Where a bio's window was. Its requests usually share this, but it may be garbage. */
struct gpucrypt_hint {
	u8 worker;
	u8 ring;
	u8 reason;	/* why the bio has no window */
};

struct gpucrypt_sector {
	struct gpucrypt_client *client;
	struct gpucrypt_direction *direction;
	const struct skcipher_request *req;
	struct gpucrypt_hint *hint;
	struct gpucrypt_buffer *sample;	/* empty; if it is filled, the destination is untouched */
	enum gpucrypt_op op;
	bool forced;			/* by offload=always */

	/* ahead.c's own. */
	bool waits;
	struct gpucrypt_place place;
};

enum gpucrypt_stat gpucrypt_ahead_serve(struct gpucrypt_sector *sector);

/* wait.c */
struct gpucrypt_wait {
	unsigned long deadline;
	u64 began_ns;
};

void gpucrypt_wait_begin(struct gpucrypt_wait *wait);
bool gpucrypt_wait_is_over(const struct gpucrypt_wait *wait);
void gpucrypt_wait_pause(const struct gpucrypt_wait *wait);

/* Whether this context may sleep, as far as the kernel keeps count. */
static inline bool gpucrypt_wait_is_legal(void)
{
	return !preempt_count() && !irqs_disabled() && !rcu_preempt_depth();
}

struct gpucrypt_job {
	struct gpucrypt_message message;
	enum gpucrypt_op op;
	struct gpucrypt_key *key;		/* none for a service */
	const struct gpucrypt_client *client;	/* none for a service or the probe */
	struct gpucrypt_ring *ring;		/* set only by the probe, which chooses its own */
	struct gpucrypt_buffer *buffer;		/* that has the message, if it may be sampled */
};

enum gpucrypt_stat gpucrypt_wait_for_job(struct gpucrypt_job *job);

#endif /* GPUCRYPT_OFFLOAD_H */
