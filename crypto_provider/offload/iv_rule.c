// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * dm-crypt does not tell a cipher its IV mode, so this works it out from two requests. In plain,
 * plain64, plain64be, benbi and essiv, half of the IV is zero and the other half counts sectors.
 */
#include "offload/offload.h"

/* The most that an IV grows by for a sector: with benbi, CTR and sectors of 4096 bytes. */
#define LONGEST_STEP 4096

static u32 rule_for(u32 order, const u64 one[2], const u64 other[2], s64 sectors, unsigned int rows)
{
	s64 distance = gpucrypt_iv_rule_number(order, other) - gpucrypt_iv_rule_number(order, one);
	unsigned int unused = order ? 0 : 1, step;

	for (step = 1; step <= LONGEST_STEP && !one[unused] && !other[unused]; step *= 2)
		if (distance == sectors * step)
			return order | step * GPUCRYPT_ROWS / rows;
	return 0;
}

/*
 * Returns the rule, or zero while it is not known. A sector has so many @rows. The requests must be
 * an odd number of sectors apart, which they never are if sectors take turns with several keys.
 */
u32 gpucrypt_iv_rule_learn(struct gpucrypt_iv_rule *ivs, const u8 *bytes, sector_t sector,
			   unsigned int rows)
{
	u32 rule = READ_ONCE(ivs->rule);
	s64 sectors;
	u64 iv[2];

	if (likely(rule))
		return rule;
	memcpy(iv, bytes, sizeof(iv));
	if ((iv[0] && iv[1]) || test_and_set_bit_lock(0, &ivs->busy))
		return 0;
	/* It counts from one, so that zero means none. */
	sector += rows;
	sectors = div_s64(sector - ivs->last_sector, rows);
	if (ivs->last_sector && sectors & 1)
		rule = rule_for(0, ivs->last_iv, iv, sectors, rows) ?:
		       rule_for(GPUCRYPT_IV_BIG_ENDIAN, ivs->last_iv, iv, sectors, rows);
	if (rule)
		WRITE_ONCE(ivs->rule, rule);
	ivs->last_sector = sector;
	memcpy(ivs->last_iv, iv, sizeof(iv));
	clear_bit_unlock(0, &ivs->busy);
	return rule;
}
