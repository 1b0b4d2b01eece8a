"""The manifests: built, validated, and run as local processes."""

import re
import shutil

import fsspec
import kubernetes_validate
import pytest
import yaml

from tests.deploy.containers import Host, image_environment
from tests.deploy.programs import DEPLOY, output
from tests.deploy.prometheus import RULES
from triagist_cli.commands.train import NOT_PROMOTED
from triagist_worker.settings import WorkerSettings

OLDEST, NEWEST = "1.31", kubernetes_validate.utils.latest_version()
CUSTOM_KINDS = {"ScaledObject", "PodMonitor", "PrometheusRule"}
EVERYTHING = ["s3", "keda", "prometheus-operator"]


def build(folder, components, settings=None):
    """The resources by kind, after editing deploy/kustomization.yaml as a user would."""
    file = shutil.copytree(DEPLOY, folder / "deploy") / "kustomization.yaml"
    edited = yaml.safe_load(file.read_text())
    edited["components"] = [f"components/{name}" for name in components]
    [generator] = edited["configMapGenerator"]
    literals = dict(literal.split("=") for literal in generator["literals"]) | (settings or {})
    generator["literals"] = [f"{name}={value}" for name, value in literals.items()]
    file.write_text(yaml.safe_dump(edited))
    built = yaml.safe_load_all(output("kustomize", "build", file.parent))
    return {resource["kind"]: resource for resource in built}


def pods(built):
    """The templates of a worker and of the trainer."""
    job = built["CronJob"]["spec"]["jobTemplate"]
    return built["Deployment"]["spec"]["template"], job["spec"]["template"]


def start(host, pod, built, secrets):
    [container] = pod["spec"]["containers"]
    env = {}
    for source in container["envFrom"]:
        if reference := source.get("secretRef"):
            name = reference["name"]
            env |= secrets.get(name, {}) if reference.get("optional") else secrets[name]
        else:
            assert source["configMapRef"]["name"] == built["ConfigMap"]["metadata"]["name"]
            env |= built["ConfigMap"]["data"]
    claims = {
        volume["name"]: host.volume(volume["persistentVolumeClaim"]["claimName"])
        for volume in pod["spec"]["volumes"]
        if "emptyDir" not in volume
    }
    mounts = {
        m["mountPath"]: claims[m["name"]] for m in container["volumeMounts"] if m["name"] in claims
    }
    arguments = [re.sub(r"\$\((\w+)\)", lambda found: env[found[1]], a) for a in container["args"]]
    return host.run(arguments, env, mounts)


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    return build(tmp_path_factory.mktemp("built"), EVERYTHING)


@pytest.mark.parametrize("version", [OLDEST, NEWEST])
def test_the_manifests_fit_the_kubernetes_schemas(built, version):
    as_shipped = yaml.safe_load_all(output("kustomize", "build", DEPLOY))
    for resource in (*as_shipped, *built.values()):
        if resource["kind"] not in CUSTOM_KINDS:
            kubernetes_validate.validate(resource, version, strict=True)


def test_the_schemas_would_notice_a_misspelt_field(built):
    budget = built["PodDisruptionBudget"] | {"spec": {"maxUnavailible": 1}}
    with pytest.raises(kubernetes_validate.ValidationError):
        kubernetes_validate.validate(budget, NEWEST, strict=True)


def test_selectors_pick_the_workers_and_not_the_trainer(built):
    for kind in ("Deployment", "PodDisruptionBudget", "PodMonitor"):
        wanted = built[kind]["spec"]["selector"]["matchLabels"].items()
        assert [wanted <= pod["metadata"]["labels"].items() for pod in pods(built)] == [True, False]


def test_the_pods_agree_with_the_image_and_the_settings(built):
    for pod in pods(built):
        [container] = pod["spec"]["containers"]
        assert pod["spec"]["enableServiceLinks"] is False
        assert container["securityContext"]["readOnlyRootFilesystem"]
        writable = tuple(m["mountPath"] for m in container["volumeMounts"] if not m.get("readOnly"))
        assert image_environment()["NUMBA_CACHE_DIR"].startswith(writable)
    worker, defaults = pods(built)[0]["spec"], WorkerSettings()
    assert worker["terminationGracePeriodSeconds"] > defaults.shutdown_timeout
    [port] = worker["containers"][0]["ports"]
    assert port["containerPort"] == defaults.metrics_port
    assert port["name"] == built["PodMonitor"]["spec"]["podMetricsEndpoints"][0]["port"]
    [rule] = built["CronJob"]["spec"]["jobTemplate"]["spec"]["podFailurePolicy"]["rules"]
    assert rule["onExitCodes"]["values"] == [NOT_PROMOTED]


def test_keda_owns_the_replicas_and_finds_its_variables(built):
    scaled, deployment = built["ScaledObject"]["spec"], built["Deployment"]
    assert scaled["scaleTargetRef"]["name"] == deployment["metadata"]["name"]
    assert "replicas" not in deployment["spec"]
    trigger = scaled["triggers"][0]["metadata"]
    needed = {trigger["bootstrapServersFromEnv"], trigger["consumerGroupFromEnv"]}
    assert needed <= built["ConfigMap"]["data"].keys()


def test_the_operator_gets_the_same_rules(built):
    assert built["PrometheusRule"]["spec"] == yaml.safe_load(RULES.read_text()), "make references"


@pytest.mark.parametrize("place", ["volume", "s3"])
def test_the_trainer_and_a_worker_run(place, pipeline, sample_file, tmp_path, request, monkeypatch):
    settings = {
        "TRIAGIST_BROKERS": pipeline.brokers,
        "TRIAGIST_GROUP": pipeline.group,
        "TRIAGIST_INPUT_TOPIC": pipeline.requests,
        "TRIAGIST_OUTPUT_TOPIC": pipeline.results,
        "TRIAGIST_DEAD_LETTER_TOPIC": pipeline.dead_letters,
    }
    secrets = {}
    with Host(tmp_path) as host:
        if place == "s3":
            s3 = request.getfixturevalue("s3")
            settings |= {"TRIAGIST_STORE": s3.new_store(), "TICKETS": f"{s3.new_store()}.csv"}
            bucket = fsspec.filesystem("s3", endpoint_url=s3.endpoint, skip_instance_cache=True)
            bucket.put(str(sample_file), settings["TICKETS"])
            secrets = {f"triagist-s3-{user}": s3.env(user) for user in ("reader", "writer")}
            monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "only the Secrets' keys are right")
        else:
            shutil.copy(sample_file, host.volume("triagist-data") / "tickets.csv")
        built = build(tmp_path, [place], settings)
        worker, trainer = (start(host, pod, built, secrets) for pod in pods(built))
        trainer.finish()
        worker.ready()
        [container] = pods(built)[0]["spec"]["containers"]
        for probe in ("startupProbe", "livenessProbe", "readinessProbe"):
            assert worker.get(container[probe]["httpGet"]["path"])[0] == 200
        pipeline.produce([{"text": "Where is my parcel? The tracking has not moved."}])
        assert pipeline.read(count=1)[0].json["label"] == "shipping"
        assert worker.stop() == 0
