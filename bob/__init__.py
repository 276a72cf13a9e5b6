"""Bob, a self-hosted AI coworker in Slack."""

import os

# These libraries read their switches on import, so they are set before anything else of Bob loads.
os.environ.update(ORT_DISABLE_TELEMETRY="1", HF_HUB_DISABLE_TELEMETRY="1")
# Bob's matrices are small. More threads only spin, and take the processor from replies.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
