# SPDX-License-Identifier: GPL-2.0-only OR MIT
"""Changes to Linux's source that make User-Mode Linux cost what x86 does."""

import re
import shutil
from pathlib import Path

from vmkit.common import VmError

PARTS = Path(__file__).parent / "kernel"
X86_DRIVERS = "arch/x86/crypto"
SMP = "arch/um/os-Linux/smp.c"


def _part(name: str) -> str:
    return f'#include "native/{name}"\n'


# Files, a pattern that must occur in one of them, and what replaces each match.
EDITS = [
    # Interrupts between CPUs, idling and profiling: see the files that these include.
    (SMP, r"static __thread int __curr_cpu;.*?\n}\n", _part("identity.c")),
    (SMP, r"__curr_cpu = data->cpu;", "become_cpu(data->cpu);"),
    (SMP, r"int os_send_ipi\(.*?(?=void __init os_init_smp)", _part("polling.c")),
    (SMP, r"\Z", _part("sampling.c")),
    ("arch/um/os-Linux/time.c", r"void os_idle_sleep\(void\)\n.*", ""),
    ("arch/um/include/shared/smp.h", r"int uml_curr_cpu\(void\);\n", _part("native.h")),
    (
        "arch/um/kernel/smp.c",
        r"EXPORT_SYMBOL\(uml_curr_cpu\);",
        "EXPORT_SYMBOL(native_idle_ns);\nEXPORT_SYMBOL(native_sample_cpus);",
    ),
    ("arch/um/include/asm/Kbuild", r"generic-y \+= percpu.h\n", ""),
    ("arch/x86/um/asm/barrier.h", r"(?=#include <asm-generic/barrier.h>)", _part("barriers.h")),
    # Any held-back signal ends the idling, the console's too.
    ("arch/um/os-Linux/signal.c", r"!!\(signals_pending & SIGALRM_MASK\)", "!!signals_pending"),
    # Each CPU's `current` gets a cache line of its own.
    ("arch/um/include/asm/current.h", r"cpu_tasks\[(.*?)\]", r"cpu_tasks[16 * (\1)]"),
    ("arch/um/kernel/smp.c", r"cpu_tasks\[(.*?)\]", r"cpu_tasks[16 * (\1)]"),
    ("arch/um/kernel/process.c", r"cpu_tasks\[(.*?)\]", r"cpu_tasks[16 * (\1)]"),
    ("arch/um/kernel/process.c", r"\[0 \.\.\. NR_CPUS - 1\]", "[0 ... 16 * NR_CPUS - 1]"),
    # The CPUs share a cache, so that the scheduler looks for an idle one when it wakes a task.
    ("kernel/sched/topology.c", r"(SDTL_INIT\(tl_pkg_mask, )NULL", r"\1share_cache"),
    (
        "kernel/sched/topology.c",
        r"(?=static struct sched_domain_topology_level default_topology)",
        "static int share_cache(void) { return SD_SHARE_LLC; }\n",
    ),
    # Its clock counts in steps of 256 ns, which is longer than the CPU takes over a sector.
    ("arch/um/include/linux/time-internal.h", r"(TIMER_MULTIPLIER) 256", r"\1 1"),
    # It does not patch in the string instructions that current CPUs get.
    ("arch/x86/lib/memcpy_64.S", r'\tALTERNATIVE "jmp memcpy_orig"[^\n]*', ""),
    ("arch/x86/lib/memset_64.S", r'\tALTERNATIVE "jmp memset_orig"[^\n]*', ""),
    # Single blocks of AES, which ESSIV needs, use AES-NI.
    ("lib/crypto/Kconfig", r"(depends on CRYPTO_LIB_AES) && !UML && !KMSAN", r"\1\n\tdefault y"),
    ("lib/crypto/Makefile", r"(CFLAGS_aes.o \+= -I\$\(src\)/)\$\(SRCARCH\)", r"\1x86"),
    ("lib/crypto/Makefile", r"libaes-\$\(CONFIG_X86\)", "libaes-y"),
    ("lib/crypto/x86/aes.h", r"(?=#include <asm/fpu/api.h>)", "#include <asm/cpufeature.h>\n"),
    # The x86 drivers, which are built as modules of the benchmark's.
    (f"{X86_DRIVERS}/aesni-intel_glue.c", r"x86_match_cpu\(\w+\)", "boot_cpu_has(X86_FEATURE_AES)"),
    (f"{X86_DRIVERS}/*glue*.c", r"cpu_has_xfeatures\(.*?(NULL|&feature_name)\)", "true"),
    (f"{X86_DRIVERS}/*glue*.c", r"boot_cpu_has\(X86_FEATURE_OSXSAVE\)", "true"),
    (f"{X86_DRIVERS}/*glue*.c", r"(bool is_blacklisted_cpu\(void\)\n).*?\n}", r"\1{ return 0; }"),
    (f"{X86_DRIVERS}/*glue*.c", r"\A", "#include <asm/cpufeature.h>\n#include <asm/fpu/api.h>\n"),
]


def adapt(tree: Path) -> None:
    shutil.copytree(PARTS, tree / "arch/um/include/shared/native")
    shutil.copy(PARTS / "percpu.h", tree / "arch/um/include/asm")
    for name, pattern, replacement in EDITS:
        found = 0
        for file in tree.glob(name):
            text, matches = re.subn(pattern, replacement, file.read_text(), flags=re.S)
            file.write_text(text)
            found += matches
        if not found:
            raise VmError(f"this kernel's {name} has no '{pattern}': update {__file__}")
