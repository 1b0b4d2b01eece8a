"""A real Prometheus on loopback, with the shipped configuration and rules."""

import json
import subprocess
import urllib.parse

import yaml

from tests.deploy.programs import DEPLOY, program
from tests.support.cluster import free_port, wait_until
from tests.support.pipeline import DIRECT

CONFIG = DEPLOY / "prometheus" / "prometheus.yml"
RULES = DEPLOY / "prometheus" / "rules.yml"


def alerts():
    groups = yaml.safe_load(RULES.read_text())["groups"]
    return {rule["alert"]: rule for group in groups for rule in group["rules"] if "alert" in rule}


class Prometheus:
    """Scrapes every second. `jobs` maps each job's name to its workers, in place of DNS."""

    def __init__(self, folder, jobs):
        self._folder = folder
        self._workers = sum(map(len, jobs.values()))
        self._address = f"127.0.0.1:{free_port()}"
        self._config = yaml.safe_load(CONFIG.read_text())
        self._config["global"] = {"scrape_interval": "1s", "evaluation_interval": "1s"}
        self._config["rule_files"] = [str(CONFIG.parent / f) for f in self._config["rule_files"]]
        self._config["scrape_configs"] = [
            {"job_name": job, "static_configs": [{"targets": [f"127.0.0.1:{w.port}" for w in ws]}]}
            for job, ws in jobs.items()
        ]

    def __enter__(self):
        (self._folder / "prometheus.yml").write_text(yaml.safe_dump(self._config))
        flags = ["--config.file=prometheus.yml", "--storage.tsdb.path=samples"]
        command = [program("prometheus"), *flags, f"--web.listen-address={self._address}"]
        with (self._folder / "prometheus.log").open("wb") as log:
            self._process = subprocess.Popen(command, cwd=self._folder, stdout=log, stderr=log)
        try:
            wait_until(self._has_scraped, what=f"first scrapes, see {log.name}")
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *error):
        self._process.kill()
        self._process.wait()

    def get(self, path, **parameters):
        url = f"http://{self._address}/api/v1/{path}?{urllib.parse.urlencode(parameters)}"
        with DIRECT.open(url, timeout=30) as page:
            return json.load(page)["data"]

    def query(self, expression):
        """The labels and the value of each series."""
        found = self.get("query", query=expression)["result"]
        return [(series["metric"], float(series["value"][1])) for series in found]

    def total(self, expression):
        return sum(value for _, value in self.query(expression))

    def _has_scraped(self):
        try:
            return self.total("up") == self._workers
        except OSError:
            assert self._process.poll() is None, (self._folder / "prometheus.log").read_text()
            return False
