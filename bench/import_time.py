"""Times `import sparsa` in fresh processes that have imported NumPy: python bench/import_time.py"""

import statistics
import subprocess
import sys

SCRIPT = """
import time, numpy
start = time.perf_counter()
import sparsa
print(time.perf_counter() - start)
"""

seconds = [float(subprocess.check_output([sys.executable, "-c", SCRIPT])) for _ in range(11)]
print(f"median {1e3 * statistics.median(seconds):.0f} ms, least {1e3 * min(seconds):.0f} ms")
