"""Usage: python3 scripts/stress [sizes|limits|writers[.PART]]... Stresses a release build, and prints the counts.

It takes about ten minutes and 4 GB under TMPDIR. Full disks need the right to mount, as under `unshare -rm`.
"""

import os
import sys
import tempfile

import harness
import limits
import sizes
import writers

for module in [sizes, limits, writers]:
    for part in module.PARTS:
        name = f"{module.__name__}.{part.__name__}"
        if not sys.argv[1:] or {module.__name__, name} & set(sys.argv):
            print(f"== {name}", flush=True)
            with tempfile.TemporaryDirectory() as folder:
                os.chdir(folder)
                os.environ.update(TMPDIR=folder, PROFTUNE_CACHE_DIR=f"{folder}/cache")
                part()
                os.chdir("/")
print(*(f"{count:5} {kind}" for kind, count in harness.counts.items()), f"{len(harness.faults):5} faults", sep="\n")
sys.exit(bool(harness.faults) or not harness.counts)
