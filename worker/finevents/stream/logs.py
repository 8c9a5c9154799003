"""One JSON object per line on standard error. Nothing logged holds article text or a secret."""

import logging
import sys

import structlog

log: structlog.stdlib.BoundLogger = structlog.stdlib.get_logger("finevents")


def configure(level: str) -> None:
    """Sends our lines, and those of the libraries, through one JSON formatter."""
    stamps: list[structlog.typing.Processor] = [
        structlog.stdlib.add_log_level,
        structlog.processors.TimeStamper(fmt="iso"),
    ]
    structlog.configure(
        processors=[*stamps, structlog.stdlib.ProcessorFormatter.wrap_for_formatter],
        logger_factory=structlog.stdlib.LoggerFactory(),
    )
    handler = logging.StreamHandler(sys.stderr)
    handler.setFormatter(
        structlog.stdlib.ProcessorFormatter(
            processor=structlog.processors.JSONRenderer(), foreign_pre_chain=stamps
        )
    )
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)
    logging.getLogger("finevents").setLevel(level)
    if level == "DEBUG":  # for its `debug` property
        logging.getLogger("librdkafka").setLevel(level)
    logging.captureWarnings(True)
