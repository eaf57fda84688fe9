/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * One ring, with the module, a worker, its GPU and an erasure, in Promela for spin. Memory is
 * sequentially consistent here, so the fences are not checked.
 *
 * It asserts that no sound GPU is blamed for a result, that nobody writes a cell in flight, and
 * that nothing of a key is left after its erasure. A lost wake-up is an invalid end state.
 * WITHOUT names a step to leave out, which must break one of those.
 */
#define WAIT_FOR_ROOM		1
#define WAIT_TO_WIPE		2
#define WAIT_FOR_ENGINE		3
#define LAST_LOOK		4
#define NUMBERED_RECEIPTS	5
#define WORD_BEFORE_BLAME	6
#ifndef WITHOUT
#define WITHOUT 0
#endif

#define DEPTH	2
#define BIOS	2
#define SECTORS	3	/* in a bio, and each is a cell */
#define DOOMED	1	/* the first bio's key. The next has that one or another. */

/* The arena. A page has nothing, or a cell's number plus one. */
byte page[DEPTH], page_key[DEPTH], sums[DEPTH], receipt[DEPTH], tail, need_wakeup;
bool is_result[DEPTH], in_slot[3], erase_requested, erase_confirmed;

/* The module's own. A step with the ring locked is atomic. */
byte head, ring_key, woken;
bool lent, barred, erased, doorbell;

/* The worker's and the GPU's own. */
byte queued, next[2] = { 0, 1 };
bool holds_doomed, in_flight[DEPTH];

#define PLACE(cell)	((cell) % DEPTH)
#define DONE(cell)	(receipt[PLACE(cell)] == (cell) + 1 || \
			 (WITHOUT == NUMBERED_RECEIPTS && receipt[PLACE(cell)] != 0))

inline advance() {
	do
	:: head != tail && DONE(head) -> head++
	:: else -> break
	od
}

inline kick() {
	sleep = need_wakeup;
	if
	:: sleep != 0 && sleep != woken -> woken = sleep; doorbell = true
	:: else
	fi;
	sleep = 0
}

active proctype module() {
	byte bio, key, first, asked, sleep;

	for (bio : 1 .. BIOS) {
		if
		:: key = DOOMED
		:: bio > 1 -> key = 2
		fi;
		atomic {
			advance();
			if
			:: head == tail && !(barred && key == DOOMED) ->
				lent = true; ring_key = key; in_slot[key] = true; first = tail
			:: else
			fi
		}
		for (asked : 0 .. SECTORS - 1) {
			if
			:: break	/* dm-crypt drops the bio */
			:: skip
			fi;
			atomic {
				advance();
				do
				:: lent && !(barred && key == DOOMED) && tail - first < SECTORS &&
				   tail - first - asked < DEPTH &&
				   (tail - head < DEPTH || WITHOUT == WAIT_FOR_ROOM) ->
					assert(!in_flight[PLACE(tail)]);
					in_flight[PLACE(tail)] = true;
					page[PLACE(tail)] = tail + 1; page_key[PLACE(tail)] = key;
					is_result[PLACE(tail)] = false;
					tail++
				:: else -> break
				od;
				kick()
			}
			atomic {
				if
				:: lent && !(barred && key == DOOMED) && first + asked < tail &&
				   (DONE(first + asked) || (WITHOUT == WORD_BEFORE_BLAME &&
				    sums[PLACE(first + asked)] == first + asked + 1)) ->
					assert(page[PLACE(first + asked)] == first + asked + 1 &&
					       is_result[PLACE(first + asked)])
				:: else	/* it is late, or its sums alone show that it is right */
				fi
			}
		}
		lent = false
	}
}

active proctype erasure() {
	byte i, sleep;

	barred = true;
	in_slot[DOOMED] = false;
	atomic { erase_requested = true; kick() }
	lent = lent && ring_key != DOOMED;
	atomic {
		ring_key != DOOMED || WITHOUT == WAIT_TO_WIPE || (!in_flight[0] && !in_flight[1]);
		for (i : 0 .. DEPTH - 1) {
			if
			:: page_key[i] == DOOMED -> page[i] = 0; page_key[i] = 0
			:: else
			fi
		}
	}
	erase_confirmed || WITHOUT == WAIT_FOR_ENGINE;
	erased = true
}

active proctype watch() {
end:	erased && (holds_doomed || in_slot[DOOMED] || page_key[0] == DOOMED || page_key[1] == DOOMED);
	assert(false)
}

/* The worker, and during a launch the dispatcher. A launch may end at any time. */
active proctype worker() {
	byte sleeps;
	bool idle;

	do
	:: idle = tail == queued;
		if
		:: idle -> sleeps++; need_wakeup = sleeps
		:: else
		fi;
		erase_confirmed = erase_requested;
		if
		:: idle && (tail == queued || WITHOUT == LAST_LOOK) ->
			if
			:: doorbell -> doorbell = false
			:: timeout -> assert(tail == queued); break
			fi
		:: else ->
			need_wakeup = 0;
			queued = tail;
			if
			:: queued = tail
			:: skip
			fi;
			next[0] >= queued && next[1] >= queued;
			holds_doomed = false
		fi
	od
}

/* Two groups of warps take the cells in turn, so those finish in any order. */
proctype group(bit own) {
	byte cell, key;

end:	do
	:: atomic {
			next[own] < queued;
			cell = page[PLACE(next[own])]; key = page_key[PLACE(next[own])];
			sums[PLACE(next[own])] = cell;	/* they may overtake the result */
			holds_doomed = holds_doomed || (key == DOOMED && in_slot[DOOMED])
		}
		atomic {
			page[PLACE(next[own])] = cell; page_key[PLACE(next[own])] = key;
			is_result[PLACE(next[own])] = true
		}
		atomic {
			receipt[PLACE(next[own])] = next[own] + 1; in_flight[PLACE(next[own])] = false;
			next[own] = next[own] + 2; cell = 0; key = 0
		}
	od
}

init { atomic { run group(0); run group(1) } }
