"""Kills the daemon 50 times at random moments while 1,000 pictures land.

python -m benchmarks.kills
"""

import tempfile
from contextlib import closing
from pathlib import Path

from tests.daemon.test_faults import drop_amid_kills
from tests.support import Lab

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch, closing(Lab(Path(scratch).resolve())) as lab:
        drop_amid_kills(lab, files=1000, kills=50)
    print("Each of 1,000 pictures was measured once, and no original changed.")
