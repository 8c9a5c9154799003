"""finevents worker"""

import gc
import os
import signal

import typer

from finevents.cli import options
from finevents.cli.main import report
from finevents.errors import FineventsError
from finevents.settings import load_settings
from finevents.stream import logs
from finevents.stream.worker import Worker

app = typer.Typer(add_completion=False)


@app.command()
def worker(
    kafka_bootstrap_servers: options.BootstrapServers = None,
    database_url: options.DatabaseUrl = None,
    input_topic: options.InputTopic = None,
    output_topic: options.OutputTopic = None,
    group_id: options.GroupId = None,
    input_fields: options.InputFields = None,
    models: options.Models = None,
    triton_url: options.TritonUrl = None,
    securities: options.Securities = None,
    min_confidence: options.MinConfidence = None,
    timezone: options.Timezone = None,
    metrics_port: options.MetricsPort = None,
) -> None:
    """Read news from Kafka; store and publish its events. Run more workers to scale.

    SIGTERM or Ctrl-C finishes the batches in hand and exits with status 0.
    """
    settings = load_settings(**locals())
    logs.configure(settings.log_level)
    service = Worker(settings)

    def stop(number: int, _frame: object) -> None:
        signal.signal(number, signal.SIG_DFL)  # a second signal ends it at once, which is safe too
        service.stop()

    signal.signal(signal.SIGTERM, stop)
    signal.signal(signal.SIGINT, stop)
    gc.freeze()  # or each full collection walks all that was imported, while a flash waits
    try:
        service.run()
        status = 0
    except FineventsError as error:
        status = report(error)
    if service.has_threads_left():
        # Python would wait for the abandoned work, or pull its libraries from under it.
        os._exit(status)
    raise typer.Exit(status)
