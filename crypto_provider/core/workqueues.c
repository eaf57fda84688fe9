// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "compat.h"
#include "workqueues.h"

struct workqueue_struct *gpucrypt_reap_wq;
struct workqueue_struct *gpucrypt_request_wq;
struct workqueue_struct *gpucrypt_chore_wq;

int gpucrypt_workqueues_init(void)
{
	gpucrypt_reap_wq = alloc_workqueue("gpucrypt_reap", WQ_MEM_RECLAIM | WQ_UNBOUND, 0);
	gpucrypt_request_wq = alloc_workqueue("gpucrypt_request",
					      WQ_MEM_RECLAIM | GPUCRYPT_WQ_PERCPU, 0);
	gpucrypt_chore_wq = alloc_workqueue("gpucrypt_chore", WQ_UNBOUND, 0);
	if (gpucrypt_reap_wq && gpucrypt_request_wq && gpucrypt_chore_wq)
		return 0;
	gpucrypt_workqueues_exit();
	return -ENOMEM;
}

void gpucrypt_workqueues_exit(void)
{
	if (gpucrypt_chore_wq)
		destroy_workqueue(gpucrypt_chore_wq);
	if (gpucrypt_request_wq)
		destroy_workqueue(gpucrypt_request_wq);
	if (gpucrypt_reap_wq)
		destroy_workqueue(gpucrypt_reap_wq);
}
