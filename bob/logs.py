"""Bob logs ids and causes, never what people said. Secrets are masked in case a library is less careful."""

import logging

from bob.memory.secrets import MaskingFormatter

# Below ERROR, these quote whole payloads.
_TALKATIVE = ("slack_bolt", "slack_sdk", "openai", "httpx2", "apscheduler", "aiosqlite", "huggingface_hub")


def configure(level: int = logging.INFO) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(MaskingFormatter("%(asctime)s %(levelname)s %(message)s"))
    logging.basicConfig(level=logging.WARNING, handlers=[handler])
    logging.getLogger("bob").setLevel(level)
    for name in _TALKATIVE:
        logging.getLogger(name).setLevel(logging.ERROR)
