"""What a worker would load at its start, loaded once in the process that tests fork them from."""

from daemon.worker.photo import segmenter_for

segmenter_for(None).strong.load()
