"""deploy/kubernetes, on a real API server. It has no nodes, so we run the pods' commands."""
import json
import os
import re
import shutil
import subprocess

import pytest

from support import BUILD, KERNELPACE, PATIENCE_S, TOP, Daemon, Server, request, wait_for

PATH = f"{BUILD}/kubernetes/bin:{os.environ['PATH']}:/usr/sbin"
MANIFESTS = TOP / "deploy/kubernetes"

pytestmark = [
    pytest.mark.only_with_all,
    pytest.mark.skipif(os.geteuid() != 0, reason="needs root, for a network namespace"),
    pytest.mark.skipif(
        not all(shutil.which(name, path=PATH) for name in ("kube-apiserver", "kubectl", "etcd")),
        reason="needs Kubernetes, which tests/run.sh --all installs with micromamba",
    ),
]


@pytest.fixture
def kubectl(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", PATH)
    monkeypatch.setenv("KUBECONFIG", str(tmp_path / "kubeconfig"))
    apart = ("--net", "--pid", "--kill-child", f"--wd={tmp_path}", TOP / "tests/e2e/cluster.sh")
    cluster = Daemon(tmp_path / "cluster.log", *apart, program="unshare")

    def call(*args, **options):
        inside = ("nsenter", f"--net=/proc/{cluster.process.pid}/ns/net", "kubectl")
        return subprocess.run(
            [*inside, *args], capture_output=True, text=True, timeout=PATIENCE_S, **options
        )

    try:
        wait_for(lambda: (tmp_path / "ready").exists() or cluster.process.poll(), "the cluster")
        assert cluster.process.poll() is None, cluster.log.read_text()
        yield call
    finally:
        cluster.kill()


def objects(kubectl, kind):
    listed = json.loads(kubectl("get", kind, "--all-namespaces", "-o", "json").stdout)
    return {item["metadata"]["name"]: item for item in listed["items"]}


def start_of(pod, config_maps):
    """The words after `kernelpace` and the variables, from the image and the pod."""
    (container,) = pod["spec"]["containers"]
    target = re.search(r"/kernelpace-(\w+):", container["image"])[1]
    image = (TOP / "deploy/Containerfile").read_text()
    entry = json.loads(re.search(rf" AS {target}\n.*?^ENTRYPOINT (.*?)$", image, re.M | re.S)[1])
    variables = config_maps[container["envFrom"][0]["configMapRef"]["name"]]["data"]
    args = [re.sub(r"\$\((\w+)\)", lambda name: variables[name[1]], a) for a in container["args"]]
    return entry[entry.index("kernelpace"):][1:] + args, variables


def on_volume(words, pod, folder):
    """Puts `folder` in place of the pod's lasting volume, which the words must name."""
    spec = pod["spec"]
    (name,) = [volume["name"] for volume in spec["volumes"] if "persistentVolumeClaim" in volume]
    (path,) = [m["mountPath"] for m in spec["containers"][0]["volumeMounts"] if m["name"] == name]
    assert any(f"={path}/" in word for word in words)
    return [word.replace(f"={path}/", f"={folder}/") for word in words]


def as_in_a_container(folder, words, host_paths, env):
    """With a part of /proc covered, as container runtimes have it."""
    folder.mkdir()
    shown = "".join(f"mount --rbind -m {path} {folder}{path} && " for path in host_paths)
    script = f'{shown} mount -t tmpfs none /proc/driver && exec "$@"'
    command = ("--mount", "sh", "-c", script, "sh", KERNELPACE, *words)
    return Daemon(folder / "log", *command, env=env, program="unshare")


def test_the_manifests_become_pods_whose_commands_work(kubectl, tmp_path, keep, standin_gpu):
    for part in ("server", "runners"):
        done = kubectl("apply", "--validate=strict", "--warnings-as-errors", "-k", MANIFESTS / part)
        assert done.returncode == 0, done.stderr
    misspelt = kubectl("kustomize", MANIFESTS / "runners").stdout.replace("fsGroup:", "fsGrup:")
    assert "fsGrup" in kubectl("apply", "--validate=strict", "-f-", input=misspelt).stderr

    # A pod exists only if its namespace's security level admits it.
    wanted = {"server-0", "runner-0", "runner-1"}
    wait_for(lambda: set(objects(kubectl, "pods")) == wanted, "the pods")
    pods, config_maps = objects(kubectl, "pods"), objects(kubectl, "configmaps")
    assert set(objects(kubectl, "pvc")) == {"data-server-0", "work-runner-0", "work-runner-1"}
    resources = pods["runner-0"]["spec"]["containers"][0]["resources"]
    assert resources["limits"]["nvidia.com/gpu"] == "1"
    assert pods["runner-0"]["status"]["qosClass"] == "Guaranteed"

    service = objects(kubectl, "services")["server"]
    assert service["spec"]["selector"].items() <= pods["server-0"]["metadata"]["labels"].items()
    serve, variables = start_of(pods["server-0"], config_maps)
    (container,) = pods["server-0"]["spec"]["containers"]
    assert f"--listen=0.0.0.0:{container['ports'][0]['containerPort']}" in serve
    (rule,) = objects(kubectl, "ingresses")["server"]["spec"]["rules"]
    assert variables["PUBLIC_URL"] == f"https://{rule['host']}"
    flags = on_volume(serve, pods["server-0"], tmp_path)[1:]
    server = keep(Server(tmp_path, *flags, "--listen=127.0.0.1:0"))
    assert request(server.url + container["startupProbe"]["httpGet"]["path"]).status == 200

    run, variables = start_of(pods["runner-0"], config_maps)
    address = "http://{name}.{namespace}.svc".format(**service["metadata"])
    assert variables["KERNELPACE_SERVER"] == f"{address}:{service['spec']['ports'][0]['port']}"
    access = {"KERNELPACE_SERVER": server.url, "KERNELPACE_TOKEN": server.token("runner")}
    run = on_volume(run, pods["runner-0"], tmp_path)
    volumes = pods["runner-0"]["spec"]["volumes"]
    shown = [volume["hostPath"]["path"] for volume in volumes if "hostPath" in volume]
    without = keep(as_in_a_container(tmp_path / "without", run, [], access))
    assert without.wait() == 3 and "Can't mount proc" in without.log.read_text()
    runner = keep(as_in_a_container(tmp_path / "with", run, shown, access))
    wait_for(lambda: server.get("/runners").json["runners"] or runner.process.poll(), "a runner")
    assert runner.process.poll() is None, runner.log.read_text()
    assert server.get("/runners").json["runners"][0]["gpu"]
