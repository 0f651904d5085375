"""Real deployments on loopback, for tests and benchmarks."""

import signal
from contextlib import ExitStack, contextmanager, suppress

import psutil
import psycopg

from glowhdr.priors.architecture import Architecture
from tests.backends import PostgreSQL, Redis, free_port
from tests.service import Command, Service, alive, run_command, serving, until

# As few processes and threads as a service can have.
LEAN = {"GLOWHDR_SLOW_PROCESSES": 0, "GLOWHDR_RENDER_PROCESSES": 1, "OMP_NUM_THREADS": 1}


def thin_prior(folder):
    """Random weights that stand in for the default prior, at a tenth of its cost."""
    from glowhdr.networks.generator import Generator
    from glowhdr.networks.load import save_generator

    generator = Generator(Architecture("guided", (8,) * 6, z_dim=8, w_dim=16)).randomise(0)
    (folder / "priors").mkdir(parents=True, exist_ok=True)
    save_generator(generator, folder / "priors" / "guided.safetensors")


def variables(settings):
    return {f"GLOWHDR_{name.upper()}": value for name, value in settings.items()}


@contextmanager
def quick_service(folder, **settings):
    """`glowhdr serve` with the thin prior, and no worker for inversions."""
    thin_prior(folder)
    with serving(folder, LEAN | variables(settings)) as service:
        yield service


class Part:
    """A gateway or a worker that can be killed and started again."""

    def __init__(self, launch):
        self._launch, self.command = launch, None

    def start(self):
        self.command = self._launch()

    def kill(self):
        """Only the command gets the signal. Its children have to end by themselves."""
        family = self.command.descendants()
        self.command.stop(signal.SIGKILL)
        until(lambda: not alive(family))

    def stop(self):
        if self.command:
            self.command.stop(signal.SIGTERM)


class Fleet:
    """Gateways and workers on a Redis, a PostgreSQL and a shared folder of their own."""

    def __init__(self, folder, gateways=2, workers=2, **settings):
        self.folder, self._settings = folder, settings
        ports = [free_port() for _ in range(gateways)]
        self.urls = [f"http://127.0.0.1:{port}" for port in ports]
        self.gateways = [Part(lambda port=port: self._gateway(port)) for port in ports]
        self.workers = [Part(self._worker) for _ in range(workers)]

    def __enter__(self):
        with ExitStack() as stack:
            self.redis, self.postgresql = map(stack.enter_context, (Redis(), PostgreSQL()))
            shared = {"store_url": self.folder / "files", "priors_dir": self.folder / "priors"}
            self.env = LEAN | variables({"require_keys": True} | shared | self._settings)
            self.env |= self.redis.settings() | self.postgresql.settings()
            for part in self.gateways + self.workers:
                stack.callback(part.stop)
            self.start(*self.gateways, *self.workers)
            self.key = run_command(self.folder, "keys", "create", "a", env=self.env).stdout.strip()
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *_):
        self._stack.close()

    def start(self, *parts):
        for part in parts:
            part.start()
        for part in parts:
            if isinstance(part, Part):
                part.command.wait_until_ready()

    def sql(self, statement, *values):
        with psycopg.connect(self.env["GLOWHDR_DATABASE_URL"], autocommit=True) as connection:
            cursor = connection.execute(statement, values or None)
            return cursor.fetchall() if cursor.description else None

    def _gateway(self, port):
        return Service(self.folder / str(port), "gateway", env=self.env, port=port)

    def _worker(self):
        return Command(self.folder, "worker", env=self.env)


def family(command):
    """The command's process, and all that it has started."""
    return alive([psutil.Process(command.process.pid), *command.descendants()])


def cpu_seconds(processes):
    total = 0
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            total += sum(process.cpu_times()[:2])
    return total
